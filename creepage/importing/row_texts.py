"""What the preview says of a record."""

import numpy as np

from creepage.campaign.records import Capture
from creepage.condition import describe_voltage
from creepage.importing.file_list import FileRow
from creepage.waveform import CURRENT, Waveform


def label_text(capture: Capture, row: FileRow) -> str:
    esdd = row.esdd_mg_cm2
    parts = [
        f"specimen {capture.specimen}",
        f"coating {capture.coating}" if capture.coating else "clean reference",
        *([f"{esdd:g} mg/cm²"] if capture.coating and esdd is not None else []),
        *([f"class {row.severity_class}"] if row.severity_class and esdd is None else []),
        describe_voltage(capture.voltage_kv),
        *([] if capture.humidity_pct is None else [f"{capture.humidity_pct:g} %RH"]),
        *([] if capture.temperature_c is None else [f"{capture.temperature_c:g} °C"]),
    ]
    return ", ".join(parts)


def reading_text(capture: Capture, raw: Waveform) -> str:
    current = raw.channel(CURRENT)
    extremes = np.array([current.codes.min(), current.codes.max()], float)
    peak_ma = 1000 * capture.current_gain * np.abs(extremes * current.gain + current.offset).max()
    parts = [
        f"peak {peak_ma:.3g} mA",
        f"{raw.duration_s:.3g} s",
        f"channel {raw.details['current channel']}",
        f"across {capture.shunt_ohm:g} Ω" if capture.shunt_ohm else "already in amperes",
        *(["SIMULATED"] if capture.simulated else []),
    ]
    return ", ".join(parts)
