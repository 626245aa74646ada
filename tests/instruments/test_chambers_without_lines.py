"""CTS and Binder, whose replies end by their length."""

from dataclasses import replace

import pytest

from instruments.roles import InstrumentError, Unsupported
from instruments.simulated.chambers.binder import BinderSimulator, RtuFrames, TcpFrames
from instruments.simulated.chambers.cts import CtsSimulator
from instruments.simulated.server import Server
from instruments.station import Station
from instruments.transcript import Replay, Transcript
from tests.instruments.wiring import new_rig, station_for, wired
from tests.link.transports import SerialCable, reachable, varied


def recorded(kind, framing=None, /, **settings):
    """The bench, its clock, the wire up to and including one reading, and that reading."""
    rig, transcript = new_rig(), Transcript()
    with Server(kind(rig), framing) as server, reachable(server):
        with station_for("chamber", server.address, rig.clock, **settings) as station:
            station.chamber.get().hold(28, 75)
        with Station(station.bench, transcript) as station:
            station.clock = rig.clock
            climate = station.chamber.get().read()
    return station.bench, rig.clock, transcript.events, climate


def replayed(bench, clock, events):
    with Station(bench, Replay(events)) as station:
        station.clock = clock
        return station.chamber.get().read()


def wire(events, kind):
    return [event.text.encode("latin-1").hex(" ") for event in events if event.kind == kind]


def test_the_published_frames():
    events = recorded(BinderSimulator, driver="binder")[2]
    assert wire(events, "sent")[0] == "01 03 10 04 00 02 81 0a"
    assert wire(events, "received")[2] == "01 03 04 00 00 41 e0 cb eb"
    serial = varied(CtsSimulator.framing, address=staticmethod(SerialCable.address))
    assert "02 81 c1 b1 f1 03" in wire(recorded(CtsSimulator, serial, driver="cts")[2], "sent")


@pytest.mark.parametrize(
    ("kind", "framing", "settings", "has_checksum"),
    [
        (BinderSimulator, RtuFrames, {"driver": "binder"}, True),
        (BinderSimulator, TcpFrames, {"driver": "binder", "modbus": "tcp"}, False),
        (CtsSimulator, None, {"driver": "cts", "framing": "serial"}, True),
        (CtsSimulator, None, {"driver": "cts"}, False),
    ],
)
def test_a_spoilt_reply_is_never_a_wrong_reading(kind, framing, settings, has_checksum, capsys):
    bench, clock, events, climate = recorded(kind, framing, **settings)
    assert replayed(bench, clock, events) == climate
    replies = [place for place, event in enumerate(events) if event.kind == "received"]
    for place in replies[-3:]:
        text = events[place].text
        spoilt = [text + text, *(events[other].text + text for other in replies[-3:])]
        for at in range(len(text)):
            spoilt += [text[:at] + text[at + 1 :], text[:at] + "1" + text[at:]] * (
                has_checksum or at < 3
            )
            spoilt += [text[:at] + chr(ord(text[at]) ^ 4) + text[at + 1 :]] * has_checksum
        for each in spoilt:
            changed = [*events[:place], replace(events[place], text=each), *events[place + 1 :]]
            try:
                assert replayed(bench, clock, changed) == climate
            except InstrumentError as error:
                assert "answered" in str(error) or "transcript" in str(error)
    assert capsys.readouterr() == ("", "")


def test_a_binder_keeps_its_other_operation_lines():
    rig = new_rig()
    with wired("chamber", BinderSimulator(rig), rig.clock, driver="binder") as (station, server):
        server.simulator.other_lines = 0x24
        station.chamber.get().hold(28, 75)
        assert server.simulator.other_lines == 0x24


def test_an_mb1_is_not_taken_for_an_mb2_and_its_program_is_left_alone():
    rig = new_rig()
    simulator = BinderSimulator(rig, model="MB1")
    simulator.program = True
    for registers, error, words in [
        ("MB2", InstrumentError, "Check registers"),
        ("MB1", Unsupported, "program"),
    ]:
        with (
            wired("chamber", simulator, rig.clock, driver="binder", registers=registers) as (
                station,
                _,
            ),
            pytest.raises(error, match=words),
        ):
            station.chamber.get().hold(28, 75)


def test_one_lost_reply_does_not_hide_a_cts_program(hastened):
    rig = new_rig()
    with wired("chamber", CtsSimulator(rig), rig.clock, driver="cts") as (station, server):
        station.chamber.get().hold(-5, 75)
        server.inject("ignore", on="P", times=2)
        station.chamber.get().hold(28, 75)
        server.simulator.program = True
        server.inject("ignore", on="P")
        with pytest.raises(Unsupported, match="program"):
            station.chamber.get().hold(40, 75)
        assert rig.air.target_c == 28


@pytest.mark.parametrize("words", ["swapped", "zero"])
def test_a_binder_with_other_registers_is_neither_read_nor_set(words):
    rig = new_rig()
    simulator = BinderSimulator(rig)
    rig.air.set(target_c=23, target_pct=50)
    floats = simulator._words()
    for address, word in [(0x1004, b"\x41\xb8"), (0x100A, b"\x42\x48")]:  # 23.0 and 50.0
        floats |= {address: bytes(2), address + 1: word}
    if words == "zero":
        other = dict.fromkeys(floats, bytes(2))
    else:
        other = floats | {at: floats[at + 1] for at in (0x1004, 0x10B2)}
        other |= dict.fromkeys((0x1005, 0x10B3), bytes(2))
    simulator._words = lambda: other
    with wired("chamber", simulator, rig.clock, driver="binder") as (station, _):
        with pytest.raises(InstrumentError, match="Check registers"):
            station.chamber.get().hold(28, 75)
        assert rig.air.target_c == 23


def test_a_cts_fault_without_a_code_or_a_text_is_still_a_fault():
    rig = new_rig()
    simulator = CtsSimulator(rig)
    handle, canned = simulator.handle, {"S": b"S111100000", "F": b"F".ljust(33)}
    simulator.handle = lambda command: canned.get(command) or handle(command)
    with wired("chamber", simulator, rig.clock, driver="cts") as (station, _):
        assert "its panel names" in station.chamber.get().read().alarms[0]
        assert not station.simulated
