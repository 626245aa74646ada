"""What must hold for every oscilloscope."""

import numpy as np
import pytest

from instruments.roles import InstrumentError
from instruments.scopes.connect import connect_scope
from instruments.scopes.ranging import capture_in_range, full_scale_v, range_used
from instruments.simulated.scopes.catalogue import SCOPES
from instruments.transcript import Replay, Transcript
from tests.scopes import contract
from tests.scopes.known_signal import SHORT

pytestmark = pytest.mark.parametrize("name", SCOPES)


def test_the_contract(name, serve, connect, signal):
    server = serve(name)
    scope = connect(server)
    for check in contract.CHECKS:
        check(scope, server, signal)


@pytest.mark.parametrize("style", contract.STYLES, ids=str)
def test_the_contract_with_headers_and_verbose_replies(name, style, serve, connect, signal):
    """These checks read every kind of reply. The others only repeat them."""
    server = serve(name)
    server.simulator.fixed_style = style
    scope = connect(server)
    contract.a_known_signal_comes_back_from_hostile_settings(scope, server, signal, 0.04)
    contract.clipping_on_either_side_is_reported(scope, server, signal)


@pytest.mark.parametrize("duration_s", [0.2, 3.0])
def test_other_durations(name, duration_s, serve, connect, signal):
    server = serve(name)
    scope = connect(server)
    contract.a_known_signal_comes_back_from_hostile_settings(scope, server, signal, duration_s)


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
