"""Takes records from the scope, shows them, and stores them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from calibration.register import equipment_at
from creepage.analysis.metrics import Metrics, measure
from creepage.campaign.records import Capture, Purpose
from creepage.campaign.store import calibrated
from creepage.shunt import amperes_per_volt
from creepage.waveform import CURRENT, VOLTAGE, Waveform
from instruments.roles import Climate, InstrumentError, Scope
from instruments.scopes.ranging import RangeFollower, capture_in_range
from protocols.bench.display import Frame
from protocols.bench.high_voltage import SourceFault
from protocols.engine.context import StepContext
from protocols.engine.journal import Kind
from protocols.recipes.recipe import RecordSettings

RATIO_CHECK_S = 0.2


@dataclass(frozen=True)
class Measurement:
    #: Volts at the scope's inputs, as they are stored.
    raw: Waveform
    #: Amperes through the specimen and volts across it.
    waveform: Waveform
    metrics: Metrics
    at: float

    @property
    def measured_kv(self) -> float | None:
        volts = self.metrics.voltage_rms_v
        return None if volts is None else volts / 1e3


class Recorder:
    def __init__(self, context: StepContext, wanted: RecordSettings) -> None:
        self._context = context
        self._bench = bench = context.station.bench
        self._current_gain = amperes_per_volt(bench.shunt_ohm, bench.input_ohm)
        self._voltage_gain = bench.divider_ratio if bench.scope.voltage_channel else None
        self._duration_s = wanted.duration_s
        self._setup = bench.scope_setup(wanted.duration_s, wanted.min_rate_hz)
        self._previous: Waveform | None = None
        #: The clean reference to show beside each record.
        self.reference: Waveform | None = None

    def rehearse(self) -> None:
        """Find a scope that is dead, too small or left at 50 Ω before the voltage goes on."""
        self._context.say("Setting up the scope.")
        setup = replace(self._setup, duration_s=self._duration_s)
        self._context.use("scope", lambda scope: scope.capture(setup, self._context.tick))

    def take(self) -> Measurement:
        return self._shown(self._shoot(partial(self._in_range, self._duration_s)))

    def follower(self, first_range_ma: float, kilovolts: float) -> RangeFollower:
        setup = replace(self._setup, duration_s=self._duration_s)
        divider_v = kilovolts * 1e3 * math.sqrt(2) / self._bench.divider_ratio
        return RangeFollower(setup, first_range_ma / 1e3 / self._current_gain, divider_v)

    def take_next(self, ranges: RangeFollower) -> Measurement:
        """For an unbroken watch: a record that clips is kept, since it may hold the flashover."""

        def tick() -> None:
            try:
                self._context.tick()
            except SourceFault as fault:
                # A flashover trips the source, so fetch its record. The trip stays latched.
                if not fault.is_off:
                    raise

        return self._shown(self._shoot(lambda scope: ranges.capture(scope, tick)))

    def _shown(self, shot: Measurement) -> Measurement:
        display = self._context.display
        display.frame = Frame(
            shot.waveform, shot.metrics, shot.at, display.voltage_kv, self.reference
        )
        display.rms_trend.append((shot.at, shot.metrics.rms_a))
        return shot

    def measure_kv(self) -> float:
        """For the source's check of its transformer ratio."""
        return self._shoot(partial(self._in_range, RATIO_CHECK_S)).measured_kv or 0.0

    def store(
        self,
        shot: Measurement,
        purpose: Purpose,
        kilovolts: float,
        climate: Climate | None,
        **more: Any,
    ) -> Capture:
        journal = self._context.journal
        capture = Capture(
            **{**journal.stamp(), "at": shot.at},
            specimen=journal.run.specimen,
            coating=journal.coating,
            purpose=purpose,
            voltage_kv=kilovolts,
            current_gain=self._current_gain,
            voltage_gain=self._voltage_gain,
            shunt_ohm=self._bench.shunt_ohm,
            measured_kv=shot.measured_kv,
            mains_hz=self._bench.mains_hz,
            temperature_c=climate.temperature_c if climate else None,
            humidity_pct=climate.humidity_pct if climate else None,
            run=journal.run.id,
            step=journal.step,
            source=shot.raw.details.get("identity", ""),
            equipment=equipment_at(journal.campaign, shot.at),
            **more,
        )
        capture = journal.campaign.add_capture(capture, shot.raw)
        journal.write(Kind.STORED, capture=capture.id)
        return capture

    def _in_range(self, duration_s: float, scope: Scope) -> Waveform:
        setup = replace(self._setup, duration_s=duration_s)
        waveform, self._setup = capture_in_range(scope, setup, self._context.tick)
        return waveform

    def _shoot(self, capture: Callable[[Scope], Waveform]) -> Measurement:
        return self._context.use("scope", partial(self._shoot_once, capture))

    def _shoot_once(self, capture: Callable[[Scope], Waveform], scope: Scope) -> Measurement:
        seen = capture(scope)
        names = zip(seen.channels, (CURRENT, VOLTAGE), strict=False)
        channels = tuple(channel.scaled(1, name, "V") for channel, name in names)
        raw = Waveform(channels, seen.interval_s, seen.start_s, seen.details, seen.warnings)
        if self._previous and _repeats(raw, self._previous):
            raise InstrumentError("The scope sent its last record again instead of a new one.")
        self._previous = raw
        waveform = calibrated(raw, self._current_gain, self._voltage_gain)
        at = self._context.clock.now() - raw.duration_s
        return Measurement(raw, waveform, measure(waveform, self._bench.mains_hz), at)


def _repeats(new: Waveform, old: Waveform) -> bool:
    # A flat line may truly repeat. It is flagged as an open lead.
    return any(
        np.array_equal(a.codes, b.codes) and a.codes.min() != a.codes.max()
        for a, b in zip(new.channels, old.channels, strict=True)
    )
