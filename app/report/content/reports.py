"""The kinds of report. Each has a first page to sign, and then its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from app.report.content import summaries
from app.report.content.blocks import Block, Chapter, listed
from app.report.content.campaign import campaign_report
from app.report.content.coating import coating_report, coating_summary, photos_of
from app.report.content.long_test import breaks_of, trend_chart
from app.report.content.snapshot import CampaignSnapshot, grouped
from app.report.content.wetting import current_trend
from creepage.campaign.records import Coating, Record, Run
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress
from protocols.engine.exposure_course import ExposureCourse, exposure_course
from protocols.engine.outcomes import WettingTest, WithstandSeries, wetting_results
from protocols.journal.history import History


class Kind(StrEnum):
    CAMPAIGN = "campaign"
    SERIES = "withstand series"
    EXPOSURE = "exposure"
    TEST = "test"
    COATING = "coating"


@dataclass(frozen=True)
class Subject:
    kind: Kind = Kind.CAMPAIGN
    #: Of the coating, or of a test's run or an exposure, or the number of a series.
    id: str = ""

    def __str__(self) -> str:
        return f"{self.kind.capitalize()} {self.id}".strip()


WHOLE_CAMPAIGN = Subject()


@dataclass(frozen=True)
class Report:
    snapshot: CampaignSnapshot
    title: str
    summary: list[Block]
    evidence: list[Block]
    #: What every page says of simulated data; empty if there is none.
    badge: str
    has_esdd: bool


def subjects_of(campaign: Campaign) -> dict[Subject, str]:
    """All that a report can be about, the newest of each kind first, and its specimen."""
    results = wetting_results(campaign)
    found = {WHOLE_CAMPAIGN: ""}
    found |= {Subject(Kind.SERIES, str(s.number)): s.last.specimen for s in results.series[::-1]}
    together = grouped(campaign.all(Run)[::-1], lambda run: run.exposure)
    found |= {
        Subject(Kind.EXPOSURE, str(name)): f"{len(runs)} specimens"
        for name, runs in together.items()
        if name and runs[1:]
    }
    found |= {Subject(Kind.TEST, t.outcome.run): t.specimen for t in results.tests[::-1]}
    return found | {Subject(Kind.COATING, c.id): c.specimen for c in campaign.all(Coating)[::-1]}


def compose(campaign: Campaign, subject: Subject, progress: Progress = no_progress) -> Report:
    snapshot = CampaignSnapshot(campaign)
    title, coatings = str(subject), list(snapshot.coatings.values())
    records: list[Record] = []
    match subject.kind:
        case Kind.CAMPAIGN:
            title, records = f"Campaign {campaign.folder.name}", [*snapshot.captures.values()]
            summary, evidence = summaries.of_campaign(snapshot), campaign_report(snapshot, progress)
        case Kind.SERIES:
            series = _find_series(snapshot, subject.id)
            coatings = [test.coating for test in series.tests]
            summary, evidence = summaries.of_series(snapshot, series), _tests(snapshot, series)
        case Kind.EXPOSURE:
            course = _find_exposure(snapshot, subject.id)
            records = [each.run for each in course.positions]
            ids = (History(campaign, each.run).coating for each in course.positions)
            coatings = [snapshot.coatings[id] for id in ids if id]
            summary = summaries.of_exposure(snapshot, course, coatings)
            evidence = _positions(snapshot, course)
        case Kind.TEST:
            test = _find_test(snapshot, subject.id)
            kind = "Long" if test.outcome.is_long_test else "Wetting"
            title, coatings = f"{kind} test {test.outcome.run}", [test.coating]
            summary = summaries.of_test(snapshot, test)
            evidence = coating_report(snapshot, test.coating)
        case Kind.COATING:
            coatings = [coating := campaign.get(Coating, subject.id)]
            summary = summaries.of_coating(snapshot, coating)
            evidence = coating_report(snapshot, coating)
    records += [record for each in coatings for record in snapshot.records_of(each)]
    has_esdd = any(each.id in snapshot.washes for each in coatings)
    return Report(snapshot, title, list(summary), list(evidence), _badge(records), has_esdd)


def _tests(snapshot: CampaignSnapshot, series: WithstandSeries) -> Iterator[Block]:
    for test in series.tests:
        yield from coating_summary(snapshot, test.coating)
        yield from current_trend(snapshot, test.outcome)
    yield from photos_of(snapshot, series.last.specimen)


def _positions(snapshot: CampaignSnapshot, course: ExposureCourse) -> Iterator[Block]:
    if course.interruptions or course.gaps or course.notes:
        yield Chapter("During the test")
        yield from breaks_of(course)
    for run in (position.run for position in course.positions):
        if coating := History(snapshot.campaign, run).coating:
            yield from coating_summary(snapshot, snapshot.coatings[coating])
            yield from trend_chart(snapshot, course, run)
            yield from photos_of(snapshot, run.specimen)


def _find_exposure(snapshot: CampaignSnapshot, name: str) -> ExposureCourse:
    for run in snapshot.runs.values():
        if name and run.exposure == name.strip().upper():
            return exposure_course(snapshot.campaign, run.id)
    names = listed(*dict.fromkeys(run.exposure for run in snapshot.runs.values())) or "none"
    raise CreepageError(f"There is no exposure {name}. The campaign has: {names}.")


def _find_series(snapshot: CampaignSnapshot, number: str) -> WithstandSeries:
    for series in snapshot.wetting.series:
        if str(series.number) == number:
            return series
    raise CreepageError(f"There is no withstand series {number}. `creepage outcomes` lists them.")


def _find_test(snapshot: CampaignSnapshot, id: str) -> WettingTest:
    for test in snapshot.wetting.tests:
        if id in (test.outcome.run, test.outcome.id):
            return test
    raise CreepageError(
        f"There is no wetting test or long test {id}. `creepage outcomes` lists them."
    )


def _badge(records: Sequence[Record]) -> str:
    if not any(record.simulated for record in records):
        return ""
    return "SIMULATED" if all(record.simulated for record in records) else "PARTLY SIMULATED"
