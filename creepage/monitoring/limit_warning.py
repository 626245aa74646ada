"""The warning of a test that ends at a current limit, where no flashover is expected."""

import math

import numpy as np

from creepage.monitoring.record import RecordResult
from creepage.monitoring.warning import DANGER, FORECAST, Alert, Evidence, Warner

#: A record's mean RMS nears the limit from this share of it. Arcing alone is no warning, since a
#: sound specimen arcs throughout such a test.
NEAR = 2 / 3


class LimitWarner:
    def __init__(self, limit_ma: float, limit_s: float) -> None:
        self._limit_ma, self._limit_s = limit_ma, limit_s
        #: The peak of a sine at the limit.
        self.discharge_ma = limit_ma * math.sqrt(2)
        self._warner = Warner()

    def update(
        self, record: RecordResult, arcs: bool, burnt_s: float, model: Alert | None
    ) -> Alert:
        rms_ma, limit = record.rms.highest_ma, f"the limit of {self._limit_ma:g} mA"
        is_near = record.rms.mean_ma >= NEAR * self._limit_ma
        evidence = [
            Evidence(Alert(DANGER, f"The RMS current reached {limit}."), rms_ma >= self._limit_ma),
            Evidence(Alert(FORECAST, f"The RMS current nears {limit}."), is_near),
        ]
        self._warner.update(np.array([record.end_s]), evidence)
        return self._warner.alert

    def rules(self) -> list[str]:
        return [
            f"Forecast when a second has {NEAR * self._limit_ma:.3g} mA RMS on average.",
            f"Danger when a cycle reaches {self._limit_ma:g} mA RMS.",
            f"The specimen fails when that has lasted {self._limit_s:g} s.",
        ]
