"""A fault gives a right waveform or an error: never a wrong or stale one, and never a hang."""

import itertools
from dataclasses import replace

import pytest

from instruments.roles import ChannelSetup, InstrumentError, Unsupported
from instruments.simulated.faults import Fault
from instruments.simulated.scopes.catalogue import SCOPES
from tests.scopes.known_signal import SHORT

OTHER_RANGE = replace(SHORT, channels=(ChannelSetup(1, 8.0), SHORT.channels[1]))


#: These differ from another model only in their name or in one setting.
ALIKE = ("tektronix-mdo3", "rigol-dho1000", "rigol-dho4000")


@pytest.mark.parametrize("name", [name for name in SCOPES if name not in ALIKE])
def test_each_fault_before_during_and_after_the_shot(name, hastened, serve, connect, signal):
    server = serve(name)
    scope, amplitudes_v = connect(server), itertools.cycle((0.9, 1.2, 1.5))

    def capture(setup):
        """Signal and range both change each time, so that a stale record or setting shows."""
        signal.amplitude_v = next(amplitudes_v)
        signal.check(scope.capture(setup), setup)

    capture(OTHER_RANGE)
    before = server.commands
    capture(SHORT)
    commands = server.commands - before
    capture(OTHER_RANGE)
    moments = [{}, {"on": scope.single}, {"on": scope.stop}]
    moments += [{"after": commands * fifths // 5} for fifths in (1, 3, 4)]

    for fault, when in itertools.product(server.possible_faults, moments):
        server.inject(fault, **when)
        try:
            capture(SHORT)
            scope.link.abandon()  # Or it would keep the hastened timeout.
        except InstrumentError as error:
            assert not isinstance(error, Unsupported)
        server.heal()
        capture(OTHER_RANGE)
    assert set(server.fired) == set(server.possible_faults)
    assert server.simulator.shots_at_fifty_ohm == 0


@pytest.mark.parametrize("name", SCOPES)
@pytest.mark.parametrize("damage", ["short", "long"])
def test_a_block_that_is_one_byte_out_is_never_decoded(name, damage, serve, connect, hastened):
    server = serve(name)
    scope = connect(server)
    scope.capture(SHORT)
    honest = server.simulator.handle

    def damaged(command):
        reply = honest(command)
        if reply and len(reply) > 2000:
            server.fired.append(Fault.CUT_BLOCK)  # So the missing byte is not waited for.
            return (
                reply[:1000]
                + (b"\n" if damage == "long" else b"")
                + reply[1000 + (damage == "short") :]
            )
        return reply

    server.simulator.handle = damaged
    with pytest.raises(InstrumentError):
        scope.capture(SHORT)


@pytest.mark.parametrize("name", SCOPES)
def test_default_settings_between_captures_are_put_right(name, serve, connect, signal):
    server = serve(name)
    scope = connect(server)
    scope.capture(SHORT)
    server.inject("reset")
    signal.check(scope.capture(SHORT), SHORT)


def test_default_settings_during_a_capture_are_named(serve, connect):
    server = serve("keysight")
    scope = connect(server)
    scope.capture(SHORT)
    server.inject("reset", on=":TIM:MODE?", after=1)
    with pytest.raises(InstrumentError, match="restarted or adjusted"):
        scope.capture(SHORT)


@pytest.mark.parametrize("name", [name for name in SCOPES if not name.startswith("rigol")])
def test_the_stop_key_does_not_pass_the_old_record_off_as_new(name, serve, connect):
    server = serve(name)
    scope = connect(server)
    scope.capture(SHORT)
    server.simulator.shoot = lambda: server.simulator.handle(scope.stop)
    with pytest.raises(InstrumentError, match="did not finish its record"):
        scope.capture(SHORT)


def test_another_scope_at_the_address_is_noticed(serve, connect):
    server = serve("keysight")
    scope = connect(server)
    server.simulator.identity = "KEYSIGHT TECHNOLOGIES,DSO-X 2024A,MY1,02.50"
    server.inject("restart")
    with pytest.raises(InstrumentError, match="closed the connection"):
        scope.capture(SHORT)
    with pytest.raises(Unsupported, match="is now KEYSIGHT"):
        scope.capture(SHORT)
