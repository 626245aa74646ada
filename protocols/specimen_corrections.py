"""Correcting the specimen register: any value, the name, and photos."""

from collections.abc import Mapping
from dataclasses import replace

from calibration.amend_labels import correct_area
from calibration.correction import Correction, correcting
from creepage.campaign.records import Photo, Specimen
from creepage.campaign.specimen_names import rename
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.progress import Progress, no_progress
from protocols.journal.history import open_runs
from protocols.specimens import (
    REGISTER,
    as_typed,
    checked_name,
    needed_for_a_test,
    read_facts,
    require_free_name,
    require_plausible,
    require_specimen,
)


def amend_specimen(
    campaign: Campaign,
    name: str,
    typed: Mapping[str, str],
    reason: str,
    operator: str | None = None,
    *,
    progress: Progress = no_progress,
) -> Correction:
    """`typed` holds fields of the register, and "name". An empty text removes a value.

    No session may be working on a specimen while it is renamed.
    """
    with correcting(campaign, reason, operator) as correction:
        specimen = require_specimen(campaign, name)
        # A value that is shown rounded, and sent back as it was, is no correction.
        changed = {
            key: text
            for key, text in typed.items()
            if key != "name" and text.strip() != as_typed(key, getattr(specimen, key))
        }
        facts = read_facts(changed, specimen)
        _require_usable(campaign, specimen, replace(specimen, **facts))
        if facts.get("area_cm2"):
            correct_area(correction, specimen, facts["area_cm2"], progress)
        correction.amend(specimen, **facts)
        if (new_name := checked_name(typed.get("name", specimen.id))) != specimen.id:
            require_free_name(campaign, new_name, but=specimen.id)
            rename(campaign, specimen, new_name, correction.reason, operator)
    return correction


def withdraw_photo(
    campaign: Campaign, id: str, reason: str, operator: str | None = None
) -> Correction:
    """It leaves the register. Its record and its file stay, but the file is no longer checked."""
    with correcting(campaign, reason, operator) as correction:
        correction.amend(campaign.get(Photo, id), withdrawn=correction.reason)
    return correction


def _require_usable(campaign: Campaign, before: Specimen, after: Specimen) -> None:
    require_plausible(after)
    for key in needed_for_a_test(after):
        if getattr(after, key) is None and getattr(before, key) is not None:
            raise CreepageError(
                f"The {REGISTER[key][0].lower()} of {before.id} cannot be left empty, because"
                " its tests need it. Type the true value."
            )
    for run in open_runs(campaign) if after.kind != before.kind else ():
        if run.specimen == before.id:
            raise CreepageError(
                f"Specimen {before.id} is in run {run.id}, whose recipe is for the kind"
                f" {before.kind}. Finish or abort that run first."
            )
