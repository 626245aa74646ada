"""Severity classes: named ranges of ESDD, kept as data and chosen for each campaign."""

import math
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BaseModel, Field, model_validator

from creepage.campaign.records import CampaignSetting
from creepage.errors import CreepageError
from creepage.settings_file import load_toml, validated
from creepage.units import in_unit

if TYPE_CHECKING:
    from creepage.campaign.store import Campaign

SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "schemes").glob("*.toml"))}
SCHEME_SETTING = "class_scheme"

Esdd = Annotated[float, Field(ge=0), in_unit("mg/cm^2")]


class SeverityClass(BaseModel, frozen=True):
    name: str = Field(min_length=1, max_length=40)
    low: Esdd
    #: None for a heaviest class with no upper end.
    high: Esdd | None = None

    @property
    def bounds(self) -> tuple[float, float]:
        return self.low, math.inf if self.high is None else self.high


class ClassScheme(BaseModel, frozen=True):
    name: str = Field(min_length=1, max_length=80)
    description: str = ""
    classes: tuple[SeverityClass, ...] = Field(min_length=2, max_length=30)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if len(set(self.names)) < len(self.names):
            raise CreepageError("Two classes have the same name. Rename one.")
        for each in self.classes:
            if each.bounds[1] <= each.low:
                raise CreepageError(f"Class {each.name} needs a high above its low.")
        for lighter, heavier in pairwise(self.classes):
            if lighter.bounds[1] > heavier.low:
                raise CreepageError(
                    f"Class {heavier.name} starts before {lighter.name} ends. List the classes"
                    " lightest first, and give each but the last a high."
                )
        return self

    @property
    def names(self) -> tuple[str, ...]:
        """Lightest first."""
        return tuple(each.name for each in self.classes)

    def bounds(self, name: str) -> tuple[float, float]:
        """In mg/cm². An open upper end is infinity."""
        return self.classes[self.names.index(self.named(name))].bounds

    def named(self, typed: str) -> str:
        """The class's own spelling of a name that was typed in any letter case."""
        alike = [
            name for name in self.names if name.casefold() == typed.casefold().replace("_", " ")
        ]
        if typed not in self.names and not alike:
            raise CreepageError(
                f"There is no class {typed!r}. Choose from {', '.join(self.names)}."
            )
        return typed if typed in self.names else alike[0]

    def describe(self, name: str) -> str:
        low, high = self.bounds(name)
        return f"above {low:g}" if high == math.inf else f"{low:g} to {high:g}"

    def classify(self, esdd_mg_cm2: float) -> str:
        """A value on a border goes to the lighter class.

        Where the scheme has no class, the answer is not in `names`: "between light and medium".
        """
        if not 0 <= esdd_mg_cm2 < math.inf:
            raise CreepageError(f"An ESDD of {esdd_mg_cm2} has no class. It must be 0 or more.")
        lighter = None
        for each in self.classes:
            if esdd_mg_cm2 < each.low:
                return f"between {lighter} and {each.name}" if lighter else f"below {each.name}"
            if esdd_mg_cm2 <= each.bounds[1]:
                return each.name
            lighter = each.name
        return f"above {lighter}"


def load_scheme(name_or_path: str) -> ClassScheme:
    """A shipped scheme by its name, or the lab's own TOML file."""
    path = SHIPPED.get(name_or_path.lower(), Path(name_or_path))
    if not path.is_file():
        raise CreepageError(
            f"There is no class scheme {name_or_path!r}. Give a TOML file, or one of"
            f" {', '.join(SHIPPED)}."
        )
    return load_toml(path, ClassScheme)


PAPER = load_scheme("paper")


def scheme_of(campaign: "Campaign") -> ClassScheme:
    chosen = campaign.find(CampaignSetting, id=SCHEME_SETTING)
    return validated(ClassScheme, chosen.value, "The campaign's classes") if chosen else PAPER
