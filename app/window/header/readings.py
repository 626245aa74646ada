"""The bench's status as the figures of the readouts."""

import math

from app.window.header.readout import Reading
from app.wording import NO_SIGNAL, OVER_RANGE
from creepage.durations import hours
from creepage.waveform import CURRENT, VOLTAGE
from protocols.bench.status import BenchStatus
from protocols.wording import span

#: From this share of the time allowed above Uc, the readout warns.
NEARLY_SPENT = 0.8


def record_age(status: BenchStatus) -> str:
    """Empty while the latest record still describes the bench."""
    record = status.measurement
    return (
        f"{span(abs(status.now - record.ended_at))} ago"
        if record and record.is_old(status.now)
        else ""
    )


def voltage(status: BenchStatus) -> Reading:
    record = status.measurement
    if record is None or (kilovolts := record.measured_kv) is None:
        return Reading()
    if record.lacks_voltage:
        return Reading(((NO_SIGNAL, ""),), record_age(status), alarming=True)
    # A trough is tested at a few hundred volts.
    in_volts = record.live and kilovolts < 1
    figure = (f"{kilovolts * 1e3:.0f}", "V") if in_volts else (f"{kilovolts:.2f}", "kV")
    return _of_channel(status, VOLTAGE, figure)


def rms(status: BenchStatus) -> Reading:
    record = status.measurement
    return (
        _of_channel(status, CURRENT, current_figure(record.metrics.rms_a)) if record else Reading()
    )


def peak(status: BenchStatus) -> Reading:
    record = status.measurement
    return (
        _of_channel(status, CURRENT, current_figure(record.metrics.peak_a)) if record else Reading()
    )


def thd(status: BenchStatus) -> Reading:
    record = status.measurement
    if not (record and (record.has_current or record.clipped(CURRENT))) or math.isnan(
        record.metrics.thd
    ):
        return Reading()
    return _of_channel(status, CURRENT, (f"{100 * record.metrics.thd:.1f}", "%"))


def chamber(status: BenchStatus) -> Reading:
    if (read := status.climate) is None:
        return Reading()
    air = read.climate
    age = f"{span(abs(status.now - read.at))} ago" if read.is_old(status.now) else ""
    return Reading(((f"{air.temperature_c:.1f}", "°C"), (f"{air.humidity_pct:.1f}", "%RH")), age)


def overvoltage(status: BenchStatus) -> Reading:
    spent_s, limit_s = status.voltage.overvoltage_s, status.voltage.overvoltage_limit_s
    if limit_s is None:
        return Reading(((f"{spent_s:.0f}", "s"),)) if spent_s else Reading()
    share = spent_s / limit_s if limit_s else 1.0
    figures = ((f"{spent_s:.0f}", f"of {limit_s:g} s"),)
    return Reading(figures, alarming=share >= NEARLY_SPENT, share=round(share, 2))


def under_voltage(status: BenchStatus) -> Reading:
    test = status.activity and status.activity.exposure
    if not test:
        return Reading()
    return Reading(((hours(test.under_voltage_s), f"of {hours(test.planned_s)}"),))


def recorded(status: BenchStatus) -> Reading:
    test = status.activity and status.activity.exposure
    return share_reading(test.coverage) if test and test.under_voltage_s else Reading()


def share_reading(share: float) -> Reading:
    return Reading(((share_figure(share), "%"),))


def share_figure(share: float) -> str:
    """In per cent, and never rounded up to 100."""
    return f"{math.floor(1000 * share + 1e-6) / 10:.1f}"


def _of_channel(status: BenchStatus, channel: str, figure: tuple[str, str]) -> Reading:
    if status.measurement and status.measurement.clipped(channel):
        return Reading(((OVER_RANGE, ""),), record_age(status), alarming=True)
    return Reading((figure,), record_age(status))


def current_figure(amperes: float) -> tuple[str, str]:
    size, unit = (amperes, "A") if amperes >= 0.9995 else (amperes * 1e3, "mA")
    decimals = sum(size < limit for limit in (0.9995, 9.995, 99.95))
    return f"{size:.{decimals}f}", unit
