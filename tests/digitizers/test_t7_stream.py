import struct
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from instruments.digitizers.labjack_t7 import Calibration
from instruments.digitizers.scale import InputScale
from instruments.digitizers.t7_stream import LOST_PACKET, OVERFLOW, StreamBroken, StreamDecoder

NOMINAL = Calibration(3.1580578e-4, -3.158058e-4, 33523)


def packet(counter, samples, status=0, detail=0):
    header = (counter % 65_536, 0, 10 + 2 * len(samples), 1, 76, 16, 0, 0, status, detail)
    return struct.pack(f">HHHBBBBHHH{len(samples)}H", *header, *samples)


def runs_of(decoder):
    return list(iter(lambda: decoder.take(1000), None))


def test_the_published_packet_is_a_gap_and_then_one_volt_each_way():
    decoder = StreamDecoder(channels=2, packet_samples=4)
    decoder.feed(packet(0, [33523] * 4) + packet(1, [33523] * 4))
    decoder.feed(bytes.fromhex("0002 0000 0012 01 4c 10 00 0000 0b7d 0064 ffff ffff 8f51 7695"))
    before, after = runs_of(decoder)
    assert (len(before.codes), after.index, after.lost) == (4, 104, OVERFLOW)
    signed = (after.codes[0].astype(int) - 0x8000).astype(np.int16)
    channel = InputScale("AIN0", NOMINAL.volts, 16, 10, 1).channel(signed)
    assert channel.values == pytest.approx([0.9998, -0.9998], abs=5e-5)


def code_of(index, channel):
    return (index * 16 + channel) % 0xFFF0


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    channels=st.integers(1, 14),
    size=st.integers(1, 40),
    markers=st.dictionaries(st.integers(0, 50), st.integers(1, 65_535), max_size=2),
    told_at_end=st.booleans(),
    dropped=st.sets(st.integers(0, 40), max_size=3),
    cuts=st.lists(st.integers(0, 3000), max_size=12),
)
def test_no_marker_is_a_sample_and_no_channel_slips_wherever_the_stream_is_cut(
    channels, size, markers, told_at_end, dropped, cuts
):
    samples, told, index = [], {}, 0
    for place in range(200):
        number = (len(samples) + told_at_end * (channels - 1)) // size
        if place in markers and not {number - 1, number} & set(told):
            told[number] = markers[place]
            samples += [0xFFFF] * channels
            index += markers[place]
        samples += [code_of(index, channel) for channel in range(channels)]
        index += 1
    wire = b""
    for number in range(len(samples) // size):
        is_full = any(0 < each - number <= 4 + channels // size for each in told)
        status = 2941 if number in told else 2940 * is_full
        if number not in dropped:
            wire += packet(number, samples[number * size :][:size], status, told.get(number, 0))
    decoder, edges = StreamDecoder(channels, size), [0, *sorted(cuts), None]
    try:
        for start, end in pairwise(edges):
            decoder.feed(wire[start:end])
    except StreamBroken:
        assert dropped and told
        is_whole = False
    else:
        is_whole = not dropped
    runs, expected = runs_of(decoder), 0
    if min(told, default=9) < 4 and dropped:  # No real buffer is full so soon.
        assert all(run.codes.max() < 0xFFFF for run in runs)
        return
    for run in runs:
        indices = run.index + np.arange(len(run.codes))
        assert np.array_equal(run.codes, code_of(indices[:, None], np.arange(channels)))
        assert bool(run.lost) == (run.index != expected)
        expected = indices[-1] + 1
    assert not is_whole or expected >= index - size


def test_a_lost_packet_is_a_gap_of_whole_scans_also_as_the_counter_wraps():
    decoder = StreamDecoder(channels=3, packet_samples=4)
    decoder._counter = 65_535
    decoder.feed(packet(65_535, [0, 1, 2, 10]) + packet(1, [22, 30, 31, 32]))
    assert [(run.index, run.codes.tolist(), run.lost) for run in runs_of(decoder)] == [
        (0, [[0, 1, 2]], ""),
        (3, [[30, 31, 32]], LOST_PACKET),
    ]


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (packet(1, [0xFFFF] * 2, 2943), "unknown number"),
        (packet(1, [], 2942), "so fast"),
        (packet(0, [1, 2]), "unknown number"),
        (b"".join(packet(n, [0xFFFF] * 2) for n in range(1, 6)), "unknown number"),
        (b"HTTP/1.1 400 Bad Request", "not a stream"),
    ],
)
def test_what_cannot_be_placed_ends_the_stream_and_keeps_what_came_before(rest, words):
    decoder = StreamDecoder(channels=2, packet_samples=2)
    with pytest.raises(StreamBroken, match=words):
        decoder.feed(packet(0, [7, 8]) + rest)
    assert [run.codes.tolist() for run in runs_of(decoder)] == [[[7, 8]]]
