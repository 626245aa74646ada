import json
from dataclasses import fields

import pytest

from creepage import CreepageError
from creepage.analysis.metrics import Metrics
from creepage.campaign.dataset import exclude, include, labelled
from creepage.campaign.listing import METRIC_FIELDS, listing, matching, ordered, with_metrics
from creepage.campaign.products import note_product, products, staleness
from creepage.campaign.records import Capture
from tests.campaign.samples import add_capture


def ids(listed):
    return [int(each["id"][1:]) for each in listed]


def test_filter_and_sort(campaign):
    exclude(campaign, "W000003", "Loose lead")
    listed = listing(campaign)
    assert ids(matching(listed, status="accepted", purpose="test")) == [2, 4, 5]
    assert ids(matching(listed, coating="c0001", voltage_kv=10)) == [2]
    assert ids(matching(listed, "LOOSE")) == [3]
    assert ids(ordered(listed, "severity_class", descending=True)) == [5, 4, 3, 2, 1]
    with pytest.raises(CreepageError, match="Choose from"):
        ordered(listed, "colour")


def test_metrics_are_cached_and_follow_an_amendment(campaign):
    def peaks_ma():
        return [1000 * each["peak_a"] for each in with_metrics(campaign, listing(campaign))]

    assert peaks_ma() == pytest.approx([0.5, 1, 2, 3, 4])
    campaign.capture_path("W000001").unlink()
    campaign.amend(campaign.get(Capture, "W000002"), "wrong shunt", current_gain=1e-3)
    assert peaks_ma() == pytest.approx([0.5, 10, 2, 3, 4])
    assert set(METRIC_FIELDS) == {field.name for field in fields(Metrics)}


def test_a_damaged_capture_or_cache_does_not_hide_the_others(campaign):
    with_metrics(campaign, listing(campaign))
    next(campaign.folder.glob("cache/metrics*")).write_text("[1, 2")
    campaign.capture_path("W000001").write_bytes(b"")
    first, second, *_ = with_metrics(campaign, listing(campaign))
    assert "checksum" in first.remarks
    assert second["rms_a"] == pytest.approx(1e-3 / 2**0.5, rel=1e-3)


def test_the_command_gives_no_resistive_current_without_a_voltage(campaign, creepage):
    add_capture(campaign, "C0001", peak_ma=9, voltage=False)
    command = ("captures", "--campaign", campaign.folder, "--sort", "rms_a", "--descending")
    first, second, *_ = json.loads(creepage(*command, "--json").stdout)["captures"]
    assert (first["id"], first["resistive_peak_a"], first["phase_deg"]) == ("W000006", None, None)
    assert second["phase_deg"] == pytest.approx(0, abs=0.1)
    assert "AC RMS mA" in creepage(*command).stdout


def test_excluding_makes_earlier_products_stale(campaign, tmp_path, creepage):
    note_product(campaign, "export", tmp_path / "old.h5", campaign.revision)
    (campaign.folder / "products" / "stray.json").write_text("{}")
    campaign.amend(campaign.get(Capture, "W000002"), "typo", note="harmless")
    assert not staleness(campaign, products(campaign)[0])
    exclude(campaign, "W000002", "Loose lead")
    assert len(labelled(campaign)) == 3
    include(campaign, "W000002", "It was tight")
    assert len(labelled(campaign)) == 4
    note_product(campaign, "model", tmp_path / "new.h5", campaign.revision)
    listed = json.loads(creepage("products", "--campaign", campaign.folder, "--json").stdout)
    assert [product["stale"] for product in listed["products"]] == [True, False]
