"""Registering a specimen from its nameplate."""

from collections.abc import Mapping
from typing import Any

from creepage.campaign.records import Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.overvoltage import EXAMPLE, OvervoltageRating, parse_curve
from creepage.settings_file import validated
from protocols.prompts import Field, amount
from protocols.recipes.recipe import Recipe, SpecimenDefaults
from protocols.recipes.suitability import overvoltage_refusal

MAX_NAME = 60
CURVE = "overvoltage_curve"

#: Field → label, unit as it is shown, and an example.
FACTS = {
    "rated_kv": ("Rated voltage", "kV", ""),
    "continuous_kv": ("Continuous operating voltage", "kV", "9 kV"),
    CURVE: ("Time allowed above it", "", EXAMPLE),
    "area_cm2": ("Washed area", "cm²", "500 cm2"),
    "creepage_mm": ("Creepage distance", "mm", ""),
    "housing": ("Housing", "", ""),
    "impulse_ka": ("Impulse current, 8/20 µs", "kA", ""),
    "varistors": ("Varistors", "", ""),
    "form_factor": ("Form factor", "", "optional"),
}
ONLY_ARRESTERS = ("rated_kv", "continuous_kv", CURVE, "impulse_ka", "varistors")


def specimen_fields(recipe: Recipe, known: Specimen | None = None) -> tuple[Field, ...]:
    """The form for a new specimen, or for what a known one lacks for this recipe."""
    fields = []
    for name, (label, unit, hint) in FACTS.items():
        if known and name not in _lacking(known, recipe):
            continue
        if name in ONLY_ARRESTERS and recipe.specimen.kind != "arrester":
            continue
        usual = getattr(recipe.specimen, name, None)  # No recipe can offer a curve.
        default = f"{usual:g} {unit}".strip() if isinstance(usual, int | float) else usual or ""
        repeats = "" if known else f"{name} for {recipe.name} in place of {default}"
        fields.append(Field(name, label, default, hint, unit=unit, repeats=repeats))
    return tuple(fields)


def checked_name(typed: str) -> str:
    name = typed.strip()
    if not name:
        raise CreepageError("Give the specimen's name, such as A1.")
    if len(name) > MAX_NAME or not name.isprintable():
        raise CreepageError(f"A specimen needs a name of up to {MAX_NAME} characters.")
    return name


def register_specimen(
    campaign: Campaign, recipe: Recipe, name: str, typed: Mapping[str, str], **stamp: Any
) -> Specimen:
    """Add the specimen, or complete one that an import made."""
    name = checked_name(name)
    facts: dict[str, Any] = {}
    for key, text in typed.items():
        label, unit, _ = FACTS[key]
        if text.strip() and key != CURVE:
            facts[key] = amount(text, unit, label.lower()) if unit else text.strip()
    checked = validated(SpecimenDefaults, {"kind": recipe.specimen.kind, **facts}, name)
    facts = checked.model_dump(include=set(facts))
    with campaign.transaction():
        known = find_specimen(campaign, name)
        continuous_kv = facts.get("continuous_kv") or (known.continuous_kv if known else None)
        if curve := parse_curve(typed.get(CURVE, ""), continuous_kv):
            facts[CURVE] = curve
        if known:
            specimen = campaign.amend(known, "Completed for a test.", stamp["operator"], **facts)
        else:
            specimen = campaign.add(Specimen(id=name, kind=checked.kind, **facts, **stamp))
        require_testable(specimen, recipe)
    return specimen


def find_specimen(campaign: Campaign, name: str) -> Specimen | None:
    """Letter case is ignored, so that "a1" does not become a second specimen."""
    wanted = name.strip().casefold()
    return next((known for known in campaign.all(Specimen) if known.id.casefold() == wanted), None)


def _required(specimen: Specimen) -> tuple[str, ...]:
    return ("continuous_kv", "area_cm2") if specimen.kind == "arrester" else ("area_cm2",)


def _lacking(specimen: Specimen, recipe: Recipe) -> list[str]:
    """A curve that is too low is not offered for change: that needs a correction and a reason."""
    lacking = [name for name in _required(specimen) if getattr(specimen, name) is None]
    may_exceed = max(recipe.voltage.levels_kv) > (specimen.continuous_kv or 0)
    if specimen.kind == "arrester" and may_exceed and not specimen.overvoltage_curve:
        lacking.append(CURVE)
    return lacking


def require_testable(specimen: Specimen, recipe: Recipe) -> None:
    if specimen.kind != recipe.specimen.kind:
        raise CreepageError(
            f"Specimen {specimen.id} is of the kind {specimen.kind}, and the recipe is for the kind"
            f" {recipe.specimen.kind}. Choose another recipe."
        )
    for name in _required(specimen):
        if getattr(specimen, name) is None:
            raise CreepageError(f"Specimen {specimen.id} needs its {FACTS[name][0].lower()}.")
    if specimen.rated_kv and specimen.continuous_kv and specimen.continuous_kv > specimen.rated_kv:
        raise CreepageError(
            f"The continuous operating voltage of {specimen.id} is above its rated voltage."
            " Check the nameplate."
        )
    rating = OvervoltageRating.of(specimen, recipe.voltage.overvoltage_limit_s)
    if refusal := overvoltage_refusal(rating, recipe):
        raise CreepageError(refusal)
