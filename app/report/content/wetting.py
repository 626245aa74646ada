"""How a wetting test went."""

from collections.abc import Iterator, Sequence

from app.report.content.blocks import Block, Chart, Text, facts, figure, listed, marked, section
from app.report.content.long_test import course_of, ended_facts
from app.report.content.snapshot import CampaignSnapshot
from calibration.register import when
from creepage.campaign.folder import StorageError
from creepage.campaign.records import Outcome
from creepage.condition import describe_voltage
from creepage.monitoring.series import stored_series
from creepage.monitoring.summary import describe_totals
from creepage.text_table import TextTable
from protocols.engine.outcomes import WettingResults, WettingTest


def verdicts(results: WettingResults) -> Iterator[Block]:
    """The newest series come first, so that the first page has them."""
    rows = [
        (
            str(series.number),
            f"{series.last.specimen}{' (SIMULATED)' * series.last.outcome.simulated}",
            describe_voltage(series.last.outcome.voltage_kv),
            figure(series.last.coating.nacl_g, form=".4g"),
            series.verdict.result.upper(),
            series.verdict.reason,
        )
        for series in reversed(results.series)
    ]
    header = ("Series", "Specimen", "Voltage", "NaCl g", "Verdict", "Why")
    return section("Withstand verdicts", TextTable(header, rows))


def name_of_tests(outcomes: Sequence[Outcome]) -> str:
    kinds = {"long" if outcome.is_long_test else "wetting" for outcome in outcomes}
    return f"{' and '.join(sorted(kinds, reverse=True))} tests".capitalize()


def list_of_tests(tests: Sequence[WettingTest]) -> Iterator[Block]:
    rows = [
        (
            test.outcome.run,
            marked(test.coating),
            test.specimen,
            when(test.outcome.at)[:10],
            describe_voltage(test.outcome.voltage_kv),
            figure(test.series),
            test.outcome.words,
        )
        for test in tests
    ]
    header = ("Run", "Coating", "Specimen", "Day", "Voltage", "Series", "Result")
    return section(name_of_tests([test.outcome for test in tests]), TextTable(header, rows))


def wetting_test(test: WettingTest) -> Iterator[Block]:
    outcome, verdict = test.outcome, test.verdict
    name = f"{outcome.run}{' (SIMULATED)' * outcome.simulated}"
    if outcome.is_long_test:
        title = f"Long test {name} at {describe_voltage(outcome.voltage_kv)}"
        yield from section(title, ended_facts(outcome))
        return
    series = (
        f"{test.series}, after this test: {verdict.result}. {verdict.reason}" if verdict else ""
    )
    ended = listed(
        f"{when(outcome.at)} by {outcome.operator}", f"recorded as {outcome.id}", outcome.note
    )
    totals = dict(describe_totals(outcome.summary)) if "coverage" in outcome.summary else {}
    title = f"Wetting test {name} at {describe_voltage(outcome.voltage_kv)}"
    found = {"Outcome": outcome.words, "Withstand series": series, "Ended": ended}
    yield from section(title, facts(found | totals))


def current_trend(snapshot: CampaignSnapshot, outcome: Outcome) -> Iterator[Block]:
    if outcome.is_long_test or any(each.continuous for each in snapshot.series[outcome.run]):
        yield from course_of(snapshot, outcome.run)
        return
    try:
        stored = stored_series(snapshot.campaign, outcome.run, past_damage=True)
        points, losses = (stored.trend(), stored.losses()) if stored else ([], [])
    except StorageError as error:  # The report still goes on.
        yield Text(str(error), warning=True)
        return
    yield from (Text(loss.text, warning=True) for loss in losses)
    if points:
        series = {
            "highest peak": [(point.time_s, point.peak_ma) for point in points],
            "RMS": [(point.time_s, point.rms_ma) for point in points if point.cycles],
        }
        axes = "Time from switch-on (s)", "Current (mA)"
        yield Chart(f"Current during wetting test {outcome.run}", *axes, series, style="-")
