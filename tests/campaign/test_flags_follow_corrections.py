from calibration.amend_gains import FAULT_LIFTED, amend_divider, amend_shunt
from creepage.campaign.records import Capture, Run, Status
from tests.campaign.samples import add_capture

RECIPE = {"voltage": {"tolerance_pct": 3}, "record": {"min_current_ma": 0.5}}


def test_an_imports_doubt_follows_its_divider(campaign):
    doubt = "The voltage channel reads 0.992 kV. Check the divider ratio."
    capture = add_capture(
        campaign, voltage_gain=100, measured_kv=0.9917, flags=[doubt, "other"], source_sha256="x"
    )
    amend_divider(campaign, 100, 1000, "mistyped")
    assert campaign.get(Capture, capture.id).flags == ["other"]
    said = amend_divider(campaign, 1000, 2000, "mistyped").lines()
    assert "tolerance: 19.8 kV" in campaign.get(Capture, capture.id).flags[1]
    assert f"Now faulty, and left out of the dataset: {capture.id}." in said
    now = campaign.get(Capture, capture.id)
    assert now.status is Status.EXCLUDED and "19.8 kV" in now.status_reason
    said = amend_divider(campaign, 2000, 1000, "taken back").lines()
    assert f"No longer faulty, and accepted again: {capture.id}." in said
    now = campaign.get(Capture, capture.id)
    assert (now.status, now.status_reason) == (Status.ACCEPTED, "")


def test_days_do_not_reach_a_capture_that_has_no_date(campaign):
    dated, undated = (add_capture(campaign, shunt_ohm=10_000, dated=d) for d in (True, False))
    said = amend_shunt(campaign, 10_000, 5000, "new shunt", period=(0, 1e10)).lines()
    assert [campaign.get(Capture, c.id).shunt_ohm for c in (dated, undated)] == [5000, 10_000]
    assert any("no date" in line and undated.id in line for line in said)


def test_a_runs_faults_follow_its_divider_and_its_shunt(campaign):
    run = campaign.add(Run(specimen="A", recipe=RECIPE, bench={}))
    faults = ["open lead: only 0.1 mA flows", "voltage out of tolerance: 5 kV, not 10 kV"]
    capture = add_capture(
        campaign,
        peak_ma=0.1,
        run=run.id,
        shunt_ohm=10_000,
        voltage_gain=500,
        measured_kv=5,
        flags=faults,
        status=Status.RETAKEN,
        status_reason="; ".join(faults),
    )
    amend_divider(campaign, 500, 900, "mistyped")
    assert campaign.get(Capture, capture.id).status_reason.endswith("9 kV, not 10 kV")
    amend_divider(campaign, 900, 1000, "mistyped again")
    said = amend_shunt(campaign, 10_000, 1000, "mistyped").lines()
    now = campaign.get(Capture, capture.id)
    assert (now.flags, now.status, now.status_reason) == ([], Status.RETAKEN, FAULT_LIFTED)
    assert f"No longer faulty, so you may include: {capture.id}." in said
    amend_shunt(campaign, 1000, 5000, "mistyped again")
    assert campaign.get(Capture, capture.id).status_reason.startswith("open lead: only 0.")
