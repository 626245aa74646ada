"""The equipment register, class schemes, planning, layer conductivity and the self-test."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from app.cli import (
    CampaignOption,
    FirstDayOption,
    JsonOption,
    OperatorOption,
    cli,
    group,
    print_json,
)
from creepage import __version__
from creepage.errors import CreepageError
from creepage.units import parse_number, parse_quantity

equipment = group("The equipment register, and checks of the conductivity meter.")
cli.add_typer(equipment, name="equipment", no_args_is_help=True)


@equipment.command("add")
def add_entry(
    role: Annotated[str, typer.Argument(help="Such as shunt, divider, scope or meter.")],
    name: Annotated[str, typer.Argument(help="Its model and serial number.")],
    campaign: CampaignOption,
    certificate: Annotated[str, typer.Option(help="Its calibration certificate.")] = "",
    due: Annotated[str | None, typer.Option(help="The certificate's last day.")] = None,
    since: FirstDayOption = None,
    operator: OperatorOption = None,
) -> None:
    """Put an instrument, or its new certificate, into service."""
    from calibration.register import add_equipment, parse_day, period
    from creepage import open_campaign

    last_day = parse_day(due, "The due date") if due else None
    start = period(since, None)[0] if since else None
    with open_campaign(campaign, write=True) as opened:
        entry = add_equipment(
            opened,
            role,
            name,
            certificate=certificate,
            due=last_day,
            since=start,
            operator=operator,
        )
    print(f"Registered as {entry.id}.")


@equipment.command("list")
def list_entries(campaign: CampaignOption, json: JsonOption = False) -> None:
    """The register and the meter checks."""
    from app.report.content.blocks import as_text
    from app.report.content.history import register
    from calibration.register import equipment_at, overdue
    from creepage import open_campaign
    from creepage.campaign.records import Check, Equipment

    with open_campaign(campaign) as opened:
        if not json:
            return print(*as_text(register(opened)), sep="\n")
        now = time.time()
        records = {kind.table: list(map(asdict, opened.all(kind))) for kind in (Equipment, Check)}
        print_json(
            records | {"in_service": equipment_at(opened, now), "overdue": overdue(opened, now)}
        )


@equipment.command("check")
def meter_check(
    conductivity: Annotated[str, typer.Option(help="The standard as the meter shows it.")],
    temperature: Annotated[str, typer.Option(help="The standard's.")],
    compensation: Annotated[str, typer.Option(help="'off', or such as '2.1 %/C at 25 C'.")],
    campaign: CampaignOption,
    standard: Annotated[str, typer.Option(help="Its label's value at 25 C.")] = "1413 uS/cm",
    tolerance: Annotated[str, typer.Option(help="The largest error that passes.")] = "2 %",
    operator: OperatorOption = None,
    json: JsonOption = False,
) -> None:
    """Check the meter against a KCl standard. A failure flags the washes that it affects."""
    from calibration.meter_check import affected_washes, check_meter, describe_check
    from calibration.readings import typed_reading
    from creepage import open_campaign

    reading = typed_reading(conductivity, temperature, compensation, "standard")
    limits = parse_quantity(standard, "S/m", "standard"), parse_quantity(tolerance, "percent")
    with open_campaign(campaign, write=True, create=False) as opened:
        check, correction = check_meter(opened, reading, *limits, operator=operator)
        affected = [wash.coating for wash in affected_washes(opened, check)]
    if json:
        print_json(asdict(check) | {"affected": affected})
    else:
        print(f"Check {check.id} {describe_check(check)}.")
        if affected:
            print(f"Coatings in doubt: {', '.join(affected)}", *correction.lines(), sep="\n")
    raise typer.Exit(0 if check.passed else 1)


@cli.command()
def classes(
    scheme: Annotated[str | None, typer.Argument(help="A scheme's name or file.")] = None,
    campaign: Annotated[Path | None, typer.Option(help="Show this campaign's scheme.")] = None,
    save: Annotated[Path | None, typer.Option(help="Write it as a TOML file to edit.")] = None,
    json: JsonOption = False,
) -> None:
    """Show a scheme of severity classes. `amend classes` chooses one for a campaign."""
    from creepage import open_campaign
    from creepage.settings_file import save_toml
    from creepage.severity import PAPER, SHIPPED, load_scheme, scheme_of

    shown = load_scheme(scheme) if scheme else PAPER
    if campaign and not scheme:
        with open_campaign(campaign) as opened:
            shown = scheme_of(opened)
    if save:
        save_toml(save, shown)
    if json:
        return print_json(shown.model_dump())
    print(f"{shown.name}. {shown.description}")
    print(*(f"  {name}: {shown.describe(name)} mg/cm²" for name in shown.names), sep="\n")
    print(f"Shipped schemes: {', '.join(SHIPPED)}")


@cli.command("plan")
def plan_campaign(
    campaign: CampaignOption,
    target: Annotated[int | None, typer.Option(help="Set the coatings wanted in a class.")] = None,
    next: Annotated[int, typer.Option(min=0, help="List this many, in a random order.")] = 0,
    operator: OperatorOption = None,
    json: JsonOption = False,
) -> None:
    """Counts in each class against the target, and the slurry to mix next."""
    from creepage import open_campaign
    from protocols.planning import class_table, next_coatings, plan, set_class_target

    with open_campaign(campaign, write=target is not None, create=False) as opened:
        if target is not None:
            set_class_target(opened, target, operator)
        planned = plan(opened)
    order = [(specimen, aim.name) for specimen, aim in next_coatings(planned, next)]
    if json:
        return print_json(asdict(planned) | {"advice": planned.advice, "next": order})
    print(*class_table(planned).lines(), planned.advice, sep="\n")
    for turn, (specimen, name) in enumerate(order, start=1):
        print(f"{turn}. Coat {specimen} for class {name}.")


@cli.command()
def layer(
    voltage: Annotated[str, typer.Option(help="Across the wet layer, such as '250 V'.")],
    current: Annotated[str, typer.Option(help="Through it, such as '3.2 mA'.")],
    temperature: Annotated[str, typer.Option(help="The layer's.")],
    form_factor: Annotated[str | None, typer.Option(help="The specimen's.")] = None,
    profile: Annotated[
        Path | None, typer.Option(help="Or a table of its distance_mm and diameter_mm.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """The conductivity of a wet layer at 20 °C."""
    from calibration.layer import form_factor_of, layer_conductivity, read_profile

    if bool(form_factor) == bool(profile):
        raise CreepageError("Give either --form-factor or --profile.")
    shape = form_factor_of(read_profile(profile)) if profile else parse_number(form_factor or "")
    result = layer_conductivity(
        parse_quantity(voltage, "V", "voltage"),
        parse_quantity(current, "A", "current"),
        shape,
        parse_quantity(temperature, "degC", "temperature"),
    )
    if json:
        return print_json(asdict(result) | {"form_factor": shape})
    print(*result.working, *(f"Warning: {flag}" for flag in result.flags), sep="\n")


@cli.command()
def selftest(json: JsonOption = False) -> None:
    """Work out ESDDs whose answers are known, for an auditor."""
    from calibration.selftest import self_test

    trials = self_test()
    passed = sum(trial.passed for trial in trials)
    if json:
        results = [asdict(trial) | {"passed": trial.passed} for trial in trials]
        print_json({"ok": passed == len(trials), "version": __version__, "trials": results})
    else:
        print(*trials, f"Creepage {__version__}: {passed} of {len(trials)} passed.", sep="\n")
    raise typer.Exit(0 if passed == len(trials) else 1)
