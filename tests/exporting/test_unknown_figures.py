"""What an imported record does not show is in no listing and no export."""

import h5py
import numpy as np
import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import include, labelled
from creepage.campaign.listing import listing, with_metrics
from creepage.campaign.records import Capture, Status
from creepage.exporting.export import export
from creepage.exporting.matrices import Matrices, Transform
from tests.importing.test_files import load, stored
from tests.importing.test_quality import ANGLE, BOTH, CURRENT, HEADER, NOISE, VOLTAGE, save

WIRING = "1,2,1000"


def exported(folder, **options):
    with open_campaign(folder / "campaign") as campaign:
        export(campaign, folder / "set.h5", **options)
    return h5py.File(folder / "set.h5")


def test_no_phase_is_given_for_an_open_lead_or_a_clipped_channel(tmp_path):
    records = [
        (np.cos(ANGLE), VOLTAGE),
        (CURRENT, VOLTAGE),
        (0.002 * NOISE, VOLTAGE),
        (0.002 * NOISE + 0.005 * np.sin(ANGLE), VOLTAGE),
        (CURRENT.clip(-0.8, 0.8), VOLTAGE),
        (1.1 * CURRENT, VOLTAGE.clip(-12, 12)),
    ]
    for n, record in enumerate(records):
        save(tmp_path / f"{n}.csv", *record)
    lines = [f"{n}.csv,A,{n or 'clean'},10,1e4,{n / 10},{WIRING}" for n in range(len(records))]
    load(tmp_path, lines, BOTH)
    with open_campaign(tmp_path / "campaign", write=True) as campaign:
        for capture in campaign.all(Capture, status=Status.EXCLUDED):
            include(campaign, capture.id, "Wanted anyway.")
        listed = with_metrics(campaign, listing(campaign))
    assert [row["phase_deg"] is None for row in listed] == [False] * 2 + [True] * 4
    with exported(tmp_path, matrices=Matrices(Transform.XST, 2, 2, 50)) as file:
        assert file["xst_phase"][0, 1] == pytest.approx(1 - np.pi / 2, abs=0.01)
        assert np.isnan(file["xst_phase"][1:]).all() and np.isnan(file["measured_kv"][-1])


def test_a_reference_serves_only_its_own_mains_frequency(tmp_path):
    rows = [("clean", 50), ("clean", 60), ("a", 50), ("b", 60), ("c", 400)]
    for n, (_, hz) in enumerate(rows):
        save(tmp_path / f"{n}.csv", (n + 1) * np.sin(hz / 50 * ANGLE))
    lines = [
        f"{n}.csv,A,{name},10,1e4,{n / 10},{hz if hz > 60 else ''}"
        for n, (name, hz) in enumerate(rows)
    ]
    load(tmp_path, lines, f"{HEADER},mains_hz")
    with open_campaign(tmp_path / "campaign") as campaign:
        found = [row.reference and row.reference.source for row in labelled(campaign)]
    assert found == ["0.csv", "1.csv", None]


def test_a_file_without_a_date_is_given_none(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1_700_000_000.0)
    save(tmp_path / "a.csv", CURRENT)
    save(tmp_path / "b.csv", 2 * CURRENT)
    lines = ["a.csv,A,a,10,1e4,0.1,", "b.csv,A,b,10,1e4,0.2,2020-03-01T10:00:00.75Z"]
    load(tmp_path, lines, f"{HEADER},date")
    with open_campaign(tmp_path / "campaign") as campaign:
        assert [row["at"] for row in listing(campaign)] == [None, 1_583_056_800.75]
    with exported(tmp_path) as file:
        assert list(file["recorded_at"].asstr()) == ["", "2020-03-01T10:00:00+00:00"]


def test_a_supply_of_neither_50_nor_60_hz_is_excluded(tmp_path):
    save(tmp_path / "a.csv", np.sin(0.9 * ANGLE))
    load(tmp_path, ["a.csv,A,a,10,1e4,0.1"])
    assert stored(tmp_path, Capture)[0].status_reason == "wrong frequency: 45.0 Hz, not 50 Hz"


@pytest.mark.parametrize(("size", "humidity", "cause"), [(1e4, 80, "kilovolts"), (1, 0.8, "%RH")])
def test_a_figure_that_cannot_be_meant_is_refused(tmp_path, size, humidity, cause):
    save(tmp_path / "a.csv", size * CURRENT)
    with pytest.raises(CreepageError, match=cause):
        load(tmp_path, [f"a.csv,A,a,10,1e4,0.1,{humidity}"], f"{HEADER},humidity")
