"""Each fault, and an abort, at each step, with every role on a programmable instrument."""

import math
from itertools import pairwise

import pytest

from creepage.analysis.metrics import measure
from creepage.campaign.records import Capture, Status
from creepage.campaign.verify import verify
from protocols.bench.status import HighVoltageState
from protocols.journal.events import Answered, Ending, Settling, StepDone, VoltageChanged
from protocols.journal.history import last_voltage
from protocols.prompts import PAUSE
from protocols.recipes.plan import plan
from tests.lab import quick_recipe

RECIPE = quick_recipe(drying={"duration_h": 1}, record={"min_rate_hz": 10_000})
STEPS = plan(RECIPE)
#: The start of each step, and the middle of each energised one.
POINTS = [(step.id, False) for step in STEPS] + [
    (step.id, True) for step in STEPS if step.kilovolts
]
BENCH = {"meter": "orion-star", "source": "keysight-ac6800"}
LINK_FAULTS = ("refuse", "stall", "late", "cut_block", "garbage", "drop", "restart")
#: The scope and the meter are never used in the same step, so one run serves for both.
ROLES = (("scope", "meter"), ("chamber",), ("source",))
FAULTS = [(roles, fault) for roles in ROLES for fault in LINK_FAULTS]
FAULTS += [(("chamber",), "alarm"), (("source",), "alarm")]
#: A fault waits for a command, so it must strike at least wherever its instrument is used.
RECORDS = {point for point in POINTS if point[0].endswith("kV")}
USED_AT = {
    "scope": RECORDS,
    "meter": {("wash", False), ("conductivity", False)},
    "chamber": {point for point in POINTS if point[1] or point[0].endswith(("climate", "dry"))},
    "source": RECORDS | {(id, False) for id in ("clean", "reference/isolate", "test/isolate")},
}


def point_of(entry):
    if isinstance(entry.event, Settling):
        return entry.step, True
    ids = [step.id for step in STEPS]
    if isinstance(entry.event, StepDone) and entry.step != ids[-1]:
        return ids[ids.index(entry.step) + 1], False
    return None


def assert_off_or_unknown(lab):
    """A source that does not answer may still be seen live, and must then be on record so."""
    if lab.state.in_doubt:
        last = last_voltage(lab.campaign)
        assert (
            last is None or last.event.state is HighVoltageState.UNKNOWN or not lab.rig.voltage_kv
        )
    else:
        assert lab.rig.voltage_kv == 0


@pytest.mark.parametrize("times", [1, math.inf], ids=["once", "lasting"])
@pytest.mark.parametrize(("roles", "fault"), FAULTS, ids=str)
def test_a_fault_at_each_step_ends_in_a_right_result_or_a_clear_stop(
    hastened, open_lab, roles, fault, times
):
    lab = open_lab(**BENCH)
    run, waiting, confirmed = lab.start(RECIPE), set(POINTS), []
    servers = {role: lab.servers[role] for role in roles}
    fired_before = {role: {} for role in roles}

    def heal():
        for server in servers.values():
            server.heal()

    def inject(point):
        if point in waiting:
            waiting.remove(point)
            heal()
            for role, server in servers.items():
                fired_before[role][point] = len(server.fired)
                server.inject(fault, times=times)

    def listen(entry):
        if isinstance(entry.event, Answered):
            confirmed.append(entry.event.key)
        if isinstance(entry.event, VoltageChanged) and entry.event.state == HighVoltageState.LIVE:
            assert confirmed[-2:] == ["arm", "energise"]
            confirmed.clear()
        inject(point_of(entry))

    def stop_or_reset(prompt):
        """Pause while the fault lasts; once it is fixed, go on."""
        assert lab.bench.activity.problem in prompt.text
        assert_off_or_unknown(lab)
        heal()
        return prompt.actions[0] if "source" in roles else PAUSE

    inject(POINTS[0])
    on = {"fault": stop_or_reset, "switch-off": lambda prompt: prompt.actions[-1]}
    for _ in range(3 * len(POINTS)):
        if lab.work(run, on, listen) is Ending.FINISHED:
            break
        assert lab.problem or lab.state.in_doubt
        assert_off_or_unknown(lab)
        heal()
    assert not waiting
    for role, before in fired_before.items():
        counts = pairwise([*before.values(), len(servers[role].fired)])
        struck = {point for point, (old, new) in zip(before, counts, strict=True) if new > old}
        print(f"{role} {fault}: struck at {len(struck)} of {len(POINTS)} points")
        assert struck >= USED_AT[role]
    assert lab.rig.voltage_kv == 0
    assert lab.label(run).esdd_mg_cm2 == pytest.approx(lab.rig.true_esdd, rel=0.06)
    accepted = lab.campaign.all(Capture, status=Status.ACCEPTED)
    assert [capture.voltage_kv for capture in accepted] == [10, 11, 10, 11]
    for capture in accepted:
        metrics = measure(lab.campaign.waveform(capture))
        assert metrics.voltage_rms_v == pytest.approx(capture.voltage_kv * 1e3, rel=0.05)
        assert metrics.fundamental_hz == pytest.approx(50, abs=0.3)
        assert 0.3e-3 < metrics.rms_a < 3e-3
        assert capture.humidity_pct == pytest.approx(70, abs=2)
    assert not verify(lab.campaign).problems


@pytest.mark.parametrize("source", ["manual", "keysight-ac6800"])
@pytest.mark.parametrize("point", POINTS, ids=str)
def test_an_abort_at_each_step_leaves_the_source_off(open_lab, source, point):
    lab = open_lab(source=source)
    run = lab.start(RECIPE)
    on = {"earth": lambda prompt: lab.control.abort()} if point == POINTS[0] else {}
    ending = lab.work(run, on, lambda entry: point_of(entry) == point and lab.control.abort())
    assert ending is Ending.ABORTED
    assert lab.rig.voltage_kv == 0
    assert lab.state is not HighVoltageState.LIVE
    assert lab.rig.air.running or point[0] in ("clean", "reference/mount", "reference/climate")
    assert not verify(lab.campaign).problems
