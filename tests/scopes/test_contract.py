"""What must hold for every oscilloscope."""

from dataclasses import replace

import numpy as np
import pytest

from creepage.progress import Cancelled
from instruments.roles import ChannelSetup, InstrumentError, ScopeSetup, Unsupported
from instruments.scopes.connect import connect_scope
from instruments.scopes.ranging import capture_in_range, full_scale_v, range_used
from instruments.simulated.scopes.catalogue import SCOPES
from instruments.transcript import Replay, Transcript
from tests.scopes.known_signal import SHORT

pytestmark = pytest.mark.parametrize("name", SCOPES)


def lasting(duration_s, name, setup=SHORT):
    return setup if name == "tektronix-tbs1000" else replace(setup, duration_s=duration_s)


@pytest.mark.parametrize("duration_s", [0.2, 1.0, 3.0])
def test_a_known_signal_comes_back_from_hostile_settings(name, duration_s, serve, connect, signal):
    server = serve(name, hostile=True)
    setup = lasting(duration_s, name)
    waveform = connect(server).capture(setup)

    signal.check(waveform, setup)
    assert signal.shots == 1
    assert server.simulator.shots_at_fifty_ohm == 0
    assert waveform.start_s == pytest.approx(-waveform.duration_s / 2, rel=1e-3)
    assert "SIMULATED" in waveform.details["identity"]
    assert [channel.codes.dtype.kind in "iu" for channel in waveform.channels] == [True, True]


def test_channel_order_probes_and_a_single_channel(name, serve, connect, signal):
    scope = connect(serve(name))
    swapped = replace(SHORT, channels=(ChannelSetup(2, 200.0, probe=10), ChannelSetup(1, 2.0)))
    for setup in (swapped, replace(SHORT, channels=(ChannelSetup(2, 20.0),)), SHORT):
        signal.check(scope.capture(setup), setup)


def test_each_capture_is_new_and_undoes_the_front_panel(name, serve, connect, signal):
    server = serve(name)
    scope = connect(server)
    for signal.amplitude_v in (0.9, 1.4, 1.1):
        signal.check(scope.capture(SHORT), SHORT)
        with server.lock:
            server.simulator.errors.clear()
            server.simulator.leave_hostile_settings()


@pytest.mark.parametrize("amplitude_v", [3.5, -3.5])
def test_clipping_on_either_side_is_reported(name, amplitude_v, serve, connect, signal):
    signal.amplitude_v = amplitude_v
    waveform = connect(serve(name)).capture(SHORT)
    assert [channel.clipped for channel in waveform.channels] == [True, False]


@pytest.mark.parametrize("amplitude_v", [0.02, 17.0])
def test_ranging_settles_and_then_needs_one_shot(name, amplitude_v, serve, connect, signal):
    signal.amplitude_v = amplitude_v
    scope = connect(serve(name))
    waveform, setup = capture_in_range(scope, SHORT)

    signal.check(waveform, setup)
    used = np.abs(waveform.channels[0].values).max() / full_scale_v(waveform, 0)
    assert range_used(waveform, 0) == pytest.approx(used, rel=1e-4)
    assert 0.25 <= used <= 1.3
    signal.shots = 0
    capture_in_range(scope, setup)
    assert signal.shots == 1


def test_the_trigger_is_forced_when_the_mains_give_none(name, serve, connect, signal):
    server = serve(name, hostile=True)
    server.simulator.has_mains = False
    waveform = connect(server).capture(SHORT)
    signal.check(waveform, SHORT)
    assert waveform.details["trigger"] == "forced"


def test_an_interruption_anywhere_leaves_it_usable(name, serve, connect, signal):
    scope = connect(serve(name))
    for calls in range(1, 100):
        left = iter(range(calls))

        def interrupt(left=left):
            if next(left, None) is None:
                raise Cancelled

        signal.amplitude_v = 1 + calls % 2 / 2
        try:
            signal.check(scope.capture(SHORT, interrupt), SHORT)
            break
        except Cancelled:
            continue
    assert 3 < calls < 99


def test_impossible_requests_are_refused_in_words(name, serve, connect, signal):
    scope = connect(serve(name))
    one = (ChannelSetup(1, 1.0),)
    for setup, words in [
        (ScopeSetup((ChannelSetup(9, 1.0),), 0.04), "has channels 1 to"),
        (ScopeSetup(one * 2, 0.04), "a channel of its own"),
        (ScopeSetup(one, float("nan")), "above zero"),
        (ScopeSetup(one, 1e6), "longer than"),
    ]:
        with pytest.raises(Unsupported, match=words):
            scope.capture(setup)
    signal.check(scope.capture(SHORT), SHORT)


def test_a_saved_transcript_replays_through_the_driver(name, serve, connect, tmp_path):
    server, transcript = serve(name, hostile=True), Transcript()
    live = connect(server, transcript=transcript).capture(SHORT)
    transcript.save(tmp_path / "wire.jsonl")
    server.close()

    replay = Replay.load(tmp_path / "wire.jsonl")
    scope = connect_scope(replay.addresses[0], transcript=replay)
    scope.link.pace_s = 0
    replayed = scope.capture(SHORT)
    assert replayed.details == live.details
    for ours, theirs in zip(replayed.channels, live.channels, strict=True):
        assert np.array_equal(ours.values, theirs.values)
    with pytest.raises(InstrumentError, match="transcript has ended"):
        scope.capture(SHORT)
