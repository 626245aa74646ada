"""The bench's status in words, for the terminal and the window."""

import math
import time

from creepage.condition import describe_voltage
from creepage.monitoring.warning import SECURE, STAGE_WORDS
from creepage.waveform import CURRENT, VOLTAGE
from protocols.bench.status import Alarm, AlarmLevel, BenchStatus, HighVoltageState, Measurement
from protocols.wording import describe_climate, span

OVER_RANGE, NO_SIGNAL = "over range", "no signal"
ALARM_SOUNDS_EVERY_S = dict.fromkeys(AlarmLevel, 1.0) | {AlarmLevel.FORECAST: 5.0}
AFTER_FLASHOVER = "Treat the rig as live until it is switched off and earthed."


def clock_time(at: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(at))


def calendar_time(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))


def short_span(seconds: float) -> str:
    """A gap may be much shorter than a second."""
    return f"{seconds:.2g} s" if seconds < 10 else span(seconds)


def alarm_headline(alarm: Alarm) -> str:
    return f"{alarm.name} · {alarm.specimen}"


def alarm_detail(alarm: Alarm) -> str:
    return f"{clock_time(alarm.at)}. {alarm.reason}"


def alarm_text(alarm: Alarm) -> str:
    advice = alarm.advice or AFTER_FLASHOVER
    return f"{alarm_headline(alarm)}, at {alarm_detail(alarm)} {advice}"


def figures(measurement: Measurement) -> list[str]:
    """Only those that the record can give."""
    metrics, parts = measurement.metrics, []
    if (kilovolts := measurement.trusted_kv) is not None:
        parts.append(describe_voltage(kilovolts, ".1f" if kilovolts < 1 else ".3f"))
    elif measurement.measured_kv is not None:
        parts.append(
            f"voltage {OVER_RANGE}" if measurement.clipped(VOLTAGE) else "no voltage signal"
        )
    if measurement.clipped(CURRENT):
        return [*parts, f"current {OVER_RANGE}"]
    parts += [f"{metrics.rms_a * 1e3:.3f} mA rms", f"{metrics.peak_a * 1e3:.3f} mA peak"]
    if measurement.has_current and not math.isnan(metrics.thd):
        parts += [f"THD {100 * metrics.thd:.1f} %", f"{metrics.fundamental_hz:.2f} Hz"]
    return parts


def climate_words(status: BenchStatus) -> str:
    if (reading := status.climate) is None:
        return ""
    age = f" ({span(abs(status.now - reading.at))} ago)" if reading.is_old(status.now) else ""
    return describe_climate(reading.climate.temperature_c, reading.climate.humidity_pct) + age


def status_line(status: BenchStatus) -> str:
    voltage, measurement = status.voltage, status.measurement
    state = "LIVE" if voltage.state is HighVoltageState.LIVE else voltage.state
    parts = [f"High voltage {state}"]
    if measurement and measurement.is_old(status.now):
        parts.append(f"no reading for {span(abs(status.now - measurement.ended_at))}")
    elif measurement and (measurement.live or voltage.state is HighVoltageState.LIVE):
        parts.append(", ".join(figures(measurement)))
    if voltage.overvoltage_s and voltage.overvoltage_limit_s is not None:
        parts.append(f"{voltage.overvoltage_s:.0f} of {voltage.overvoltage_limit_s:g} s above Uc")
    if (alert := status.alert) and alert.stage != SECURE:
        parts.append(f"warning: {STAGE_WORDS[alert.stage].upper()}")
    return "; ".join(parts)
