"""The specimen register."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from app.cli import CampaignOption, JsonOption, OperatorOption, print_json, with_options
from app.commands.amend import Amending
from calibration.register import when
from creepage.campaign.photo_files import name_of
from creepage.campaign.photos import MAX_PHOTO_MB
from creepage.campaign.records import login_name
from creepage.campaign.store import open_campaign
from creepage.errors import CreepageError
from creepage.overvoltage import EXAMPLE
from protocols.specimen_corrections import amend_specimen, withdraw_photo
from protocols.specimen_history import history_of, register
from protocols.specimens import add_photos, add_specimen

Name = Annotated[str, typer.Argument(help="The specimen's name.")]
PHOTO_HELP = f"A JPEG or PNG file of up to {MAX_PHOTO_MB} MB."


@dataclass(frozen=True)
class Nameplate:
    kind: Annotated[str | None, typer.Option(help="arrester, insulator or trough.")] = None
    maker: Annotated[str | None, typer.Option(help="Who made it.")] = None
    model: Annotated[str | None, typer.Option(help="The maker's name for its type.")] = None
    serial_number: Annotated[str | None, typer.Option("--serial", help="Its serial number.")] = None
    rated_kv: Annotated[str | None, typer.Option("--rated", help='Such as "11 kV".')] = None
    continuous_kv: Annotated[
        str | None, typer.Option("--continuous", help='Uc, such as "9 kV".')
    ] = None
    overvoltage_curve: Annotated[
        str | None, typer.Option("--overvoltage", help=f'The time above Uc, such as "{EXAMPLE}".')
    ] = None
    area_cm2: Annotated[
        str | None, typer.Option("--area", help='The washed area, such as "500 cm2".')
    ] = None
    creepage_mm: Annotated[str | None, typer.Option("--creepage", help='Such as "300 mm".')] = None
    housing: Annotated[str | None, typer.Option(help="Its material.")] = None
    impulse_ka: Annotated[str | None, typer.Option("--impulse", help='Such as "10 kA".')] = None
    varistors: Annotated[str | None, typer.Option(help="How many.")] = None
    form_factor: Annotated[str | None, typer.Option(help="A number.")] = None
    note: Annotated[str | None, typer.Option(help="Anything else.")] = None

    @property
    def typed(self) -> dict[str, str]:
        return {key: text for key, text in asdict(self).items() if text is not None}


@with_options(Nameplate)
def add(
    nameplate: Nameplate,
    name: Name,
    campaign: CampaignOption,
    photo: Annotated[list[Path] | None, typer.Option(help=f"{PHOTO_HELP} It repeats.")] = None,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="It is for the simulated bench only.")
    ] = False,
    operator: OperatorOption = None,
    as_json: JsonOption = False,
) -> None:
    """Without --kind it is an arrester. A test asks for whatever else it needs."""
    stamp = {"operator": operator or login_name(), "simulated": simulated}
    with open_campaign(campaign, write=True) as opened:
        specimen = add_specimen(opened, name, nameplate.typed, photo or (), **stamp)
    if as_json:
        return print_json(asdict(specimen))
    print(f"Registered {specimen.kind} {specimen.id}{' (SIMULATED)' * simulated}.")


def photo(
    name: Name,
    files: Annotated[list[Path], typer.Argument(help=PHOTO_HELP)],
    campaign: CampaignOption,
    caption: Annotated[str, typer.Option(help="What it shows.")] = "",
    operator: OperatorOption = None,
) -> None:
    with open_campaign(campaign, write=True, create=False) as opened:
        for added in add_photos(opened, name, files, caption, operator):
            print(f"{added.source} is photo {added.id} of {added.specimen}.")


def list_specimens(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    with open_campaign(campaign) as opened:
        rows = register(opened, time.time())
    if as_json:
        listed = [asdict(r.specimen) | {"coatings": r.coatings, "state": r.state} for r in rows]
        return print_json({"specimens": listed})
    if not rows:
        print("No specimen is registered.")
    for row in rows:
        each = row.specimen
        serial = each.serial_number and f"serial number {each.serial_number}"
        facts = (each.kind, each.maker, each.model, serial, f"coatings: {row.coatings}", row.state)
        print(f"{each.id}{' SIMULATED' * each.simulated}: {', '.join(filter(None, facts))}")


def show(name: Name, campaign: CampaignOption, as_json: JsonOption = False) -> None:
    with open_campaign(campaign) as opened:
        found = history_of(opened, name)
    files = {each.id: str(campaign / name_of(each)) for each in found.photos}
    if as_json:
        return print_json(
            {
                "specimen": asdict(found.specimen),
                "former_names": found.former_names,
                "photos": [asdict(each) | {"file": files[each.id]} for each in found.photos],
                "history": [asdict(event) for event in found.events],
            }
        )
    print(found.specimen.id + " SIMULATED" * found.specimen.simulated)
    for label, text in (*found.nameplate, *((f"Photo {id}", file) for id, file in files.items())):
        print(f"  {label}: {text}")
    print("History")
    for event in found.events:
        details = f": {event.details}" if event.details else ""
        print(f"  {when(event.at)}  {event.what} {event.record}{details} ({event.operator})")


@with_options(Amending)
@with_options(Nameplate)
def amend(
    nameplate: Nameplate,
    amending: Amending,
    specimen: Name,
    name: Annotated[str | None, typer.Option(help="Its new name.")] = None,
) -> None:
    """Give only what was wrong. An empty text removes a value."""
    typed = nameplate.typed | ({} if name is None else {"name": name})
    if not typed:
        raise CreepageError('Say what to correct, such as --name A3 or --area "510 cm2".')
    amending.apply_to_many(amend_specimen, specimen, typed)


@with_options(Amending)
def withdraw(
    amending: Amending, photo: Annotated[str, typer.Argument(help="Its id, such as F0001.")]
) -> None:
    amending.apply(withdraw_photo, photo)
