"""The first page of each kind of report: the verdict, and what it rests on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from app.report.content import history, long_test
from app.report.content.blocks import (
    Block,
    Finding,
    Heading,
    Text,
    facts,
    figure,
    listed,
    marked,
    section,
)
from app.report.content.campaign import overview
from app.report.content.captures import currents_by_condition
from app.report.content.coating import describe_esdd, describe_slurry, doubts_about, named_specimen
from app.report.content.snapshot import CampaignSnapshot
from app.report.content.wetting import list_of_tests, name_of_tests, verdicts
from calibration.register import when
from creepage.campaign.records import Coating, Outcome, Purpose, Status
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.monitoring.withstand import NEEDED
from creepage.name_lists import some
from creepage.text_table import TextTable
from protocols.engine.exposure_course import ExposureCourse
from protocols.engine.outcomes import WettingTest, WithstandSeries
from protocols.journal.history import recipe_of

RULE = (
    f"A series withstands if {NEEDED} tests withstand with at most one flashover. It fails at the"
    " second flashover."
)
USED = (Purpose.TEST, Purpose.MONITOR)
#: With more, the signatures would leave the first page.
MOST_REMARKS = 5


def of_campaign(snapshot: CampaignSnapshot) -> Iterator[Block]:
    found = [_count_of_verdicts(snapshot), _count_of_tests(snapshot), _count_of_washes(snapshot)]
    headline, *others = [each for each in found if each] or ["No result yet"]
    yield Finding(headline, " ".join(f"{each}." for each in others))
    yield from verdicts(snapshot.wetting)
    yield from section("Summary", overview(snapshot))
    coatings = snapshot.coatings.values()
    if doubted := [each.id for each in coatings if any(_remarks(snapshot, each))]:
        yield Text(f"Coatings with remarks on their pages: {some(doubted)}.", True)


def of_coating(snapshot: CampaignSnapshot, coating: Coating) -> Iterator[Block]:
    tests = snapshot.tests_of[coating.id]
    if tests and tests[-1].outcome.is_long_test:
        yield from of_test(snapshot, tests[-1])
        return
    wetted = " ".join(f"Wetting test {t.outcome.run}: {_told(t.outcome)}." for t in tests)
    if wash := snapshot.washes.get(coating.id):
        severity = snapshot.scheme.classify(wash.esdd_mg_cm2)
        scheme = f"The class is from the scheme “{snapshot.scheme.name}”."
        yield Finding(f"ESDD {describe_esdd(wash)}: class {severity}", f"{scheme} {wetted}")
    elif coating.stated_class:
        imported = "The class was imported, and the ESDD is not known."
        yield Finding(f"Class {coating.stated_class}", f"{imported} {wetted}")
    else:
        yield Finding("No ESDD yet", f"The coating has not been washed. {wetted}")
    yield from section("Summary", facts(_test_object(snapshot, coating)))
    yield from currents_by_condition(snapshot, coating)
    yield from _first_remarks(snapshot, [coating])


def of_test(snapshot: CampaignSnapshot, test: WettingTest) -> Iterator[Block]:
    outcome, verdict = test.outcome, test.verdict
    if outcome.is_long_test:
        yield from _of_long_test(snapshot, test)
        return
    at = f"at {describe_voltage(outcome.voltage_kv)}"
    series = "One test alone gives no withstand verdict."
    if verdict:
        series = f"Withstand series {test.series}, after this test: {verdict.result}."
        series += f" {verdict.reason}"
    if outcome.not_counted:
        yield Finding(f"NOT COUNTED, {at}", f"The test: {outcome.words}. {series}")
    else:
        arcing = f", with {outcome.arcing.words}" * outcome.withstood
        yield Finding(f"{outcome.result.upper()} {at}{arcing}", series)
    wash = snapshot.washes.get(test.coating.id)
    measured = {
        "ESDD": describe_esdd(wash) if wash else "Not measured",
        "Test ended": f"{when(outcome.at)} by {outcome.operator}",
        "Duration": figure(outcome.summary.get("elapsed_s"), "s", ".0f"),
        "Highest peak seen": _highest_peak(outcome),
    }
    yield from section("Summary", facts(_test_object(snapshot, test.coating) | measured))
    yield from _first_remarks(snapshot, [test.coating])


def _of_long_test(snapshot: CampaignSnapshot, test: WettingTest) -> Iterator[Block]:
    outcome, run = test.outcome, snapshot.runs[test.outcome.run]
    about = {
        "Specimen": named_specimen(snapshot, test.specimen),
        "Place": f"position {run.position}" + f" of exposure {run.exposure}" * bool(run.exposure),
        "Procedure": _procedure(snapshot, test.coating),
        **(long_test.criteria_of(recipe_of(run)) if run.recipe else {}),
        "Test began": f"{when(test.coating.at)} by {test.coating.operator}",
        "Test ended": f"{when(outcome.at)} by {outcome.operator}",
    }
    yield long_test.finding_of(outcome)
    yield from section("Summary", facts(about | long_test.main_totals(outcome)))
    yield from _first_remarks(snapshot, [test.coating])


def of_exposure(
    snapshot: CampaignSnapshot, course: ExposureCourse, coatings: Sequence[Coating]
) -> Iterator[Block]:
    counts = Counter(_result(each.outcome) for each in course.positions)
    yield Finding(
        listed(*(f"{count} {name}" for name, count in counts.items())), course.recipe.name
    )
    yield from section("Specimens", long_test.positions_table(course))
    began = {"Test began": when(course.started_at) if course.started_at else ""}
    breaks = {"Interruptions": str(len(course.interruptions)), "Gaps": str(len(course.gaps))}
    about = long_test.level_that_all_stood(course) | long_test.criteria_of(course.recipe)
    yield from section("Summary", facts(about | began | breaks))
    yield from _first_remarks(snapshot, coatings)


def of_series(snapshot: CampaignSnapshot, series: WithstandSeries) -> Iterator[Block]:
    last, verdict = series.last, series.verdict
    voltage = describe_voltage(last.outcome.voltage_kv)
    yield Finding(f"{verdict.result.upper()} at {voltage}", verdict.reason)
    about = {
        "Specimen": named_specimen(snapshot, last.specimen),
        "Slurry": describe_slurry(last.coating),
        "Procedure": _procedure(snapshot, last.coating),
        "Rule": RULE,
    }
    yield from section("Summary", facts(about))
    yield from list_of_tests(series.tests)
    rows = [
        (marked(test.coating), describe_esdd(wash), snapshot.scheme.classify(wash.esdd_mg_cm2))
        for test in series.tests
        if (wash := snapshot.washes.get(test.coating.id))
    ]
    table = TextTable(("Coating", "ESDD", "Class"), rows)
    yield from section("Pollution as measured", table, "No coating of this series was washed.")
    yield from _first_remarks(snapshot, [test.coating for test in series.tests])


def _told(outcome: Outcome) -> str:
    return f"at {describe_voltage(outcome.voltage_kv)}, {outcome.words}"


def _highest_peak(outcome: Outcome) -> str:
    if not outcome.summary.get("cycles_seen"):
        return ""
    at_least = "at least " * bool(outcome.summary["clipped_records"])
    return f"{at_least}{outcome.summary['peak_ma']:.4g} mA"


def _test_object(snapshot: CampaignSnapshot, coating: Coating) -> dict[str, str]:
    return {
        "Specimen": named_specimen(snapshot, coating.specimen),
        "Coating": listed(marked(coating), describe_slurry(coating)),
        "Coated": snapshot.signed(coating),
        "Procedure": _procedure(snapshot, coating),
    }


def _procedure(snapshot: CampaignSnapshot, coating: Coating) -> str:
    names = (run.recipe.get("name", "") for run in snapshot.runs_of(coating.id))
    return listed(*dict.fromkeys(names))


def _remarks(snapshot: CampaignSnapshot, coating: Coating) -> Iterator[str]:
    """What the person who signs should know, the weightiest first."""
    yield from doubts_about(snapshot, coating)
    yield from (each.event.text for each in history.step_changes(snapshot, coating))
    for capture in snapshot.captures_of[coating.id]:
        if snapshot.is_in_dataset(capture) and isinstance(
            snapshot.examined(capture), CreepageError
        ):
            yield f"The file of capture {capture.id} cannot be read."
        if capture.status == Status.ACCEPTED and capture.purpose in USED:
            yield from (f"Capture {capture.id}: {flag}" for flag in capture.flags)


def _first_remarks(snapshot: CampaignSnapshot, coatings: Sequence[Coating]) -> Iterator[Block]:
    remarks = [
        f"{coating.id}: " * (len(coatings) > 1) + remark
        for coating in coatings
        for remark in _remarks(snapshot, coating)
    ]
    yield from [Heading("Remarks")] if remarks else []
    yield from (Text(remark, warning=True) for remark in remarks[:MOST_REMARKS])
    if len(remarks) > MOST_REMARKS:
        yield Text(f"There are {len(remarks) - MOST_REMARKS} more of these.", warning=True)


def _count_of_verdicts(snapshot: CampaignSnapshot) -> str:
    results = ((each.verdict.result, each.last.outcome) for each in snapshot.wetting.series)
    return _counted("Withstand series", results)


def _count_of_tests(snapshot: CampaignSnapshot) -> str:
    outcomes = [test.outcome for test in snapshot.wetting.tests]
    return _counted(name_of_tests(outcomes), ((_result(each), each) for each in outcomes))


def _result(outcome: Outcome | None) -> str:
    if outcome is None:
        return "with no outcome yet"
    if outcome.not_counted:
        return "not counted"
    return "flashed over" if outcome.flashover else outcome.result


def _counted(what: str, results: Iterable[tuple[str, Outcome]]) -> str:
    counts = Counter(f"{result}{' (SIMULATED)' * each.simulated}" for result, each in results)
    return f"{what}: {listed(*(f'{n} {name}' for name, n in counts.items()))}" if counts else ""


def _count_of_washes(snapshot: CampaignSnapshot) -> str:
    """A simulated ESDD never widens the range of the real ones."""
    real = [wash for wash in snapshot.washes.values() if not wash.simulated]
    esdds = sorted(wash.esdd_mg_cm2 for wash in real or snapshot.washes.values())
    if not esdds:
        return ""
    span = " to ".join(dict.fromkeys(f"{each:.3g}" for each in (esdds[0], esdds[-1])))
    how = "measured" if real else "simulated"
    return f"{len(esdds)} coating{'s' * (len(esdds) > 1)} {how}: ESDD {span} mg/cm²"
