"""Writing what a wetting test measures, and reading it back with today's shunt and divider."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from creepage.campaign.records import Run, Series
from creepage.campaign.series_file import SeriesFile, SeriesHeader, open_series, series_path
from creepage.campaign.store import Campaign
from creepage.monitoring import journal_series, series_blocks
from creepage.monitoring.briefs import Briefs
from creepage.monitoring.circuit import circuit_of_series
from creepage.monitoring.course import Course
from creepage.monitoring.events import begun
from creepage.monitoring.monitor import Monitor
from creepage.monitoring.overview import Overview, OverviewPoint
from creepage.monitoring.record import RecordResult, StoredRecord
from creepage.monitoring.series_blocks import briefs_of
from creepage.monitoring.series_part import SeriesPart
from creepage.monitoring.series_summary import SeriesSummary
from creepage.monitoring.stress import Stress

#: A test that is planned for longer keeps most of its records only in brief.
EVERY_CYCLE_UP_TO_S = 24 * 3600


class SeriesWriter:
    """For a series whose row is stored. It goes on where the file ends. Use it from one thread."""

    def __init__(self, campaign: Campaign, series: Series, coating: str | None) -> None:
        self.series, path = series, series_path(campaign.folder, series.id)
        specimen = campaign.get(Run, series.run).specimen
        body_bytes = series_blocks.brief_type(series).itemsize
        header = SeriesHeader(campaign.uuid, specimen, coating, series, body_bytes)
        self.file = open_series(campaign, series) or SeriesFile.create(path, header)
        self._summary = SeriesSummary(campaign.folder, self.file)
        self._summary.load(self.file)

    @property
    def sizes(self) -> dict[str, int]:
        """For the journal's checkpoint."""
        return {self.series.id: self.file.size}

    def add(self, result: RecordResult, measured_kv: float | None) -> None:
        """It is on disk when this returns."""
        self.append([(result, measured_kv)])

    def append(self, records: Sequence[tuple[RecordResult, float | None]]) -> None:
        """As `add`, for several records and their measured kV, with one wait for the disk."""
        series, blocks = self.series, list[bytes]()
        for result, measured_kv in records:
            # The first cycles are an input of the flashover network.
            whole = series.every_cycle or not (self.file.frames or blocks)
            blocks.append(series_blocks.encode(result, measured_kv, series, every_cycle=whole))
        self.file.append(*blocks)
        self._summary.catch_up(self.file)


def add_series(campaign: Campaign, series: Series) -> Series:
    """Store its row, under an id that no file has."""
    number = campaign.count(Series)
    while True:
        id = f"{Series.prefix}{(number := number + 1):04}"
        if not (series_path(campaign.folder, id).exists() or campaign.find(Series, id=id)):
            return campaign.add(replace(series, id=id))


@dataclass(frozen=True)
class Loss:
    """A time whose records are damaged in the file."""

    from_s: float
    #: None if no sound record follows.
    to_s: float | None
    text: str


@dataclass(frozen=True)
class StoredSeries:
    """All the series of a run, in order. Their files are read a few megabytes at a time."""

    parts: Sequence[SeriesPart]

    @property
    def series(self) -> Series:
        """The row of the last one."""
        return self.parts[-1].series

    @property
    def sizes(self) -> dict[str, int]:
        """For the journal's checkpoint."""
        return {part.series.id: part.file.size for part in self.parts if part.file}

    @property
    def is_corrected(self) -> bool:
        return any(part.is_corrected for part in self.parts)

    def records(self) -> Iterator[StoredRecord]:
        """Figures and events follow a correction. Warnings stay as they were given."""
        monitor, earlier, end_s = self.new_monitor(), list[str](), 0.0
        is_corrected = self.is_corrected
        for part in self.parts:
            monitor.use_circuit(circuit_of_series(part.series))
            for record in part.records():
                result = record.result
                if is_corrected:
                    record = replace(record, result=monitor.recount(result))
                elif part.file and (began := begun(result.events, earlier, result.time_s - end_s)):
                    record = replace(record, result=replace(result, began=began))
                earlier, end_s = list(result.events), result.end_s
                yield record

    def briefs(self) -> Iterator[Briefs]:
        """Every record that is in a file, many at a time, without its cycles."""
        for part in self.parts:
            yield from part.briefs()

    def trend(self) -> list[OverviewPoint]:
        overview = Overview()
        for part in self.parts:
            if part.file is None or (part.is_corrected and part.series.every_cycle):
                for record in part.records():
                    overview.add(record.result)
                continue
            for briefs in part.briefs():
                overview.add_many(
                    briefs.start_s,
                    briefs.peak_ma,
                    briefs.milliamperes("rms_median"),
                    briefs.cycles,
                    briefs.rows["arcing_cycles"],
                    briefs.positive_c + briefs.negative_c,
                )
        return overview.points

    def course_in_brief(self) -> Course:
        """Every record, without its cycles. It takes 48 bytes of memory for each."""
        columns, count = np.empty((6, sum(p.file.frames for p in self.parts if p.file))), 0
        for briefs in self.briefs():
            figures = [briefs.start_s, briefs.end_s, briefs.rms_ma, briefs.peak_ma, briefs.charge_c]
            for column, values in zip(columns, [*figures, 100 * briefs.harmonic(1)], strict=True):
                column[count : count + len(briefs)] = values
            count += len(briefs)
        start_s, end_s, rms_ma, peak_ma, charge_c, third_pct = columns[:, :count]
        return Course(start_s, end_s, rms_ma, peak_ma, charge_c.cumsum(out=charge_c), third_pct)

    def counted(self, monitor: Monitor | None = None) -> tuple[Monitor, Stress]:
        """Both have been fed every record."""
        monitor, stress = monitor or self.new_monitor(), Stress(circuit_of_series(self.series))
        for series, piece in self.recounted(monitor):
            stress.circuit = circuit_of_series(series)
            if isinstance(piece, Briefs):
                stress.add_briefs(piece)
            else:
                stress.add(piece)
        return monitor, stress

    def recounted(self, monitor: Monitor) -> Iterator[tuple[Series, StoredRecord | Briefs]]:
        """Every record, in bulk where it can be. The monitor counts them, and keeps its circuit."""
        own = monitor.circuit
        for part in self.parts:
            circuit, is_corrected = circuit_of_series(part.series), part.is_corrected
            monitor.use_circuit(replace(circuit, creepage_mm=own.creepage_mm))
            # Only a wetting test's figures are inputs of a model, which need every digit.
            for piece in part.pieces(briefly=bool(circuit.limit_ma) and not is_corrected):
                if isinstance(piece, Briefs):
                    monitor.restore_briefs(piece)
                elif is_corrected:
                    piece = replace(piece, result=monitor.recount(piece.result))
                else:
                    monitor.restore(piece.result)
                yield part.series, piece
        monitor.use_circuit(own)

    def losses(self) -> list[Loss]:
        losses, end_s, damaged = [], 0.0, list[SeriesFile]()
        for series, file in ((part.series, part.file) for part in self.parts if part.file):
            for frames in file.sound_chunks():
                if frames is None:
                    damaged += [file] * (file not in damaged)
                    continue
                briefs = Briefs(briefs_of(frames, series), series)
                losses += [_loss(each, end_s, float(briefs[:1].start_s[0])) for each in damaged]
                end_s, damaged = float(briefs[-1:].end_s[0]), []
        return losses + [_loss(each, end_s, None) for each in damaged]

    def new_monitor(self) -> Monitor:
        return Monitor(circuit_of_series(self.series), self.series.bins_ma)


def _loss(file: SeriesFile, from_s: float, to_s: float | None) -> Loss:
    until = "its end" if to_s is None else f"{to_s:.1f} s"
    text = (
        f"Series {file.path.stem} is damaged from {from_s:.1f} s to {until}, which is left as a"
        f" gap. Restore {file.path} from a backup."
    )
    return Loss(from_s, to_s, text)


def series_of(campaign: Campaign, run: str) -> Series | None:
    """Its row, in any format. The file is not read."""
    if series := campaign.find(Series, run=run):
        return series
    found = journal_series.settings(campaign, run)
    return found and found[0]


def stored_series(
    campaign: Campaign, run: str, *, past_damage: bool = False
) -> StoredSeries | None:
    """What a run's test measured, in any format. None if it has begun no such test.

    With `past_damage`, damaged records are left out, and `losses` names them. Otherwise they raise
    an error.
    """
    parts = []
    for series in campaign.all(Series, run=run):
        file = open_series(campaign, series, past_damage=past_damage)
        first = file.header.series if file else series
        parts.append(SeriesPart(campaign, series, first, file, past_damage))
    if not parts and (found := journal_series.settings(campaign, run)):
        parts.append(SeriesPart(campaign, *found, None))
    return StoredSeries(parts) if parts else None


def stored_records(campaign: Campaign, run: str) -> Iterator[StoredRecord]:
    if stored := stored_series(campaign, run):
        yield from stored.records()
