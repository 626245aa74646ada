"""Corrections that change labels: readings, swapped beakers, areas, slurries and classes."""

import math
from collections.abc import Sequence
from dataclasses import replace

from calibration.correction import Correction, correcting
from calibration.salinity import BSource
from calibration.typed_surface import TypedSurface
from calibration.wash import STRADDLES, straddle_flags, work_out
from calibration.wash_inputs import Uncertainties, WashInputs, check_area
from creepage.campaign.dataset import stated_classes
from creepage.campaign.records import CampaignSetting, Coating, Specimen, Wash
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.overvoltage import parse_curve
from creepage.progress import Progress, no_progress
from creepage.severity import PAPER, SCHEME_SETTING, ClassScheme, scheme_of
from creepage.units import require_between


def wash_of(campaign: Campaign, coating_or_wash: str) -> Wash:
    found = campaign.find(Wash, coating=coating_or_wash) or campaign.find(Wash, id=coating_or_wash)
    if not found:
        raise CreepageError(f"The campaign has no wash of {coating_or_wash!r}. Check the id.")
    return found


def washes_read(campaign: Campaign, start: float, stop: float) -> list[Wash]:
    """The washes of that period that hold meter readings."""
    return [wash for wash in campaign.all(Wash) if wash.inputs and start <= wash.at < stop]


def amend_washes(
    campaign: Campaign,
    coatings: Sequence[str],
    changes: Sequence[TypedSurface],
    reason: str,
    operator: str | None = None,
    *,
    b_source: BSource | None = None,
    uncertainties: Uncertainties | None = None,
    progress: Progress = no_progress,
) -> Correction:
    """Replace stored readings with typed ones. A change that names no surface applies to all."""
    if not coatings:
        raise CreepageError(
            "No wash was chosen. Name a coating, or days on which some were washed."
        )
    if len(coatings) > 1 and any(change.conductivity for change in changes):
        raise CreepageError("A conductivity belongs to one wash. Correct one coating at a time.")
    with correcting(campaign, reason, operator) as correction:
        scheme = scheme_of(campaign)
        for done, coating in enumerate(coatings):
            progress(done / len(coatings), f"Recomputing {coating}")
            wash = wash_of(campaign, coating)
            inputs = _readings(wash)
            try:
                for change in changes:
                    inputs = _changed(inputs, change)
            except CreepageError as error:
                raise CreepageError(f"Coating {wash.coating}: {error}") from None
            method = b_source or inputs.b_source, uncertainties or inputs.uncertainties
            _recompute(correction, wash, WashInputs(inputs.surfaces, *method), scheme)
    return correction


def amend_esdd(
    campaign: Campaign, coating: str, esdd_mg_cm2: float, reason: str, operator: str | None = None
) -> Correction:
    """Correct an ESDD that was imported without its readings."""
    require_between(esdd_mg_cm2, 0, 10, "mg/cm²", "An ESDD")
    with correcting(campaign, reason, operator) as correction:
        wash = wash_of(campaign, coating)
        if wash.inputs:
            raise CreepageError(
                f"The ESDD of {wash.coating} follows from its readings. Amend those."
            )
        correction.amend(wash, esdd_mg_cm2=esdd_mg_cm2)
        _reflag(correction, campaign.get(Wash, wash.id), scheme_of(campaign))
    return correction


def amend_stated_class(
    campaign: Campaign, coating: str, name: str, reason: str, operator: str | None = None
) -> Correction:
    """Correct a class that was imported without an ESDD."""
    with correcting(campaign, reason, operator) as correction:
        stored = campaign.get(Coating, coating)
        if campaign.find(Wash, coating=stored.id):
            raise CreepageError(f"The class of {stored.id} follows from its ESDD. Amend that.")
        correction.amend(stored, stated_class=scheme_of(campaign).named(name))
    return correction


def swap_beakers(
    campaign: Campaign, first: str, second: str, reason: str, operator: str | None = None
) -> Correction:
    """Two beakers were mixed up. Each coating gets the other's readings, and keeps its area."""
    with correcting(campaign, reason, operator) as correction:
        washes = wash_of(campaign, first), wash_of(campaign, second)
        for wash, other in (washes, washes[::-1]):
            own, theirs = _readings(wash), _readings(other)
            if [s.name for s in own.surfaces] != [s.name for s in theirs.surfaces]:
                raise CreepageError("Those washes have different surfaces. Amend each by itself.")
            pairs = zip(own.surfaces, theirs.surfaces, strict=True)
            surfaces = tuple(replace(beaker, area_cm2=kept.area_cm2) for kept, beaker in pairs)
            _recompute(correction, wash, replace(own, surfaces=surfaces), scheme_of(campaign))
    return correction


def move_wash(
    campaign: Campaign, wrong: str, right: str, reason: str, operator: str | None = None
) -> Correction:
    """Withdraw a wash from the coating that it was stored on, and give it to the right one."""
    with correcting(campaign, reason, operator) as correction:
        wash, coating = wash_of(campaign, wrong), campaign.get(Coating, right)
        if taken := campaign.find(Wash, coating=coating.id):
            raise CreepageError(
                f"Coating {coating.id} has a wash already ({taken.id}). Swap the two beakers, or"
                " move that wash first."
            )
        if wash.simulated != coating.simulated:
            raise CreepageError(
                f"Only one of {wash.id} and {coating.id} is simulated. Check the coating's id."
            )
        correction.amend(wash, coating=coating.id)
        was, now = (
            campaign.get(Specimen, each.specimen)
            for each in (campaign.get(Coating, wash.coating), coating)
        )
        if now.area_cm2 and now.area_cm2 != was.area_cm2:
            _change_area(correction, campaign.get(Wash, wash.id), was.area_cm2, now.area_cm2)
        elif was.id != now.id and not now.area_cm2:
            correction.left.append(f"{now.id} has no washed area. Check the area of this wash.")
        correction.left.append(f"{wash.coating} has no ESDD now, and waits for its own wash.")
    return correction


def amend_overvoltage_curve(
    campaign: Campaign, specimen_id: str, curve: str, reason: str, operator: str | None = None
) -> Correction:
    """It applies from the specimen's next mounting."""
    with correcting(campaign, reason, operator) as correction:
        specimen = campaign.get(Specimen, specimen_id)
        if specimen.continuous_kv is None:
            raise CreepageError(f"Specimen {specimen.id} has no continuous operating voltage.")
        correction.amend(specimen, overvoltage_curve=parse_curve(curve, specimen.continuous_kv))
    return correction


def amend_area(
    campaign: Campaign,
    specimen_id: str,
    area_cm2: float,
    reason: str,
    operator: str | None = None,
    *,
    progress: Progress = no_progress,
) -> Correction:
    """Correct a specimen's washed area, and each of its washes that used the old one."""
    check_area(area_cm2)
    with correcting(campaign, reason, operator) as correction:
        correct_area(correction, campaign.get(Specimen, specimen_id), area_cm2, progress)
    return correction


def correct_area(
    correction: Correction, specimen: Specimen, area_cm2: float, progress: Progress
) -> None:
    campaign = correction.campaign
    correction.amend(specimen, area_cm2=area_cm2)
    coatings = campaign.all(Coating, specimen=specimen.id)
    for done, coating in enumerate(coatings):
        progress(done / len(coatings), f"Recomputing {coating.id}")
        if wash := campaign.find(Wash, coating=coating.id):
            _change_area(correction, wash, specimen.area_cm2, area_cm2)


def _change_area(correction: Correction, wash: Wash, old_cm2: float | None, new_cm2: float) -> None:
    """Only if the wash used the old area."""
    inputs = _readings(wash) if wash.inputs else None
    if inputs and math.isclose(inputs.area_cm2, old_cm2 or 0):
        surfaces = tuple(
            replace(each, area_cm2=new_cm2 * (each.area_cm2 / inputs.area_cm2))
            for each in inputs.surfaces
        )
        scheme = scheme_of(correction.campaign)
        _recompute(correction, wash, replace(inputs, surfaces=surfaces), scheme)
    else:
        why = f"has its own area, {inputs.area_cm2:g} cm²" if inputs else "has no readings"
        correction.left.append(f"Not recomputed: the wash of {wash.coating} {why}.")


def amend_salt(
    campaign: Campaign, coating_id: str, nacl_g: float, reason: str, operator: str | None = None
) -> Correction:
    """Correct the NaCl in a coating's slurry, and so in its whole batch."""
    require_between(nacl_g, 0, 100_000, "g", "An amount of NaCl")
    with correcting(campaign, reason, operator) as correction:
        named = campaign.get(Coating, coating_id)
        for coating in campaign.all(Coating, batch=named.batch) if named.batch else [named]:
            correction.amend(coating, nacl_g=nacl_g)
    return correction


def choose_scheme(
    campaign: Campaign, scheme: ClassScheme, reason: str, operator: str | None = None
) -> Correction:
    """The campaign keeps a copy of the scheme, so later edits to its file change nothing."""
    with correcting(campaign, reason, operator) as correction:
        # Store the default scheme first, so that the first choice is recorded as an amendment.
        setting = campaign.find(CampaignSetting, id=SCHEME_SETTING) or campaign.add(
            CampaignSetting(id=SCHEME_SETTING, value=PAPER.model_dump(mode="json"))
        )
        correction.amend(setting, value=scheme.model_dump(mode="json"))
        for wash in campaign.all(Wash):
            _reflag(correction, wash, scheme)
        if stated := stated_classes(campaign):
            correction.left.append(
                f"Not recomputed: {len(stated)} coatings have no ESDD, and keep their class's name."
            )
    return correction


def _readings(wash: Wash) -> WashInputs:
    if not wash.inputs:
        raise CreepageError(
            f"The ESDD of {wash.coating} came without its readings. Amend the ESDD itself."
        )
    return WashInputs.from_json(wash.inputs)


def _changed(inputs: WashInputs, change: TypedSurface) -> WashInputs:
    names, chosen = [each.name.casefold() for each in inputs.surfaces], change.name.casefold()
    if chosen and chosen not in names:
        raise CreepageError(f"Its wash has no surface {change.name!r}.")
    if not chosen and len(names) > 1 and change.is_of_one_beaker:
        raise CreepageError(f"Say which surface to correct: {' or '.join(names)}.")
    surfaces = tuple(
        change.applied_to(each) if chosen in ("", name) else each
        for name, each in zip(names, inputs.surfaces, strict=True)
    )
    return replace(inputs, surfaces=surfaces)


def _recompute(correction: Correction, wash: Wash, inputs: WashInputs, scheme: ClassScheme) -> None:
    """Flags that did not come from the readings, such as a failed meter check, stay."""
    from_readings = work_out(_readings(wash), scheme).flags
    fields = work_out(inputs, scheme).wash_fields()
    fields["flags"] += [flag for flag in wash.flags if flag not in from_readings]
    if set(fields["flags"]) == set(wash.flags):
        del fields["flags"]
    correction.amend(wash, **fields)


def _reflag(correction: Correction, wash: Wash, scheme: ClassScheme) -> None:
    flags = [flag for flag in wash.flags if not flag.startswith(STRADDLES)]
    flags += straddle_flags(wash.esdd_mg_cm2, wash.uncertainty_mg_cm2, scheme)
    if set(flags) != set(wash.flags):
        correction.amend(wash, flags=flags)
