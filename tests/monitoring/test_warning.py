import json
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage.errors import CreepageError
from creepage.monitoring.replay import replay, replay_file
from creepage.monitoring.trend import Trend
from creepage.monitoring.warning import ADVICE, Alert
from creepage.progress import Cancelled


def noisy(values, share=0.02, seed=0):
    return values * np.random.default_rng(seed).normal(1, share, len(values))


def held(*levels, count=300):
    return np.repeat(levels, count) * 1.0


#: Quiet, wetted to three times the current, and restless from 900 s.
RESTLESS = np.r_[
    noisy(np.r_[held(1), np.linspace(1, 3, 300), held(3)], 0.004), noisy(held(3), 0.05)
]


def stages(values, interval_s=1.0, **options):
    return [(c.time_s, c.alert.stage) for c in replay(values, interval_s, **options).changes]


@st.composite
def series(draw):
    pieces = st.tuples(st.sampled_from([0, 0.01, 1, 3, 9]), st.sampled_from([0, 0.01, 0.1, 2]))
    parts = [
        noisy(held(level, count=draw(st.integers(1, 150))), share, seed)
        for seed, (level, share) in enumerate(draw(st.lists(pieces, min_size=1, max_size=6)))
    ]
    return np.abs(np.concatenate(parts)).round(3)


def test_growth_with_restlessness_is_danger_and_neither_alone_is():
    ((time_s, stage),) = stages(RESTLESS)
    assert (stage, time_s) == ("danger", pytest.approx(915, abs=15))
    assert stages(RESTLESS[:900]) == []
    assert stages(np.r_[noisy(held(1), 0.004), noisy(held(1), 0.05)]) == []


@pytest.mark.parametrize("seed", range(10))
def test_switching_on_raising_the_voltage_and_wetting_are_no_danger(seed):
    random = np.random.default_rng(seed)
    share, count = random.choice([0.003, 0.02, 0.05]), random.integers(20, 500)
    harmless = {
        "noise first": np.r_[random.normal(0, 0.001, count), noisy(held(2, 2), share, seed)],
        "zeros first": np.r_[np.zeros(count), noisy(held(2), share, seed)],
        "ramp": np.r_[np.linspace(0.01, 2, count), noisy(held(2, 2), share, seed)],
        "steps": noisy(held(1, 2, 3, 4, 5, count=count), share, seed),
        "wetting": noisy(np.r_[held(1), np.linspace(1, 8, 2 * count), held(8, 8)], share, seed),
        "coarse logger": noisy(np.r_[held(5), np.linspace(5, 20, 900), held(20)], 0.02).round(),
        "lone surge": np.r_[held(1, 3), 40, held(3)],
    }
    for name, values in harmless.items():
        assert "danger" not in dict(map(reversed, stages(values))), name


def test_a_specimen_switched_on_late_is_judged_by_its_own_baseline():
    found = replay(np.r_[np.random.default_rng(0).normal(0, 0.001, 500), RESTLESS], 1)
    assert found.baseline_ma == pytest.approx(1, rel=0.01)
    assert found.first_s["danger"] == pytest.approx(1415, abs=15)


@pytest.mark.parametrize("interval_s", [0.01, 0.1, 1, 10])
def test_repeated_surges_are_danger_at_any_interval(interval_s):
    per_value = max(1, round(1 / interval_s))
    values = np.ones(400 * per_value + 3)
    values[200 * per_value :: 8 * per_value] = 9
    assert [stage for _, stage in stages(values, interval_s)] == ["forecast", "danger"]


@pytest.mark.parametrize("repeats", [2, 3, 5])
def test_a_log_that_repeats_each_reading_still_warns(repeats):
    values = np.r_[RESTLESS[:900], noisy(held(3), 0.1)]
    assert stages(values[::repeats].repeat(repeats))[0] == (pytest.approx(930, abs=30), "danger")


def test_values_are_rms_unless_they_are_peaks():
    values = np.r_[np.full(5, 30), -75, np.full(99, 30)]
    assert stages(values) == [(5, "danger"), (66, "secure")]
    assert stages(values, kind="peak") == [(5, "forecast"), (66, "secure")]


@pytest.mark.parametrize("after", [np.zeros(200), np.random.default_rng(0).normal(0, 0.01, 200)])
def test_a_flashover_is_named_and_no_all_clear_follows(after):
    for before in (RESTLESS, np.r_[held(1), 5]):
        found = replay(np.r_[before, after], 1)
        assert (found.flashover_s, found.changes[-1].alert.stage) == (len(before), "danger")
    switched_off = replay(np.r_[held(1), after], 1)
    assert (switched_off.flashover_s, switched_off.changes) == (None, [])
    assert "stopped at 300 s" in switched_off.warnings[0]


def test_no_text_says_that_all_is_well():
    texts = [Alert(stage).text for stage in ADVICE] + replay(np.r_[100, held(1)], 1).lines()
    assert not [text for text in texts if "secure" in text.lower() or "carry on" in text.lower()]


@given(series(), st.integers(1, 600))
def test_cutting_a_series_short_changes_no_earlier_warning(values, count):
    assert stages(values[:count]) == [change for change in stages(values) if change[0] < count]


@given(series(), st.sampled_from([1e-4, 0.003, 0.1]))
def test_the_trend_does_not_depend_on_the_unit(values, scale):
    assert stages(values * scale) == stages(values * 0.5)


@given(series(), st.integers(1, 40))
def test_live_values_give_the_signs_of_a_replay(values, size):
    whole, live = Trend().add(values, values, 0 * values), Trend()
    parts = [live.add(v, v, 0 * v) for v in np.split(values, range(size, len(values), size))]
    for name, expected in vars(whole).items():
        assert np.concatenate([vars(part)[name] for part in parts]).tolist() == expected.tolist()


@pytest.mark.parametrize("scale", [1, 10])
@pytest.mark.parametrize("name", ["flashover-a", "flashover-b", "withstand-a"])
def test_real_series(shared_data, name, scale):
    found = replay_file(shared_data / "saline-chamber" / f"{name}.csv", 1, scale)
    spans = pairwise([*(change.time_s for change in found.changes), found.duration_s])
    danger_s = [
        b - a for (a, b), c in zip(spans, found.changes, strict=True) if c.alert.stage == "danger"
    ]
    assert sum(danger_s) < (0.05 if name == "withstand-a" else 0.1) * found.duration_s
    if name != "withstand-a":
        assert found.changes[-1].alert.stage == "danger"
        assert danger_s[-1] >= 30


@pytest.mark.parametrize(
    ("head", "row", "options"),
    [
        ("", "{value}\n", {"interval_s": 1, "unit_ma": 1}),
        ("\ufeffcurrent\r\n", "{comma}\r\n", {"interval_s": 1, "unit_ma": 1}),
        ("Insulator 3\n\nTime (s);Current (mA)\n", "{time};{comma}\n", {}),
        ("time_s,current_ma\n", "{time},{value}\n", {"interval_s": 1, "unit_ma": 1}),
        ("time,I (mA)\n", "{time}000,{value}\n", {"interval_s": 1}),
        ("timestamp,I (mA)\n", "170000{time:04}000,{value}\n", {}),
        ("", "{time}\t{value}\n", {"interval_s": 1, "unit_ma": 1}),
        ("", "0.5,{value},0.7\n", {"interval_s": 1, "unit_ma": 1, "column": "2"}),
        ("t (s),A1 (mA),A2 (mA)\n", "{time},1,{value}\n", {"column": "a2"}),
        ("t (s),A1 (mA),A2 (mA)\n", "{time},1,{value}\n", {"column": "A2 (mA)"}),
    ],
)
def test_a_series_reads_the_same_however_it_was_saved(tmp_path, head, row, options):
    rows = (
        row.format(time=time, value=value, comma=str(value).replace(".", ","))
        for time, value in enumerate(RESTLESS)
    )
    (path := tmp_path / "log.csv").write_bytes((head + "".join(rows)).encode())
    assert replay_file(path, **options).changes == replay(RESTLESS, 1).changes


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y,%H:%M:%S", "%m/%d/%Y %I:%M:%S %p"])
@pytest.mark.parametrize("gap_s", [10, 3600, 15 * 3600, 3 * 86_400])
def test_stamps_give_the_times_and_gaps_are_reported(tmp_path, form, gap_s):
    start = datetime(2026, 3, 1, 23, 30)  # noqa: DTZ001
    times = [start + timedelta(seconds=10 * n + gap_s * (n >= 300)) for n in range(len(RESTLESS))]
    rows = (f"{time:{form}},{value:.4f}\n" for time, value in zip(times, RESTLESS, strict=True))
    (path := tmp_path / "log.csv").write_text("".join(rows))
    found = replay_file(path, unit_ma=1).to_json()
    assert found["first_danger_s"] == pytest.approx(9150 + gap_s, abs=150)
    assert found["gaps"] == [{"time_s": 3000, "duration_s": gap_s}]
    assert f"gap of {gap_s} s" in found["warnings"][0]
    with pytest.raises(CreepageError, match="steps by 10 s"):
        replay_file(path, 1, 1)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\n\n"])
def test_blank_lines_in_a_lone_column_are_a_gap(tmp_path, end):
    cells = ["current (mA)", *["1.5", "1.4"] * 10, *[""] * 7, *["1.5", "1.4"] * 10, "", ""]
    (path := tmp_path / "log.csv").write_bytes(end.join(cells).encode())
    assert replay_file(path, 1).to_json()["gaps"] == [{"time_s": 20, "duration_s": 7}]


def test_an_empty_cell_is_a_gap_and_a_coarse_clock_is_spread(tmp_path):
    rows = (f"10:00:{n // 4:02},{'' if n == 50 else 1}\n" for n in range(200))
    (path := tmp_path / "log.csv").write_text("time,peak_mA\n" + "".join(rows))
    found = replay_file(path)
    assert (found.kind, found.interval_s, found.duration_s, len(found.gaps)) == (
        "peak",
        0.25,
        50,
        1,
    )


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("time_s,current_mA\n0,1\n2,1\n4,1\n", {"interval_s": 1}, "steps by 2 s"),
        ("time_s,current_mA\n0,1\n2,1\n4,1\n", {"unit_ma": 1000}, "own unit"),
        ("time_s,current_mA\n0,1\n2,1\n1,1\n", {}, "goes back on line 4"),
        ("time_s,Irms (mA)\n0,1\n2,1\n4,1\n", {"kind": "peak"}, "gives rms values"),
        ("time_s,U (kV)\n0,1\n2,1\n4,1\n", {}, "not a current"),
        ("0.5\n0.6\n0.4\n", {"interval_s": 1}, "--unit"),
        ("0.5\n0.6\n0.4\n", {"unit_ma": 1}, "--interval"),
        ("a,b\n0.3,0.1\n0.1,0.2\n0.2,0.1\n", {"column": "c"}, r"--column: 1 \(a\), 2 \(b\)"),
    ],
)
def test_what_is_missing_or_contradicts_the_file_is_refused(tmp_path, text, options, cause):
    (path := tmp_path / "log.csv").write_text(text)
    with pytest.raises(CreepageError, match=cause):
        replay_file(path, **options)


def test_a_replay_can_be_cancelled():
    def cancel(*_):
        raise Cancelled

    with pytest.raises(Cancelled):
        replay(RESTLESS, 1, cancel)


def test_the_command(creepage, tmp_path):
    np.savetxt(path := tmp_path / "log.csv", np.r_[RESTLESS, np.zeros(9)], "%g")
    command = ("monitor", "--replay", path, "--interval")
    done = creepage(*command, "2 s", "--unit", "µA", "--json", "--plot", tmp_path / "log.png")
    assert json.loads(done.stdout)["first_danger_s"] == pytest.approx(1830, abs=30)
    assert json.loads(done.stdout)["flashover_s"] == 2400
    assert (tmp_path / "log.png").stat().st_size
    assert "danger at 0 s" in creepage(*command, "1 s", "--unit", "A", "--values", "peak").stdout
    assert "right kind" in creepage(*command, "1 s", "--unit", "kV", ok=False).stderr
    assert "5 ms or more" in creepage(*command, "0 s", "--unit", "mA", ok=False).stderr


@pytest.mark.parametrize("failed", ["9.9E37", "-9999", "0"])
def test_failed_readings_in_a_quiet_wetting_are_no_danger(tmp_path, failed):
    quiet = np.r_[np.ones(100), np.linspace(1, 4, 500)]
    quiet *= np.random.default_rng(1).normal(1, 0.002, 600)
    cells = [failed if at > 400 and at % 20 == 0 else f"{ma:.4f}" for at, ma in enumerate(quiet)]
    rows = [f"{at},{cell}" for at, cell in enumerate(cells)]
    (tmp_path / "log.csv").write_text("\n".join(["time (s),current (mA)", *rows]))
    found = replay_file(tmp_path / "log.csv")
    assert found.first_s == {} and found.current_ma.max() < 5
