"""Registering a specimen from its nameplate."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from calibration.wash_inputs import check_area
from creepage.campaign.photos import add_photo, read_picture
from creepage.campaign.records import UNKNOWN_KIND, Photo, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.overvoltage import EXAMPLE, OvervoltageRating, describe_curve, parse_curve
from creepage.settings_file import validated
from protocols.prompts import Field, amount
from protocols.recipes.recipe import Recipe, SpecimenDefaults
from protocols.recipes.suitability import overvoltage_refusal

MAX_NAME = 60
MAX_TEXT = 500
CURVE = "overvoltage_curve"
KINDS = ("arrester", "insulator", "trough", "plate")

#: What a test asks for. Field → label, unit as it is shown, and an example.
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
#: All that the register holds, apart from the name.
REGISTER = {
    "kind": ("Kind", "", ""),
    "maker": ("Maker", "", ""),
    "model": ("Model", "", ""),
    "serial_number": ("Serial number", "", ""),
    **FACTS,
    "note": ("Note", "", ""),
}
ONLY_ARRESTERS = ("rated_kv", "continuous_kv", CURVE, "impulse_ka", "varistors")
_TEXTS = ("maker", "model", "serial_number", "housing", "note")


def as_typed(field: str, value: Any) -> str:
    """A value of the register, written so that it can be typed again."""
    if field == CURVE:
        return describe_curve(value or ())
    if isinstance(value, int | float):
        return f"{value:.10g} {REGISTER[field][1]}".strip()
    return value or ""


def specimen_fields(recipe: Recipe, known: Specimen | None = None) -> tuple[Field, ...]:
    """The form for a new specimen, or for what a known one lacks for this recipe."""
    fields, known = [], known and _as_tested(known, recipe)
    for name, (label, unit, hint) in FACTS.items():
        if known and name not in _lacking(known, recipe):
            continue
        if name in ONLY_ARRESTERS and recipe.specimen.kind != "arrester":
            continue
        default = as_typed(name, getattr(recipe.specimen, name, None))
        # Neither a recipe nor the last specimen may offer a curve: it must be this maker's.
        is_own = known or name == "overvoltage_curve"
        repeats = "" if is_own else f"{name} for {recipe.name} in place of {default}"
        fields.append(Field(name, label, default, hint, unit=unit, repeats=repeats))
    return tuple(fields)


def register_fields(known: Specimen | None = None) -> tuple[Field, ...]:
    """The form of the whole register, with a known specimen's values filled in."""
    shown = known or Specimen()
    kinds = tuple(dict.fromkeys((*KINDS, shown.kind)))
    return (
        Field("name", "Name", shown.id),
        *(
            Field(
                name,
                label,
                as_typed(name, getattr(shown, name)),
                hint,
                kinds * (name == "kind"),
                unit,
            )
            for name, (label, unit, hint) in REGISTER.items()
        ),
    )


def checked_name(typed: str) -> str:
    name = typed.strip()
    if not name:
        raise CreepageError("Give the specimen's name, such as A1.")
    if len(name) > MAX_NAME or not name.isprintable():
        raise CreepageError(f"A specimen needs a name of up to {MAX_NAME} characters.")
    return name


def read_facts(typed: Mapping[str, str], known: Specimen) -> dict[str, Any]:
    """Typed fields of the register as values. An empty text stands for no value."""
    texts = {key: text.strip() for key, text in typed.items()}
    facts: dict[str, Any] = {}
    for key, text in texts.items():
        label, unit, _ = REGISTER[key]
        if len(text) > MAX_TEXT:
            raise CreepageError(f"{label} may have up to {MAX_TEXT} characters. Shorten it.")
        if key not in (*_TEXTS, CURVE):
            facts[key] = amount(text, unit, label.lower()) if unit and text else text or None
    checked = validated(SpecimenDefaults, {"kind": KINDS[0], **facts}, known.id)
    facts = checked.model_dump(include=set(facts))
    if facts.get("area_cm2"):
        check_area(facts["area_cm2"])
    if CURVE in texts or "continuous_kv" in texts:
        curve = texts.get(CURVE, describe_curve(known.overvoltage_curve))
        points = parse_curve(curve, facts.get("continuous_kv", known.continuous_kv))
        facts |= {CURVE: points} if CURVE in texts else {}
    return facts | {key: texts[key] for key in _TEXTS if key in texts}


def register_specimen(
    campaign: Campaign, recipe: Recipe, name: str, typed: Mapping[str, str], **stamp: Any
) -> Specimen:
    """Add the specimen for a test, or complete one that lacks what the test needs."""
    name = checked_name(name)
    with campaign.transaction():
        if known := find_specimen(campaign, name):
            facts = read_facts(_filled(typed), known) | {"kind": _as_tested(known, recipe).kind}
            specimen = campaign.amend(known, "Completed for a test.", stamp["operator"], **facts)
        else:
            specimen = add_specimen(
                campaign, name, {**typed, "kind": recipe.specimen.kind}, **stamp
            )
        require_testable(specimen, recipe)
    return specimen


def register_alike(
    campaign: Campaign,
    recipe: Recipe,
    names: Mapping[int, str],
    typed: Mapping[str, str],
    **stamp: Any,
) -> dict[int, Specimen]:
    """All of them by position, or none. Each takes from one nameplate only what it lacks."""
    registered = {}
    with campaign.transaction():
        for position, name in names.items():
            lacking = specimen_fields(recipe, find_specimen(campaign, name))
            own = {field.name: typed.get(field.name, "") for field in lacking}
            registered[position] = register_specimen(campaign, recipe, name, own, **stamp)
    return registered


def add_specimen(
    campaign: Campaign,
    name: str,
    typed: Mapping[str, str],
    photos: Sequence[Path] = (),
    **stamp: Any,
) -> Specimen:
    """Only the name is needed. A test asks for whatever else it needs."""
    name = checked_name(name)
    specimen = Specimen(id=name, **read_facts(_filled(typed), Specimen(id=name)), **stamp)
    require_plausible(specimen)
    for path in photos:
        read_picture(path)
    with campaign.transaction():
        require_free_name(campaign, name)
        campaign.add(specimen)
    for path in photos:
        add_photo(campaign, specimen, path, operator=specimen.operator)
    return specimen


def add_photos(
    campaign: Campaign,
    name: str,
    paths: Sequence[Path],
    caption: str = "",
    operator: str | None = None,
) -> list[Photo]:
    """If one file is refused, none is added."""
    specimen = require_specimen(campaign, name)
    for path in paths:
        read_picture(path)
    return [add_photo(campaign, specimen, path, caption, operator) for path in paths]


def find_specimen(campaign: Campaign, name: str) -> Specimen | None:
    """Letter case is ignored, so that "a1" does not become a second specimen."""
    wanted = name.strip().casefold()
    return next((known for known in campaign.all(Specimen) if known.id.casefold() == wanted), None)


def require_specimen(campaign: Campaign, name: str) -> Specimen:
    if specimen := find_specimen(campaign, name):
        return specimen
    raise CreepageError(
        f"The campaign has no specimen {name!r}. Check the name in the register, or add it there."
    )


def require_free_name(campaign: Campaign, name: str, but: str = "") -> None:
    if (other := find_specimen(campaign, name)) and other.id != but:
        raise CreepageError(f"The campaign has a specimen {other.id} already. Choose another name.")


def require_plausible(specimen: Specimen) -> None:
    if specimen.rated_kv and specimen.continuous_kv and specimen.continuous_kv > specimen.rated_kv:
        raise CreepageError(
            f"The continuous operating voltage of {specimen.id} is above its rated voltage."
            " Check the nameplate."
        )
    if specimen.overvoltage_curve and not specimen.continuous_kv:
        raise CreepageError(f"Specimen {specimen.id} needs its continuous operating voltage.")


def needed_for_a_test(specimen: Specimen) -> tuple[str, ...]:
    return ("continuous_kv", "area_cm2") if specimen.kind == "arrester" else ("area_cm2",)


def _as_tested(specimen: Specimen, recipe: Recipe) -> Specimen:
    is_unknown = specimen.kind == UNKNOWN_KIND
    return replace(specimen, kind=recipe.specimen.kind) if is_unknown else specimen


def _filled(typed: Mapping[str, str]) -> dict[str, str]:
    return {key: text for key, text in typed.items() if text.strip()}


def _lacking(specimen: Specimen, recipe: Recipe) -> list[str]:
    """A curve that is too low is not offered for change: that needs a correction and a reason."""
    lacking = [name for name in needed_for_a_test(specimen) if getattr(specimen, name) is None]
    may_exceed = max(recipe.voltage.levels_kv) > (specimen.continuous_kv or 0)
    if specimen.kind == "arrester" and may_exceed and not specimen.overvoltage_curve:
        lacking.append(CURVE)
    return lacking


def require_testable(specimen: Specimen, recipe: Recipe) -> None:
    if specimen.kind == UNKNOWN_KIND:
        raise CreepageError(
            f"The kind of specimen {specimen.id} was lost with its record. Correct it in the"
            " register, or with `creepage amend specimen --kind`."
        )
    if specimen.kind != recipe.specimen.kind:
        raise CreepageError(
            f"Specimen {specimen.id} is of the kind {specimen.kind}, and the recipe is for the kind"
            f" {recipe.specimen.kind}. Choose another recipe."
        )
    for name in needed_for_a_test(specimen):
        if getattr(specimen, name) is None:
            raise CreepageError(f"Specimen {specimen.id} needs its {FACTS[name][0].lower()}.")
    require_plausible(specimen)
    rating = OvervoltageRating.of(specimen, recipe.voltage.overvoltage_limit_s)
    if refusal := overvoltage_refusal(rating, recipe):
        raise CreepageError(refusal)
