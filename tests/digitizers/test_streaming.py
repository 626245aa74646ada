"""What every digitizer promises, through its own wire protocol."""

import time
from contextlib import ExitStack
from itertools import pairwise

import pytest

from instruments.roles import InstrumentError
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.digitizers.catalogue import DIGITIZERS
from instruments.station import Station
from tests.digitizers.tones import Tones, assert_true_to_one_code

pytestmark = pytest.mark.parametrize("name", DIGITIZERS)


@pytest.fixture
def stream(name):
    with ExitStack() as opened:

        def started(**options):
            options = {"positions": 2, "rate_hz": 7001, "kind": "insulator"} | options
            simulated = opened.enter_context(
                SimulatedBench(digitizer=name, signal=Tones(), chamber="manual", **options)
            )
            role = opened.enter_context(Station(simulated.bench)).digitizer
            role.get().start()
            return simulated.servers["digitizer"], role

        yield started


@pytest.mark.parametrize("positions", [1, 12])
def test_each_sample_is_the_signal_at_its_own_instant(stream, positions):
    _, role = stream(positions=positions)
    first, second = role.get().read(), role.get().read()
    assert (first.index, second.index, second.lost) == (0, first.waveform.samples, "")
    assert first.waveform.rate != 7001 and first.skews_s[-1] > 5e-6 * positions
    assert role.simulated and "SIMULATED" in first.waveform.details["identity"]
    assert_true_to_one_code(first)
    assert_true_to_one_code(second)


def test_an_input_past_its_range_is_flagged(stream):
    server, role = stream()
    server.signal.gain = 1.35  # 10.8 V on position 1, and 9.45 V on position 2.
    *_, block = (role.get().read() for _ in range(3))
    assert [channel.clipped for channel in block.waveform.channels] == [True, False, False]


@pytest.mark.parametrize("fault", ["overflow", "lost_packet"])
def test_a_loss_is_a_gap_of_the_right_length_or_ends_the_stream(stream, name, fault):
    server, role = stream()
    server.inject(fault, after=0.1, delay_s=0.2)
    if name == "ni-daqmx":
        with pytest.raises(InstrumentError, match="overflowed" if fault == "overflow" else None):
            for _ in range(4):
                role.get().read()
        with pytest.raises(InstrumentError, match="not streaming"):
            role.get().read()
        return
    blocks = [role.get().read() for _ in range(4)]
    gaps = [
        (block.index - before.index - before.waveform.samples, block.lost)
        for before, block in pairwise(blocks)
    ]
    ((missing, cause),) = (gap for gap in gaps if any(gap))
    assert missing > 0 and cause
    for block in blocks:
        assert_true_to_one_code(block)


@pytest.mark.parametrize("fault", ["stall", "drop", "refuse"])
def test_a_dead_link_is_told_quickly_and_the_stream_starts_again(stream, fault):
    server, role = stream()
    role.get().read()
    server.inject(fault, delay_s=60)
    began = time.monotonic()
    with pytest.raises(InstrumentError, match="The digitizer at"):
        for _ in range(50):
            role.get().read()
    role.drop()
    assert time.monotonic() - began < 4
    if fault == "refuse":
        with pytest.raises(InstrumentError):
            role.get()
        server.heal()
    role.get().start()
    assert role.get().read().index == 0
