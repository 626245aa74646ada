"""How a long recording was made, and which of its channels are the currents and the voltage."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from creepage.errors import CreepageError
from creepage.importing.scope_file import Wiring, scope_file
from creepage.monitoring.analyser import BINS_MA
from creepage.units import optional_quantity, parse_number, require_between
from creepage.waveform import CURRENT, Channel, Waveform

_NAMES_VOLTAGE = re.compile(r"(?i)voltage|^(u|v|hv|volts?|kv)$")
_NAMES_CURRENT = re.compile(r"(?i)curr|leak|shunt|^i[ _]?[0-9]*$")
#: Spaces or commas separate the bins. In "0,5 1" the comma is a decimal mark.
_BIN = re.compile(r"(?<![0-9.])0,[0-9]+|[^\s,;]+")


@dataclass(frozen=True)
class RecordingSetup:
    """Whatever is left out is taken from the file."""

    channels: Sequence[str] = ()
    voltage_channel: str = ""
    #: RMS. The voltage channel is scaled to it, so it may be behind any divider.
    voltage_v: float | None = None
    shunt_ohm: float | None = None
    #: Of current channels that name none, such as "mA", or "2.5 V" for the full scale of a WAV.
    unit: str = ""
    interval_s: float | None = None
    #: Everything in series with the specimen. With it, a short circuit counts as a flashover.
    series_ohm: float | None = None
    #: With it, the warning knows the specimen's critical current.
    creepage_mm: float | None = None
    bins_ma: Sequence[float] = BINS_MA

    @classmethod
    def typed(cls, **texts: str) -> Self:
        """From what a person typed under each name. Empty text gives nothing."""
        setup = cls(
            channels=[name.strip() for name in texts["channels"].split(",") if name.strip()],
            voltage_channel=texts["voltage_channel"].strip(),
            voltage_v=optional_quantity(texts["voltage"], "V", "the test voltage"),
            shunt_ohm=optional_quantity(texts["shunt"], "ohm", "the shunt"),
            unit=texts["unit"].strip(),
            interval_s=optional_quantity(texts["interval"], "s", "the interval"),
            series_ohm=optional_quantity(texts["series"], "ohm", "the series resistance"),
            creepage_mm=optional_quantity(texts["creepage"], "mm", "the creepage"),
            bins_ma=[parse_number(edge) for edge in _BIN.findall(texts["bins"])] or BINS_MA,
        )
        if setup.voltage_v is not None:
            require_between(setup.voltage_v, 1, 2e6, "V", "The test voltage")
        if setup.series_ohm is not None:
            require_between(setup.series_ohm, 0.01, 1e8, "Ω", "The series resistance")
        if setup.creepage_mm is not None:
            require_between(setup.creepage_mm, 1, 1e5, "mm", "The creepage")
        return setup


class ChannelRoles:
    """Settled on the first part of a recording, and kept for the rest."""

    def __init__(self, path: Path, first: Waveform, setup: RecordingSetup) -> None:
        self._path = path
        #: The name of the voltage channel, if there is one.
        self.voltage = _voltage_name(first, setup)
        others = [channel for channel in first.channels if channel.name != self.voltage]
        chosen = [first.channel(name) for name in setup.channels] or _currents(others)
        if not chosen or not set(chosen) <= set(others):
            raise CreepageError("One channel cannot be both a current and the voltage.")
        self.names = [channel.name for channel in chosen]
        self.warnings: list[str] = []
        self._wirings = []
        for channel in chosen:
            wiring = Wiring(channel=channel.name, shunt_ohm=setup.shunt_ohm, unit=setup.unit)
            read = scope_file(replace(first, warnings=()), path, wiring)
            self.warnings += read.raw.warnings
            if not channel.unit and not setup.unit:
                wiring = replace(wiring, unit=read.raw.channel(CURRENT).unit or "")
            self._wirings.append(wiring)

    def currents(self, part: Waveform) -> list[Channel]:
        """In amperes."""
        return [scope_file(part, self._path, w).waveform.channel(CURRENT) for w in self._wirings]


def _voltage_name(file: Waveform, setup: RecordingSetup) -> str | None:
    if setup.voltage_channel:
        return file.channel(setup.voltage_channel).name
    taken = [file.channel(name) for name in setup.channels]
    free = [c for c in file.channels if c.unit in ("V", None) and c not in taken]
    free = [c for c in free if not _NAMES_CURRENT.search(c.name)]
    found = [channel for channel in free if _NAMES_VOLTAGE.search(channel.name)]
    if not found and any(channel.unit == "A" for channel in file.channels):
        found = [channel for channel in free if channel.unit == "V"]
    if len(found) > 1:
        names = ", ".join(channel.name for channel in found)
        raise CreepageError(f"Which is the test voltage ({names})? Give it as the voltage channel.")
    return found[0].name if found and len(file.channels) > 1 else None


def _currents(channels: list[Channel]) -> list[Channel]:
    found = [c for c in channels if c.unit == "A" or _NAMES_CURRENT.search(c.name)]
    if not found and len(channels) > 1:
        names = ", ".join(channel.name for channel in channels)
        raise CreepageError(
            f"The file does not say which of its channels are currents ({names}). Name them, as in"
            f" --channels '{channels[0].name}', and the voltage channel if there is one."
        )
    return found or channels
