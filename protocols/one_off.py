"""Saving one record of the live view, with its labels."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from creepage.analysis.faults import clipped_channels
from creepage.campaign.records import Capture, Coating, Purpose, Specimen
from creepage.campaign.store import Campaign
from creepage.capture_flags import IMPORT_TOLERANCE_PCT, as_measured, voltage_out_of_tolerance
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.exporting.single import write_waveform
from creepage.exporting.tables import iso_time
from protocols.bench.controller import BenchController
from protocols.bench.status import Measurement
from protocols.captures import CaptureLabels, store_capture
from protocols.prompts import Field, amount
from protocols.specimens import checked_name, find_specimen

CAPTURE_FIELDS = (
    Field("specimen", "Specimen", hint="e.g. A1"),
    Field("coating", "Coating", hint="optional, such as C0008"),
    Field("voltage", "Voltage", hint="as measured, if left empty", unit="kV"),
    Field("note", "Note", hint="optional"),
)


def save_capture(
    campaign: Campaign, bench: BenchController, measurement: Measurement, labels: CaptureLabels
) -> Capture:
    """Keep a record of the live view, apart from the dataset."""

    def store() -> Capture:
        with campaign.transaction():
            specimen = find_specimen(campaign, labels.specimen)
            if specimen is None:
                raise CreepageError(
                    f"The campaign has no specimen {labels.specimen!r}. Check the name, register"
                    " the specimen, or save the capture as a file."
                )
            bench.require_same_world(specimen.simulated, f"Specimen {specimen.id}")
            coating = labels.coating and _coating_of(campaign, specimen, labels.coating)
            own = replace(labels, specimen=specimen.id, coating=coating or None)
            settings = bench.settings.at(measurement.position)
            return store_capture(campaign, settings, measurement, own)

    capture = bench.writer.submit(store).result()
    bench.acquisition.mark_stored(measurement.at, capture.id)
    return capture


def save_capture_file(
    path: Path,
    bench: BenchController,
    measurement: Measurement,
    labels: CaptureLabels,
    replace: bool = False,
) -> None:
    """The same with no campaign: a CSV file in amperes and volts, under its labels."""
    climate = labels.climate
    heading = {
        "Specimen": labels.specimen,
        "Coating": labels.coating,
        "Test voltage": describe_voltage(labels.voltage_kv),
        "Temperature": climate and f"{climate.temperature_c:.1f} C",
        "Humidity": climate and f"{climate.humidity_pct:.1f} %",
        "Recorded": iso_time(measurement.at),
        "Operator": labels.operator,
        "Instrument": measurement.raw.details.get("identity"),
        "Position": str(measurement.position) if bench.settings.position_count > 1 else "",
        "Flags": "; ".join(labels.flags),
        "Note": labels.note,
    }
    known = {name: text for name, text in heading.items() if text}
    write_waveform(path, measurement.waveform, labels.simulated, known, replace=replace)


def capture_labels(
    bench: BenchController, measurement: Measurement, typed: Mapping[str, str], operator: str
) -> CaptureLabels:
    """`typed` fills `CAPTURE_FIELDS`."""
    measured_kv, flags = measurement.trusted_kv, clipped_channels(measurement.raw)
    if text := typed.get("voltage", "").strip():
        kilovolts = amount(text, "kV", "voltage", zero=True)
        if measurement.live or kilovolts:
            flags.append(voltage_out_of_tolerance(measured_kv, kilovolts, IMPORT_TOLERANCE_PCT))
    elif measured_kv is None:
        raise CreepageError("This record does not show the voltage. Give it, such as 10 kV.")
    else:
        kilovolts = as_measured(measured_kv)
    reading = bench.climate.reading_at(measurement.at)
    return CaptureLabels(
        specimen=checked_name(typed.get("specimen", "")),
        coating=typed.get("coating", "").strip() or None,
        purpose=Purpose.MANUAL,
        voltage_kv=kilovolts,
        climate=reading.climate if reading else None,
        operator=operator,
        simulated=bench.simulated,
        note=typed.get("note", "").strip(),
        flags=tuple(filter(None, (*flags, *measurement.doubts))),
    )


def _coating_of(campaign: Campaign, specimen: Specimen, name: str) -> str:
    for coating in campaign.all(Coating, specimen=specimen.id):
        if coating.id.casefold() == name.casefold():
            return coating.id
    raise CreepageError(f"Specimen {specimen.id} has no coating {name!r}. Check its label.")
