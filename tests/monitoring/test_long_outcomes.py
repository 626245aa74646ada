"""Correcting and exporting an exposure."""

import csv
from dataclasses import astuple, replace
from datetime import datetime

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest

from app.report.content.long_test import finding_of
from calibration.amend_gains import amend_divider, amend_shunt
from calibration.amend_outcome import amend_outcome
from creepage import CreepageError, open_campaign
from creepage.campaign.records import Capture, Coating, Outcome, Purpose, Result, Run, Specimen
from creepage.exporting.export import export
from creepage.exporting.series import export_series
from creepage.monitoring.circuit import circuit_of_series
from creepage.monitoring.long_recount import failure_in
from creepage.monitoring.samples import SampleWriter
from creepage.prediction.flashover.cases import from_campaign
from creepage.waveform import Channel, Waveform
from tests.monitoring.long_tests import PLATE, cycles, feed, new_monitor, store

RAW = Waveform(
    (
        Channel("current", "V", np.arange(1000, dtype=np.int16), 1e-3),
        Channel("voltage", "V", np.full(1000, 3, np.int16)),
    ),
    1e-3,
)
#: For each position, the current that lasts 3 s at each of the two levels.
HELD_MA = {1: (50, 55), 2: (20, 65)}


@pytest.fixture
def exposure(tmp_path, request):
    with open_campaign(tmp_path / "lab", write=True) as campaign:
        for position, held_ma in HELD_MA.items():
            add_run(campaign, position, held_ma, getattr(request, "param", False))
        yield campaign


def add_run(campaign, position, held_ma, every_cycle):
    specimen = campaign.add(Specimen(id=f"=P{position}", kind="plate")).id
    coating, recipe = campaign.add(Coating(specimen=specimen)).id, {"voltage": {"tolerance_pct": 5}}
    own = {"simulated": True, "specimen": specimen}
    run = campaign.add(Run(**own, recipe=recipe, bench={}, exposure="X0001", position=position)).id
    monitor = new_monitor(PLATE)
    for kv, start_s, ma in zip((4.0, 4.25), (0, 60), held_ma, strict=True):
        series = replace(PLATE, run=run, position=position, voltage_kv=kv, every_cycle=every_cycle)
        monitor.use_circuit(circuit_of_series(series))
        writer = store(campaign, series, feed(monitor, cycles((5, 2), (ma, 3)), start_s))
        samples = SampleWriter(campaign, writer.series)
        for time_s in (start_s, start_s + 1):
            samples.add(time_s, RAW)
    gains = {"shunt_ohm": 50, "current_gain": 0.02, "voltage_gain": 1000, "voltage_kv": 4}
    kept = Capture(**own, **gains, coating=coating, purpose=Purpose.MONITOR, run=run)
    campaign.add_capture(replace(kept, at=PLATE.at + 3, note="arcing"), RAW)
    summary = monitor.totals() | {"under_voltage_s": 10, "coverage": 1, "flashovers_allowed": 0}
    failure = failure_in(summary)
    summary |= {"withstood_kv": 4 if failure else 4.25, "end": "time limit"}
    result = failure or Result.WITHSTOOD
    campaign.add(Outcome(run=run, coating=coating, voltage_kv=4.25, result=result, summary=summary))


def verdicts(campaign):
    return [(o.result, o.voltage_kv, o.summary["withstood_kv"]) for o in campaign.all(Outcome)]


@pytest.mark.parametrize("exposure", [False, True], indirect=True)
def test_one_corrected_shunt_decides_its_own_verdict_and_can_be_taken_back(exposure):
    before, (first, second) = verdicts(exposure), exposure.all(Outcome)
    assert before == [("withstood", 4.25, 4.25), ("failed", 4.25, 4)]
    assert second.not_for_training and not second.not_counted
    for position, complaint in ((None, "Positions 1, 2 .* --position"), (3, "Choose from: 1, 2")):
        with pytest.raises(CreepageError, match=complaint):
            amend_shunt(exposure, 50, 40, "Measured", position=position)
    for was, true, verdict in [(50, 45, ("failed", 4.25, 4)), (45, 40, ("failed", 4, None))]:
        amend_shunt(exposure, was, true, "Measured", position=1)
        assert verdicts(exposure) == [verdict, before[1]]
    headlines = [astuple(finding_of(each))[0] for each in exposure.all(Outcome)]
    assert headlines[0].startswith("FAILED at 4 kV, over the limit 0:00:0")
    assert headlines[1] == "FAILED at 4.25 kV, after 10 s"
    summary = exposure.get(Outcome, first.id).summary
    for name in ("peak_ma", "mean_ma", "max_ma", "std_ma", "initial_ma", "positive_c_seen"):
        assert summary[name] == pytest.approx(1.25 * first.summary[name], rel=2e-3)
    assert (summary["coverage"], exposure.get(Outcome, second.id)) == (1, second)
    assert [capture.shunt_ohm for capture in exposure.all(Capture)] == [40, 50]
    amend_shunt(exposure, 40, 50, "It was right")
    assert verdicts(exposure) == before
    amend_shunt(exposure, 50, 60, "Measured", position=2)
    assert verdicts(exposure) == [before[0], ("cut short", 4.25, 4)]
    amend_shunt(exposure, 60, 50, "It was right")
    assert verdicts(exposure) == before


def test_a_corrected_divider_reaches_every_position(exposure, tmp_path):
    amend_divider(exposure, 1000, 800, "Calibrated")
    amend_divider(exposure, 800, 1000, "It was right")
    assert [each.not_counted for each in exposure.all(Outcome)] == ["", ""]
    amend_divider(exposure, 1000, 900, "Calibrated")
    assert ["90 % of the test voltage" in o.not_counted for o in exposure.all(Outcome)] == [
        True
    ] * 2
    export_series(exposure, "X0001", tmp_path / "all.parquet")
    table = pq.read_table(tmp_path / "all.parquet")
    assert table["measured_kv"].to_numpy() == pytest.approx(
        0.9 * table["nominal_kv"].to_numpy(), rel=2e-3
    )


def test_a_long_test_can_be_corrected_to_failed(exposure):
    amend_outcome(exposure, "R0001", "A track of 30 mm", result=Result.FAILED)
    assert exposure.all(Outcome)[0].words == "failed"
    assert verdicts(exposure)[0] == ("failed", 4.25, 4)
    amend_outcome(exposure, "R0001", "It was dirt", result=Result.WITHSTOOD)
    assert verdicts(exposure)[0] == ("withstood", 4.25, 4.25)


@pytest.mark.parametrize("exposure", [False, True], indirect=True)
def test_the_table_agrees_with_the_outcomes_in_both_formats(exposure, tmp_path):
    amend_shunt(exposure, 50, 40, "Measured", position=1)
    for name in ("all.parquet", "all.csv"):
        assert export_series(exposure, "X0001", tmp_path / name) == []
    rows = pq.read_table(tmp_path / "all.parquet").to_pylist()
    for position, outcome in enumerate(exposure.all(Outcome), 1):
        own, summary = [row for row in rows if row["position"] == position], outcome.summary
        assert {(row["specimen"], row["simulated"]) for row in own} == {(f"=P{position}", True)}
        assert [row["gap_before_s"] for row in own if row["gap_before_s"]] == [55]
        assert own[-1]["started_at"].timestamp() - PLATE.at == pytest.approx(64.98, abs=0.01)
        assert max(row["highest_ma"] for row in own) == pytest.approx(summary["peak_ma"])
        assert sum(row["surges_from_50_ma"] for row in own) == summary["surges_seen"][4]
        assert sum(row["cycles"] for row in own) == summary["cycles_seen"]
        assert all(("over the limit" in row["events"]) == (row["held_ma"] >= 60) for row in own)
        assert "over the limit" in own[-1]["events"]
    with (tmp_path / "all.csv").open(encoding="utf-8-sig") as file:
        lines = list(csv.DictReader(file))
    assert (list(lines[0]), lines[0]["specimen"]) == (list(rows[0]), "'=P1")
    assert datetime.fromisoformat(lines[-1]["started_at"]) == rows[-1]["started_at"]
    wanted = [row["mean_rms_ma"] for row in rows]
    assert [float(line["mean_rms_ma"]) for line in lines] == pytest.approx(wanted)


def test_waveforms_are_exported_with_todays_gains(exposure, tmp_path):
    amend_shunt(exposure, 50, 40, "Measured", position=2)
    exposure.capture_path("W000001").unlink()
    (left_out,) = export_series(exposure, "X0001", tmp_path / "all.h5")
    assert "W000001 is missing" in left_out
    with h5py.File(tmp_path / "all.h5") as file:
        assert file.attrs["simulated"] and file["R0002"].attrs["position"] == 2
        capture, samples = file["R0002/captures/W000002"], file["R0002/samples"]
        amperes = np.arange(1000) / 1e3 / 40
        assert (capture.attrs["time_s"], capture.attrs["reason"]) == (3, "arcing")
        assert capture["current"][:] == pytest.approx(amperes)
        assert samples["current"][:] == pytest.approx(np.tile(amperes, 4))
        assert (set(samples["voltage"]), samples["voltage"].attrs["units"]) == ({3000}, "V")
        blocks = samples["blocks"][:]
        assert blocks["first"].tolist() == [0, 1000, 2000, 3000]
        assert blocks["gap_before_s"].tolist() == [0, 0, 58, 0]


def test_an_export_names_what_is_wrong(exposure, tmp_path):
    for test, name, complaint in [("X9", "a.csv", "no run or"), ("X0001", "a.txt", "must end in")]:
        with pytest.raises(CreepageError, match=complaint):
            export_series(exposure, test, tmp_path / name)
    (exposure.folder / "series" / "T0001.series").write_bytes(b"?")
    (left_out,) = export_series(exposure, "X0001", tmp_path / "a.parquet")
    assert "Run R0001 is left out" in left_out
    assert set(pq.read_table(tmp_path / "a.parquet")["run"].to_pylist()) == {"R0002"}
    with pytest.raises(CreepageError, match="damaged header"):
        export_series(exposure, "R0001", tmp_path / "b.parquet")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.parquet", "lab"]


def test_training_and_the_dataset_say_that_long_tests_are_not_for_them(exposure, tmp_path):
    assert from_campaign(exposure).warnings == (
        "Long tests left out, since the network is for wetting tests: 2.",
    )
    with pytest.raises(CreepageError, match="export-series"):
        export(exposure, tmp_path / "set.csv")
