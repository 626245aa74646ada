import json
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.wetting import PROCEDURE_B, TROUGH, WettingTest
from creepage.errors import CreepageError
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.course import CourseRecorder
from creepage.monitoring.inputs import RunningInputs
from creepage.monitoring.monitor import Monitor
from creepage.monitoring.record import RecordResult
from creepage.monitoring.summary import describe_totals
from creepage.monitoring.withstand import series_verdict
from creepage.waveform import Channel, Waveform

STIFF = Circuit(8000, 400)
RATE = 10_000


def record(shape, phase=0.0, hz=50.0, volts=8000, clipped=False):
    angle = 2 * np.pi * hz * np.arange(RATE) / RATE + phase
    channels = [Channel("current", "A", shape(angle) / 1e3, clipped=clipped)]
    if volts is not None:
        channels.append(Channel("voltage", "V", volts * 2**0.5 * np.sin(angle)))
    return Waveform(tuple(channels), 1 / RATE)


def sine(peak_ma):
    return lambda angle: peak_ma * np.sin(angle)


def arcs(angle):
    return 30 * np.sin(angle) * (angle % np.pi > 0.9)


@pytest.mark.parametrize("range_ma", [1000, np.inf])
@pytest.mark.parametrize("from_cycle", [0, 49.6])
def test_a_short_circuit_that_reaches_just_into_a_record_is_no_leakage(from_cycle, range_ma):
    def shorted_at_one_end(angle):
        is_shorted = np.abs(angle / (2 * np.pi) - from_cycle - 0.15) < 0.15
        return np.where(is_shorted, 28e3 * np.sin(angle), 3 * np.sin(angle)).clip(
            -range_ma, range_ma
        )

    monitor = Monitor(Circuit(8000, 400, at_supply=True))
    monitor.add(0, record(shorted_at_one_end, clipped=range_ma < np.inf))
    assert monitor.totals()["max_ma"] == pytest.approx(3 / 2**0.5, 0.01)


@given(st.floats(0, 6.28), st.sampled_from([49.8, 50.0, 60.1]))
def test_a_record_gives_cycles_surges_and_charge_without_the_capacitive_part(phase, hz):
    def lopsided(angle):
        return np.where(np.sin(angle) > 0, 30, 7) * np.sin(angle) + 3 * np.cos(angle)

    result = Monitor(STIFF).add(0, record(lopsided, phase, hz))
    assert result.rms_ma == pytest.approx([15.55] * len(result.rms_ma), rel=0.01)
    assert result.peak_ma == pytest.approx([30.15] * len(result.rms_ma), rel=0.01)
    cycles = result.covered_s * hz
    assert result.surges == pytest.approx([0, cycles, 0, cycles, 0, 0, 0, 0], abs=1.5)
    assert result.positive_c == pytest.approx(0.030 / np.pi * result.covered_s, rel=0.03)
    assert result.negative_c == pytest.approx(0.007 / np.pi * result.covered_s, rel=0.03)


def test_a_capacitive_current_carries_no_charge_unless_the_voltage_is_missing():
    seen, blind = Monitor(STIFF), Monitor(STIFF)
    seen.add(0, record(np.cos))
    blind.add(0, record(np.cos, volts=None))
    assert abs(seen.totals()["positive_c_seen"]) < 0.02 * blind.totals()["positive_c_seen"]
    assert "with the capacitive part" in str(describe_totals(blind.totals()))


def test_harmonic_ratios():
    wave = record(lambda a: 10 * np.sin(a) + 2 * np.sin(3 * a) + np.sin(5 * a))
    assert vars(Monitor(STIFF).add(0, wave).harmonics) == pytest.approx(
        {"thd": 0.2236, "third": 0.2, "fifth": 0.1, "fifth_and_seventh_over_third": 0.5}, rel=0.01
    )


def test_counts_over_gaps_say_what_they_cover():
    monitor = Monitor(STIFF, bins_ma=[2, 20])
    for time_s in (0, 3, 9):
        monitor.add(time_s, record(sine(10), phase=1))
    totals = monitor.totals()
    assert totals["coverage"] == pytest.approx(0.3)
    assert ("Surges of 2 to 20 mA", "303 seen in 30 % of the time") in describe_totals(totals)


def test_events():
    monitor = Monitor(STIFF)

    def events(time_s, *arguments, **options):
        return monitor.add(time_s, record(*arguments, **options)).events

    assert events(0, sine(0), volts=0) == ["no voltage"]
    assert events(1, sine(30)) == []
    assert events(2, lambda a: np.clip(60 * np.sin(a), -30, 30), clipped=True) == []
    assert events(3, sine(0.1)) == ["dry band"]
    assert monitor.suggested_outcome == 0
    assert events(4, arcs) == ["arcing"]
    assert (monitor.suggested_outcome, monitor.alert.stage) == (1, "forecast")
    assert events(13, arcs) == ["arcing", "severe arcing"]
    assert events(20, sine(0), volts=0) == ["no voltage"]
    assert events(21, lambda a: np.clip(9e3 * np.sin(a), -90, 90), volts=9, clipped=True) == [
        "flashover"
    ]
    assert "at least" in str(describe_totals(monitor.totals()))


def test_no_line_of_a_warning_is_drawn_under_a_steady_current_that_gave_none():
    monitor, recorder = Monitor(Circuit(230, 30, creepage_mm=185)), CourseRecorder(50)

    def danger_line_from_s(time_s, shape):
        recorder.add(monitor.add(time_s, record(shape, volts=230)))
        return recorder.course().warns_from_s("danger", monitor.danger_ma)

    assert danger_line_from_s(0, sine(60)) == 0
    assert danger_line_from_s(1, sine(110)) == np.inf and monitor.alert.stage == "secure"
    assert 1 < danger_line_from_s(2, lambda angle: 120 * np.sin(angle) ** 3) <= 2
    assert monitor.alert.stage == "danger"


def test_a_short_circuit_is_a_flashover_and_stays_out_of_the_inputs():
    monitor = Monitor(STIFF)
    monitor.add(0, record(sine(10), volts=None))
    assert monitor.add(1, record(sine(25_000), volts=None)).began == ["flashover"]
    assert monitor.totals()["max_ma"] == pytest.approx(7.07, rel=0.01)


@pytest.mark.parametrize("noise_ma", [0, 2])
def test_noise_alone_raises_nothing(noise_ma):
    monitor, random = Monitor(STIFF), np.random.default_rng(0)
    for time_s in range(0, 200, 10):
        noise = record(lambda angle: random.normal(0, noise_ma, len(angle)), volts=None)
        result = monitor.add(time_s, noise)
        assert (result.events, result.stage, sum(result.surges)) == ([], "secure", 0)
        json.dumps(result.to_data(), allow_nan=False)


def test_bad_settings_and_short_records_are_refused():
    for bins in ([], [5, 1], [0, 1], [1, float("nan")]):
        with pytest.raises(CreepageError, match="surge bins"):
            Monitor(STIFF, bins)
    with pytest.raises(CreepageError, match="two mains cycles"):
        Monitor(STIFF).add(0, Waveform((Channel("current", "A", np.ones(100)),), 1e-4))


def test_a_rule_that_the_series_resistor_prevents_says_so():
    unreachable = [rule for rule in Monitor(Circuit(11e3, 190e3)).rules() if "unreachable" in rule]
    assert unreachable == [
        f"Danger at {what} of 100 mA: unreachable, since the series resistance allows 82 mA."
        for what in ("a discharge", "any peak")
    ]


def test_a_highly_stressed_specimen_is_in_danger_below_100_ma():
    stages = [
        Monitor(Circuit(8000, 400, creepage_mm=creepage)).add(0, record(sine(75))).stage
        for creepage in (320, 640, None)
    ]
    assert stages == ["danger", "secure", "secure"]


def test_a_large_current_is_a_warning_only_with_signs_of_discharge():
    clean, arcing = Monitor(TROUGH.circuit), Monitor(TROUGH.circuit)
    for second in range(200):
        wet = record(
            lambda a, at=second: min(40 + at, 140) * (np.sin(a) - 0.015 * np.sin(3 * a)), volts=230
        )
        assert clean.add(second, wet).stage == "secure"
    assert arcing.add(0, record(lambda a: 4 * arcs(a), volts=230)).stage == "danger"
    assert arcing.add(200, record(sine(0), volts=230)).stage == "danger"


def test_an_arc_that_does_not_go_out_is_danger_before_it_is_severe():
    monitor = Monitor(STIFF)
    results = [monitor.add(second, record(arcs)) for second in [*range(9), 60]]
    assert [result.stage for result in results[6:8]] == ["forecast", "danger"]
    assert monitor.suggested_outcome == 1


@pytest.mark.parametrize("first", [0, 30, 130, RATE - 20])
def test_a_surge_at_either_end_of_a_record_counts_everywhere(first):
    wave, monitor = record(sine(3), phase=1), Monitor(STIFF)
    wave.channels[0].codes[first : first + 20] *= (
        0.15 / np.abs(wave.channels[0].codes[first : first + 20]).max()
    )
    assert monitor.add(0, wave).stage == "danger"
    totals = monitor.totals()
    assert (totals["peak_ma"], totals["surges_seen"][5:]) == (pytest.approx(150), [1, 0, 0])


@dataclass
class Pessimist:
    cutoff_s: float | None
    asked: tuple = ()

    def predict_outcome(self, inputs):
        self.asked += (inputs,)
        return 2


def test_a_model_is_asked_once_and_only_about_the_time_before_its_cutoff():
    model = Pessimist(3)
    monitor = Monitor(STIFF, model=model)
    stages = [monitor.add(t, record(sine(10 if t < 3 else 20))).stage for t in range(5)]
    assert stages == ["secure"] * 3 + ["danger"] * 2
    assert model.asked == (pytest.approx([8000, 7.07, 7.07, 7.07, 0], abs=0.03),)
    with pytest.raises(CreepageError, match="cut-off"):
        Monitor(STIFF, model=Pessimist(None))


@given(st.lists(st.lists(st.floats(0, 1e3), min_size=1), min_size=1))
def test_running_inputs_equal_those_of_the_whole_series(records):
    running, whole = RunningInputs(230), np.concatenate(records)
    for rms in records:
        running.add(rms)
    expected = [230, whole[:10].mean(), whole.mean(), whole.max(), whole.std()]
    assert running.values() == pytest.approx(expected, abs=1e-4)


def test_simulated_troughs_are_read_as_an_observer_saw_them_and_rebuilt_from_the_journal():
    outcomes = set()
    for seed, salt in enumerate([15, 20, 22, 25, 30, 30]):
        test, rebuilt = WettingTest(TROUGH, salt, seed), Monitor(TROUGH.circuit)
        for result in test.run(0.9, 0.1, 5000):
            stored = json.loads(json.dumps(result.to_data(), allow_nan=False))
            rebuilt.restore(RecordResult.from_data(stored))
        assert (rebuilt.totals(), rebuilt.alert) == (test.monitor.totals(), test.monitor.alert)
        assert "dry band" in result.events
        assert rebuilt.suggested_outcome == test.rig.true_outcome
        outcomes.add(test.rig.true_outcome)
    assert outcomes == {0, 1, 2}


def test_memory_stays_flat_through_a_100_minute_test():
    test = WettingTest(PROCEDURE_B, 8, 0)
    sizes = [len(pickle.dumps(test.monitor)) for _ in test.run(0.2, 5.8, 5000)]
    assert len(sizes) >= 1000
    assert sizes[-1] < 1.2 * sizes[300]


@pytest.mark.parametrize(
    ("outcomes", "result"),
    [
        ([0, 1, 1], "withstood"),
        ([1, 2, 1], "undecided"),
        ([1, 2, 1, 0], "withstood"),
        ([1, 1, 2, 2], "failed"),
        ([2, 2], "failed"),
        ([2, 2, 0, 0, 0], "failed"),
        ([1, None, 1], "undecided"),
        ([1, None, 1, 1], "withstood"),
    ],
)
def test_three_of_four(outcomes, result):
    assert (
        series_verdict([each == 2 for each in outcomes if each is not None], STIFF).result == result
    )


def test_a_weak_source_gives_no_verdict():
    assert series_verdict([False] * 3, Circuit(11e3, 190e3)).result == "no verdict"
    assert "22 A is needed" in series_verdict([False] * 3, STIFF, highest_peak_ma=2000).reason


def test_a_cycle_that_is_partly_a_short_circuit_is_no_leakage():
    angle = 2 * np.pi * 50 * np.arange(RATE) / RATE
    is_shorted = (angle > 41.7 * np.pi) & (angle < 60.3 * np.pi)
    current = Channel("current", "A", np.where(is_shorted, 24, 0.02) * np.sin(angle))
    voltage = Channel("voltage", "V", np.where(is_shorted, 300, 11_300) * np.sin(angle))
    for shift in range(0, 200, 25):
        cut = [Channel(each.name, each.unit, each.values[shift:]) for each in (current, voltage)]
        result = Monitor(STIFF).add(0, Waveform(tuple(cut), 1 / RATE))
        assert result.shorted and max(result.rms_ma) == pytest.approx(14.14, rel=0.02)
