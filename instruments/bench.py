"""The bench file: which instruments a lab has, where they are, and how they are wired."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from creepage.errors import CreepageError
from creepage.settings_file import load_toml, save_toml
from creepage.shunt import amperes_per_volt
from creepage.units import in_unit
from creepage.waveform import CURRENT, VOLTAGE, Waveform
from instruments.bench_fields import BenchSection, Connection, Ohms, Ratio, titled
from instruments.bench_tables import (
    ChamberSettings,
    MeterSettings,
    Position,
    ScopeSettings,
    Simulation,
    SourceSettings,
)
from instruments.catalogue import MANUAL
from instruments.digitizers.settings import DigitizerSettings
from instruments.roles import ChannelSetup, Scope, ScopeSetup

MOST_POSITIONS = 15
ROLES = ("scope", "chamber", "meter", "source")
#: Where auto-ranging starts: a sound arrester draws about half of this.
FIRST_PEAK_A = 2e-3
#: The least that counts as live: on the specimen, and at an input, where less may be stray hum.
LEAST_LIVE_V, LEAST_LIVE_A = 50.0, 20e-6
LEAST_LIVE_INPUT_V = 0.02


class Bench(BenchSection):
    mains_hz: Annotated[float, in_unit("Hz")] = titled(50.0, "Mains (Hz)", "50 or 60.")
    shunt_ohm: Ohms = titled(10e3, "Shunt (Ω)", "In the earth lead.", ge=1e-4, le=1e7)
    shunt_rated_ma: Annotated[float, Field(gt=0), in_unit("mA")] | None = titled(
        None, "Shunt rating (mA)", "The rms current that the shunt can carry."
    )
    series_ohm: Ohms = titled(
        180e3, "Series resistor (Ω)", "With the transformer's impedance.", ge=0
    )
    divider_ratio: Ratio = titled(
        1000.0, "Divider ratio", "Test volts for each volt from the divider.", ge=1, le=1e7
    )
    voltage_at_supply: bool = titled(
        False, "Divider at the supply", "It is before the series resistor."
    )
    isolating_transformer: bool = titled(
        False, "Isolating transformer", "The test supply is isolated from the mains."
    )
    live_above_v: Annotated[float, Field(gt=0, le=1000), in_unit("V")] | None = titled(
        None, "Live voltage above (V)", "Raise it only if stray hum is taken for test voltage."
    )
    live_above_ma: Annotated[float, Field(gt=0, le=10), in_unit("mA")] | None = titled(
        None, "Live current above (mA)", "Raise it only if stray hum is taken for leakage current."
    )
    visa: str = titled("@py", "VISA library", "@py is built in; @ivi is a vendor's.", min_length=1)
    scope: ScopeSettings | None = titled(None, "Oscilloscope", "Recognised from its identity.")
    digitizer: DigitizerSettings | None = titled(
        None, "Digitizer", "It takes the oscilloscope's place, and records without a break."
    )
    positions: tuple[Position, ...] = titled(
        (),
        "Positions",
        "For several specimens at once. An empty cell means the circuit's value.",
        exclude_if=lambda positions: not positions,
    )
    chamber: ChamberSettings | None = titled(
        None, "Chamber", "If it is manual, you set and read it."
    )
    meter: MeterSettings | None = titled(None, "Meter", "If it is manual, you type the readings.")
    source: SourceSettings | None = titled(None, "Source", "If it is manual, you set the voltage.")
    simulation: Simulation | None = titled(None, "Simulation", "Only on a simulated bench.")

    @field_validator("chamber", "meter", "source", mode="before")
    @classmethod
    def _none_if_manual(cls, table: Any) -> Any:
        words = (table.get("driver"), table.get("address")) if isinstance(table, dict) else (table,)
        return None if MANUAL in (str(word).strip().casefold() for word in words) else table

    @model_validator(mode="before")
    @classmethod
    def _current_input_is_the_first_positions(cls, data: Any) -> Any:
        match data:
            case {"positions": [{"input": first}, *_], "scope": dict(table)}:
                return data | {"scope": table | {"current_channel": first}}
            case {"positions": [{"input": first}, *_], "digitizer": dict(table)}:
                return data | {"digitizer": table | {"current_input": first}}
        return data

    @field_validator("mains_hz")
    @classmethod
    def _fifty_or_sixty(cls, hertz: float) -> float:
        if hertz not in (50, 60):
            raise CreepageError(f"The mains cannot be {hertz:g} Hz. Give 50 or 60.")
        return hertz

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.scope and self.digitizer:
            raise CreepageError("A bench has a [scope] or a [digitizer], not both. Remove one.")
        if not (self.scope or self.digitizer):
            raise CreepageError("scope is missing. Add a [scope] or a [digitizer] table.")
        if self.source and not self.has_voltage:
            key = "scope a voltage_channel" if self.scope else "digitizer a voltage_input"
            raise CreepageError(
                "A programmable source is checked against the measured voltage."
                f" Give the {key}, or make the source manual."
            )
        self._check_inputs()
        if self.positions:
            self._take_first_positions_circuit()
        self.voltage_at_supply |= self.position_count > 1
        return self

    def _check_inputs(self) -> None:
        if self.position_count > MOST_POSITIONS:
            raise CreepageError(
                f"There are {self.position_count} positions. Give at most {MOST_POSITIONS}."
            )
        for position in self.positions:
            position.input = self.inputs.input_name(position.input)
        names = [name.casefold() for name in self.input_names]
        for name in self.input_names:
            if names.count(name.casefold()) > 1:
                raise CreepageError(
                    f"Input {name} is used twice. Give each current, and the voltage, its own."
                )
        if self.digitizer:
            self.digitizer.settle_rate(self.position_count, len(names))

    def _take_first_positions_circuit(self) -> None:
        """Steps with one specimen use position 1, and read its circuit from the bench."""
        first, *others = self.positions
        for key in Position.circuit:
            own, usual = getattr(first, key), getattr(self, key)
            if own is None or own == usual:
                continue
            for other in others:
                if getattr(other, key) is None:
                    if usual is None:
                        raise CreepageError(
                            f"Position 1 has a {key}, but another has none. Give one for each."
                        )
                    setattr(other, key, usual)
            setattr(self, key, own)

    @property
    def inputs(self) -> ScopeSettings | DigitizerSettings:
        """Whichever of the two records the signals."""
        inputs = self.scope or self.digitizer
        assert inputs
        return inputs

    @property
    def input_role(self) -> str:
        return "scope" if self.scope else "digitizer"

    @property
    def input_names(self) -> tuple[str, ...]:
        """Those of the positions in order, then the voltage's if there is one."""
        current, voltage = self._current_and_voltage_inputs
        currents = [position.input for position in self.positions] or [str(current)]
        return (*currents, str(voltage)) if voltage else tuple(currents)

    @property
    def has_voltage(self) -> bool:
        return bool(self._current_and_voltage_inputs[1])

    @property
    def _current_and_voltage_inputs(self) -> tuple[int | str, int | str | None]:
        if isinstance(inputs := self.inputs, ScopeSettings):
            return inputs.current_channel, inputs.voltage_channel
        return inputs.current_input, inputs.voltage_input

    @property
    def position_count(self) -> int:
        return len(self.positions) or 1

    def at(self, number: int) -> Self:
        """The bench as one position sees it. The first is 1."""
        if not 1 <= number <= self.position_count:
            raise CreepageError(
                f"There is no position {number}: the bench has {self.position_count}. Add it to"
                " the bench's positions, or choose another."
            )
        if not self.positions:
            return self
        position = self.positions[number - 1]
        own = position.model_dump(include=set(Position.circuit), exclude_none=True)
        wired: dict[str, Any] = (
            {"current_channel": int(position.input)}
            if self.scope
            else {"current_input": position.input}
        )
        inputs = self.inputs.model_copy(update=wired)
        return self.model_copy(update=own | {"positions": (), self.input_role: inputs})

    @property
    def roles(self) -> tuple[str, ...]:
        """Manual ones too."""
        return tuple(self.input_role if role == "scope" else role for role in ROLES)

    @property
    def connections(self) -> dict[str, Connection]:
        """The roles that are not manual."""
        return {role: table for role in self.roles if (table := getattr(self, role))}

    @property
    def input_ohm(self) -> float:
        """What loads the shunt."""
        return self.inputs.load_ohm

    @property
    def current_gain(self) -> float:
        """Amperes through the specimen for each volt across the shunt."""
        return amperes_per_volt(self.shunt_ohm, self.input_ohm)

    @property
    def voltage_gain(self) -> float | None:
        return self.divider_ratio if self.has_voltage else None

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
        assert scope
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
