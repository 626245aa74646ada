"""A lab's own long recording, analysed and watched as a live test is. Memory stays bounded."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from creepage.analysis.offset import zero_error
from creepage.errors import CreepageError
from creepage.monitoring.analyser import LeakageAnalyser, converter_step
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.course import MOST_CYCLES, CourseRecorder
from creepage.monitoring.figures import ChannelTotals, Reading
from creepage.monitoring.inputs import NAMES
from creepage.monitoring.monitor import Monitor
from creepage.monitoring.overview import Overview
from creepage.monitoring.recording_setup import ChannelRoles, RecordingSetup
from creepage.monitoring.replay import Gap, change_json, change_line, describe_gaps
from creepage.monitoring.summary import describe_totals
from creepage.monitoring.warning import Change
from creepage.progress import Progress, no_progress
from creepage.readers.parts import Part, read_parts
from creepage.text_table import NOTHING, TextTable
from creepage.waveform import VOLTAGE, Channel, Samples, Waveform

#: The test voltage is the highest RMS over this long.
VOLTAGE_WINDOW_S = 0.5
#: A lower voltage than this was probably recorded behind a divider.
LEAST_TEST_V = 100.0
#: Even narrow arcs have this share of their RMS at the mains frequency.
LEAST_MAINS_SHARE = 0.4


class ChannelAnalysis:
    def __init__(self, name: str, circuit: Circuit, bins_ma: Sequence[float]) -> None:
        self.name = name
        self.monitor = Monitor(circuit, bins_ma)
        self.overview = Overview()
        #: Only for plots that zoom, since it grows with the recording.
        self.recorder: CourseRecorder | None = None
        #: Of the warning's stage.
        self.changes: list[Change] = []
        #: The input's zero error. None until a part of the recording has shown the mains.
        self.offset_a: float | None = None
        self._clips_at_ma = math.inf

    def amperes(self, current: Channel, voltage: Channel | None, part: Waveform) -> Samples:
        """The current in one part of the recording, without its offset."""
        if self.offset_a is None:
            channels = (current, voltage) if voltage else (current,)
            self.offset_a = zero_error(replace(part, channels=channels))
        values, offset_a = current.values, self.offset_a or 0.0
        if current.clipped:  # Only the seconds that reach the limit are clipped.
            limit_a = np.abs(values).max() - abs(offset_a)
            self._clips_at_ma = min(self._clips_at_ma, 0.99e3 * limit_a)
        values -= offset_a
        return values

    def add(self, reading: Reading) -> None:
        stage, clipped = self.monitor.alert.stage, reading.peak_ma >= self._clips_at_ma
        result = self.monitor.add_readings(reading.start_s, [reading], clipped=clipped)
        self.overview.add(result)
        if self.recorder:
            self.recorder.add(result)
        if result.stage != stage:
            self.changes.append(Change(round(result.end_s, 3), self.monitor.alert))


@dataclass(frozen=True)
class RecordingAnalysis:
    channels: list[ChannelAnalysis]
    #: One for each channel.
    totals: list[ChannelTotals]
    voltage_channel: str | None
    #: RMS; None if it was neither given nor recorded in volts.
    voltage_v: float | None
    rate: float
    gaps: list[Gap]
    warnings: tuple[str, ...]

    @property
    def duration_s(self) -> float:
        return self.totals[0].covered_s + self.totals[0].gap_s

    def tables(self) -> list[TextTable]:
        """One for each channel."""
        tables = []
        for channel, totals in zip(self.channels, self.totals, strict=True):
            rows = describe_totals(channel.monitor.totals())
            rows.append(("Arcing cycles", f"{totals.arcing_cycles} of {totals.cycles}"))
            if ratios := totals.harmonics:
                shares = "THD {thd:.1%}, third {third:.1%}, fifth {fifth:.1%}"
                rows.append(("Harmonics", shares.format_map(vars(ratios)).replace("%", " %")))
            inputs = (
                f"{name} {NOTHING if value is None else format(value, '.4g')}"
                for name, value in self._inputs(channel).items()
            )
            rows.append(("Inputs of the network", ", ".join(inputs)))
            tables.append(TextTable(("Figure", "Value"), rows, channel.name))
        return tables

    def lines(self) -> list[str]:
        lines = []
        for channel, table in zip(self.channels, self.tables(), strict=True):
            lines += [*table.lines(), *map(change_line, channel.changes), ""]
        return lines + [f"Warning: {warning}" for warning in self.warnings]

    def to_json(self) -> dict[str, Any]:
        return {
            "duration_s": self.duration_s,
            "covered_s": self.totals[0].covered_s,
            "rate_hz": self.rate,
            "voltage_channel": self.voltage_channel,
            "channels": list(map(self._channel_json, self.channels, self.totals)),
            "gaps": [vars(gap) for gap in self.gaps],
            "warnings": list(self.warnings),
        }

    def _channel_json(self, channel: ChannelAnalysis, totals: ChannelTotals) -> dict[str, Any]:
        figures = ["bins_ma", "surges", "peak_ma", "rms_ma", "positive_c", "negative_c"]
        figures += ["capacitive_removed", "cycles", "arcing_cycles"]
        watched = channel.monitor.totals()
        return {
            "name": channel.name,
            **{name: getattr(totals, name) for name in figures},
            "harmonics": totals.harmonics and asdict(totals.harmonics),
            "inputs": self._inputs(channel),
            **{key: value for key, value in watched.items() if key.startswith("first_")},
            "offset_ma": 1e3 * (channel.offset_a or 0.0),
            "clipped": watched["clipped_records"] > 0,
            "changes": [change_json(change) for change in channel.changes],
        }

    def _inputs(self, channel: ChannelAnalysis) -> dict[str, float | None]:
        watched = channel.monitor.totals()
        return {name: watched[name] for name in NAMES} | {"voltage_v": self.voltage_v}


def analyse_recording(
    path: Path | str,
    setup: RecordingSetup | None = None,
    progress: Progress = no_progress,
    *,
    keep_course: bool = False,
) -> RecordingAnalysis:
    """A recording with a voltage channel is read twice: first for the voltage's height."""
    path, setup = Path(path), setup or RecordingSetup()
    parts = read_parts(path, setup.interval_s)
    first = next(parts)
    roles, parts = ChannelRoles(path, first.waveform, setup), chain([first], parts)
    analyser = LeakageAnalyser(first.waveform.rate, len(roles.names), setup.bins_ma)
    voltage_v, scale, warnings = setup.voltage_v, 1.0, list(roles.warnings)
    if roles.voltage:
        highest = _highest_rms(parts, roles.voltage, progress)
        if not voltage_v and first.waveform.channel(roles.voltage).unit == "V":
            voltage_v = highest
            if highest < LEAST_TEST_V:
                warnings.append(
                    f"{roles.voltage} reaches only {highest:.3g} V. If it was recorded behind a"
                    " divider, give the test voltage."
                )
        if not voltage_v:
            warnings.append(
                f"{roles.voltage} is not marked as volts, so the test voltage is not known."
                " The network's inputs need it: give the test voltage."
            )
        scale, parts = (voltage_v or 1.0) / highest, read_parts(path, setup.interval_s)
    else:
        warnings.append(
            "With no voltage channel, the supply's own harmonics can look like arcing, and the time"
            " with the voltage off counts towards the network's inputs."
        )
    if (setup.series_ohm or setup.creepage_mm) and not voltage_v:
        raise CreepageError(
            "A series resistance or a creepage needs the test voltage. Give that too."
        )
    circuit = Circuit(voltage_v or 1.0, setup.series_ohm or 0.0, creepage_mm=setup.creepage_mm)
    channels = [ChannelAnalysis(name, circuit, setup.bins_ma) for name in roles.names]
    for channel in channels if keep_course else ():
        channel.recorder = CourseRecorder(circuit.mains_hz, MOST_CYCLES // len(channels))
    gaps = []

    def take(readings: list[Reading]) -> None:
        for reading in readings:
            channels[reading.channel].add(reading)
            if reading.gap_before_s and reading.channel == 0:
                gaps.append(Gap(reading.start_s - reading.gap_before_s, reading.gap_before_s))

    for part in parts:
        if part.gap_before_s:
            take(analyser.gap(part.gap_before_s))
        currents, voltage = roles.currents(part.waveform), None
        if roles.voltage:
            voltage = part.waveform.channel(roles.voltage).scaled(scale, VOLTAGE, "V")
        analyser.steps_a[:] = list(map(converter_step, currents))
        amperes = [
            channel.amperes(current, voltage, part.waveform)
            for channel, current in zip(channels, currents, strict=True)
        ]
        take(analyser.add(amperes, voltage.values if voltage else None))
        warnings += [each for each in part.waveform.warnings if each not in warnings]
        progress((part.done + 1) / 2 if roles.voltage else part.done, "Analysing")
    take(analyser.flush())
    if not analyser.totals[0].cycles:
        raise CreepageError(f"{path.name} holds no whole mains cycle. Record for longer.")
    for channel, totals in zip(channels, analyser.totals, strict=True):
        name = channel.name
        if channel.offset_a:
            warnings.append(
                f"{name} has an offset of {channel.offset_a * 1e3:.3g} mA, which was subtracted."
            )
        if _is_mostly_not_mains(totals):
            warnings.append(
                f"Little of {name} is at the mains frequency, so its figures may be those of noise"
                " or an offset. Check its lead, its zero and the interval."
            )
    warnings += [describe_gaps(gaps)] if gaps else []
    return RecordingAnalysis(
        channels, analyser.totals, roles.voltage, voltage_v, analyser.rate, gaps, tuple(warnings)
    )


def _is_mostly_not_mains(totals: ChannelTotals) -> bool:
    return totals.harmonic_squares[0] / 2 <= LEAST_MAINS_SHARE**2 * totals.rms_squares


def _highest_rms(parts: Iterator[Part], name: str, progress: Progress) -> float:
    """The taper lets a window hold any number of cycles. Shorter parts count only if all are."""
    best, window = (0, 0.0), 0
    for part in parts:
        progress(part.done / 2, "Reading the voltage")
        window = window or round(VOLTAGE_WINDOW_S * part.waveform.rate)
        volts = part.waveform.channel(name).values
        length = min(len(volts), window)
        windows = volts[: len(volts) // length * length].reshape(-1, length)
        taper = np.hanning(length + 2)[1:-1]
        taper /= taper.sum()
        squares = np.square(windows - (windows @ taper)[:, None]) @ taper
        best = max(best, (length, math.sqrt(squares.max())))
    if best[1] < 1e-9:
        raise CreepageError(
            f"{name} never changes, so it is no test voltage. Choose another channel."
        )
    return best[1]
