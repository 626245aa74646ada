"""The voltage on its way into the band."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.window.theme import colours
from creepage.condition import describe_voltage
from creepage.waveform import VOLTAGE
from protocols.bench.status import BenchStatus, VoltageBand

#: The band takes this part of the scale, whatever its width in kV.
BAND_FROM, BAND_TO = 0.62, 0.86
Align = Qt.AlignmentFlag


def place_on_scale(band: VoltageBand, kilovolts: float) -> float:
    """From 0 to 1. Below the band the scale is squeezed, so that the needle moves from 0 kV on."""
    slope = (BAND_TO - BAND_FROM) / (band.high_kv - band.low_kv)
    if kilovolts >= band.low_kv:
        return min(1.0, BAND_FROM + slope * (kilovolts - band.low_kv))
    power = max(1.0, slope * band.low_kv / BAND_FROM)
    share = max(0.0, kilovolts) / band.low_kv
    return BAND_FROM * (share + share ** (2 * power - 1)) / 2


class VoltageGauge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Voltage against its band")
        self.setFixedHeight(66)
        self.band: VoltageBand | None = None
        self.kilovolts: float | None = None
        self.advice = ""

    def show_status(self, status: BenchStatus, band: VoltageBand) -> None:
        record, kilovolts = status.measurement, None
        if record is None or record.measured_kv is None:
            advice = "The voltage is not measured"
        elif record.is_old(status.now):
            advice = "No fresh reading: do not raise it"
        elif record.clipped(VOLTAGE):
            advice = "Over range: do not raise it"
        elif band.holds(kilovolts := record.measured_kv):
            advice = f"✓ {describe_voltage(kilovolts, '.4g')}: in the band, hold it"
        elif kilovolts < band.low_kv:
            reading = f"{kilovolts * 1e3:.0f} V" if band.low_kv < 1 else f"{kilovolts:.2f} kV"
            advice = f"{reading}: below the band"
        else:
            advice = f"▼ {describe_voltage(kilovolts, '.4g')}: too high, turn it down"
        if (band, advice) != (self.band, self.advice):
            self.band, self.kilovolts, self.advice = band, kilovolts, advice
            self.setAccessibleDescription(advice)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (band := self.band) is None:
            return
        theme, width = colours(), self.width() - 4
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            too_high = self.kilovolts is None or self.kilovolts > band.high_kv
            painter.setPen(QColor(theme.bad if too_high else theme.text))
            painter.drawText(QRectF(0, 2, width, 18), Align.AlignLeft, self.advice)
            painter.setPen(QColor(theme.muted))
            painter.drawText(QRectF(2, 48, 60, 18), Align.AlignLeft, "0")
            middle = 2 + width * (BAND_FROM + BAND_TO) / 2
            limits = " to ".join(describe_voltage(kv, ".4g") for kv in (band.low_kv, band.high_kv))
            painter.drawText(QRectF(middle - 80, 48, 160, 18), Align.AlignHCenter, limits)
            painter.setPen(Qt.PenStyle.NoPen)
            for colour, left, right in ((theme.line, 0.0, 1.0), (theme.good, BAND_FROM, BAND_TO)):
                painter.setBrush(QColor(colour))
                painter.drawRoundedRect(
                    QRectF(2 + width * left, 28, width * (right - left), 13), 3, 3
                )
            if self.kilovolts is not None:
                painter.setBrush(QColor(theme.text))
                painter.drawRect(QRectF(width * place_on_scale(band, self.kilovolts), 23, 4, 23))
