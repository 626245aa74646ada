"""How a long test went: for one specimen, and for all those of an exposure."""

from collections.abc import Iterator, Sequence

from app.report.content.blocks import (
    Block,
    Chart,
    Finding,
    Text,
    facts,
    figure,
    listed,
    marked,
    section,
)
from app.report.content.snapshot import CampaignSnapshot
from calibration.register import when
from creepage.campaign.folder import StorageError
from creepage.campaign.records import Outcome, Run
from creepage.condition import describe_voltage
from creepage.durations import clock_span, hours
from creepage.monitoring.long_recount import unnoticed_failure
from creepage.monitoring.summary import describe_totals, share_recorded
from creepage.monitoring.zoom import SeriesTrend
from creepage.text_table import NOTHING, TextTable
from protocols.engine.exposure_course import ExposureCourse, PositionCourse, exposure_course
from protocols.recipes.recipe import Recipe

CHART_POINTS = 1200
#: Of more gaps, the longest are listed. All of them count in the totals.
MOST_GAPS = 100


def finding_of(outcome: Outcome) -> Finding:
    voltage = describe_voltage(outcome.voltage_kv)
    if outcome.not_counted:
        return Finding(f"NOT COUNTED, at {voltage}", f"The test: {outcome.words}. {outcome.note}")
    time = hours(outcome.summary["under_voltage_s"])
    if outcome.withstood:
        at = "up to" if _is_stepped(outcome) else "at"
        return Finding(f"WITHSTOOD {time} {at} {voltage}", "")
    how = unnoticed_failure(outcome) or f"after {time}"
    return Finding(f"{outcome.result.upper()} at {voltage}, {how}", _why(outcome))


def criteria_of(recipe: Recipe) -> dict[str, str]:
    if not (wanted := recipe.long_test):
        return {}
    levels = listed(*map(describe_voltage, recipe.voltage.levels_kv))
    by_current = f"more than {wanted.flashovers_allowed} flashover(s)"
    if wanted.limit_ma:
        by_current = f"{wanted.limit_ma:g} mA rms for {wanted.limit_s:g} s"
    return {
        "Planned": f"{hours(wanted.duration_h * 3600)} at {'each of ' * (',' in levels)}{levels}",
        "Wetting": wanted.wetting,
        "It fails by": f"{by_current}; or by {wanted.inspection}",
    }


def main_totals(outcome: Outcome) -> dict[str, str]:
    wanted = ("Under voltage", "Recorded", "Interruptions", "Gaps", "Flashovers", "Highest")
    return {
        name: text for name, text in describe_totals(outcome.summary) if name.startswith(wanted)
    }


def level_that_all_stood(course: ExposureCourse) -> dict[str, str]:
    """The result of a stepped test, once each specimen has its outcome."""
    outcomes = [each.outcome for each in course.positions if each.outcome]
    if len(outcomes) < len(course.positions) or not _is_stepped(outcomes[0]):
        return {}
    stood_kv = min(each.summary["withstood_kv"] or 0 for each in outcomes)
    level = describe_voltage(stood_kv) if stood_kv else "none"
    if any(each.withdrawn or each.outdated or each.wrong_voltage for each in outcomes):
        level = "not known, since an outcome does not count"
    return {"Highest level that all stood": level}


def positions_table(course: ExposureCourse) -> TextTable:
    header = ("Position", "Specimen", "Run", "Result", "Time", "Recorded", "Highest peak mA")
    return TextTable(header, [_position_row(position) for position in course.positions])


def course_of(snapshot: CampaignSnapshot, run: str) -> Iterator[Block]:
    """One position's trend, with every interruption, gap and note."""
    course = exposure_course(snapshot.campaign, run, alone=True)
    yield from trend_chart(snapshot, course, course.positions[0].run)
    yield from breaks_of(course)


def trend_chart(snapshot: CampaignSnapshot, course: ExposureCourse, run: Run) -> Iterator[Block]:
    try:
        trend = SeriesTrend(snapshot.campaign, run)
        shown = trend.between(0, trend.duration_s, CHART_POINTS)
    except StorageError as error:  # The report still goes on.
        yield Text(str(error), warning=True)
        return
    if shown.peak_ma is None or shown.rms_ma is None or not (duration_s := trend.duration_s):
        return
    unit, unit_s = (
        ("h", 3600) if duration_s > 7200 else ("min", 60) if duration_s > 300 else ("s", 1)
    )
    times = ((shown.start_s + shown.end_s) / 2 / unit_s).tolist()
    lines = {
        "highest peak": list(zip(times, shown.peak_ma.tolist(), strict=True)),
        "highest RMS": list(zip(times, shown.rms_ma.tolist(), strict=True)),
    }
    if course.recipe.long_test and (limit_ma := course.recipe.long_test.limit_ma):
        lines["RMS limit"] = [(0, limit_ma), (duration_s / unit_s, limit_ma)]
    spans = [(gap.time_s, gap.time_s + gap.duration_s) for gap in course.gaps]
    spans += [(each.from_s, each.to_s or duration_s) for each in course.interruptions]
    yield Chart(
        f"Current of {run.specimen}, run {run.id}",
        f"Time from the first record ({unit})",
        "Current (mA)",
        lines,
        style="-",
        gaps=[(a / unit_s, min(b, duration_s) / unit_s) for a, b in spans if a < duration_s],
    )


def breaks_of(course: ExposureCourse) -> Iterator[Block]:
    def dated(time_s: float) -> tuple[str, str]:
        return when((course.started_at or 0) + time_s), clock_span(time_s)

    rows: Sequence[Sequence[str]] = [
        (
            *dated(e.from_s),
            "to the end" if e.to_s is None else clock_span(e.to_s - e.from_s),
            e.cause,
        )
        for e in course.interruptions
    ]
    if course.recipe.long_test:
        table = TextTable(("When", "From the start", "Length", "Cause"), rows)
        yield from section("Interruptions, whose time does not count", table, "There were none.")
    longest = sorted(course.gaps, key=lambda gap: -gap.duration_s)[:MOST_GAPS]
    rows = [(*dated(gap.time_s), gap.text) for gap in sorted(longest, key=lambda gap: gap.time_s)]
    table = TextTable(("When", "From the start", "What happened"), rows)
    yield from section("Gaps in the recording", table, "There were none.")
    if len(course.gaps) > MOST_GAPS:
        yield Text(f"These are the {MOST_GAPS} longest of {len(course.gaps)} gaps.")
    rows = [(*dated(note.time_s), note.text) for note in course.notes]
    yield from section("Notes", TextTable(("When", "From the start", "Note"), rows))


def ended_facts(outcome: Outcome) -> TextTable:
    ended = listed(f"{when(outcome.at)} by {outcome.operator}", f"recorded as {outcome.id}")
    found = {"Outcome": outcome.words, "Why": _why(outcome), "Ended": ended}
    return facts(found | dict(describe_totals(outcome.summary)))


def _why(outcome: Outcome) -> str:
    end = f"End of its test: {outcome.summary['end']}." + f" Noted: {outcome.note}" * bool(
        outcome.note
    )
    failure = unnoticed_failure(outcome)
    return f"It was {failure}, and its test went on. {end}" if failure else end


def _is_stepped(outcome: Outcome) -> bool:
    return bool(outcome.summary.get("levels", 1) > 1)


def _position_row(position: PositionCourse) -> tuple[str, ...]:
    run, totals, outcome = position.run, position.totals, position.outcome
    at_least = "at least " * bool(totals["clipped_records"])
    at = f"at {describe_voltage(outcome.voltage_kv)}" if outcome and _is_stepped(outcome) else ""
    return (
        str(run.position),
        run.specimen,
        marked(run),
        listed(at, outcome.words, unnoticed_failure(outcome), outcome.note)
        if outcome
        else "no outcome yet",
        hours(totals.get("under_voltage_s", totals["elapsed_s"])),
        share_recorded(totals),
        at_least + figure(totals["peak_ma"], form=".4g") if totals["cycles_seen"] else NOTHING,
    )
