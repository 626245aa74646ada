"""The trend of a test at any zoom, from all of its weeks down to one second."""

import threading
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

import numpy as np

from creepage.campaign.records import Run, Series
from creepage.campaign.series_file import SeriesFile, open_series
from creepage.campaign.store import Campaign
from creepage.monitoring.course import Course
from creepage.monitoring.events import longest_blind_s
from creepage.monitoring.series_blocks import TICKS_PER_S, Gains
from creepage.monitoring.series_summary import (
    STRETCH,
    SeriesSummary,
    Stretches,
    merged,
    single_records,
)

#: The records themselves are read when the summary would give under this share of the points.
COARSEST = 0.25


class _Part:
    """One series file and its summary."""

    def __init__(self, campaign: Campaign, file: SeriesFile) -> None:
        self.file, self._summary = file, SeriesSummary(campaign.folder, file)
        self._paged = _joined(self._summary.load(file))
        self._catch_up()

    def refresh(self) -> None:
        if self.file.path.stat().st_size != self.file.size:
            file = SeriesFile(self.file.path)
            if file.frames > self.file.frames:
                self.file = file
                self._catch_up()

    def _catch_up(self) -> None:
        rest = [*self._summary.catch_up(self.file), self._summary.rest(self.file)]
        self.rows = _joined([self._paged, *rest])
        self._paged = self.rows[: len(self.rows) - len(rest[-1])]


@dataclass(frozen=True)
class _View:
    """A part at one moment."""

    series: Series
    file: SeriesFile
    rows: Stretches

    def scaled(self, first: int, stop: int, *, each_record: bool) -> Stretches:
        """In today's milliamperes."""
        found = _joined([self.rows[first:stop]])
        if each_record and len(found):
            end = self.rows["frame"][stop] if stop < len(self.rows) else self.file.frames
            found = single_records(self.file, int(found["frame"][0]), int(end))
        for name in ("peak", "rms", "charge"):
            found[name] *= Gains.of(self.series).milliamperes
        return found

    def charge_before(self, row: int) -> float:
        return (
            float(self.rows["charge"][:row].sum(dtype=float)) * Gains.of(self.series).milliamperes
        )


class SeriesTrend:
    """Of a run that is going on or has ended. Any thread may use it.

    It holds about 2 MB for 1,000 hours. Records that are damaged in the file are left as a gap.
    """

    def __init__(self, campaign: Campaign, run: Run | str) -> None:
        self._campaign, self._run = campaign, run if isinstance(run, str) else run.id
        self._parts: dict[str, _Part] = {}
        self._views: list[_View] = []
        self._turn = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        """Take in new records, new series and corrected gains."""
        with self._turn:
            views = []
            for series in self._campaign.all(Series, run=self._run):
                if part := self._parts.get(series.id):
                    part.refresh()
                elif file := open_series(self._campaign, series, past_damage=True):
                    part = self._parts[series.id] = _Part(self._campaign, file)
                if part and len(part.rows):
                    views.append(_View(series, part.file, part.rows))
            self._views = views

    @property
    def duration_s(self) -> float:
        return max((int(view.rows["end"][-1]) for view in self._views), default=0) / TICKS_PER_S

    def between(self, from_s: float, to_s: float, points: int) -> Course:
        """At most about `points` buckets, each with the highest figures of its records.

        A bucket of NaN stands at the start of each gap. Of too many gaps, the longest are shown.
        """
        views, points = self._views, max(points, 1)
        places = [_place_in(view.rows, from_s, to_s) for view in views]
        rows = [view.rows[first:stop] for view, (first, stop) in zip(views, places, strict=True)]
        each_record = (
            sum(map(len, rows)) < COARSEST * points
            or sum(int(each["records"].sum()) for each in rows) <= points
        )
        parts, before_c = [], 0.0
        for view, (first, stop) in zip(views, places, strict=True):
            parts.append(view.scaled(first, stop, each_record=each_record))
            before_c += view.charge_before(first)
        found = _joined(parts)
        first, stop = _place_in(found, from_s, to_s)
        before_c, found = (
            before_c + float(found["charge"][:first].sum(dtype=float)),
            found[first:stop],
        )
        continuous = all(view.series.continuous for view in views)
        return _course(_buckets(found, points, longest_blind_s(continuous=continuous)), before_c)


def _place_in(rows: Stretches, from_s: float, to_s: float) -> tuple[int, int]:
    first = bisect_right(rows["end"], from_s * TICKS_PER_S)
    return first, bisect_left(rows["start"], to_s * TICKS_PER_S, first)


def _joined(parts: list[Stretches]) -> Stretches:
    # As bytes, since NumPy copies rows that have fields one field at a time.
    return np.frombuffer(bytearray().join(part.data for part in parts if len(part)), STRETCH)


def _buckets(found: Stretches, points: int, longest_blind_s: float) -> Stretches:
    if not len(found):
        return found
    start, end = found["start"].astype(np.int64), found["end"].astype(np.int64)
    blind = np.append(0, start[1:] - end[:-1])
    gaps = np.flatnonzero(found["after_gap"] | (blind > longest_blind_s * TICKS_PER_S))
    gaps = gaps[gaps > 0]
    is_first = np.ones(len(found), np.bool_)
    if len(found) > points:
        gaps = gaps[np.argsort(-blind[gaps], kind="stable")[: points // 4]]
        width = (end[-1] - start[0] + 1) / (points - 2 * len(gaps))
        # Counted from the test's start, so that the buckets stay in place as the view moves.
        is_first = np.diff(np.floor(start / width), prepend=-1) != 0
    found["after_gap"] = False
    found["after_gap"][gaps] = is_first[gaps] = True
    return merged(found, np.flatnonzero(is_first))


def _course(buckets: Stretches, before_c: float) -> Course:
    start_s, end_s = buckets["start"] / TICKS_PER_S, buckets["end"] / TICKS_PER_S
    gaps = np.flatnonzero(buckets["after_gap"])
    # The times are rounded, and must not run backwards.
    broke_s = np.minimum(end_s[gaps - 1], start_s[gaps] - 0.5 / TICKS_PER_S)
    charge_c = before_c + np.cumsum(buckets["charge"], dtype=float)
    rms_ma, peak_ma, charge_c, third_pct = (
        np.insert(values.astype(float), gaps, np.nan)
        for values in (buckets["rms"], buckets["peak"], charge_c, 100 * buckets["third"])
    )
    return Course(
        np.insert(start_s, gaps, broke_s),
        np.insert(end_s, gaps, broke_s),
        rms_ma,
        peak_ma,
        charge_c,
        third_pct,
        lost_s=((broke_s + start_s[gaps]) / 2).tolist(),
    )
