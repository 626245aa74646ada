"""A model that no driver knows, tried with a driver that the user names."""

import pytest

from creepage.errors import CreepageError
from creepage.settings_file import validated
from instruments.bench import Bench
from instruments.doctor import examine
from instruments.roles import Unsupported
from instruments.station import Station
from instruments.transcript import Replay, Transcript
from tests.scopes.known_signal import SHORT

UNKNOWN = "RIGOL TECHNOLOGIES,MSO7014,SIMULATED-1,00.01"


def bench_of(address, driver):
    return validated(Bench, {"scope": {"address": address, "driver": driver}}, "The bench")


def capture(server, driver="rigol-mso5000"):
    with Station(bench_of(server.address, driver)) as station:
        return station.scope.get().capture(SHORT)


@pytest.fixture
def server(serve):
    server = serve("rigol-mso5000")
    server.simulator.identity = UNKNOWN
    return server


def test_it_records_only_after_the_doctor_has_passed_and_says_what_it_is(server, signal):
    with pytest.raises(Unsupported, match=r"name a similar model's driver.*\(rigol-mso5000\)"):
        capture(server, "automatic")
    with pytest.raises(Unsupported, match=r"untested model.*creepage doctor"):
        capture(server)
    assert signal.shots == 0

    checkup = examine(bench_of(server.address, "Rigol-MSO5000"))
    assert checkup.ok and "MSO7014 is an untested model" in checkup.findings[0].text
    waveform = capture(server)
    signal.check(waveform, SHORT)
    assert waveform.details["identity"] == f"{UNKNOWN} (untested model)"
    assert "untested model" in waveform.warnings[0]

    with pytest.raises(Unsupported, match="has not passed"):
        capture(server, "rigol-ds1000z")
    for server.simulator.identity in (UNKNOWN.replace("-1", "-2"), UNKNOWN.replace("00.", "01.")):
        with pytest.raises(Unsupported, match="has not passed"):
            capture(server)


def test_a_failed_check_allows_nothing(server):
    assert not examine(bench_of(server.address, "rigol-ds1000z")).ok
    with pytest.raises(Unsupported, match="has not passed"):
        capture(server, "rigol-ds1000z")


def test_a_replayed_check_allows_nothing(server, tmp_path, monkeypatch):
    bench, wire = bench_of(server.address, "rigol-mso5000"), Transcript()
    examine(bench, wire)
    monkeypatch.setenv("CREEPAGE_HOME", str(tmp_path))
    assert examine(bench, Replay(wire.events)).ok
    with pytest.raises(Unsupported, match="has not passed"):
        capture(server)


def test_a_known_model_takes_only_its_own_driver(serve):
    server = serve("rigol-mso5000")
    assert not capture(server).warnings
    with pytest.raises(Unsupported, match="a driver of its own"):
        capture(server, "rigol-dho")


def test_an_unknown_driver_is_told_the_known_ones():
    with pytest.raises(CreepageError, match=r"no scope driver 'hameg'.*automatic, keysight"):
        bench_of("127.0.0.1:5025", "hameg")
