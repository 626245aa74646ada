"""The tables of a bench file: one for each instrument, and one for each position."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from creepage.errors import CreepageError
from creepage.shunt import usual_input_ohm
from creepage.units import in_unit
from instruments.address import visa_address
from instruments.bench_fields import (
    LOOPBACK,
    BenchSection,
    Connection,
    Ohms,
    Ratio,
    Seconds,
    titled,
)
from instruments.catalogue import MANUAL, find_driver
from instruments.scopes.connect import AUTOMATIC, named_driver

TERMINATORS = {"CR": "\r", "LF": "\n", "CRLF": "\r\n"}


def _channel(typed: Any) -> Any:
    number = str(typed).casefold().strip().removeprefix("ch")
    return None if number in ("0", "", "none", "false") else number


def _capitals(typed: Any) -> Any:
    return typed.strip().upper() if isinstance(typed, str) else typed


Terminator = Annotated[Literal["CR", "LF", "CRLF"], BeforeValidator(_capitals)]


class ScopeSettings(Connection):
    driver: str = titled(AUTOMATIC, "Driver", "Name one only to try a model that is not supported.")
    current_channel: Annotated[int, BeforeValidator(_channel)] = titled(
        1, "Current channel", "The input across the shunt.", ge=1, le=8
    )
    voltage_channel: Annotated[
        Annotated[int, Field(ge=1, le=8)] | None, BeforeValidator(_channel)
    ] = titled(None, "Voltage channel", "The input on the divider, if there is one.")
    current_probe: Ratio = titled(
        1.0, "Current probe", "1 for a plain cable, 10 for a passive 10:1 probe.", ge=1, le=1e4
    )
    voltage_probe: Ratio = titled(
        1.0, "Voltage probe", "Any probe between the divider and the scope.", ge=1, le=1e4
    )

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.address.casefold() == MANUAL:
            raise CreepageError("The scope cannot be manual. Give its address.")
        if self.voltage_channel == self.current_channel:
            raise CreepageError("Current and voltage are on one channel. Give each its own.")
        self.driver = self.driver.casefold() or AUTOMATIC
        if self.driver != AUTOMATIC:
            named_driver(self.driver)
        self.address = visa_address(self.address, vxi11=True)
        return self

    @property
    def load_ohm(self) -> float:
        """A passive 10:1 probe has ten times the scope's resistance."""
        return usual_input_ohm(self.current_probe)

    def input_name(self, typed: str) -> str:
        if not re.fullmatch("[1-8]", number := _channel(typed) or ""):
            raise CreepageError(f"A scope has no channel {typed!r}. Give 1 to 8.")
        return number


class Position(BenchSection):
    """The place of one specimen. What it leaves out is as for the whole bench."""

    #: The keys that a position shares with the bench.
    circuit: ClassVar[tuple[str, ...]] = ("shunt_ohm", "shunt_rated_ma", "series_ohm")
    input: Annotated[str, BeforeValidator(str)] = titled(
        ..., "Input", "The input across this position's shunt."
    )
    shunt_ohm: Annotated[Ohms, Field(ge=1e-4, le=1e7)] | None = titled(
        None, "Shunt (Ω)", "In this position's earth lead."
    )
    shunt_rated_ma: Annotated[float, Field(gt=0), in_unit("mA")] | None = titled(
        None, "Shunt rating (mA)", "The rms current that the shunt can carry."
    )
    series_ohm: Annotated[Ohms, Field(ge=0)] | None = titled(
        None, "Series resistor (Ω)", "In this position's high-voltage lead."
    )


class DriverSettings(Connection):
    role: ClassVar[str]
    #: Key → the one built-in driver that reads it.
    only_for: ClassVar[dict[str, str]] = {}
    #: Key → the built-in drivers that have no use for it.
    not_for: ClassVar[dict[str, tuple[str, ...]]] = {}
    address: str = titled(
        ...,
        "Address",
        "Such as 192.0.2.8 for its usual port, COM3 or a VISA address.",
        min_length=1,
    )
    driver: str
    baud: int | None = titled(
        None, "Baud rate", "For a serial port. Empty means the driver's usual rate.", gt=0
    )

    @field_validator("driver")
    @classmethod
    def _installed(cls, name: str) -> str:
        find_driver(cls.role, name)
        return name.casefold()

    @model_validator(mode="after")
    def _address_in_full(self) -> Self:
        self.address = visa_address(self.address, self.usual_port)
        return self

    @property
    def usual_port(self) -> int | None:
        return getattr(find_driver(self.role, self.driver), "port", None)


class ChamberSettings(DriverSettings):
    role = "chamber"
    only_for: ClassVar[dict[str, str]] = {
        "panel_unit": "thermotron-2800",
        "run_event": "watlow",
        "humidity_event": "watlow",
        **dict.fromkeys(("humidity_variable", "humidity_switch"), "weiss"),
        **dict.fromkeys(("framing", "humidity_channel", "humidity_flag"), "cts"),
        **dict.fromkeys(
            ("registers", "modbus", "unit_id", "idle_line", "humidity_off_line"), "binder"
        ),
    }
    not_for: ClassVar[dict[str, tuple[str, ...]]] = {"terminator": ("cts", "binder")}
    driver: str = titled("thermotron", "Controller", "The controller, not the chamber's make.")
    terminator: Terminator | None = titled(
        None, "Line end", "As set on the controller. Empty means the driver's usual one."
    )
    panel_unit: Annotated[Literal["C", "F"], BeforeValidator(_capitals)] | None = titled(
        None, "Panel unit", "Thermotron 2800: the unit on its panel, which it cannot report."
    )
    run_event: int = titled(
        1, "Run event", "Watlow: the event that starts the chamber, or 0 for none.", ge=0, le=8
    )
    humidity_event: int = titled(
        0, "Humidity event", "Watlow: the event that enables humidity, or 0 for none.", ge=0, le=8
    )
    humidity_variable: int | None = titled(
        None, "Humidity variable", "Weiss: its number. Empty finds it by name.", ge=2, le=32
    )
    humidity_switch: int | None = titled(
        None, "Humidity switch", "Weiss: its number, or 0. Empty finds it by name.", ge=0, le=32
    )
    framing: Annotated[Literal["LAN", "SERIAL"], BeforeValidator(_capitals)] | None = titled(
        None, "Framing", "CTS: LAN or SERIAL. Empty follows the address."
    )
    humidity_channel: int | None = titled(
        None, "Humidity channel", "CTS: the analogue channel. Empty means 1.", ge=1, le=6
    )
    humidity_flag: int | None = titled(
        None, "Humidity flag", "CTS: the status flag, often 2. Empty means none.", ge=0, le=6
    )
    registers: Annotated[Literal["MB1", "MB2"], BeforeValidator(_capitals)] | None = titled(
        None, "Registers", "Binder: MB1 or MB2. Empty means MB2."
    )
    modbus: Annotated[Literal["RTU", "TCP"], BeforeValidator(_capitals)] | None = titled(
        None, "Modbus", "Binder: RTU or TCP. Empty means TCP only on port 502."
    )
    unit_id: int | None = titled(
        None, "Unit", "Binder: its Modbus address. Empty means 1.", ge=1, le=255
    )
    idle_line: int | None = titled(
        None, "Idle line", "Binder MB2: an operation line, or 0. Empty means 2.", ge=0, le=16
    )
    humidity_off_line: int | None = titled(
        None,
        "Humidity-off line",
        "Binder MB2: an operation line, or 0. Empty means 1.",
        ge=0,
        le=16,
    )


class MeterSettings(DriverSettings):
    role = "meter"
    address: str = titled(..., "Address", "Such as COM3, or a VISA address.", min_length=1)
    driver: str = titled("orion-star", "Meter", "The conductivity meter.")
    timeout_s: Seconds = titled(10.0, "Timeout (s)", "The wait for one reading.", gt=0, le=120)


class SourceSettings(DriverSettings):
    role = "source"
    driver: str = titled("keysight-ac6800", "Source", "The supply on the transformer's primary.")
    transformer_ratio: Ratio = titled(
        ..., "Transformer ratio", "Test volts for each volt from the source.", gt=0, le=1e5
    )
    max_kv: Annotated[float, in_unit("kV")] = titled(
        ..., "Ceiling (kV)", "No recipe can ask for more than this, rms.", gt=0, le=1000
    )
    current_limit_a: Annotated[float, in_unit("A")] = titled(
        ..., "Trip current (A)", "The source trips above this primary current, rms.", gt=0
    )
    ramp_kv_s: Annotated[float, in_unit("kV/s")] = titled(
        1.0, "Ramp (kV/s)", "The voltage never rises faster.", ge=0.001, le=10
    )
    ratio_tolerance_pct: Annotated[float, in_unit("percent")] = titled(
        10.0, "Ratio tolerance (%)", "How far the measured voltage may be off.", gt=0, le=25
    )
    watchdog_s: Seconds = titled(
        30.0, "Watchdog (s)", "The source switches off after so long unattended.", ge=2, le=120
    )


class Simulation(BenchSection):
    address: str = titled(..., "Address", "Where the simulated rig listens.")

    @field_validator("address")
    @classmethod
    def _on_this_computer(cls, address: str) -> str:
        if not re.match(LOOPBACK, address):
            raise CreepageError(
                "Use the file that `creepage simulate` writes, or remove the table."
            )
        return address
