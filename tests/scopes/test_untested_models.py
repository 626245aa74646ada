"""A model that no driver knows, tried with a driver that the user names."""

import pytest

from creepage.errors import CreepageError
from creepage.settings_file import validated
from instruments.bench import Bench
from instruments.doctor import examine
from instruments.roles import Unsupported
from instruments.station import Station
from instruments.transcript import Replay, Transcript
from tests.instruments.wiring import SHORT_S
from tests.scopes.known_signal import SHORT

UNKNOWN = "RIGOL TECHNOLOGIES,MSO7014,SIMULATED-1,00.01"


def bench_of(address, driver):
    return validated(Bench, {"scope": {"address": address, "driver": driver}}, "The bench")


def capture(server, driver="rigol-mso5000"):
    with Station(bench_of(server.address, driver)) as station:
        return station.scope.get().capture(SHORT)


@pytest.fixture
def server(serve):
    server = serve("rigol-dho4000")  # it has a 50 Ω input, as an MSO7000 has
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


def test_a_check_with_no_signal_allows_nothing_but_undoes_no_earlier_one(server, signal):
    bench = bench_of(server.address, "rigol-mso5000")
    signal.amplitude_v = 0.005
    checkup = examine(bench)
    assert not checkup.ok and "no signal" in checkup.findings[0].text
    with pytest.raises(Unsupported, match="has not passed"):
        capture(server)

    # The doctor switches a programmable source off, so the probe-adjust output must do.
    signal.at = lambda times: {1: 3.0 * (times * 1e3 % 1 < 0.5), 2: 0 * times}
    assert examine(bench).ok
    del signal.at
    assert examine(bench).ok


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


@pytest.mark.parametrize(
    ("twin", "identity", "driver", "fifty_ohm"),
    [
        ("rigol-dho4000", "RIGOL TECHNOLOGIES,MHO5054", "rigol-dho1000", ":CHAN1:IMP FIFT"),
        ("tektronix-mso", "TEKTRONIX,LPD64", "tektronix-mso2", "CH1:TER 50"),
    ],
)
def test_it_is_taken_off_fifty_ohm_by_a_driver_whose_own_models_have_none(
    twin, identity, driver, fifty_ohm, serve, connect, signal
):
    server = serve(twin)
    server.simulator.identity = f"{identity},SIMULATED,1"
    server.simulator.handle(fifty_ohm)
    scope = connect(server, driver=driver, on_trial=True)
    server.inject("drop", on=fifty_ohm.split()[0])
    signal.check(scope.capture(SHORT), SHORT)
    assert server.simulator.shots_at_fifty_ohm == 0


@pytest.mark.parametrize("model", ["SDS5104X", "SDS6204A", "SDS3104X HD"])
def test_a_newer_siglent_is_not_read_with_the_older_ones_codes_a_division(model, serve):
    server = serve("siglent-legacy")
    server.simulator.identity = f"Siglent Technologies,{model},SIMULATED,1"
    checkup = examine(bench_of(server.address, "siglent-legacy"))
    assert not checkup.ok and "20 % too high" in checkup.findings[0].text


def test_one_with_no_choice_of_input_records(serve, connect, signal, hastened):
    server = serve("rigol-mso5000")
    server.simulator.identity = UNKNOWN
    scope = connect(server, driver="rigol-mso5000", on_trial=True, timeout_s=SHORT_S)
    waveform = scope.capture(SHORT)
    signal.check(waveform, SHORT)
    assert waveform.details[":CHAN2:IMP"] == "no answer"
