"""Using the bench with no recipe: switching off, and driving a programmable source."""

from collections.abc import Mapping
from contextlib import suppress

from creepage.campaign.records import Specimen
from creepage.campaign.store import Campaign
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.overvoltage import EXAMPLE, OvervoltageRating, parse_curve
from instruments.bench import Bench
from instruments.roles import InstrumentError
from protocols.bench.control import Control, RunFault, Stopped
from protocols.bench.controller import BenchController
from protocols.bench.status import Activity
from protocols.engine.chamber import interruption
from protocols.engine.context import StepContext
from protocols.engine.high_voltage import EnergisingRules, HighVoltage
from protocols.engine.journal import Journal, Listener
from protocols.engine.recovery import recover
from protocols.journal.history import drying_runs
from protocols.prompts import Answer, Field, Operator, Prompt, amount
from protocols.recipes.recipe import COOLING_MIN, SWITCHING_S, ClimateTarget
from protocols.specimens import checked_name, find_specimen
from protocols.tasks import ReadNameplate

SWITCH_OFF, CHANGE, CANCEL = "Switch off", "Change the voltage", "Cancel"
NO_LIMIT = "none"


def drive_by_hand(
    bench: BenchController,
    operator: Operator,
    control: Control,
    listener: Listener = lambda logged: None,
    campaign: Campaign | None = None,
    specimen: str = "",
    voltage: str = "",
) -> bool:
    """Ask for a specimen and a voltage, and hold that under a recipe's rules until told to stop.

    It returns whether the voltage is confirmed off. The campaign is only read.
    """
    if bench.settings.source is None:
        raise CreepageError("This bench's source is manual. Set the voltage on its own controls.")
    with bench.turn(Activity(specimen), control):
        if not _switch_off(bench, operator, control, listener):
            return False
        journal = Journal(bench, operator, listener, specimen, campaign)
        context = StepContext(bench, journal, operator, control)
        try:
            rating, kilovolts = _choose(context, voltage)
        except Stopped:
            return not context.supervisor.may_be_live or _switch_off(
                bench, operator, control, listener
            )
        rules = EnergisingRules(rating, COOLING_MIN * 60, _shunt_checks(bench.settings))
        high_voltage = HighVoltage(context, rules)
        try:
            with suppress(Stopped):
                _drive(context, high_voltage, rating, kilovolts)
        finally:
            confirmed_off = high_voltage.finish()
    return confirmed_off


def switch_off(
    bench: BenchController,
    operator: Operator,
    control: Control,
    listener: Listener = lambda logged: None,
) -> bool:
    """With no test running: command the source off, or have it confirmed. True if it is off."""
    with bench.turn(Activity(""), control):
        return _switch_off(bench, operator, control, listener)


def _switch_off(
    bench: BenchController, operator: Operator, control: Control, listener: Listener
) -> bool:
    context = StepContext(bench, Journal(bench, operator, listener, "", None), operator, control)
    high_voltage = HighVoltage(context, EnergisingRules(OvervoltageRating(None), 0, ()))
    with suppress(Stopped):
        high_voltage.make_sure_off()
    return high_voltage.finish()


def drying_interrupted_by(campaign: Campaign, bench: BenchController, target: ClimateTarget) -> str:
    """A warning to confirm before the chamber is set by hand; empty if none is needed."""
    return interruption(drying_runs(campaign, bench.clock.now(), bench.simulated), target)


def _choose(context: StepContext, voltage: str) -> tuple[OvervoltageRating, float]:
    journal = context.journal
    fields = (
        Field("specimen", "Specimen", journal.specimen, "A1"),
        Field("voltage", "Voltage", voltage, "9 kV", unit="kV"),
    )

    def read(typed: Mapping[str, str]) -> tuple[str, float]:
        return checked_name(typed["specimen"]), _kilovolts(context, typed["voltage"])

    text = "Which specimen is mounted, and what voltage is it to have?"
    if journal.specimen and voltage:
        name, kilovolts = read({"specimen": journal.specimen, "voltage": voltage})
    else:
        prompt = Prompt("by-hand", text, ("Go on",), fields)
        name, kilovolts = context.ask_for(prompt, lambda answer: read(answer.values))
    known = find_specimen(journal.campaign, name) if journal.campaign else None
    journal.specimen = known.id if known else name
    context.show(specimen=journal.specimen)
    if known and (known.kind in ("insulator", "trough", "plate") or known.overvoltage_curve):
        return OvervoltageRating.of(known), kilovolts
    return _ask_rating(context, known), kilovolts


def _ask_rating(context: StepContext, known: Specimen | None) -> OvervoltageRating:
    """What the register lacks of the nameplate."""
    registered_kv = known.continuous_kv if known else None
    continuous = Field(
        "continuous_kv",
        "Continuous operating voltage",
        hint=f"9 kV, or {NO_LIMIT} for an insulator",
        unit="kV",
    )
    curve = Field("overvoltage_curve", "Time allowed above it", hint=EXAMPLE)

    def read(answer: Answer) -> OvervoltageRating:
        text = answer.values.get("continuous_kv", "").strip()
        if text.casefold() == NO_LIMIT and not known:
            return OvervoltageRating(None)
        kilovolts = registered_kv or amount(text, "kV", "continuous operating voltage")
        return OvervoltageRating(kilovolts, parse_curve(answer.values[curve.name], kilovolts))

    text = f"From the nameplate and the maker's overvoltage curve of {context.journal.specimen}:"
    fields = (curve,) if registered_kv else (continuous, curve)
    prompt = Prompt("nameplate", text, ("Go on",), fields, tasks=(ReadNameplate(),))
    return context.ask_for(prompt, read)


def _kilovolts(context: StepContext, voltage: str) -> float:
    kilovolts, source = amount(voltage, "kV", "voltage"), context.bench.settings.source
    assert source is not None
    if kilovolts > source.max_kv:
        raise CreepageError(
            f"{describe_voltage(kilovolts)} is above the source's ceiling of"
            f" {describe_voltage(source.max_kv)}."
        )
    return kilovolts


def _drive(
    context: StepContext, high_voltage: HighVoltage, rating: OvervoltageRating, kilovolts: float
) -> None:
    fault = None
    while True:
        try:
            if fault:
                recover(context, high_voltage, fault)
            high_voltage.begin()
            while refusal := rating.refusal(kilovolts, SWITCHING_S):
                kilovolts = _ask_voltage(context, refusal)
            high_voltage.energise(kilovolts, 0)
            text = f"The source is giving {describe_voltage(kilovolts)} rms."
            if context.ask(Prompt("holding", text, (SWITCH_OFF, CHANGE))).action == SWITCH_OFF:
                return high_voltage.require_off()
            high_voltage.require_off()
            fault, kilovolts = None, _ask_voltage(context, "The source is off.")
        except (RunFault, InstrumentError) as error:
            fault = error


def _ask_voltage(context: StepContext, text: str) -> float:
    def read(answer: Answer) -> float:
        if answer.action == CANCEL:
            context.pause()
        return _kilovolts(context, answer.values["voltage"])

    fields = (Field("voltage", "New voltage", hint="9 kV", unit="kV"),)
    return context.ask_for(Prompt("voltage", text, ("Go on", CANCEL), fields), read)


def _shunt_checks(bench: Bench) -> tuple[str, ...]:
    rated = f", rated for {bench.shunt_rated_ma:g} mA," if bench.shunt_rated_ma else ""
    return (
        f"The {bench.shunt_ohm:g} Ω shunt{rated} suits this specimen, and its protective circuit"
        " is connected.",
    )
