"""From a scope file and a shunt to amperes through the specimen."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from creepage.analysis.clipping import has_flat_peaks
from creepage.errors import CreepageError
from creepage.importing.matrix import MOST_CHANNELS, read_records
from creepage.readers.labels import number_with_unit, unit_of
from creepage.shunt import amperes_per_volt, usual_input_ohm
from creepage.units import parse_number, require_between
from creepage.waveform import CURRENT, VOLTAGE, Channel, Waveform, calibrated

ALL = "all"
_NAMES_CURRENT = re.compile(r"(?i)current|leakage|^i$")
_NAMES_SHUNT = re.compile(r"(?i)shunt")
#: To guess the unit of bare numbers. Leakage peaks stay under `_MOST_A`. Under high voltage, no
#: specimen draws as little as `_NO_CURRENT_A`, and few as little as `_LITTLE_CURRENT_A`.
_MOST_A, _NO_CURRENT_A, _LITTLE_CURRENT_A = 0.05, 1e-6, 5e-6
_MOST_SHUNT_V, _SAMPLES_FOR_SIZE = 1_000, 100_000


@dataclass(frozen=True, kw_only=True)
class Wiring:
    """How the scope was connected. A file's volts are taken as those at the probe's tip."""

    #: Not needed for a channel that is already in amperes.
    shunt_ohm: float | None = None
    #: What loads the shunt. None for the usual input of the scope or of its probe.
    input_ohm: float | None = None
    #: The probe on the shunt, and what the scope was set to. None for what the file says, or 1.
    #: A negative ratio turns a reversed lead round.
    probe_ratio: float | None = None
    probe_setting: float | None = None
    #: Needed where the file has several channels and does not say which is the current.
    channel: str = ""
    #: Of the current channel, such as "mA" or "2.5 V", where the file names none.
    unit: str = ""
    #: Whether `unit` was set for many files, so that it is no fault if this one names another.
    is_unit_preset: bool = False
    voltage_channel: str = ""
    divider_ratio: float | None = None
    #: For a file that has no times.
    interval_s: float | None = None


@dataclass(frozen=True)
class ScopeFile:
    """A file's `current` and `voltage` channels as the scope saw them, and their gains."""

    raw: Waveform
    current_gain: float
    voltage_gain: float | None
    #: None where the channel was already in amperes.
    shunt_ohm: float | None
    #: Whether the file is marked as simulated.
    simulated: bool

    @property
    def waveform(self) -> Waveform:
        """Channel `current` in amperes and, if one was chosen, `voltage` in volts."""
        return calibrated(self.raw, self.current_gain, self.voltage_gain)


def read_scope_file(path: Path, wiring: Wiring) -> ScopeFile:
    return scope_file(read_records(path, wiring.interval_s, None), path, wiring)


def read_current(path: Path | str, **wiring: Any) -> Waveform:
    """A file as an import reads it: `current` in amperes and, if one is chosen, `voltage` in volts.

    The keywords are the fields of `Wiring`.
    """
    try:
        return read_scope_file(Path(path), Wiring(**wiring)).waveform
    except CreepageError as error:
        raise CreepageError(str(error).replace("`shunt`", "`shunt_ohm`")) from None


def is_wav(path: Path | str) -> bool:
    return Path(path).suffix.lower() == ".wav"


def record_wirings(file: Waveform, wiring: Wiring) -> list[Wiring]:
    """One for each record of the file: with the channel "all", each current is a record."""
    if wiring.channel.casefold() != ALL:
        return [wiring]
    voltage = _named(file, wiring.voltage_channel) if wiring.voltage_channel else None
    return [replace(wiring, channel=each.name) for each in _possible_currents(file, voltage)]


def scope_file(file: Waveform, path: Path, wiring: Wiring) -> ScopeFile:
    """`file` is what was read from `path`."""
    voltage = _named(file, wiring.voltage_channel) if wiring.voltage_channel else None
    chosen = _named(file, wiring.channel) if wiring.channel else _current_of(file, voltage)
    if chosen is voltage:
        raise CreepageError(f"Channel {chosen.name} cannot be both the current and the voltage.")
    if is_wav(path) and not wiring.unit:
        raise CreepageError(
            "A WAV file has no scale. Say what its full scale is with `unit`, such as 2.5 V."
        )
    unit = "" if wiring.is_unit_preset and chosen.unit in ("V", "A") else wiring.unit
    current, doubts = _with_unit(chosen, unit, wiring.shunt_ohm)
    shunt_ohm, gain = None, 1.0
    if current.unit == "V":
        if not (shunt_ohm := wiring.shunt_ohm):
            raise CreepageError(
                f"Channel {chosen.name} is in volts. Give the shunt's resistance, with `shunt`."
            )
        if current.codes[:_SAMPLES_FOR_SIZE].std() * abs(current.gain) > _MOST_SHUNT_V:
            raise CreepageError(
                f"Channel {chosen.name} reads kilovolts, which no shunt gives. Name the current's"
                " `channel`, or its `unit`."
            )
        ratio, setting = _probe(file, chosen, wiring)
        current = current.scaled(ratio / setting, CURRENT, "V")
        input_ohm = usual_input_ohm(abs(ratio)) if wiring.input_ohm is None else wiring.input_ohm
        gain = amperes_per_volt(shunt_ohm, input_ohm)
    elif wiring.probe_ratio is not None and wiring.probe_ratio < 0:
        current = current.scaled(-1, CURRENT, "A")
    channels, details = [current], {**file.details, "current channel": chosen.name}
    if voltage:
        channels.append(_as_voltage(voltage, wiring.divider_ratio))
        details["voltage channel"] = voltage.name
    channels = [replace(each, clipped=each.clipped or has_flat_peaks(each)) for each in channels]
    labels = [*file.details.values(), *(channel.name for channel in file.channels)]
    return ScopeFile(
        replace(file, channels=tuple(channels), details=details, warnings=file.warnings + doubts),
        gain,
        wiring.divider_ratio if voltage else None,
        shunt_ohm,
        any("simulated" in label.casefold() for label in labels),
    )


def _probe(file: Waveform, channel: Channel, wiring: Wiring) -> tuple[float, float]:
    """The probe's ratio, and the ratio that the scope has already put into the file's volts."""
    said = re.search(r"[0-9][0-9.]*(e[-+]?[0-9]+)?", _probe_text(file, channel), re.IGNORECASE)
    setting = (said and number_with_unit(said[0])) or 1
    if wiring.probe_setting is not None:
        setting = wiring.probe_setting
    elif wiring.probe_ratio not in (None, setting, -setting) and setting != 1:
        raise CreepageError(
            f"The scope was set to a {setting:g}× probe, but `probe_ratio` is"
            f" {wiring.probe_ratio:g}. If the scope was right, leave it out. If not, also give"
            f" `probe_setting` {setting:g}."
        )
    ratio = setting if wiring.probe_ratio is None else wiring.probe_ratio
    for value in (abs(ratio), setting):
        require_between(value, 1e-3, 1e6, "", "A probe ratio")
    return ratio, setting


def _probe_text(file: Waveform, channel: Channel) -> str:
    return file.details.get(f"{channel.name} probe") or file.details.get("probe", "")


def _named(file: Waveform, name: str) -> Channel:
    """By its name; "2" also finds CH2, C2 or "Channel 2"."""
    pattern = re.compile(rf"(?i)(c|ch|chan|channel|.+ ){re.escape(name)}")
    short = [channel for channel in file.channels if pattern.fullmatch(channel.name)]
    return short[0] if len(short) == 1 and not file.find(name) else file.channel(name)


def _possible_currents(file: Waveform, voltage: Channel | None) -> list[Channel]:
    others = [channel for channel in file.channels if channel is not voltage]
    in_amperes = [channel for channel in others if channel.unit == "A"]
    so_named = [channel for channel in others if _NAMES_CURRENT.search(channel.name)]
    on_shunt = [channel for channel in others if _NAMES_SHUNT.search(channel.name)]
    return in_amperes or so_named or on_shunt or others or list(file.channels)


def _current_of(file: Waveform, voltage: Channel | None) -> Channel:
    candidates = _possible_currents(file, voltage)
    if len(candidates) > MOST_CHANNELS:
        raise CreepageError(
            f"The file holds {len(candidates)} records. Give one's number as `channel`."
            " An import also takes all."
        )
    if len(candidates) > 1:
        names = ", ".join(channel.name for channel in file.channels)
        raise CreepageError(
            f"The file has several channels ({names}). Say which is the current, with `channel`."
        )
    return candidates[0]


def _with_unit(
    channel: Channel, stated: str, shunt_ohm: float | None
) -> tuple[Channel, tuple[str, ...]]:
    """The channel in volts or amperes, and what had to be assumed for that."""
    number, symbol = re.split(r"(?![0-9.,])", stated, maxsplit=1)
    unit = unit_of(symbol)
    scale = unit.scale * (parse_number(number) if number else 1)
    if stated and (unit.symbol not in ("V", "A") or not scale):
        raise CreepageError(
            f"The unit {stated!r} must be one of volts or amperes, such as mV or A."
        )
    if channel.unit in ("V", "A"):
        if stated and (unit.symbol != channel.unit or number):
            raise CreepageError(
                f"The file gives {channel.name} in {channel.unit}, not in {stated}."
            )
        return replace(channel, name=CURRENT), ()
    if unit.symbol:
        return channel.scaled(scale, CURRENT, unit.symbol), ()
    if channel.unit or not (evident := _evident_unit(channel, shunt_ohm)):
        unknown = f"the unit {channel.unit!r}" if channel.unit else "no unit"
        raise CreepageError(
            f"Channel {channel.name} has {unknown}. Say whether its numbers are V, mV, A or mA,"
            " with `unit`."
        )
    taken = "amperes" if evident == "A" else "volts across the shunt"
    doubt = f"The file names no unit for {channel.name}; it was taken as {taken}."
    return channel.scaled(1, CURRENT, evident), (doubt,)


def _evident_unit(channel: Channel, shunt_ohm: float | None) -> str | None:
    """Return "A" or "V" if the channel's name and size allow only one of them, or else None."""
    values = channel.values
    peak = float(np.abs(values).max())
    if peak and (values == values.round()).all():  # A converter's counts.
        return None
    if not shunt_ohm or _NAMES_CURRENT.search(channel.name):
        return "A" if peak < _MOST_A else None
    if peak >= _MOST_A or peak / shunt_ohm >= _LITTLE_CURRENT_A or "volt" in channel.name.lower():
        return "V"
    return "A" if peak / shunt_ohm < _NO_CURRENT_A else None


def _as_voltage(channel: Channel, divider_ratio: float | None) -> Channel:
    if channel.unit not in ("V", None):
        raise CreepageError(f"Channel {channel.name} is in {channel.unit}, so it is no voltage.")
    if divider_ratio is None:
        raise CreepageError(
            "A voltage channel needs `divider_ratio`. Give 1 if the scope already allowed for it."
        )
    require_between(divider_ratio, 1e-3, 1e7, "", "A divider ratio")
    return channel.scaled(1, VOLTAGE, "V")


def read_pair(coated: Path, clean: Path, wiring: Wiring) -> tuple[ScopeFile, ScopeFile]:
    """A record and its clean reference."""
    record, reference = read_scope_file(coated, wiring), read_scope_file(clean, wiring)
    if record.simulated != reference.simulated:
        raise CreepageError("One file is simulated and the other real. Give a matching pair.")
    return record, reference
