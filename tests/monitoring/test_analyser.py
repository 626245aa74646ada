import tracemalloc
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from creepage import CreepageError, LeakageAnalyser
from creepage.monitoring.analyser import converter_step
from creepage.waveform import Channel

BINS = [1, 5, 10, 20, 50, 100, 250, 500]
SIZES_MA = [3, 7, 15, 35, 70, 150, 400, 800]


@dataclass
class Planted:
    """Half-sine surges in known half cycles, on a supply with harmonics and drift."""

    rate: float = 10_000
    hz: float = 50.0
    phase: float = 0.0
    seconds: float = 3.3
    share: float = 0.2
    wet_ma: float = 0.3
    capacitive_ma: float = 0.4
    third: float = 0.0
    drift: float = 0.0
    seed: int = 0

    def __post_init__(self):
        random = np.random.default_rng(self.seed)
        time_s = np.arange(round(self.seconds * self.rate)) / self.rate
        angle = 2 * np.pi * self.hz * time_s * (1 + self.drift * time_s) + self.phase
        half = (angle // np.pi).astype(int)
        self.peaks_ma = random.choice(SIZES_MA, half[-1] + 1) * 1.0
        self.peaks_ma[random.random(len(self.peaks_ma)) > self.share] = self.wet_ma
        self.peaks_ma[: half[0] + 1] = self.peaks_ma[-1] = self.wet_ma
        self.resistive = self.peaks_ma[half] * np.sin(angle) / 1e3
        slope = np.cos(angle) - 3 * self.third * np.sin(3 * angle)
        self.amperes = self.resistive + self.capacitive_ma * slope / 1e3
        self.volts = 11e3 * (np.sin(angle) + self.third * np.cos(3 * angle))
        self.surges = np.histogram(self.peaks_ma, [*BINS, np.inf])[0].tolist()


def totals_of(amperes, volts, rate=10_000):
    analyser = LeakageAnalyser(rate)
    analyser.add(amperes, volts)
    return analyser.totals[0]


def charges(amperes, rate):
    return [amperes.clip(0).sum() / rate, -amperes.clip(None, 0).sum() / rate]


signals = st.builds(
    Planted,
    rate=st.sampled_from([2_000, 3_333.3, 10_000, 44_100, 100_000]),
    hz=st.floats(45, 65),
    phase=st.floats(0, 6.28),
    seconds=st.floats(0.5, 3.1),
    share=st.sampled_from([0.05, 0.3, 1]),
    wet_ma=st.sampled_from([0, 0.3]),
    capacitive_ma=st.sampled_from([0, 0.4]),
    third=st.sampled_from([0, 0.028]),
    drift=st.sampled_from([0, 5e-4]),
    seed=st.integers(0, 999),
)


@settings(max_examples=120)
@given(signals, st.booleans(), st.sampled_from([1, -1]))
def test_planted_surges_are_counted_once_with_their_peak_and_charge(signal, has_voltage, way):
    found = totals_of(way * signal.amperes, signal.volts if has_voltage else None, signal.rate)
    assert (found.bins_ma, found.surges) == (BINS, signal.surges)
    assert found.peak_ma == pytest.approx(np.abs(signal.amperes).max() * 1e3, rel=1e-6)
    true = charges(way * (signal.resistive if has_voltage else signal.amperes), signal.rate)
    assert [found.positive_c, found.negative_c] == pytest.approx(true, rel=0.01, abs=3e-6)
    assert found.covered_s == pytest.approx(len(signal.amperes) / signal.rate)


@settings(max_examples=30)
@given(signals, st.booleans(), st.lists(st.floats(0, 1), max_size=12))
def test_cutting_the_stream_anywhere_changes_nothing(signal, has_voltage, shares):
    noise = np.random.default_rng(0).normal(0, 1e-4, (2, len(signal.amperes)))
    amperes = noise + np.array([signal.amperes, 0 * signal.amperes])
    whole, cut = LeakageAnalyser(signal.rate, 2), LeakageAnalyser(signal.rate, 2)
    whole.add(amperes, signal.volts if has_voltage else None)
    for part in np.split(
        np.arange(len(signal.volts)), sorted(int(s * noise.shape[1]) for s in shares)
    ):
        cut.add(amperes[:, part], signal.volts[part] if has_voltage else None)
        assert cut.totals[1].surges == [0] * 8
    assert cut.totals == whole.totals


@given(st.integers(1, 700), st.integers(0, 699), st.booleans(), st.sampled_from([1, -1]))
def test_every_sample_counts_however_short_the_record(count, at, has_voltage, sign):
    signal = Planted(seconds=count / 10_000, phase=at, share=0)
    signal.amperes[at % count] = sign * 0.15
    found = totals_of(signal.amperes, signal.volts if has_voltage else None)
    assert found.peak_ma == pytest.approx(150)
    assert found.surges[5] == 1


@pytest.mark.parametrize("has_voltage", [True, False])
def test_a_strike_does_not_raise_the_noise_floor(has_voltage):
    signal = Planted(seconds=0.8, share=0, wet_ma=3, capacitive_ma=0)
    signal.amperes[240:290] += 0.14
    signal.amperes += np.random.default_rng(0).normal(0, 5e-5, 8000)
    found = totals_of(signal.amperes, signal.volts if has_voltage else None)
    assert found.surges == [79, 0, 0, 0, 0, 1, 0, 0]


@pytest.mark.parametrize("rate", [2_000, 50_000])
@pytest.mark.parametrize("shift", np.arange(0, 6.28, 0.8))
def test_a_dry_capacitor_on_a_distorted_supply_neither_arcs_nor_takes_charge(rate, shift):
    angle = 2 * np.pi * 49.7 * np.arange(3 * rate // 2) / rate + 1
    volts = 11e3 * (np.sin(angle) + 0.04 * np.sin(3 * angle + shift))
    amperes = 2e-3 * (np.cos(angle) + 0.12 * np.cos(3 * angle + shift))
    found, blind = totals_of(amperes, volts, rate), totals_of(amperes, None, rate)
    assert found.arcing_cycles == 0
    assert abs(found.positive_c) + abs(found.negative_c) < 0.005 * blind.positive_c
    assert (found.capacitive_removed, blind.capacitive_removed) == (True, False)
    assert found.rms_ma == pytest.approx(2 * np.sqrt((1 + 0.12**2) / 2), rel=0.002)


@pytest.mark.parametrize("has_voltage", [True, False])
@pytest.mark.parametrize(("rate", "hz"), [(2_000, 65), (10_000, 50), (100_000, 45)])
def test_arcing_cycles_are_counted(rate, hz, has_voltage):
    angle = 2 * np.pi * hz * np.arange(3 * rate) / rate
    arcs = (angle // (2 * np.pi) >= 30) & (angle // (2 * np.pi) < 100)
    amperes = 0.03 * np.sin(angle) * (~arcs | (angle % np.pi > 0.9))
    found = totals_of(amperes, np.sin(angle) if has_voltage else None, rate)
    assert (found.cycles, found.arcing_cycles) == (3 * hz, 70)


@pytest.mark.parametrize(("rate", "hz"), [(2_000, 61.3), (50_000, 49.9)])
def test_harmonic_ratios(rate, hz):
    angle = 2 * np.pi * hz * np.arange(2 * rate) / rate
    amperes = (10 * np.sin(angle) + 2 * np.sin(3 * angle) + np.sin(5 * angle + 1)) / 1e3
    ratios = totals_of(amperes, np.sin(angle), rate).harmonics
    assert list(vars(ratios).values()) == pytest.approx([0.2236, 0.2, 0.1, 0.5], rel=0.01)


def test_counting_goes_on_when_the_voltage_is_lost():
    signal = Planted(hz=60.2, seconds=4)
    signal.volts[15_000:] = np.random.default_rng(0).normal(0, 20, 25_000)
    assert totals_of(signal.amperes, signal.volts).surges == signal.surges


def test_a_gap_is_an_event_and_nothing_is_padded():
    analyser, before, after = LeakageAnalyser(10_000), Planted(), Planted(phase=2, seed=1)
    readings = analyser.add(before.amperes, before.volts) + analyser.gap(60)
    readings += analyser.add(after.amperes, after.volts) + analyser.flush()
    assert [r.gap_before_s for r in readings] == [0, 0, 0, 0, 60, 0, 0, 0]
    ends = [reading.start_s - reading.gap_before_s for reading in readings[1:]]
    assert [reading.end_s for reading in readings] == pytest.approx([*ends, 66.6])
    (found,) = analyser.totals
    assert (found.gaps, found.gap_s, found.covered_s) == (1, 60, pytest.approx(6.6))
    assert found.surges == np.add(before.surges, after.surges).tolist()


def test_currents_of_three_phases_need_no_voltage():
    signals = [Planted(phase=2.094 * n, seed=n) for n in range(3)]
    analyser = LeakageAnalyser(10_000, channels=3)
    analyser.add([signal.amperes for signal in signals], None)
    assert [found.surges for found in analyser.totals] == [signal.surges for signal in signals]


def test_memory_does_not_grow():
    analyser, signal = LeakageAnalyser(10_000), Planted(seconds=1)
    tracemalloc.start()
    held = []
    for _ in range(100):
        analyser.add(signal.amperes, signal.volts)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < held[20] + 50_000


def test_a_bad_block_is_refused_and_changes_nothing():
    analyser, signal = LeakageAnalyser(10_000), Planted()
    analyser.add(signal.amperes, signal.volts)
    before = analyser.totals
    for amperes, volts, cause in [
        (np.ones((2, 5)), None, "1 channels × samples"),
        (np.ones(5), np.ones(4), "one row of 5"),
        ([1, np.nan], None, "missing or over range"),
        ([1, 1], [1, 9.9e37], "missing or over range"),
        (["1"], None, "real numbers"),
    ]:
        with pytest.raises(CreepageError, match=cause):
            analyser.add(amperes, volts)
    assert analyser.totals == before
    with pytest.raises(CreepageError, match="Record 800 or more"):
        LeakageAnalyser(100)


ANGLE = np.arange(20_000) * np.pi / 100 + 0.3
FLICKER = np.random.default_rng(0).normal(0, 0.2, 20_000).round()


@pytest.mark.parametrize("top", [0.9, 0.8, 0.7, 0.3])
def test_a_clipped_voltage_neither_makes_arcs_nor_hides_them(top):
    sine = np.sin(ANGLE)
    volts = 11e3 * sine.clip(-top, top)
    assert totals_of(3e-3 * sine, volts).arcing_cycles == 0
    assert totals_of(3e-3 * sine * (np.abs(sine) > 0.7), volts).arcing_cycles > 95


@pytest.mark.parametrize("volts", [None, 11e3 * np.sin(ANGLE)])
@pytest.mark.parametrize("milliamperes", [3 + 0 * ANGLE, 3 * np.sin(2 * ANGLE), 0.8 * FLICKER])
def test_an_offset_ripple_or_a_flickering_digit_is_no_arc(milliamperes, volts):
    assert totals_of(milliamperes / 1e3, volts).arcing_cycles < 2


@pytest.mark.parametrize(
    ("kind", "step", "zero"), [("i2", 256, 0), ("u2", 16, 32767), ("i2", 1, 0)]
)
def test_the_step_of_a_converter_is_found_in_padded_words(kind, step, zero):
    codes = (FLICKER * step + zero).astype(kind)
    assert converter_step(Channel("I", "A", codes, gain=-2.0)) == 2 * step
