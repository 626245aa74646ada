"""What manuals and other people's drivers report of real models."""

from dataclasses import replace
from math import inf

import pytest

from instruments.roles import InstrumentError, Unsupported
from instruments.scopes.connect import DRIVERS
from instruments.simulated.scopes.catalogue import SCOPES
from tests.scopes.known_signal import SHORT


def test_a_driver_and_its_simulator_have_one_name(signal, serve, connect):
    assert {name: type(connect(serve(name))) for name in SCOPES} == DRIVERS


@pytest.mark.parametrize("offered", [("SINGULAR_YT",), ("COMPOSITE_ENV", "COMPOSITE_YT")])
def test_a_dpo2000_is_read_in_the_composition_that_it_offers(offered, serve, connect, signal):
    server = serve("tektronix-dpo2000", hostile=True)
    server.simulator.compositions = offered
    waveform = connect(server).capture(SHORT)
    signal.check(waveform, SHORT)
    assert float(waveform.details["FILTERV:FREQ"]) == 200e6


def test_minima_and_maxima_are_never_taken_for_samples(serve, connect):
    server = serve("tektronix-dpo2000")
    server.simulator.compositions = ("COMPOSITE_ENV",)
    with pytest.raises(InstrumentError, match="no plain samples"):
        connect(server).capture(SHORT)


def test_a_siglent_with_one_channel_takes_its_depth_of_1_4_million(serve, connect, signal):
    server = serve("siglent-legacy")
    server.simulator.put("on", False, 2)
    setup = replace(SHORT, channels=SHORT.channels[:1], duration_s=3.0)
    waveform = connect(server).capture(setup)
    signal.check(waveform, setup)
    assert waveform.details["MSIZ"] == "1.4M"


@pytest.mark.parametrize(("firmware", "width"), [("2.5.1.2.2.5", 1), ("2.5.1.2.3.1", 2)])
def test_siglent_firmware_that_counts_words_is_read_in_bytes(
    firmware, width, serve, connect, signal
):
    server = serve("siglent")
    server.simulator.identity = f"Siglent Technologies,SDS2104X HD,SIMULATED,{firmware}"
    server.simulator.counts_words = width == 1
    waveform = connect(server).capture(SHORT)
    signal.check(waveform, SHORT)
    assert waveform.channels[0].codes.itemsize == width


@pytest.mark.parametrize(("duration_s", "rate"), [(0.5, 200e3), (0.1, 1e6), (1.0, 100e3)])
def test_a_dho_gives_the_rate_although_its_record_outlasts_the_screen(
    duration_s, rate, serve, connect, signal
):
    setup = replace(SHORT, duration_s=duration_s, min_rate_hz=rate)
    waveform = connect(serve("rigol-dho")).capture(setup)
    signal.check(waveform, setup)
    assert waveform.samples == (10**5 if rate == 100e3 else 10**6)


def test_an_mso5000_is_given_time_before_it_is_read(serve, connect, signal):
    server = serve("rigol-mso5000")
    server.simulator.needs_wait = True
    signal.check(connect(server).capture(SHORT), SHORT)


def test_a_new_time_base_takes_effect_on_a_rohde_schwarz(serve, connect, signal):
    scope = connect(serve("rohde-schwarz"))
    for setup in (SHORT, replace(SHORT, duration_s=0.2), SHORT):
        signal.check(scope.capture(setup), setup)


@pytest.mark.parametrize(
    ("name", "lacking"),
    [
        ("keysight", "BWL"),
        ("tektronix", "HOR:DEL"),
        ("tektronix-tbs1000", ":BAN"),
        ("rigol-dho4000", "TRIG:EDGE"),
        ("siglent", "TIM:DEL"),
        ("rohde-schwarz", "BAND"),
        ("lecroy", "TRSE"),
    ],
)
def test_a_cosmetic_setting_that_a_model_lacks_is_asked_for_once(
    name, lacking, hastened, serve, connect, signal
):
    server = serve(name)
    server.inject("ignore", on=lacking, times=inf)
    scope = connect(server)
    waveform = scope.capture(SHORT)
    signal.check(waveform, SHORT)
    assert {reply for key, reply in waveform.details.items() if lacking in key} == {"no answer"}
    asked = len(server.fired)
    signal.check(scope.capture(SHORT), SHORT)
    assert len(server.fired) == asked


@pytest.mark.parametrize(
    ("name", "lacking"),
    [
        ("keysight", ":CHAN1:INV"),
        ("tektronix-dpo2000", "FILTERV:FREQ"),
        ("rigol-dho4000", ":CHAN1:IMP"),
        ("siglent-legacy", "ACQW"),
    ],
)
def test_a_lacking_setting_that_affects_the_numbers_is_named(
    name, lacking, hastened, serve, connect, signal
):
    server = serve(name)
    server.inject("ignore", on=lacking, times=inf)
    with pytest.raises(InstrumentError, match=f"may lack the setting {lacking}"):
        connect(server).capture(SHORT)
    assert signal.shots == 0


def test_a_lecroy_without_a_noise_filter_records(serve, connect, signal):
    server = serve("lecroy")
    server.simulator.has_noise_filter = False
    signal.check(connect(server).capture(SHORT), SHORT)


@pytest.mark.parametrize("name", ["tektronix-tbs1000", "lecroy"])
def test_amperes_are_never_taken_for_volts(name, serve, connect):
    server = serve(name)
    server.simulator.vertical_unit = b"A"
    server.simulator.handle("CH1:YUN A")
    with pytest.raises(Unsupported, match="in 'A', not in volts"):
        connect(server).capture(SHORT)


@pytest.mark.parametrize("origin", [b"0\n", b"2.55\n"])
def test_a_record_whose_zero_is_off_the_middle_is_discarded(origin, serve, connect):
    server = serve("rohde-schwarz")
    handle = server.simulator.handle
    server.simulator.handle = lambda line: origin if "CHAN1:DATA:YOR" in line else handle(line)
    with pytest.raises(InstrumentError, match="middle of the screen"):
        connect(server).capture(SHORT)
