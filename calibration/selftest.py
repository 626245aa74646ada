"""Test vectors with known answers, which an auditor can run on the installed program."""

from dataclasses import dataclass

from calibration.salinity import BSource
from calibration.typed_surface import TypedSurface
from calibration.wash import work_out
from calibration.wash_inputs import WashInputs

# µS/cm, °C, ml, cm², blank in µS/cm at 27 °C, mg/cm², and one unit of the last printed digit.
_PUBLISHED = (
    (190, 27, 1500, 1300, 111, 0.0424, 1e-4),
    # Its source misprints b, which moves the last digit.
    (251, 27.2, 1500, 1300, 111, 0.0750, 2e-4),
    (170, 27.2, 1500, 1300, 111, 0.031, 1e-3),
    (181, 27, 1500, 1300, 111, 0.038, 1e-3),
    (192, 27.1, 1000, 1100, 112, 0.033, 1e-3),
)
_REGRESSION = (
    (1000, 20, 100, 500, None, 0.112094, 1e-6),
    (500, 25, 300, 1500, None, 0.049048, 1e-6),
    (200, 10, 500, 1000, None, 0.068960, 1e-6),
    (2500, 28, 100, 500, None, 0.241482, 1e-6),
)
# A meter maker's table of NaCl solutions; a litre on 1000 cm² makes mg/cm² equal g/l.
# The salinity law itself reads up to about 3 % high.
_REAL_SALT = tuple(
    (shown, 25, 1000, 1000, None, g_per_l, 0.035 * g_per_l)
    for shown, g_per_l in ((447, 0.2155), (1413, 0.7021), (2764, 1.4148))
)


@dataclass(frozen=True)
class Trial:
    origin: str
    readings: str
    expected_mg_cm2: float
    tolerance_mg_cm2: float
    found_mg_cm2: float

    @property
    def passed(self) -> bool:
        return abs(self.found_mg_cm2 - self.expected_mg_cm2) <= self.tolerance_mg_cm2

    @property
    def verdict(self) -> str:
        return "pass" if self.passed else "FAIL"

    @property
    def expected(self) -> str:
        return f"{self.expected_mg_cm2:g} ± {self.tolerance_mg_cm2:.2g}"

    def __str__(self) -> str:
        return (
            f"{self.verdict}  {self.origin:<10}  {self.found_mg_cm2:.6f} against"
            f" {self.expected} mg/cm² ({self.readings})"
        )


def self_test() -> list[Trial]:
    """Each vector goes in as text, as a technician's readings do."""
    trials = []
    for origin, source, vectors in (
        ("published", BSource.TABLE, _PUBLISHED),
        ("regression", BSource.POLYNOMIAL, _REGRESSION),
        ("NaCl table", BSource.POLYNOMIAL, _REAL_SALT),
    ):
        for shown, celsius, ml, cm2, blank, expected, tolerance in vectors:
            typed = TypedSurface(
                conductivity=f"{shown} µS/cm",
                temperature=f"{celsius} °C",
                compensation="off",
                volume=f"{ml} ml",
                area=f"{cm2} cm²",
                blank=f"{blank} µS/cm" if blank else "",
                blank_temperature="27 °C" if blank else "",
            )
            readings = f"{typed.conductivity}, {typed.temperature}, {typed.volume}, {typed.area}"
            readings += f", blank {typed.blank}" if blank else ""
            found = work_out(WashInputs((typed.surface(),), source)).esdd_mg_cm2
            trials.append(Trial(origin, readings, expected, tolerance, found))
    return trials
