"""Forms for amendments. Each shows what is stored, asks for a reason, and says what it changed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QComboBox

from app.window.answers import correction_blocks
from app.window.document import Answer
from app.window.file_dialogs import file_to_open
from app.window.forms import Task, Values
from app.window.workspace import Workspace
from calibration import amend_gains, amend_labels
from calibration.correction import Correction
from calibration.meter_check import withdraw_check
from calibration.register import meter_checks, period, when
from calibration.stored_values import GainInUse, describe_washes, gains_in_use, surfaces_of
from calibration.typed_surface import TypedSurface
from creepage.campaign.records import Check, Coating, Photo, Specimen, Wash
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.overvoltage import EXAMPLE, describe_curve
from creepage.progress import Progress
from creepage.severity import SHIPPED, ClassScheme, load_scheme, scheme_of
from creepage.units import parse_number, parse_quantity
from protocols.prompts import Field
from protocols.specimen_corrections import withdraw_photo
from protocols.washing import coatings_to_wash

ALL = "all"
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

    def work(typed: Values, progress: Progress) -> Answer:
        more = options(typed, progress)
        done = amend(campaign, *arguments(typed), typed["reason"], workspace.operator, **more)
        return correction_blocks(done)

    return Task(workspace, title, (*fields, REASON), work, note)


def _correct_quantity(
    workspace: Workspace,
    title: str,
    record: str,
    field: Field,
    amend: Callable[..., Correction],
    stored: Callable[[Campaign], float | None],
    note: str = "",
) -> None:
    """One typed quantity of one record. The field's name is what messages call it."""

    def arguments(typed: Values) -> tuple[object, ...]:
        return record, parse_quantity(typed[field.name], field.unit, field.name)

    def ask(value: float | None) -> None:
        now = "" if value is None else f"{value:.10g} {field.unit}"
        about = f"Stored now: {now or 'nothing'}. {note}".strip()
        _correct(workspace, title, (replace(field, default=now),), amend, arguments, note=about)

    workspace.read(stored, ask)


def _over_days(typed: Values, progress: Progress) -> dict[str, object]:
    return {"period": period(typed["since"] or None, typed["until"] or None), "progress": progress}


def _with_washes(
    workspace: Workspace, coatings: list[str], ask: Callable[[list[Wash]], object]
) -> None:
    workspace.read(lambda campaign: [amend_labels.wash_of(campaign, id) for id in coatings], ask)


def correct_readings(workspace: Workspace, coatings: list[str], fields: tuple[Field, ...]) -> None:
    """The readings of one beaker are filled in. Those of several are listed above the form."""

    def ask(washes: list[Wash]) -> None:
        surfaces = surfaces_of(washes[0])
        is_one = len(washes) == len(surfaces) == 1
        stored = surfaces[0] if is_one else TypedSurface()
        filled = tuple(replace(field, default=getattr(stored, field.name)) for field in fields)
        if len(surfaces) > 1:
            filled = (Field("name", "Surface", choices=(ALL, *(s.name for s in surfaces))), *filled)

        def arguments(typed: Values) -> tuple[object, ...]:
            changed = {f.name: typed[f.name] for f in filled if typed[f.name] != offered[f.name]}
            if changed.get("blank") == "":
                changed |= {"blank": "none", "blank_temperature": offered["blank_temperature"]}
            if emptied := next((f for f in filled if changed.get(f.name) == ""), None):
                raise CreepageError(f"{emptied.label} cannot be removed. Type the true value.")
            return coatings, [TypedSurface(**changed)]

        how = "Change what is wrong." if is_one else "Type only what was wrong."
        note = f"Stored now:\n{describe_washes(washes)}\n\n{how}"
        amend = amend_labels.amend_washes
        task = _correct(workspace, "Correct the readings", filled, amend, arguments, note=note)
        offered = task.form.values()

    _with_washes(workspace, coatings, ask)


def correct_esdd(workspace: Workspace, coating: str) -> None:
    _correct_quantity(
        workspace,
        "Correct an imported ESDD",
        coating,
        Field("ESDD", f"ESDD of {coating}", unit="mg/cm²"),
        amend_labels.amend_esdd,
        lambda campaign: amend_labels.wash_of(campaign, coating).esdd_mg_cm2,
    )


def correct_class(workspace: Workspace, coating: str) -> None:
    def ask(found: tuple[ClassScheme, Coating]) -> None:
        names, stated = found[0].names, found[1].stated_class
        _correct(
            workspace,
            "Correct the class",
            (Field("class", f"Class of {coating}", stated, choices=names),),
            amend_labels.amend_stated_class,
            lambda typed: (coating, typed["class"]),
            note=f"Stored now: {stated or 'no class'}.",
        )

    workspace.read(lambda campaign: (scheme_of(campaign), campaign.get(Coating, coating)), ask)


def correct_salt(workspace: Workspace, coating: str) -> None:
    _correct_quantity(
        workspace,
        "Correct the slurry",
        coating,
        Field("NaCl", f"NaCl in {coating}", hint="30 g", unit="g"),
        amend_labels.amend_salt,
        lambda campaign: campaign.get(Coating, coating).nacl_g,
        "Any other coatings from the same batch are corrected with it.",
    )


def correct_area(workspace: Workspace, specimen: str) -> None:
    _correct_quantity(
        workspace,
        "Correct the washed area",
        specimen,
        Field("area", f"Area of {specimen}", hint="500 cm2", unit="cm²"),
        amend_labels.amend_area,
        lambda campaign: campaign.get(Specimen, specimen).area_cm2,
    )


def correct_overvoltage_curve(workspace: Workspace) -> None:
    def ask(specimens: list[Specimen]) -> None:
        curves = {s.id: describe_curve(s.overvoltage_curve) for s in specimens if s.continuous_kv}
        if not curves:
            raise CreepageError("No specimen of this campaign has a continuous operating voltage.")
        first = next(iter(curves.values()))
        form = _correct(
            workspace,
            "Correct an overvoltage curve",
            (
                Field("specimen", "Specimen", choices=tuple(curves)),
                Field("curve", "Time above Uc", first, EXAMPLE),
            ),
            amend_labels.amend_overvoltage_curve,
            lambda typed: (typed["specimen"], typed["curve"]),
            note="Take it from the maker's data sheet. It applies from the next mounting.",
        ).form
        choice = form.inputs["specimen"]
        assert isinstance(choice, QComboBox)
        choice.currentTextChanged.connect(lambda name: form.fill(curve=curves[name]))

    workspace.read(lambda campaign: campaign.all(Specimen), ask)


def swap_beakers(workspace: Workspace, coatings: list[str]) -> None:
    first, second = [*coatings, "", ""][:2]

    def ask(washes: list[Wash]) -> None:
        _correct(
            workspace,
            "Swap two beakers",
            (Field("first", "One coating", first), Field("second", "The other", second)),
            amend_labels.swap_beakers,
            lambda typed: (typed["first"], typed["second"]),
            note=f"Stored now:\n{describe_washes(washes)}",
        )

    _with_washes(workspace, coatings[:2], ask)


def move_wash(workspace: Workspace, coating: str) -> None:
    def ask(found: tuple[Wash, list[Coating]]) -> None:
        wash, run = found[0], workspace.runner.run if workspace.runner.active else None
        ids = {
            f"{each.id} on {each.specimen}, coated {when(each.at)}": each.id
            for each in reversed(found[1])
            if not (run and run.specimen == each.specimen)
        }
        if not ids:
            raise CreepageError(
                "No other coating waits for its wash. Pause its run if it is on the bench, or"
                " choose Swapped beakers if it has an ESDD too."
            )
        _correct(
            workspace,
            "Move the wash",
            (Field("right", "It belongs to", choices=tuple(ids)),),
            amend_labels.move_wash,
            lambda typed: (wash.id, ids[typed["right"]]),
            note=f"Stored now:\n{describe_washes([wash])}\n\n{coating} will have no ESDD.",
        )

    workspace.read(
        lambda campaign: (amend_labels.wash_of(campaign, coating), coatings_to_wash(campaign)), ask
    )


def _correct_gain(
    workspace: Workspace, what: str, stored_as: str, true: Field, amend: Callable[..., Correction]
) -> None:
    """`stored_as` is the field of the captures. A ratio has no unit, and a shunt is in ohms."""

    def ask(in_use: list[GainInUse]) -> None:
        if not in_use:
            raise CreepageError(f"No capture of this campaign was stored with a {what}.")
        ohms = " Ω" * bool(true.unit)
        values = {}
        for each in in_use:
            where = f" at position {each.position}" * bool(each.position)
            values[f"{each.value:.10g}{ohms}{where} (records: {each.records})"] = each

        def options(typed: Values, progress: Progress) -> dict[str, object]:
            position = values[typed["was"]].position
            return _over_days(typed, progress) | ({"position": position} if position else {})

        read = partial(parse_quantity, unit="ohm", what=what) if true.unit else parse_number
        _correct(
            workspace,
            f"Correct the {what}",
            (Field("was", "Stored now", choices=tuple(values)), true, *DAYS),
            amend,
            lambda typed: (values[typed["was"]].value, read(typed["to"])),
            options,
        )

    workspace.read(partial(gains_in_use, field=stored_as), ask)


def correct_shunt(workspace: Workspace) -> None:
    true = Field("to", "True value", hint="9.87 kΩ", unit="kΩ")
    _correct_gain(workspace, "shunt", "shunt_ohm", true, amend_gains.amend_shunt)


def correct_divider(workspace: Workspace) -> None:
    true = Field("to", "True ratio", hint="1012")
    _correct_gain(workspace, "divider", "voltage_gain", true, amend_gains.amend_divider)


def withdraw_meter_check(workspace: Workspace) -> None:
    def ask(checks: list[Check]) -> None:
        if not checks:
            raise CreepageError("The campaign has no meter check to withdraw.")
        ids = {
            f"{each.id} of {when(each.at)}: {'passed' if each.passed else 'failed'}": each.id
            for each in reversed(checks)
        }
        fields, title = (Field("check", "Check", choices=tuple(ids)),), "Withdraw a meter check"
        _correct(workspace, title, fields, withdraw_check, lambda typed: (ids[typed["check"]],))

    workspace.read(meter_checks, ask)


def withdraw_a_photo(workspace: Workspace, photo: Photo) -> None:
    note = f"{photo.source} leaves the register of {photo.specimen}. Its file is not deleted."
    _correct(workspace, "Withdraw the photo", (), withdraw_photo, lambda _: (photo.id,), note=note)


def choose_classes(workspace: Workspace, own_file: bool = False) -> None:
    choices = tuple(SHIPPED)
    if own_file:
        if not (path := file_to_open(workspace.jobs, "Open a class scheme", "TOML (*.toml)")):
            return
        choices = (str(path),)

    def ask(scheme: ClassScheme) -> None:
        _correct(
            workspace,
            "Choose the classes",
            (Field("scheme", "Scheme", choices=choices),),
            amend_labels.choose_scheme,
            lambda typed: (load_scheme(typed["scheme"]),),
            note=f"In use now: {scheme.name}, with the classes {', '.join(scheme.names)}.",
        )

    workspace.read(scheme_of, ask)
