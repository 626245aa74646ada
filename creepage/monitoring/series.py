"""Writing what a wetting test measures, and reading it back with today's shunt and divider."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from creepage.campaign.records import Run, Series
from creepage.campaign.series_file import Frames, SeriesFile, SeriesHeader, open_series, series_path
from creepage.campaign.store import Campaign
from creepage.monitoring import journal_series, series_blocks
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.course import Course
from creepage.monitoring.monitor import Monitor
from creepage.monitoring.overview import Overview, OverviewPoint
from creepage.monitoring.record import RecordResult, StoredRecord
from creepage.monitoring.series_blocks import Gains, briefs_of, expanded
from creepage.monitoring.stress import Stress

#: A test that is planned for longer keeps most of its records only in brief.
EVERY_CYCLE_UP_TO_S = 24 * 3600


class SeriesWriter:
    """For a series whose row is stored. It goes on where the file ends. Use it from one thread."""

    def __init__(self, campaign: Campaign, series: Series, coating: str | None) -> None:
        self.series, path = series, series_path(campaign.folder, series.id)
        specimen = campaign.get(Run, series.run).specimen
        body_bytes = series_blocks.brief_type(len(series.bins_ma)).itemsize
        header = SeriesHeader(campaign.uuid, specimen, coating, series, body_bytes)
        self.file = open_series(campaign, series) or SeriesFile.create(path, header)

    def add(self, result: RecordResult, measured_kv: float | None) -> None:
        """It is on disk when this returns."""
        self.append([(result, measured_kv)])

    def append(self, records: Sequence[tuple[RecordResult, float | None]]) -> None:
        """As `add`, for several records and their measured kV, with one wait for the disk."""
        gains, blocks = Gains.of(self.series), list[bytes]()
        for result, measured_kv in records:
            # The first cycles are an input of the flashover network.
            whole = self.series.every_cycle or not (self.file.frames or blocks)
            blocks.append(series_blocks.encode(result, measured_kv, gains, every_cycle=whole))
        self.file.append(*blocks)


def add_series(campaign: Campaign, series: Series) -> Series:
    """Store its row, under an id that no file has."""
    number = campaign.count(Series)
    while True:
        id = f"{Series.prefix}{(number := number + 1):04}"
        if not (series_path(campaign.folder, id).exists() or campaign.find(Series, id=id)):
            return campaign.add(replace(series, id=id))


def circuit_of_series(series: Series) -> Circuit:
    source_ohm = series.series_ohm + series.shunt_ohm
    return Circuit(
        series.voltage_kv * 1e3,
        source_ohm,
        series.mains_hz,
        at_supply=series.at_supply,
        limit_ma=series.limit_ma,
        limit_s=series.limit_s,
        continuous=series.continuous,
    )


@dataclass(frozen=True)
class Loss:
    """A time whose records are damaged in the file."""

    from_s: float
    #: None if no sound record follows.
    to_s: float | None
    text: str


@dataclass(frozen=True)
class StoredSeries:
    """Its file is read a few megabytes at a time."""

    campaign: Campaign
    #: As it is now, and as it was at the time.
    series: Series
    first: Series
    file: SeriesFile | None
    #: Damaged records are left out, and `losses` names them. Otherwise they raise an error.
    past_damage: bool = False

    @property
    def is_corrected(self) -> bool:
        return Gains.of(self.series) != Gains.of(self.first)

    def records(self) -> Iterator[StoredRecord]:
        """Figures and events follow a correction. Warnings stay as they were given."""
        if not self.is_corrected:
            yield from self._rescaled()
            return
        monitor = self._new_monitor()
        for record in self._rescaled():
            yield replace(record, result=monitor.recount(record.result))

    def trend(self) -> list[OverviewPoint]:
        overview = Overview()
        if self.file is None or (self.is_corrected and self.series.every_cycle):
            for record in self._rescaled():
                overview.add(record.result)
            return overview.points
        scale = Gains.of(self.series).milliamperes
        for frames in self._chunks():
            briefs = briefs_of(frames, len(self.series.bins_ma))
            overview.add_many(
                series_blocks.time_s(briefs),
                briefs["highest"].astype(float) * scale,
                expanded(briefs["rms_median"]) * scale,
                briefs["cycles"],
                briefs["arcing_cycles"],
                (expanded(briefs["positive"]) + expanded(briefs["negative"])) * scale / 1e3,
            )
        return overview.points

    def course_in_brief(self) -> Course:
        """Every record, without its cycles. It takes 48 bytes of memory for each."""
        file, scale = self.file, Gains.of(self.series).milliamperes
        columns, count = np.empty((6, file.frames if file else 0)), 0
        for frames in self._chunks():
            briefs = briefs_of(frames, len(self.series.bins_ma))
            start_s, (thd, third) = series_blocks.time_s(briefs), briefs["harmonics"].T[:2]
            mean, std, positive, negative = (
                expanded(briefs[name]) for name in ("rms_mean", "rms_std", "positive", "negative")
            )
            figures = [
                start_s,
                start_s + briefs["duration_s"],
                np.where(briefs["cycles"], np.sqrt(mean**2 + std**2) * scale, np.nan),
                briefs["highest"] * scale,
                (np.abs(positive) + np.abs(negative)) * scale / 1e3,
                np.where(thd, 100 * expanded(third), np.nan),
            ]
            for column, values in zip(columns, figures, strict=True):
                column[count : count + len(briefs)] = values
            count += len(briefs)
        start_s, end_s, rms_ma, peak_ma, charge_c, third_pct = columns[:, :count]
        return Course(start_s, end_s, rms_ma, peak_ma, charge_c.cumsum(out=charge_c), third_pct)

    def counted(self, monitor: Monitor | None = None) -> tuple[Monitor, Stress]:
        """Both have been fed every record."""
        monitor, stress = monitor or self._new_monitor(), Stress(circuit_of_series(self.series))
        for record in self.records():
            monitor.restore(record.result)
            stress.add(record)
        return monitor, stress

    def losses(self) -> list[Loss]:
        losses, end_s, is_lost = [], 0.0, False
        for frames in self.file.sound_chunks() if self.file else ():
            if frames is not None:
                briefs = briefs_of(frames, len(self.series.bins_ma))
                start_s = series_blocks.time_s(briefs)
                if is_lost:
                    losses.append(self._loss(end_s, float(start_s[0])))
                end_s = float(start_s[-1] + briefs["duration_s"][-1])
            is_lost = frames is None
        return [*losses, self._loss(end_s, None)] if is_lost else losses

    def _loss(self, from_s: float, to_s: float | None) -> Loss:
        assert self.file is not None
        until = "its end" if to_s is None else f"{to_s:.1f} s"
        text = (
            f"Series {self.series.id} is damaged from {from_s:.1f} s to {until}, which is left as a"
            f" gap. Restore {self.file.path} from a backup."
        )
        return Loss(from_s, to_s, text)

    def _chunks(self) -> Iterator[Frames]:
        if self.file:
            chunks = self.file.sound_chunks() if self.past_damage else self.file.chunks()
            yield from (frames for frames in chunks if frames is not None)

    def _new_monitor(self) -> Monitor:
        return Monitor(circuit_of_series(self.series), self.series.bins_ma)

    def _rescaled(self) -> Iterator[StoredRecord]:
        series, circuit = self.series, circuit_of_series(self.series)
        if self.file is None:
            yield from journal_series.records(self.campaign, series, self.first)
            return
        same_gain, earlier = series.current_gain == self.first.current_gain, list[str]()
        for frames in self._chunks():
            for result, kv in series_blocks.decode(frames, series, circuit, same_gain=same_gain):
                if began := [event for event in result.events if event not in earlier]:
                    result = replace(result, began=began)
                earlier = list(result.events)
                yield StoredRecord(series.at + result.end_s, series.step, kv, result)


def series_of(campaign: Campaign, run: str) -> Series | None:
    """Its row, in any format. The file is not read."""
    if series := campaign.find(Series, run=run):
        return series
    found = journal_series.settings(campaign, run)
    return found and found[0]


def stored_series(
    campaign: Campaign, run: str, *, past_damage: bool = False
) -> StoredSeries | None:
    """What a run's wetting test measured, in any format. None if it has begun no such test."""
    if series := campaign.find(Series, run=run):
        file = open_series(campaign, series, past_damage=past_damage)
        first = file.header.series if file else series
        return StoredSeries(campaign, series, first, file, past_damage)
    found = journal_series.settings(campaign, run)
    return found and StoredSeries(campaign, *found, None)


def stored_records(campaign: Campaign, run: str) -> Iterator[StoredRecord]:
    if stored := stored_series(campaign, run):
        yield from stored.records()
