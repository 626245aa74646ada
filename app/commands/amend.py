"""Corrections. Each keeps the old value, and recomputes what depends on it."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

import typer

from app.cli import (
    CampaignOption,
    FirstDayOption,
    JsonOption,
    LastDayOption,
    OperatorOption,
    ReasonOption,
    print_json,
    progress_bar,
    with_options,
)
from app.commands.wash_options import Typed, typed_wash
from calibration.amend_gains import amend_divider, amend_shunt
from calibration.amend_labels import (
    amend_area,
    amend_esdd,
    amend_overvoltage_curve,
    amend_salt,
    amend_stated_class,
    amend_washes,
    choose_scheme,
    move_wash,
    swap_beakers,
    washes_read,
)
from calibration.amend_outcome import amend_outcome
from calibration.correction import Correction
from calibration.meter_check import withdraw_check
from calibration.register import period
from creepage import open_campaign
from creepage.campaign.records import Arcing, Result
from creepage.errors import CreepageError
from creepage.overvoltage import EXAMPLE
from creepage.severity import load_scheme
from creepage.units import parse_number, parse_quantity

Correct = Callable[..., Correction]
Was = Annotated[str, typer.Option(help="The value that the captures were stored with.")]
To = Annotated[str, typer.Option(help="The true value.")]


@dataclass(frozen=True)
class Amending:
    """The options that every correction has."""

    campaign: CampaignOption
    reason: ReasonOption
    operator: OperatorOption = None
    json: JsonOption = False

    def apply(self, correct: Correct, *values: Any, **options: Any) -> None:
        self._print(self._corrected(correct, *values, **options))

    def apply_to_many(self, correct: Correct, *values: Any, **options: Any) -> None:
        with progress_bar() as progress:
            done = self._corrected(correct, *values, progress=progress, **options)
        self._print(done)

    def _corrected(self, correct: Correct, *values: Any, **options: Any) -> Correction:
        with open_campaign(self.campaign, write=True, create=False) as opened:
            return correct(opened, *values, self.reason, self.operator, **options)

    def _print(self, done: Correction) -> None:
        if not self.json:
            return print(*done.lines(), sep="\n")
        print_json(
            {
                "amendments": [asdict(each) for each in done.amendments],
                "reclassified": done.reclassified,
                "not_recomputed": done.left,
                "stale": [asdict(each) for each in done.stale],
            }
        )


@with_options(typed_wash)
@with_options(Amending)
def wash(
    amending: Amending,
    typed: Typed,
    coatings: Annotated[list[str] | None, typer.Argument(help="Coating or wash ids.")] = None,
    since: FirstDayOption = None,
    until: LastDayOption = None,
) -> None:
    if coatings and (since or until):
        raise CreepageError("Name coatings, or give days, but not both.")
    if since or until:
        with open_campaign(amending.campaign) as opened:
            coatings = [each.coating for each in washes_read(opened, *period(since, until))]
    method = {"b_source": typed.b_source, "uncertainties": typed.uncertainties}
    amending.apply_to_many(amend_washes, coatings or [], typed.surfaces, **method)


@with_options(Amending)
def swap(amending: Amending, first: str, second: str) -> None:
    amending.apply(swap_beakers, first, second)


@with_options(Amending)
def move(
    amending: Amending,
    coating: Annotated[str, typer.Argument(help="The coating that it was stored on.")],
    to: Annotated[str, typer.Option(help="The coating that was washed.")],
) -> None:
    amending.apply(move_wash, coating, to)


@with_options(Amending)
def area(amending: Amending, specimen: str, to: To) -> None:
    amending.apply(amend_area, specimen, parse_quantity(to, "cm^2", "area"))


@with_options(Amending)
def overvoltage(
    amending: Amending,
    specimen: str,
    to: Annotated[str, typer.Option(help=f'The maker\'s curve, such as "{EXAMPLE}".')],
) -> None:
    amending.apply(amend_overvoltage_curve, specimen, to)


@with_options(Amending)
def esdd(amending: Amending, coating: str, to: To) -> None:
    amending.apply(amend_esdd, coating, parse_quantity(to, "mg/cm^2", "ESDD"))


@with_options(Amending)
def stated_class(amending: Amending, coating: str, to: To) -> None:
    amending.apply(amend_stated_class, coating, to)


@with_options(Amending)
def salt(amending: Amending, coating: str, to: To) -> None:
    amending.apply(amend_salt, coating, parse_quantity(to, "g", "NaCl"))


@with_options(Amending)
def shunt(
    amending: Amending,
    was: Was,
    to: To,
    since: FirstDayOption = None,
    until: LastDayOption = None,
    position: Annotated[
        int | None, typer.Option(help="Whose shunt, if several positions had that value.")
    ] = None,
) -> None:
    old, new = (parse_quantity(text, "ohm", "shunt") for text in (was, to))
    amending.apply_to_many(amend_shunt, old, new, period=period(since, until), position=position)


@with_options(Amending)
def divider(
    amending: Amending, was: Was, to: To, since: FirstDayOption = None, until: LastDayOption = None
) -> None:
    amending.apply_to_many(
        amend_divider, parse_number(was), parse_number(to), period=period(since, until)
    )


@with_options(Amending)
def outcome(
    amending: Amending,
    test: Annotated[str, typer.Argument(help="The id of its run or of its outcome.")],
    to: Annotated[
        Literal["withstood", "flashover", "failed", "cut-short"] | None,
        typer.Option(help="The true result."),
    ] = None,
    arcing: Annotated[Arcing | None, typer.Option(help="How much it truly arced.")] = None,
    withdrawn: Annotated[
        bool | None, typer.Option("--withdraw/--reinstate", help="Whether it is left out.")
    ] = None,
) -> None:
    result = Result(to.replace("-", " ")) if to else None
    amending.apply(amend_outcome, test, result=result, arcing=arcing, withdrawn=withdrawn)


@with_options(Amending)
def classes(
    amending: Amending,
    scheme: Annotated[str, typer.Argument(help="A shipped scheme's name, or a TOML file.")],
) -> None:
    amending.apply(choose_scheme, load_scheme(scheme))


@with_options(Amending)
def withdraw(amending: Amending, check: str) -> None:
    amending.apply(withdraw_check, check)
