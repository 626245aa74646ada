import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage.analysis.metrics import measure
from creepage.shunt import amperes_per_volt
from creepage.waveform import CURRENT, VOLTAGE, Channel, Waveform
from instruments.bench import Bench
from instruments.driver import wait_until
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.rig import salt_for
from instruments.wiring import check_wiring

SAMPLES, INTERVAL_S = 12_000, 2e-5
#: Kind → area in cm², and kV from a variac that is nearly at zero to beyond the test voltage.
SPECIMENS = {
    "arrester": (900, (0.02, 0.3, 10, 14)),
    "insulator": (1600, (0.03, 1, 8, 30)),
    "trough": (11.1, (0.002, 0.05, 0.23, 0.3)),
}
BENCH = Bench(scope={"address": "TCPIP0::127.0.0.1::5025::SOCKET", "voltage_channel": 2})


def faults(bench, shunt_v, divider_v=None, full_scale_v=None):
    """As an 8-bit scope sees these inputs."""
    gain = bench.scope.current_probe * amperes_per_volt(bench.shunt_ohm, bench.input_ohm)
    channels = []
    for name, volts, scale in ((CURRENT, shunt_v, gain), (VOLTAGE, divider_v, bench.divider_ratio)):
        if volts is not None:
            step_v = (full_scale_v or np.clip(1.6 * np.abs(volts).max(), 0.008, 20)) / 127
            levels = np.rint(volts / step_v)
            codes = levels.clip(-127, 127).astype(np.int16) * 256
            clipped = np.abs(levels).max() > 127
            channels.append(Channel(name, None, codes, step_v / 256 * scale, clipped=clipped))
    waveform = Waveform(tuple(channels), INTERVAL_S)
    doubts = check_wiring(waveform, measure(waveform, bench.mains_hz), bench).doubts
    return [doubt.partition(":")[0] for doubt in doubts]


def sine(rms_v, lead_deg=0, hz=50):
    angle = 2 * np.pi * hz * INTERVAL_S * np.arange(SAMPLES) + np.radians(lead_deg)
    return rms_v * np.sqrt(2) * np.sin(angle)


def noise(seed):
    return np.random.default_rng(seed).normal(0, 1e-3, SAMPLES)


def energise(simulated, esdd, wet, kilovolts):
    rig, kind = simulated.rig, simulated.kind
    rig.set_voltage(0)
    rig.mount("S1", kind, SPECIMENS[kind][0], "C1" if esdd else None, salt_for(esdd, kind))
    rig.air.set(target_c=28, target_pct=98 if wet else 70, running=True, humidity_on=True)
    wait_until(rig.clock, rig.clock.monotonic() + 3600)
    if wet:
        rig.wet()
    rig.set_voltage(kilovolts)


@pytest.mark.parametrize("mains_hz", [50, 60])
@pytest.mark.parametrize("kind", SPECIMENS)
def test_right_wiring_raises_no_doubt(kind, mains_hz):
    chance, outcomes = np.random.default_rng(0), set()
    with SimulatedBench(kind=kind, mains_hz=mains_hz) as simulated:
        rig, bench = simulated.rig, simulated.bench
        for case in itertools.product((0, 0.03, 0.4, 2), (False, True), SPECIMENS[kind][1]):
            energise(simulated, *case)
            for wait_s in (0, 10, 200):
                wait_until(rig.clock, rig.clock.monotonic() + wait_s)
                shunt, divider = rig.inputs(SAMPLES, INTERVAL_S).values()
                on = np.arange(SAMPLES) < chance.integers(SAMPLES)
                assert not faults(bench, shunt, divider), case
                assert not faults(bench, shunt), case
                assert not faults(bench, shunt, divider, full_scale_v=20), case
                assert not faults(bench, on * shunt + noise(1), on * divider + noise(2)), case
                outcomes.add(rig.true_outcome)
    assert max(outcomes) > 0, "no record arced"


@pytest.mark.parametrize(("esdd", "kilovolts"), [(0, 10), (0.1, 10), (0.4, 11)])
def test_each_fault_of_the_leads_is_named(esdd, kilovolts):
    with SimulatedBench() as simulated:
        energise(simulated, esdd, False, kilovolts)
        shunt, divider = simulated.rig.inputs(SAMPLES, INTERVAL_S).values()
    bench = simulated.bench
    assert faults(bench, divider, shunt) == ["Swapped channels"]
    assert faults(bench, -shunt, divider) == faults(bench, shunt, -divider) == ["Reversed lead"]
    assert faults(bench, noise(1), divider) == ["Voltage without current"]
    assert faults(bench, shunt, noise(1)) == ["Current without voltage"]
    assert faults(bench, shunt, noise(1) + sine(0.003)) == ["Current without voltage"]


def test_two_pure_sines_cannot_tell_a_swap_from_a_reversal():
    found = faults(BENCH, sine(10, -90) + 50 * noise(1), sine(10) + 50 * noise(1)[::-1])
    assert len(found) == 1 and "reversed lead" in found[0].casefold()


@given(st.integers(0, 1000), st.floats(0, 0.005), st.floats(-180, 180))
def test_noise_and_hum_raise_no_doubt(seed, hum_v, lead_deg):
    hum = sine(hum_v, lead_deg, hz=60)
    assert not faults(BENCH, noise(seed) + hum, noise(seed + 1) + sine(hum_v, hz=60))


def test_flat_traces_raise_no_doubt():
    assert not faults(BENCH, np.zeros(SAMPLES), np.zeros(SAMPLES))


@pytest.mark.parametrize(("true_hz", "typed_hz"), [(50, 60), (60, 50)])
def test_the_wrong_mains_is_seen_with_or_without_a_divider(true_hz, typed_hz):
    bench, shunt = BENCH.model_copy(update={"mains_hz": typed_hz}), sine(5, 80, true_hz)
    assert faults(bench, shunt, sine(10, 0, true_hz)) == ["Wrong mains frequency"]
    assert faults(bench, shunt) == ["Wrong mains frequency"]


@pytest.mark.parametrize(
    "change",
    [
        {"divider_ratio": 1, "series_ohm": 0},
        {"divider_ratio": 1e6, "shunt_ohm": 10},
        {"shunt_rated_ma": 0.1},
        {"series_ohm": 1e9},
    ],
)
def test_an_impossible_scale_is_named(change):
    bench = BENCH.model_copy(update=change)
    assert faults(bench, sine(5, 80), sine(10)) == ["Wrong probe or ratio"]
