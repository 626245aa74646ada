"""A week in the lab: six specimens in flight, two shifts, and the usual mishaps."""

import json
import tracemalloc

import h5py
import pytest
from pypdf import PdfReader

from calibration.amend_labels import amend_washes
from calibration.meter_check import check_meter
from calibration.readings import typed_reading
from calibration.typed_surface import TypedSurface
from creepage.campaign.records import Capture, Purpose, Status, Wash
from creepage.exporting.export import export
from creepage.units import parse_quantity
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.rig import salt_for
from protocols.engine.board import Stage, board, hand_over
from protocols.engine.steps.washing import AGAIN
from protocols.journal.events import Ending, Gap, Settling, StepDone, TimerSet
from protocols.journal.history import History
from protocols.planning import plan
from tests.lab import quick_recipe, spoil

HOUR = 3600
AIMS = {"A1": 0.03, "A2": 0.07, "A3": 0.14, "A4": 0.24, "A5": 0.08, "A6": 0.7}


class PowerCut(BaseException):
    pass


def coat(lab, name, esdd):
    run = lab.start(quick_recipe(slurry={"nacl_g": salt_for(esdd)}), name)
    assert lab.work(run, listener=lab.pause_at(TimerSet, "dry")) is Ending.PAUSED
    return run


def shown(prompt):
    typed = {field.name: field.default for field in prompt.fields}
    return parse_quantity(typed["conductivity"], "uS/cm"), parse_quantity(
        typed["temperature"], "degC"
    )


def on_automatic(prompt):
    """The meter compensates to 25 °C, and the technician believes that it does not."""
    true, celsius = shown(prompt)
    return {"conductivity": f"{true / (1 + 0.021 * (celsius - 25)):.2f} uS/cm"}


def test_a_week_in_the_lab(open_lab, creepage, tmp_path):
    lab, truths = open_lab(), {}

    def finish(name, on=None):
        assert lab.work(runs[name], on) is Ending.FINISHED
        truths[lab.label(runs[name]).coating] = lab.rig.true_esdd

    def stages():
        return {row.specimen: row.stage for row in board(lab.campaign, lab.clock.now())}

    # Monday: check the meter, take references, coat six, and start six drying clocks.
    standard = typed_reading("1280 uS/cm", "20 C", "off")
    assert check_meter(lab.campaign, standard, at=lab.clock.now(), simulated=True)[0].passed
    runs = {name: coat(lab, name, esdd) for name, esdd in AIMS.items()}
    assert stages() == dict.fromkeys(AIMS, Stage.DRYING)
    assert "interrupted" in board(lab.campaign, lab.clock.now())[0].warnings[0]

    # Tuesday: test and wash. Unnoticed, the meter is on automatic compensation for A2.
    lab.clock.advance(24 * HOUR)
    assert set(stages().values()) == {Stage.DUE}
    finish("A1")
    finish("A2", {"blank": on_automatic, "conductivity": on_automatic})
    export(lab.campaign, tmp_path / "tuesday.h5")

    # Wednesday: a capture clips, a wash is over range, and the evening shift inherits A4.
    lab.clock.advance(20 * HOUR)
    finish("A3", {"retake": spoil(lab, lambda volts: {**volts, 1: volts[1] * 1000})})
    (clipped,) = lab.tests(Status.RETAKEN)
    assert clipped.flags[-1].startswith("clipped")

    def dilute_if_over_range(prompt):
        if "label" in lab.asked:
            return {"conductivity": f"{shown(prompt)[0] / 3.85:.1f} uS/cm", "dilution": "4"}
        return None

    finish(
        "A6",
        {
            "conductivity": dilute_if_over_range,
            "label": lambda prompt: AGAIN if "Dilute" in prompt.text else None,
        },
    )
    assert lab.asked.count("label") == 2
    lab.work(runs["A4"], listener=lab.pause_at(StepDone, "test/10kV"))
    hand_over(lab.campaign, "A4", "Still needs 11 kV", "day shift", lab.clock.now())
    half_tested = board(lab.campaign, lab.clock.now())[0]
    assert (half_tested.stage, half_tested.next_action) == (Stage.MOUNTED, "Record at 11 kV")
    finish("A4")

    # Thursday: the PC restarts while A5 is live, and someone finds the meter's setting.
    def cut_power(entry):
        if isinstance(entry.event, Settling):
            lab.campaign.close()  # Nothing more reaches the disk.
            raise PowerCut

    with pytest.raises(Exception, match="cannot be used"):
        lab.work(runs["A5"], listener=cut_power)
    lab = open_lab(clock=FastClock(lab.clock.now() + 900, flows=False))
    assert board(lab.campaign, lab.clock.now())[0].in_doubt
    finish("A5")
    assert lab.asked[0] == "switch-off"
    wrong = lab.label(runs["A2"])
    setting = [TypedSurface(compensation="2.1 %/C at 25 C")]
    correction = amend_washes(
        lab.campaign, [wrong.coating], setting, "Left on automatic", "evening shift"
    )
    assert lab.label(runs["A2"]).esdd_mg_cm2 != wrong.esdd_mg_cm2
    assert [product.path for product in correction.stale] == [str(tmp_path / "tuesday.h5")]

    # Friday: the auditor follows one row back, and the weekend stretches a drying time.
    where = ("--campaign", lab.campaign.folder)
    creepage("export", tmp_path / "friday.h5", *where)
    with h5py.File(tmp_path / "friday.h5") as dataset:
        coatings = list(dataset["coating"].asstr())
        assert sorted(coatings) == sorted([*truths] * 2)
        assert dataset["esdd"][:] == pytest.approx([truths[each] for each in coatings], rel=0.09)
    row = lab.tests(coating=wrong.coating)[0]
    behind = creepage("trace", row.id, *where).stdout
    assert all(fact in behind for fact in (row.sha256[:12], "Left on automatic", "σ20", "K0001"))
    creepage("report", tmp_path / "a2.pdf", "--coating", wrong.coating, *where)
    assert "Left on automatic" in " ".join(
        page.extract_text() for page in PdfReader(tmp_path / "a2.pdf").pages
    )
    short = plan(lab.campaign).shortest
    assert short.suggestion is not None
    runs["A1"] = coat(lab, "A1", 0.4)
    lab.clock.advance(66 * HOUR)
    assert board(lab.campaign, lab.clock.now())[0].due(lab.clock.now()).endswith("ago")
    finish("A1")
    assert History(lab.campaign, runs["A1"]).last(Gap).event.gap_s > 65 * HOUR
    assert json.loads(creepage("verify", *where, "--json").stdout)["problems"] == []
    assert len(lab.campaign.all(Wash)) == 7
    assert len(lab.campaign.all(Capture, purpose=Purpose.REFERENCE)) == 12


def test_a_week_of_running_leaves_memory_flat(lab):
    held = []
    for day in range(7):
        if day == 2:
            tracemalloc.start()
        assert lab.work(lab.start()) is Ending.FINISHED
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[3] < 1_000_000
