"""The [digitizer] table of a bench file."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from creepage.errors import CreepageError
from creepage.shunt import usual_input_ohm
from creepage.units import in_unit
from instruments.address import visa_address
from instruments.bench_fields import Connection, Ratio, titled

T7, NI = "labjack-t7", "ni-daqmx"
#: The address of an NI device in this computer.
LOCAL = "local"
USUAL_PORTS = {T7: 502, NI: 31763}
T7_INPUTS, T7_MOST_SAMPLES_S = 14, 100e3
#: The input amplifier of a T7, or of a multiplexed NI device, has at least this resistance.
AMPLIFIER_OHM = 1e9
#: Of all inputs together. Faster streams would not fit the buffers.
MOST_SAMPLES_S = 8e6
SEVERAL_POSITIONS_HZ = 10e3


def _lower(typed: Any) -> Any:
    return typed.strip().casefold() if isinstance(typed, str) else typed


def _input(typed: Any) -> Any:
    return None if str(typed).strip().casefold() in ("", "none", "false") else str(typed)


def _hertz(typed: Any) -> Any:
    """Data sheets give rates in kS/s."""
    return re.sub(r"(?i)S(a|amples)?/s\s*$", "Hz", typed) if isinstance(typed, str) else typed


class DigitizerSettings(Connection):
    #: Key → the one driver that reads it.
    only_for: ClassVar[dict[str, str]] = {
        "stream_port": T7,
        "timeout_s": NI,
        "range_v": NI,
        "terminals": NI,
    }
    driver: Annotated[Literal["labjack-t7", "ni-daqmx"], BeforeValidator(_lower)] = titled(
        ..., "Digitizer", "A LabJack T7 on Ethernet, or a device of NI-DAQmx."
    )
    address: str = titled(
        ..., "Address", "Such as 192.0.2.7, or local for NI in this computer.", min_length=1
    )
    rate_hz: Annotated[float, in_unit("Hz"), BeforeValidator(_hertz)] = titled(
        50e3,
        "Rate (Hz)",
        "On each input. Empty: 50,000, or 10,000 with several positions.",
        ge=2e3,
        le=1e6,
    )
    current_input: Annotated[str, BeforeValidator(_input)] = titled(
        ..., "Current input", "The input across the shunt, such as AIN0 or Dev1/ai0."
    )
    voltage_input: Annotated[str | None, BeforeValidator(_input)] = titled(
        None, "Voltage input", "The input on the divider, if there is one."
    )
    current_probe: Ratio = titled(
        1.0, "Current probe", "1 for a plain cable, 10 for a 10:1 attenuator.", ge=1, le=1e4
    )
    voltage_probe: Ratio = titled(
        1.0, "Voltage probe", "Any attenuator between the divider and the input.", ge=1, le=1e4
    )
    input_ohm: Annotated[float, Field(ge=1e3), in_unit("ohm")] | None = titled(
        None, "Input resistance (Ω)", "What loads the shunt: the input, or its attenuator."
    )
    range_v: Annotated[float, in_unit("V")] = titled(
        10.0, "Range (V)", "Each input spans ± this many volts.", gt=0, le=1000
    )
    terminals: Annotated[Literal["differential", "rse", "nrse"], BeforeValidator(_lower)] | None = (
        titled(None, "Terminals", "differential, rse or nrse. Empty leaves it to the device.")
    )
    stream_port: int = titled(
        702, "Stream port", "The T7 sends its samples from this port.", gt=0, lt=65_536
    )

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.driver == NI and self.address.casefold() == LOCAL:
            self.address = LOCAL
        else:
            typed, self.address = self.address, visa_address(self.address, USUAL_PORTS[self.driver])
            if not re.fullmatch(r"(?i)TCPIP\d*::[^:]+::\d{1,5}::SOCKET", self.address):
                local = f", or {LOCAL} for a device in this computer" * (self.driver == NI)
                raise CreepageError(
                    f"{typed!r} is not a network address. Give one like 192.0.2.7{local}."
                )
        if self.driver == T7 and self.range_v != 10:
            raise CreepageError(
                "The T7 is used on its ±10 V range only: on the others its delay between inputs"
                " is not known. Remove range_v."
            )
        self.current_input = self.input_name(self.current_input)
        self.voltage_input = self.voltage_input and self.input_name(self.voltage_input)
        return self

    @property
    def host_and_port(self) -> tuple[str, int]:
        _, host, port, _ = self.address.split("::")
        return host, int(port)

    @property
    def location(self) -> str:
        return self.current_input.split("/")[0] if self.address == LOCAL else self.address

    @property
    def load_ohm(self) -> float:
        """An attenuator is taken to be a passive probe, unless `input_ohm` says otherwise."""
        if self.input_ohm:
            return self.input_ohm
        return usual_input_ohm(self.current_probe) if self.current_probe > 1 else AMPLIFIER_OHM

    def input_name(self, typed: str) -> str:
        """As the maker spells it."""
        if self.driver == T7:
            parts = re.fullmatch(r"(?i)(?:AIN)? *([0-9]{1,2})", typed)
            if parts and int(parts[1]) < T7_INPUTS:
                return f"AIN{int(parts[1])}"
            raise CreepageError(f"A T7 has no input {typed!r}. Give AIN0 to AIN{T7_INPUTS - 1}.")
        if parts := re.fullmatch(r"(?ai)/?([\w-]+)/ai([0-9]{1,3})", typed):
            return f"{parts[1]}/ai{int(parts[2])}"
        raise CreepageError(
            f"{typed!r} is not one NI input. Give the device and the input, such as Dev1/ai0."
        )

    def settle_rate(self, positions: int, inputs: int) -> None:
        """Lower the default for several positions, and refuse what the device cannot do."""
        most = T7_MOST_SAMPLES_S if self.driver == T7 else MOST_SAMPLES_S
        if positions > 1 and "rate_hz" not in self.model_fields_set:
            self.rate_hz = min(SEVERAL_POSITIONS_HZ, most // inputs)
        if self.rate_hz * inputs > most:
            raise CreepageError(
                f"{inputs} inputs at {self.rate_hz:g} Hz are more than the {most:,.0f} samples a"
                f" second that {self.driver} can take. Set rate_hz to {most // inputs:.0f} or less."
            )
