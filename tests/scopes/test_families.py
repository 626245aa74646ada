"""Recognising models, and what is particular to one family."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from creepage.errors import CreepageError
from instruments.link import Link
from instruments.roles import ChannelSetup, InstrumentError, Unsupported
from instruments.scopes.connect import connect_scope, driver_for
from instruments.scopes.ranging import capture_in_range, range_used
from instruments.simulated.scopes.catalogue import serve_scope
from tests.scopes.known_signal import SHORT


@pytest.mark.parametrize(
    ("identity", "driver"),
    [
        ("AGILENT TECHNOLOGIES,DSO-X 2024A,MY1234567,02.50.2019022736", "Keysight"),
        ("KEYSIGHT TECHNOLOGIES,DSOX1204G,CN61410000,02.12.2021102830", "Keysight"),
        ("Keysight Technologies,EDUX1052A,CN1,02.10", "Keysight"),
        ("TEKTRONIX,TBS 1202B-EDU,C010396,CF:91.1CT FV:v4.0", "TektronixTds"),
        ("TEKTRONIX,TDS 220,0,CF:91.1CT FV:v1.16", "TektronixTds"),
        ("TEKTRONIX,MDO3104,001061,CF:91.1CT FV:v1.30", "TektronixMdo"),
        ("TEKTRONIX,MDO32,C1,CF:91.1CT FV:v1.10.0", "TektronixMdo3"),
        ("TEKTRONIX,TBS2104,C020205,CF:91.1CT FV:v1.23; FPGA:v1.21;", "TektronixTbs2000"),
        ("TEKTRONIX,TBS2102B,C022681,CF:91.1CT FV:v1.32.136; FPGA:v2.20;", "TektronixTbs2000"),
        ("RIGOL TECHNOLOGIES,DHO1072,HDO1,00.02", "RigolDho1000"),
        ("RIGOL TECHNOLOGIES,HDO4404,HDO4A244301137,00.01", "RigolDho4000"),
        ("TEKTRONIX,MSO2024B,C1,CF:91.1CT", "TektronixDpo2000"),
        ("TEKTRONIX,MSO22,200201,CF:91.1CT FV:1.41.55.993", "TektronixMso2"),
        ("TEKTRONIX,MSO58B,C1,CF:91.1CT", "TektronixMso"),
        ("RIGOL TECHNOLOGIES,DS1074Z,DS1ZA171004155,00.04.02.SP4", "RigolDs1000z"),
        ("RIGOL TECHNOLOGIES,DS1104Z Plus,DS1,00.04.04", "RigolDs1000z"),
        ("RIGOL TECHNOLOGIES,DS1202Z-E,DS1,00.06", "RigolDs1000z"),
        ("RIGOL TECHNOLOGIES,MSO5074,MS5A261500717,00.01.03.03.00", "RigolMso5000"),
        ("RIGOL TECHNOLOGIES,DHO924S,DHO9S275006837,00.01.04", "RigolDho"),
        ("Siglent Technologies,SDS1202X-E,SDS1ECDQ2R5789,7.1.1.3.23", "SiglentLegacy"),
        ("Siglent Technologies,SDS824X HD,SDS08A0C802019,3.8.12.1.1.3.8", "SiglentHd"),
        ("Siglent Technologies,SDS1204X HD,SDS1,1.1", "SiglentHd"),
        ("Siglent Technologies,SDS2104X Plus,SDS2,1.3.9R6", "SiglentPlus"),
        ("Siglent Technologies,SDS2104X+,SDS2,1.3.9R6", "SiglentPlus"),
        ("Rohde&Schwarz,RTB2004,1333.1005k04/102215,01.210", "RohdeSchwarz"),
        ("LECROY,WP760ZI,LCRY0715N47661,5.9.0", "LeCroy"),
    ],
)
def test_real_identities_find_their_driver(identity, driver):
    assert driver_for(identity).__name__ == driver


@pytest.mark.parametrize(
    "identity",
    [
        "RIGOL TECHNOLOGIES,DS1052E,DS1E,00.02",
        "TEKTRONIX,MSO5204B,C1,CF:91.1CT",
        "TEKTRONIX,TDS 3014B,0,CF:91.1CT FV:v3.41",
        "Agilent Technologies,DSOX91304A,MY1,06.20",
        "KEYSIGHT,AC6801B,JP1,A.01",
    ],
)
def test_an_unknown_model_is_told_the_known_ones(identity, serve):
    server = serve("keysight")
    server.simulator.identity = identity
    with pytest.raises(Unsupported, match=r"no driver.*InfiniiVision.*DHO800.*WaveSurfer"):
        connect_scope(server.address)


def test_an_unknown_simulator_is_told_the_known_ones(signal):
    with pytest.raises(CreepageError, match="Choose from: keysight"):
        serve_scope("hameg", signal)


def test_a_2500_point_scope_says_what_it_can_record(serve, connect, signal):
    scope = connect(serve("tektronix-tbs1000"))
    second = replace(SHORT, duration_s=1.0)
    with pytest.raises(Unsupported, match=r"2,500 points.*0\.05 s at this rate.*1 s at 2\.5 kS/s"):
        scope.capture(second)
    slower = replace(second, min_rate_hz=2500)
    signal.check(scope.capture(slower), slower)


def test_a_probe_that_the_scope_senses_is_counted_once(serve, connect, signal):
    server = serve("tektronix-mso")
    server.simulator.sensed_probe = 10.0
    scope = connect(server)
    setup = replace(SHORT, channels=(ChannelSetup(1, 20.0, probe=10),))
    signal.check(scope.capture(setup), setup)
    with pytest.raises(Unsupported, match="senses a 10× probe"):
        scope.capture(SHORT)


def test_a_reply_kept_across_a_reconnect_is_discarded(serve, connect, signal):
    server = serve("tektronix-mso")
    server.inject("late")
    with pytest.raises(InstrumentError, match="did not answer"):
        Link(server.address, timeout_s=0.2).query("CURV?")
    signal.check(connect(server).capture(SHORT), SHORT)


def test_a_keysight_preamble_that_stutters_is_asked_again(serve, connect, signal):
    server = serve("keysight")
    server.simulator.preamble_stutters = True
    signal.check(connect(server).capture(SHORT), SHORT)


def test_a_record_just_short_of_the_screen_gets_a_wider_one(serve, connect, signal):
    server = serve("keysight")
    server.simulator.span_s = lambda: 9.99 * server.simulator.get("timebase")
    setup = replace(SHORT, duration_s=0.2)
    signal.check(connect(server).capture(setup), setup)


def test_a_siglent_record_is_read_in_chunks(serve, connect, signal):
    server = serve("siglent")
    server.simulator.most_points_a_read = 3000
    signal.check(connect(server).capture(SHORT), SHORT)


def test_a_refused_line_trigger_falls_back_to_forcing(serve, connect, signal):
    server = serve("rigol-ds1000z", hostile=True)
    server.inject("ignore", on=":SOUR AC", times=float("inf"))
    waveform = connect(server).capture(SHORT)
    signal.check(waveform, SHORT)
    assert waveform.details["trigger"] == "forced"


def test_a_scope_that_stays_at_fifty_ohm_is_never_armed(serve, connect, signal):
    server = serve("rohde-schwarz", hostile=True)
    server.inject("ignore", on="COUP DCL", times=float("inf"))
    with pytest.raises(InstrumentError, match="did not accept 'CHAN1:COUP DCL': it reads 'DC'"):
        connect(server).capture(SHORT)
    assert signal.shots == 0


def test_a_second_client_of_a_one_client_scope_is_told_why(serve, connect):
    server = serve("rohde-schwarz")
    connect(server)
    with pytest.raises(InstrumentError, match="no other program is using it"):
        connect(server, timeout_s=0.1)


def test_ranging_returns_a_clipped_record_when_no_range_is_enough(serve, connect, signal):
    signal.amplitude_v = 100
    waveform, setup = capture_in_range(connect(serve("keysight")), SHORT)
    assert waveform.channels[0].clipped
    assert setup.channels[0].peak_v == 20
    assert signal.shots <= 3


def test_ranging_stops_at_the_finest_range_when_there_is_no_signal(serve, connect, signal):
    signal.amplitude_v = 0
    scope = connect(serve("keysight"))
    waveform, setup = capture_in_range(scope, SHORT)
    assert range_used(waveform, 0) == 0
    signal.shots = 0
    capture_in_range(scope, setup)
    assert signal.shots == 1


def test_ranging_does_not_chase_an_arc_that_comes_and_goes(connect):
    peaks = iter([0.1, 3.0] * 9)
    with serve_scope("keysight", lambda n, _: {1: np.full(n, next(peaks))}) as server:
        one = replace(SHORT, channels=(ChannelSetup(1, 2.0),))
        waveform, _ = capture_in_range(connect(server), one)
    assert not waveform.channels[0].clipped


def test_range_used_survives_scaling_to_amperes(serve, connect):
    waveform = connect(serve("keysight")).capture(SHORT)
    in_amperes = replace(waveform, channels=(waveform.channels[0].scaled(1e-4, "current", "A"),))
    assert range_used(in_amperes, 0) == pytest.approx(range_used(waveform, 0))


def install(folder, monkeypatch, entry_point):
    metadata = folder / "lab_drivers-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: lab-drivers\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(f"[creepage.scopes]\n{entry_point}\n")
    monkeypatch.syspath_prepend(folder)


def test_the_manuals_driver_works_by_entry_point(serve, connect, signal, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/development/adding-a-driver.md").read_text("utf-8")
    source = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    assert len(source.splitlines()) < 60
    (tmp_path / "acme_scope.py").write_text(source, "utf-8")
    install(tmp_path, monkeypatch, re.search(r"^acme = .*", page, re.MULTILINE)[0].replace('"', ""))

    server = serve("rigol-mso5000", hostile=True)
    server.simulator.identity = "ACME,WS-104,SIMULATED,1.0"
    scope = connect(server)
    assert type(scope).__name__ == "AcmeScope"
    signal.check(scope.capture(SHORT), SHORT)


def test_a_broken_package_is_named_and_spares_built_in_drivers(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "broken = no_such_module:Scope")
    assert driver_for("LECROY,WS3054,1,1").__name__ == "LeCroy"
    with pytest.raises(Unsupported, match=r"'broken'.*could not be loaded"):
        driver_for("ACME,WS-104,1,1")
