"""What must hold for every oscilloscope, over any transport.

Each check takes a connected driver, the server of its simulator, and the signal at its inputs.
"""

from dataclasses import replace

import pytest

from creepage.progress import Cancelled
from instruments.roles import ChannelSetup, ScopeSetup, Unsupported
from instruments.simulated.scpi import ReplyStyle
from tests.scopes.known_signal import SHORT

#: For a simulator's `fixed_style`, which no command of the driver's can change.
STYLES = [ReplyStyle(headers, verbose) for headers in (False, True) for verbose in (False, True)]


def leave_hostile(server):
    with server.lock:
        server.simulator.errors.clear()
        server.simulator.leave_hostile_settings()


def a_known_signal_comes_back_from_hostile_settings(scope, server, signal, duration_s=1.0):
    leave_hostile(server)
    signal.shots = 0
    setup = SHORT if "2,500" in scope.family else replace(SHORT, duration_s=duration_s)
    waveform = scope.capture(setup)

    signal.check(waveform, setup)
    assert signal.shots == 1
    assert server.simulator.shots_at_fifty_ohm == 0
    assert waveform.start_s == pytest.approx(-waveform.duration_s / 2, rel=1e-3)
    assert "SIMULATED" in waveform.details["identity"]
    assert [channel.codes.dtype.kind in "iu" for channel in waveform.channels] == [True, True]


def channel_order_probes_and_a_single_channel(scope, server, signal):
    swapped = replace(SHORT, channels=(ChannelSetup(2, 200.0, probe=10), ChannelSetup(1, 2.0)))
    for setup in (swapped, replace(SHORT, channels=(ChannelSetup(2, 20.0),)), SHORT):
        signal.check(scope.capture(setup), setup)


def each_capture_is_new_and_undoes_the_front_panel(scope, server, signal):
    for signal.amplitude_v in (0.9, 1.4, 1.1):
        signal.check(scope.capture(SHORT), SHORT)
        leave_hostile(server)


def clipping_on_either_side_is_reported(scope, server, signal):
    for signal.amplitude_v in (3.5, -3.5):
        assert [channel.clipped for channel in scope.capture(SHORT).channels] == [True, False]
    signal.amplitude_v = 1.2


def the_trigger_is_forced_when_the_mains_give_none(scope, server, signal):
    leave_hostile(server)
    server.simulator.has_mains = False
    waveform = scope.capture(SHORT)
    server.simulator.has_mains = True
    signal.check(waveform, SHORT)
    assert waveform.details["trigger"] == "forced"


def an_interruption_anywhere_leaves_it_usable(scope, server, signal):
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


def impossible_requests_are_refused_in_words(scope, server, signal):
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


#: They may run one after another on one connection.
CHECKS = (
    a_known_signal_comes_back_from_hostile_settings,
    channel_order_probes_and_a_single_channel,
    each_capture_is_new_and_undoes_the_front_panel,
    clipping_on_either_side_is_reported,
    the_trigger_is_forced_when_the_mains_give_none,
    an_interruption_anywhere_leaves_it_usable,
    impossible_requests_are_refused_in_words,
)
