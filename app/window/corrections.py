"""Forms for amendments. Each asks for a reason, and shows what it changed and made stale."""

from collections.abc import Callable
from functools import partial

from app.window.file_dialogs import file_to_open
from app.window.forms import Task, Values
from app.window.workspace import Workspace
from calibration import amend_gains, amend_labels
from calibration.correction import Correction
from calibration.meter_check import withdraw_check
from calibration.register import period
from calibration.typed_surface import TypedSurface
from creepage.overvoltage import EXAMPLE
from creepage.progress import Progress
from creepage.severity import SHIPPED, load_scheme, scheme_of
from creepage.units import parse_number, parse_quantity
from protocols.prompts import Field

REASON = Field("reason", "Reason", hint="What was wrong. It is kept with the old value.")
DAYS = (
    Field("since", "First day", hint="2027-03-01, or empty for all"),
    Field("until", "Last day", hint="2027-03-05, or empty for all"),
)


def _correct(
    workspace: Workspace,
    title: str,
    fields: tuple[Field, ...],
    amend: Callable[..., Correction],
    arguments: Callable[[Values], tuple[object, ...]],
    options: Callable[[Values, Progress], dict[str, object]] = lambda typed, progress: {},
    note: str = "",
) -> Task:
    """Every `amend` takes the campaign, its own arguments, the reason and the operator."""
    campaign = workspace.writer

    def work(typed: Values, progress: Progress) -> str:
        more = options(typed, progress)
        done = amend(campaign, *arguments(typed), typed["reason"], workspace.operator, **more)
        return "\n".join([*done.lines(), ""])

    return Task(workspace, title, (*fields, REASON), work, note)


def _correct_quantity(
    workspace: Workspace,
    title: str,
    record: str,
    field: Field,
    unit: str,
    amend: Callable[..., Correction],
) -> Task:
    """One typed quantity of one record. The field's name is what messages call it."""

    def arguments(typed: Values) -> tuple[object, ...]:
        return record, parse_quantity(typed[field.name], unit, field.name)

    return _correct(workspace, title, (field,), amend, arguments)


def _over_days(typed: Values, progress: Progress) -> dict[str, object]:
    return {"period": period(typed["since"] or None, typed["until"] or None), "progress": progress}


def correct_readings(workspace: Workspace, coatings: list[str], fields: tuple[Field, ...]) -> Task:
    def arguments(typed: Values) -> tuple[object, ...]:
        return coatings, [TypedSurface(**{field.name: typed[field.name] for field in fields})]

    named = ", ".join(coatings[:8]) + " …" * (len(coatings) > 8)
    note = f"For {named}. Type only what was wrong; empty fields stay as they are."
    return _correct(
        workspace, "Correct the readings", fields, amend_labels.amend_washes, arguments, note=note
    )


def correct_esdd(workspace: Workspace, coating: str) -> Task:
    title, field = (
        "Correct an imported ESDD",
        Field("ESDD", f"ESDD of {coating}", hint="0.12 mg/cm2", unit="mg/cm²"),
    )
    return _correct_quantity(workspace, title, coating, field, "mg/cm^2", amend_labels.amend_esdd)


def correct_class(workspace: Workspace, coating: str) -> Task:
    field = Field("class", f"Class of {coating}", choices=scheme_of(workspace.campaign).names)
    amend = amend_labels.amend_stated_class
    return _correct(
        workspace, "Correct the class", (field,), amend, lambda typed: (coating, typed["class"])
    )


def correct_salt(workspace: Workspace, coating: str) -> Task:
    title, field = "Correct the slurry", Field("NaCl", f"NaCl in {coating}", hint="30 g", unit="g")
    return _correct_quantity(workspace, title, coating, field, "g", amend_labels.amend_salt)


def correct_area(workspace: Workspace, specimen: str) -> Task:
    title, field = (
        "Correct the washed area",
        Field("area", f"Area of {specimen}", hint="500 cm2", unit="cm²"),
    )
    return _correct_quantity(workspace, title, specimen, field, "cm^2", amend_labels.amend_area)


def correct_overvoltage_curve(workspace: Workspace) -> Task:
    return _correct(
        workspace,
        "Correct an overvoltage curve",
        (Field("specimen", "Specimen", hint="A1"), Field("curve", "Time above Uc", hint=EXAMPLE)),
        amend_labels.amend_overvoltage_curve,
        lambda typed: (typed["specimen"], typed["curve"]),
        note="Take it from the maker's data sheet. It applies from the next mounting.",
    )


def swap_beakers(workspace: Workspace, coatings: list[str]) -> Task:
    first, second = [*coatings, "", ""][:2]
    return _correct(
        workspace,
        "Swap two beakers",
        (Field("first", "One coating", first), Field("second", "The other", second)),
        amend_labels.swap_beakers,
        lambda typed: (typed["first"], typed["second"]),
    )


def correct_shunt(workspace: Workspace) -> Task:
    ohms = partial(parse_quantity, unit="ohm", what="shunt")
    return _correct(
        workspace,
        "Correct the shunt",
        (
            Field("was", "Stored as", hint="10 kΩ", unit="kΩ"),
            Field("to", "True value", hint="9.87 kΩ", unit="kΩ"),
            *DAYS,
        ),
        amend_gains.amend_shunt,
        lambda typed: (ohms(typed["was"]), ohms(typed["to"])),
        _over_days,
    )


def correct_divider(workspace: Workspace) -> Task:
    return _correct(
        workspace,
        "Correct the divider",
        (Field("was", "Stored ratio", hint="1000"), Field("to", "True ratio", hint="1012"), *DAYS),
        amend_gains.amend_divider,
        lambda typed: (parse_number(typed["was"]), parse_number(typed["to"])),
        _over_days,
    )


def withdraw_meter_check(workspace: Workspace) -> Task:
    fields = (Field("check", "Check", hint="K0001"),)
    return _correct(
        workspace, "Withdraw a meter check", fields, withdraw_check, lambda typed: (typed["check"],)
    )


def choose_classes(workspace: Workspace, own_file: bool = False) -> Task | None:
    choices = tuple(SHIPPED)
    if own_file:
        if not (path := file_to_open(workspace.jobs, "Open a class scheme", "TOML (*.toml)")):
            return None
        choices = (str(path),)
    return _correct(
        workspace,
        "Choose the classes",
        (Field("scheme", "Scheme", choices=choices),),
        amend_labels.choose_scheme,
        lambda typed: (load_scheme(typed["scheme"]),),
    )
