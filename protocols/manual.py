"""Using the bench with no recipe: driving a programmable source, and saving one capture."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from creepage.analysis.faults import clipped_channels
from creepage.campaign.records import Capture, Coating, Purpose, Specimen
from creepage.campaign.store import Campaign
from creepage.errors import CreepageError
from creepage.exporting.single import write_waveform
from creepage.exporting.tables import iso_time
from creepage.overvoltage import EXAMPLE, OvervoltageRating, parse_curve
from instruments.bench import Bench
from instruments.roles import InstrumentError
from protocols.bench.control import Control, RunFault, Stopped
from protocols.bench.controller import BenchController
from protocols.bench.status import Activity, Measurement
from protocols.captures import CaptureLabels, store_capture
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

CAPTURE_FIELDS = (
    Field("specimen", "Specimen", hint="A1"),
    Field("coating", "Coating", hint="optional, such as C0008"),
    Field("voltage", "Voltage", hint="as measured, if left empty", unit="kV"),
    Field("note", "Note", hint="optional"),
)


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
        journal = Journal(bench, operator, listener, specimen, campaign)
        context = StepContext(bench, journal, operator, control)
        try:
            rating, kilovolts = _choose(context, voltage)
        except Stopped:
            return not context.supervisor.may_be_live
        rules = EnergisingRules(rating, COOLING_MIN * 60, _shunt_checks(bench.settings))
        high_voltage = HighVoltage(context, rules)
        try:
            with suppress(Stopped):
                _drive(context, high_voltage, rating, kilovolts)
        finally:
            confirmed_off = high_voltage.finish()
    return confirmed_off


def drying_interrupted_by(campaign: Campaign, bench: BenchController, target: ClimateTarget) -> str:
    """A warning to confirm before the chamber is set by hand; empty if none is needed."""
    return interruption(drying_runs(campaign, bench.clock.now(), bench.simulated), target)


def save_capture(
    campaign: Campaign,
    bench: BenchController,
    measurement: Measurement,
    typed: Mapping[str, str],
    operator: str,
) -> Capture:
    """Keep a record of the live view, apart from the dataset. `typed` fills `CAPTURE_FIELDS`."""
    labels = _labels(bench, measurement, typed, operator)

    def store() -> Capture:
        with campaign.transaction():
            specimen = find_specimen(campaign, labels.specimen)
            if specimen is None:
                raise CreepageError(
                    f"The campaign has no specimen {labels.specimen!r}. Check the name, or save"
                    " the capture as a file."
                )
            bench.require_same_world(specimen.simulated, f"Specimen {specimen.id}")
            coating = labels.coating and _coating_of(campaign, specimen, labels.coating)
            own = replace(labels, specimen=specimen.id, coating=coating or None)
            return store_capture(campaign, bench.settings, measurement, own)

    capture = bench.writer.submit(store).result()
    bench.acquisition.mark_stored(measurement.at, capture.id)
    return capture


def save_capture_file(
    path: Path,
    bench: BenchController,
    measurement: Measurement,
    typed: Mapping[str, str],
    operator: str,
    replace: bool = False,
) -> None:
    """The same with no campaign: a CSV file in amperes and volts, under its labels."""
    labels = _labels(bench, measurement, typed, operator)
    climate = labels.climate
    heading = {
        "Specimen": labels.specimen,
        "Coating": labels.coating,
        "Test voltage": f"{labels.voltage_kv:g} kV",
        "Temperature": climate and f"{climate.temperature_c:.1f} C",
        "Humidity": climate and f"{climate.humidity_pct:.1f} %",
        "Recorded": iso_time(measurement.at),
        "Operator": labels.operator,
        "Instrument": measurement.raw.details.get("identity"),
        "Flags": "; ".join(labels.flags),
        "Note": labels.note,
    }
    known = {name: text for name, text in heading.items() if text}
    write_waveform(path, measurement.waveform, labels.simulated, known, replace=replace)


def _labels(
    bench: BenchController, measurement: Measurement, typed: Mapping[str, str], operator: str
) -> CaptureLabels:
    if text := typed.get("voltage", "").strip():
        kilovolts = amount(text, "kV", "voltage", zero=True)
    elif measurement.measured_kv is None:
        raise CreepageError("This bench does not measure the voltage. Give it, such as 10 kV.")
    else:
        kilovolts = float(f"{measurement.measured_kv:.3g}")
    # The record may have been held on the screen for a while.
    near = [each for each in bench.climate_trend() if each.at <= measurement.ended_at + 60]
    reading = min(near, key=lambda each: abs(each.at - measurement.at), default=None)
    return CaptureLabels(
        specimen=checked_name(typed.get("specimen", "")),
        coating=typed.get("coating", "").strip() or None,
        purpose=Purpose.MANUAL,
        voltage_kv=kilovolts,
        climate=reading.climate if reading and not reading.is_old(measurement.at) else None,
        operator=operator,
        simulated=bench.simulated,
        note=typed.get("note", "").strip(),
        flags=tuple(clipped_channels(measurement.raw)),
    )


def _coating_of(campaign: Campaign, specimen: Specimen, name: str) -> str:
    for coating in campaign.all(Coating, specimen=specimen.id):
        if coating.id.casefold() == name.casefold():
            return coating.id
    raise CreepageError(f"Specimen {specimen.id} has no coating {name!r}. Check its label.")


def _choose(context: StepContext, voltage: str) -> tuple[OvervoltageRating, float]:
    journal = context.journal
    fields = (
        Field("specimen", "Specimen", journal.specimen, "A1"),
        Field("voltage", "Voltage", voltage, "9 kV", unit="kV"),
    )

    def read(answer: Answer) -> tuple[str, float]:
        return checked_name(answer.values["specimen"]), _kilovolts(context, answer)

    text = "Which specimen is mounted, and what voltage is it to have?"
    name, kilovolts = context.ask_for(Prompt("by-hand", text, ("Go on",), fields), read)
    known = find_specimen(journal.campaign, name) if journal.campaign else None
    journal.specimen = known.id if known else name
    context.show(specimen=journal.specimen)
    if known and (known.kind != "arrester" or known.overvoltage_curve):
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


def _kilovolts(context: StepContext, answer: Answer) -> float:
    kilovolts, source = (
        amount(answer.values["voltage"], "kV", "voltage"),
        context.bench.settings.source,
    )
    assert source is not None
    if kilovolts > source.max_kv:
        raise CreepageError(
            f"{kilovolts:g} kV is above the source's ceiling of {source.max_kv:g} kV."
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
            text = f"The source is giving {kilovolts:g} kV rms."
            if context.ask(Prompt("holding", text, (SWITCH_OFF, CHANGE))).action == SWITCH_OFF:
                return high_voltage.require_off()
            high_voltage.require_off()
            fault, kilovolts = None, _ask_voltage(context, "The source is off.")
        except (RunFault, InstrumentError) as error:
            fault = error


def _ask_voltage(context: StepContext, text: str) -> float:
    def read(answer: Answer) -> float:
        return context.pause() if answer.action == CANCEL else _kilovolts(context, answer)

    fields = (Field("voltage", "New voltage", hint="9 kV", unit="kV"),)
    return context.ask_for(Prompt("voltage", text, ("Go on", CANCEL), fields), read)


def _shunt_checks(bench: Bench) -> tuple[str, ...]:
    rated = f", rated for {bench.shunt_rated_ma:g} mA," if bench.shunt_rated_ma else ""
    return (
        f"The {bench.shunt_ohm:g} Ω shunt{rated} suits this specimen, and its protective circuit"
        " is connected.",
    )
