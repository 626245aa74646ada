"""A campaign's records as they stood at one moment, indexed for a report."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from calibration.register import meter_checks, when
from creepage.analysis.metrics import Metrics, trusted_metrics
from creepage.campaign.records import (
    UNKNOWN_TIME,
    Amendment,
    Capture,
    Coating,
    Photo,
    Purpose,
    Record,
    Run,
    Series,
    Specimen,
    Status,
    Wash,
)
from creepage.campaign.references import References
from creepage.campaign.specimen_names import under_todays_names
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.severity import scheme_of
from creepage.waveform import CURRENT, Samples, Waveform
from protocols.engine.outcomes import wetting_results
from protocols.journal.events import Coated, read_entry

T = TypeVar("T")

EXCERPT_S = 0.08
EXCERPT_POINTS = 400


@dataclass(frozen=True, eq=False)
class Examined:
    metrics: Metrics
    #: A few cycles of the current around its highest peak.
    excerpt_a: Samples
    excerpt_s: float


class CampaignSnapshot:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        with campaign.transaction():
            self.revision = campaign.revision
            self.scheme = scheme_of(campaign)
            self.specimens = {each.id: each for each in campaign.all(Specimen)}
            self.coatings = {each.id: each for each in campaign.all(Coating)}
            self.captures = {each.id: each for each in campaign.all(Capture)}
            self.runs = {each.id: each for each in campaign.all(Run)}
            #: By coating.
            self.washes = {each.coating: each for each in campaign.all(Wash)}
            self.wetting = wetting_results(campaign)
            self.series = grouped(campaign.all(Series), lambda each: each.run)
            #: By specimen.
            self.photos = grouped(campaign.all(Photo, withdrawn=""), lambda each: each.specimen)
            self.amendments = under_todays_names(campaign.amendments())
            self.checks = meter_checks(campaign)
            self.references = References(campaign)
            coated = map(read_entry, campaign.journal(kind=Coated.kind))
        self.tests_of = grouped(self.wetting.tests, lambda each: each.coating.id)
        self.captures_of = grouped(self.captures.values(), lambda each: each.coating)
        self._coated = grouped(coated, lambda logged: logged.event.coating)
        self._amended = grouped(self.amendments, lambda each: (each.table, each.record))
        # A file without a date gives the time of its import to its coating and its wash too.
        self._import_times = {each.at for each in self.captures.values() if not each.dated}
        self._examined: dict[str, Examined | CreepageError] = {}

    def runs_of(self, coating: str) -> list[Run]:
        ids: list[str | None] = [entry.run for entry in self._coated[coating]]
        ids += [capture.run for capture in self.captures_of[coating]]
        ids += [test.outcome.run for test in self.tests_of[coating]]
        return [self.runs[id] for id in dict.fromkeys(ids) if id]

    def records_of(self, coating: Coating) -> list[Record]:
        """The records that a coating's label and its rows of the dataset depend on."""
        captures = self.captures_of[coating.id]
        clean = {found.id: found for each in captures if (found := self.references.of(each))}
        wash = [self.washes[coating.id]] if coating.id in self.washes else []
        runs, outcomes = self.runs_of(coating.id), [t.outcome for t in self.tests_of[coating.id]]
        series = [each for run in runs for each in self.series[run.id]]
        own = [coating, *captures, *wash, *series, *outcomes, *runs]
        return [self.specimens[coating.specimen], *own, *clean.values()]

    def is_dated(self, record: Record) -> bool:
        return record.at != UNKNOWN_TIME and record.at not in self._import_times

    def signed(self, record: Record) -> str:
        """When it was done, and by whom."""
        stamp = f"{when(record.at)} by {record.operator}"
        return f"date not known; imported {stamp}" if record.at in self._import_times else stamp

    def is_of_long_test(self, coating: Coating) -> bool:
        """Then it stands for the contaminant, and is never washed."""
        return any(run.is_long_test for run in self.runs_of(coating.id))

    def is_in_dataset(self, capture: Capture) -> bool:
        coating = self.coatings.get(capture.coating or "")
        has_class = coating is not None and bool(coating.id in self.washes or coating.stated_class)
        return has_class and (capture.purpose, capture.status) == (Purpose.TEST, Status.ACCEPTED)

    def amendments_of(self, records: Iterable[Record]) -> list[Amendment]:
        found = [each for record in records for each in self._amended[record.table, record.id]]
        return sorted(found, key=lambda each: each.number)

    def examined(self, capture: Capture) -> Examined | CreepageError:
        """A capture's figures, or the error if its file is damaged. The report still goes on."""
        if capture.id not in self._examined:
            try:
                self._examined[capture.id] = _examine(self.campaign.waveform(capture), capture)
            except CreepageError as error:
                self._examined[capture.id] = CreepageError(str(error))
        return self._examined[capture.id]


def _examine(waveform: Waveform, capture: Capture) -> Examined:
    amperes = waveform.channel(CURRENT).values
    length = min(len(amperes), max(2, round(EXCERPT_S * waveform.rate)))
    start = np.clip(np.abs(amperes).argmax() - length // 2, 0, len(amperes) - length)
    # Keep the largest sample of each interval, so that no pulse is lost.
    edges = np.linspace(0, length, min(length, EXCERPT_POINTS), endpoint=False).astype(int)
    low, high = (
        pick.reduceat(amperes[start:][:length], edges) for pick in (np.minimum, np.maximum)
    )
    excerpt = np.where(high > -low, high, low)
    metrics = trusted_metrics(waveform, capture.mains_hz, capture.flags)
    return Examined(metrics, excerpt, length * waveform.interval_s)


def grouped(items: Iterable[T], key: Callable[[T], object]) -> dict[object, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
