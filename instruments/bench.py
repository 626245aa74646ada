"""The bench file: which instruments a lab has, where they are, and how they are wired."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from creepage.errors import CreepageError
from creepage.settings_file import load_toml, save_toml
from creepage.shunt import amperes_per_volt, usual_input_ohm
from creepage.units import in_unit, parse_number
from creepage.waveform import CURRENT, VOLTAGE, Waveform
from instruments.address import visa_address
from instruments.catalogue import MANUAL, find_driver
from instruments.roles import ChannelSetup, Scope, ScopeSetup

ROLES = ("scope", "chamber", "meter", "source")
TERMINATORS = {"CR": "\r", "LF": "\n", "CRLF": "\r\n"}
_LOOPBACK = r"(?i)(TCPIP|VICP)\d*::(127(\.\d+){3}|localhost)(::|$)"
#: Where auto-ranging starts: a sound arrester draws about half of this.
FIRST_PEAK_A = 2e-3
#: The least that counts as live: on the specimen, and at an input, where less may be stray hum.
LEAST_LIVE_V, LEAST_LIVE_A = 50.0, 20e-6
LEAST_LIVE_INPUT_V = 0.02


def _ratio(typed: Any) -> Any:
    """Equipment is marked 1000:1, 10x or ×10."""
    if not isinstance(typed, str | bool):
        return typed
    return parse_number(re.sub(r"(?i)^[x×]|(?:[:/] *1|[x×])$", "", str(typed).strip()))


def _channel(typed: Any) -> Any:
    number = str(typed).casefold().strip().removeprefix("ch")
    return None if number in ("0", "", "none", "false") else number


def _capitals(typed: Any) -> Any:
    return typed.strip().upper() if isinstance(typed, str) else typed


Ratio = Annotated[float, BeforeValidator(_ratio)]
Ohms = Annotated[float, in_unit("ohm")]
Seconds = Annotated[float, in_unit("s")]
Terminator = Annotated[Literal["CR", "LF", "CRLF"], BeforeValidator(_capitals)]


def _field(default: Any, title: str, description: str, **limits: Any) -> Any:
    return Field(default, title=title, description=description, **limits)


class BenchSection(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, allow_inf_nan=False)


class Connection(BenchSection):
    address: str = _field(
        ..., "Address", "Such as 192.0.2.7:5025, COM3 or a VISA address.", min_length=1
    )
    timeout_s: Seconds = _field(5.0, "Timeout (s)", "The wait for one reply.", gt=0, le=120)

    @property
    def is_loopback(self) -> bool:
        return bool(re.match(_LOOPBACK, self.address))


class ScopeSettings(Connection):
    current_channel: Annotated[int, BeforeValidator(_channel)] = _field(
        1, "Current channel", "The input across the shunt.", ge=1, le=8
    )
    voltage_channel: Annotated[
        Annotated[int, Field(ge=1, le=8)] | None, BeforeValidator(_channel)
    ] = _field(None, "Voltage channel", "The input on the divider, if there is one.")
    current_probe: Ratio = _field(
        1.0, "Current probe", "1 for a plain cable, 10 for a passive 10:1 probe.", ge=1, le=1e4
    )
    voltage_probe: Ratio = _field(
        1.0, "Voltage probe", "Any probe between the divider and the scope.", ge=1, le=1e4
    )

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.address.casefold() == MANUAL:
            raise CreepageError("The scope cannot be manual. Give its address.")
        if self.voltage_channel == self.current_channel:
            raise CreepageError("Current and voltage are on one channel. Give each its own.")
        self.address = visa_address(self.address, vxi11=True)
        return self


class DriverSettings(Connection):
    role: ClassVar[str]
    #: Key → the one built-in driver that reads it.
    only_for: ClassVar[dict[str, str]] = {}
    driver: str
    baud: int | None = _field(
        None, "Baud rate", "For a serial port. Empty means the driver's usual rate.", gt=0
    )

    @field_validator("driver")
    @classmethod
    def _installed(cls, name: str) -> str:
        find_driver(cls.role, name)
        return name.casefold()

    @model_validator(mode="after")
    def _address_in_full(self) -> Self:
        usual_port = getattr(find_driver(self.role, self.driver), "port", None)
        self.address = visa_address(self.address, usual_port)
        return self


class ChamberSettings(DriverSettings):
    role = "chamber"
    only_for: ClassVar[dict[str, str]] = {
        "panel_unit": "thermotron-2800",
        "run_event": "watlow",
        "humidity_event": "watlow",
    }
    driver: str = _field("thermotron", "Controller", "The controller, not the chamber's make.")
    terminator: Terminator | None = _field(
        None, "Line end", "As set on the controller. Empty means the driver's usual one."
    )
    panel_unit: Annotated[Literal["C", "F"], BeforeValidator(_capitals)] | None = _field(
        None, "Panel unit", "Thermotron 2800: the unit on its panel, which it cannot report."
    )
    run_event: int = _field(
        1, "Run event", "Watlow: the event that starts the chamber, or 0 for none.", ge=0, le=8
    )
    humidity_event: int = _field(
        0, "Humidity event", "Watlow: the event that enables humidity, or 0 for none.", ge=0, le=8
    )


class MeterSettings(DriverSettings):
    role = "meter"
    driver: str = _field("orion-star", "Meter", "The conductivity meter.")
    timeout_s: Seconds = _field(10.0, "Timeout (s)", "The wait for one reading.", gt=0, le=120)


class SourceSettings(DriverSettings):
    role = "source"
    driver: str = _field("keysight-ac6800", "Source", "The supply on the transformer's primary.")
    transformer_ratio: Ratio = _field(
        ..., "Transformer ratio", "Test volts for each volt from the source.", gt=0, le=1e5
    )
    max_kv: Annotated[float, in_unit("kV")] = _field(
        ..., "Ceiling (kV)", "No recipe can ask for more than this, rms.", gt=0, le=1000
    )
    current_limit_a: Annotated[float, in_unit("A")] = _field(
        ..., "Trip current (A)", "The source trips above this primary current, rms.", gt=0
    )
    ramp_kv_s: Annotated[float, in_unit("kV/s")] = _field(
        1.0, "Ramp (kV/s)", "The voltage never rises faster.", ge=0.001, le=10
    )
    ratio_tolerance_pct: Annotated[float, in_unit("percent")] = _field(
        10.0, "Ratio tolerance (%)", "How far the measured voltage may be off.", gt=0, le=25
    )
    watchdog_s: Seconds = _field(
        30.0, "Watchdog (s)", "The source switches off after so long unattended.", ge=2, le=120
    )


class Simulation(BenchSection):
    address: str = _field(..., "Address", "Where the simulated rig listens.")

    @field_validator("address")
    @classmethod
    def _on_this_computer(cls, address: str) -> str:
        if not re.match(_LOOPBACK, address):
            raise CreepageError(
                "Use the file that `creepage simulate` writes, or remove the table."
            )
        return address


class Bench(BenchSection):
    mains_hz: Annotated[float, in_unit("Hz")] = _field(50.0, "Mains (Hz)", "50 or 60.")
    shunt_ohm: Ohms = _field(10e3, "Shunt (Ω)", "In the earth lead.", ge=1e-4, le=1e7)
    shunt_rated_ma: Annotated[float, Field(gt=0), in_unit("mA")] | None = _field(
        None, "Shunt rating (mA)", "The rms current that the shunt can carry."
    )
    series_ohm: Ohms = _field(180e3, "Series resistor (Ω)", "In the high-voltage lead.", ge=0)
    divider_ratio: Ratio = _field(
        1000.0, "Divider ratio", "Test volts for each volt from the divider.", ge=1, le=1e7
    )
    isolating_transformer: bool = _field(
        False, "Isolating transformer", "The test supply is isolated from the mains."
    )
    live_above_v: Annotated[float, Field(gt=0, le=1000), in_unit("V")] | None = _field(
        None, "Live above (V)", "Raise it only if stray hum is taken for test voltage."
    )
    live_above_ma: Annotated[float, Field(gt=0, le=10), in_unit("mA")] | None = _field(
        None, "Live above (mA)", "Raise it only if stray hum is taken for leakage current."
    )
    visa: str = _field("@py", "VISA library", "@py is built in; @ivi is a vendor's.", min_length=1)
    scope: ScopeSettings = _field(..., "Oscilloscope", "Recognised from its identity.")
    chamber: ChamberSettings | None = _field(None, "Chamber", "Without one, you set and read it.")
    meter: MeterSettings | None = _field(None, "Meter", "Without one, you type the readings.")
    source: SourceSettings | None = _field(None, "Source", "Without one, you set the voltage.")
    simulation: Simulation | None = _field(None, "Simulation", "Only on a simulated bench.")

    @field_validator("chamber", "meter", "source", mode="before")
    @classmethod
    def _none_if_manual(cls, table: Any) -> Any:
        words = (table.get("driver"), table.get("address")) if isinstance(table, dict) else (table,)
        return None if MANUAL in (str(word).strip().casefold() for word in words) else table

    @field_validator("mains_hz")
    @classmethod
    def _fifty_or_sixty(cls, hertz: float) -> float:
        if hertz not in (50, 60):
            raise CreepageError(f"The mains cannot be {hertz:g} Hz. Give 50 or 60.")
        return hertz

    @model_validator(mode="after")
    def _source_is_measured(self) -> Self:
        if self.source and not self.scope.voltage_channel:
            raise CreepageError(
                "A programmable source is checked against the measured voltage."
                " Give the scope a voltage_channel, or make the source manual."
            )
        return self

    @property
    def connections(self) -> dict[str, Connection]:
        """The roles that are not manual."""
        return {role: table for role in ROLES if (table := getattr(self, role))}

    @property
    def input_ohm(self) -> float:
        """What loads the shunt. A passive 10:1 probe has ten times the scope's resistance."""
        return usual_input_ohm(self.scope.current_probe)

    @property
    def current_gain(self) -> float:
        """Amperes through the specimen for each volt across the shunt."""
        return amperes_per_volt(self.shunt_ohm, self.input_ohm)

    @property
    def voltage_gain(self) -> float | None:
        return self.divider_ratio if self.scope.voltage_channel else None

    @property
    def least_live_v(self) -> float:
        return self.live_above_v or max(LEAST_LIVE_V, LEAST_LIVE_INPUT_V * self.divider_ratio)

    @property
    def least_live_a(self) -> float:
        usual_a = max(LEAST_LIVE_A, LEAST_LIVE_INPUT_V * self.current_gain)
        return self.live_above_ma / 1e3 if self.live_above_ma else usual_a

    def named(self, seen: Waveform) -> Waveform:
        """A record of `scope_setup`, with its channels named `current` and `voltage`."""
        names = zip(seen.channels, (CURRENT, VOLTAGE), strict=False)
        return replace(seen, channels=tuple(each.scaled(1, name, "V") for each, name in names))

    def scope_setup(self, duration_s: float, min_rate_hz: float = 50e3) -> ScopeSetup:
        """Current first, then voltage, on the ranges from which auto-ranging starts."""
        scope = self.scope
        shunt_v = max(FIRST_PEAK_A * self.shunt_ohm, scope.current_probe)
        peak_v = min(shunt_v, Scope.max_peak_v * scope.current_probe)
        channels = [ChannelSetup(scope.current_channel, peak_v, scope.current_probe)]
        if scope.voltage_channel:
            peak_v = Scope.max_peak_v * scope.voltage_probe
            channels.append(ChannelSetup(scope.voltage_channel, peak_v, scope.voltage_probe))
        return ScopeSetup(tuple(channels), duration_s, min_rate_hz)


def load_bench(path: Path) -> Bench:
    return load_toml(path, Bench)


def save_bench(path: Path, bench: Bench, replace: bool = False) -> None:
    save_toml(path, bench, replace)
