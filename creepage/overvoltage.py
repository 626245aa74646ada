"""How long an arrester may stand a voltage above its continuous operating voltage, Uc."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from creepage.campaign.records import Specimen
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.units import parse_quantity

EXAMPLE = "10 kV for 1000 s; 11 kV for 10 s"
LONGEST_S = 7 * 86_400
_POINT = re.compile(r"(?i)(.*?\d\s*k?V)(?:\s*rms)?\s*(?:for|:|=)?\s*(\S.*)")
#: A semicolon or a new line, or a comma after a unit. A comma between digits is a decimal mark.
_BETWEEN_POINTS = re.compile(r"[;\n]|(?<=[A-Za-z])\s*,")


@dataclass(frozen=True)
class OvervoltageRating:
    #: None for a specimen with no such limit, such as an insulator.
    continuous_kv: float | None
    #: Pairs of kV rms and seconds, with the voltage rising.
    curve: Sequence[Sequence[float]] = ()
    #: A recipe may allow less than the maker does.
    at_most_s: float | None = None

    @classmethod
    def of(cls, specimen: Specimen, at_most_s: float | None = None) -> Self:
        return cls(specimen.continuous_kv, specimen.overvoltage_curve, at_most_s)

    def allowed_s(self, kilovolts: float) -> float:
        """The time of the next point up, with no interpolation. Beyond the curve it is zero."""
        if self.continuous_kv is None or kilovolts <= self.continuous_kv:
            return math.inf
        seconds = next((seconds for kv, seconds in self.curve if kilovolts <= kv + 1e-9), 0.0)
        return min(seconds, self.at_most_s or math.inf)

    def highest_alike_kv(self, kilovolts: float) -> float:
        """The highest voltage that is allowed for as long as this one."""
        if self.continuous_kv is None:
            return math.inf
        limits_kv = (self.continuous_kv, *(kv for kv, _ in self.curve))
        alike = (kv for kv in limits_kv if self.allowed_s(kv) == self.allowed_s(kilovolts))
        return max(alike, default=kilovolts)

    def refusal(self, kilovolts: float, needed_s: float) -> str:
        """Why the specimen must not have this voltage for so long; empty if it may."""
        allowed_s = self.allowed_s(kilovolts)
        if allowed_s >= needed_s:
            return ""
        if not self.curve:
            return (
                f"{describe_voltage(kilovolts)} is above the specimen's continuous operating"
                f" voltage of {describe_voltage(self.continuous_kv or 0)}."
                " Enter the maker's overvoltage curve for it, or choose a lower voltage."
            )
        if not allowed_s:
            return (
                f"{describe_voltage(kilovolts)} is beyond the specimen's overvoltage curve,"
                f" which ends at {describe_voltage(self.curve[-1][0])}. Choose a lower voltage."
            )
        return (
            f"The specimen may stand {describe_voltage(kilovolts)} for {allowed_s:g} s,"
            f" and recording and switching need {needed_s:g} s. Choose a lower voltage."
        )


def parse_curve(text: str, continuous_kv: float | None) -> list[list[float]]:
    points = sorted(_point(part.strip()) for part in _BETWEEN_POINTS.split(text) if part.strip())
    for (low_kv, longer_s), (high_kv, shorter_s) in pairwise(points):
        if low_kv == high_kv or shorter_s > longer_s:
            raise CreepageError(
                f"The overvoltage curve gives {longer_s:g} s at {describe_voltage(low_kv)} and"
                f" {shorter_s:g} s at {describe_voltage(high_kv)}. Give each voltage once;"
                " a higher one cannot have more time."
            )
    if points and continuous_kv and not continuous_kv < points[-1][0] <= 2 * continuous_kv:
        raise CreepageError(
            f"The overvoltage curve ends at {describe_voltage(points[-1][0])}."
            " It must end above the continuous operating voltage of"
            f" {describe_voltage(continuous_kv)}, and within twice that. Check both."
        )
    return points


def describe_curve(curve: Sequence[Sequence[float]]) -> str:
    return "; ".join(
        f"{describe_voltage(kilovolts)} for {seconds:g} s" for kilovolts, seconds in curve
    )


def _point(text: str) -> list[float]:
    if not (parts := _POINT.fullmatch(text)):
        raise CreepageError(f"{text!r} is not a voltage and a time. Write it like {EXAMPLE}.")
    kilovolts = parse_quantity(parts[1], "kV", "overvoltage")
    seconds = parse_quantity(parts[2], "s", "time at overvoltage")
    if kilovolts <= 0 or not 0 < seconds <= LONGEST_S:
        raise CreepageError(f"{text!r} needs a voltage above zero, and a time of up to 7 days.")
    return [kilovolts, seconds]
