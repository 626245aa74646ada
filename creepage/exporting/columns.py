"""Every column of an export, with its unit and meaning. The dataset card is written from these."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from creepage.analysis.cycles import RECORD_SAMPLES, AnalysisRecord
from creepage.analysis.metrics import Metrics, trusted_metrics
from creepage.campaign.records import Capture, Wash
from creepage.exporting.tables import ExportColumn, iso_time, number, text
from creepage.waveform import Waveform

# Samples are rounded far below any scope's resolution, so that text reads back exactly.
CURRENT_DECIMALS = 12
VOLTAGE_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Loaded:
    """A row of the labelled set or of the references, while it is being written."""

    capture: Capture
    waveform: Waveform
    record: AnalysisRecord
    wash: Wash | None
    reference: Capture | None
    read: Callable[[Capture], tuple[Waveform, AnalysisRecord]]

    @cached_property
    def clean(self) -> "Loaded | None":
        """Its reference, if that is of the same supply."""
        if self.reference is None:
            return None
        clean = Loaded(self.reference, *self.read(self.reference), None, None, self.read)
        return clean if clean.record.cycles == self.record.cycles else None

    @property
    def has_phase(self) -> bool:
        phase_deg = self.metrics.phase_deg if self.record.is_in_phase else None
        return phase_deg is not None and not math.isnan(phase_deg)

    @cached_property
    def metrics(self) -> Metrics:
        return trusted_metrics(self.waveform, self.capture.mains_hz, self.capture.flags)


def _simulated(value: Callable) -> ExportColumn:
    return ExportColumn("simulated", bool, "", "Whether any of the row is simulated", value)


def _of_capture(name: str, unit: str | None, meaning: str) -> ExportColumn:
    value = attrgetter(f"capture.{name}")
    return text(name, meaning, value) if unit is None else number(name, unit, meaning, value)


IDENTITY = [
    text("capture", "Capture id", attrgetter("capture.id")),
    _of_capture("specimen", None, "Specimen id"),
    _of_capture("voltage_kv", "kV", "Nominal test voltage, RMS"),
]

CONDITIONS = [
    _simulated(lambda row: row.capture.simulated or bool(row.wash and row.wash.simulated)),
    _of_capture("measured_kv", "kV", "Measured test voltage, RMS"),
    _of_capture("temperature_c", "degC", "Air temperature"),
    _of_capture("humidity_pct", "%", "Relative humidity"),
    number(
        "fundamental_hz",
        "Hz",
        "Measured mains frequency; NaN where the record shows none",
        lambda row: row.record.fundamental_hz if row.record.source else None,
    ),
    number("sample_rate_hz", "Hz", "Rate of this row's samples", attrgetter("record.rate")),
    _of_capture("shunt_ohm", "ohm", "Shunt"),
    text(
        "recorded_at",
        "When it was recorded, in UTC; empty if it was imported without a date",
        lambda row: None if (at := row.capture.recorded_at) is None else iso_time(at),
    ),
    _of_capture("operator", None, "Who recorded it"),
    _of_capture("run", None, "Run id"),
    _of_capture("source", None, "The scope's identity, or the imported file"),
    text("equipment", "The register then, as JSON", lambda row: json.dumps(row.capture.equipment)),
    text("flags", "Doubts", lambda row: "; ".join([*row.capture.flags, *row.record.warnings])),
    _of_capture("note", None, "The operator's note"),
    _of_capture("sha256", None, "Checksum of the capture's file in the campaign"),
]

#: In place of the samples, in a summary.
FIGURES = [
    number(name, unit, meaning, attrgetter(f"metrics.{name}"))
    for name, unit, meaning in (
        ("rms_a", "A", "True RMS current"),
        ("peak_a", "A", "Peak current"),
        ("ac_rms_a", "A", "RMS current without the offset"),
        ("offset_a", "A", "Mean current"),
        ("thd", "", "Harmonics 2 to 25 over the fundamental, as a fraction"),
        ("third_a", "A", "RMS of the third harmonic"),
        ("phase_deg", "deg", "The current's lead. This and the next two need a voltage channel"),
        ("resistive_peak_a", "A", "Peak of the resistive current"),
        ("resistive_third_a", "A", "RMS of its third harmonic"),
    )
]

CURRENT = ExportColumn(
    "current",
    np.float64,
    "A",
    "Leakage current: the analysis record",
    lambda row: row.record.current.round(CURRENT_DECIMALS),
    (RECORD_SAMPLES,),
)
VOLTAGE = ExportColumn(
    "voltage",
    np.float64,
    "V",
    "Test voltage at the same instants; NaN where it was not recorded",
    lambda row: None if row.record.voltage is None else row.record.voltage.round(VOLTAGE_DECIMALS),
    (RECORD_SAMPLES,),
)


def label_columns(
    classes: Mapping[str, str], reference_rows: Mapping[str, int]
) -> list[ExportColumn]:
    """`classes` are by coating. A coating that has only a class has no wash."""

    def of_wash(name: str, meaning: str, field: str) -> ExportColumn:
        return number(name, "mg/cm^2", meaning, lambda row: row.wash and getattr(row.wash, field))

    return [
        _of_capture("coating", None, "Coating id. Keep a coating's rows together in any split"),
        of_wash(
            "esdd", "Equivalent salt deposit density; NaN if only the class is known", "esdd_mg_cm2"
        ),
        of_wash("esdd_uncertainty", "Expanded uncertainty, k = 2", "uncertainty_mg_cm2"),
        text(
            "severity_class",
            "Class of the ESDD, or as stated",
            lambda r: classes[r.capture.coating],
        ),
        of_wash("nsdd", "Non-soluble deposit density", "nsdd_mg_cm2"),
        text("wash", "Wash id", lambda row: row.wash and row.wash.id),
        text("wash_flags", "Doubts about the label", lambda r: r.wash and "; ".join(r.wash.flags)),
        text("wash_note", "The note on the wash", lambda row: row.wash and row.wash.note),
        text("reference", "Id of the clean reference", lambda r: r.reference and r.reference.id),
        ExportColumn(
            "reference_row",
            np.int64,
            "",
            "Its row in `references`, counted from 0; -1 if there is none",
            lambda row: reference_rows[row.reference.id] if row.reference else -1,
        ),
    ]


def split_column(held_out: set[str]) -> ExportColumn:
    return text(
        "split",
        "train or test, by coating",
        lambda row: "test" if row.capture.coating in held_out else "train",
    )


@dataclass(frozen=True)
class Exclusion:
    record: str
    coating: str | None
    voltage_kv: float
    status: str
    reason: str
    simulated: bool
    sha256: str = ""


EXCLUSIONS = [
    text("record", "Capture or outcome id", attrgetter("record")),
    text("coating", "Coating id; empty for a clean reference", attrgetter("coating")),
    number("voltage_kv", "kV", "Nominal test voltage, RMS", attrgetter("voltage_kv")),
    text("status", "retaken, excluded, lost, unlabelled or aborted", attrgetter("status")),
    text("reason", "Why it is left out", attrgetter("reason")),
    _simulated(attrgetter("simulated")),
    text("sha256", "Checksum of the capture's file in the campaign", attrgetter("sha256")),
]


def _of_summary(name: str, unit: str, meaning: str) -> ExportColumn:
    return number(name, unit, meaning, lambda outcome: outcome.summary.get(name))


OUTCOMES = [
    text("test", "Outcome id", attrgetter("id")),
    text("run", "Run id", attrgetter("run")),
    text("coating", "Coating id", attrgetter("coating")),
    _of_summary("voltage_v", "V", "Test voltage, RMS"),
    _of_summary("initial_ma", "mA", "RMS current at switch-on"),
    _of_summary("mean_ma", "mA", "Mean of the RMS current"),
    _of_summary("max_ma", "mA", "Maximum of the RMS current"),
    _of_summary("std_ma", "mA", "Standard deviation of the RMS current"),
    ExportColumn(
        "outcome",
        np.int64,
        "",
        "0 no arc, 1 arcing, 2 severe arcing or flashover",
        attrgetter("outcome"),
    ),
    _simulated(attrgetter("simulated")),
    text("recorded_at", "When it ended, in UTC", lambda outcome: iso_time(outcome.at)),
    text("operator", "Who confirmed the outcome", attrgetter("operator")),
    text("note", "The operator's note", attrgetter("note")),
    text("summary", "All of its figures, as JSON", lambda outcome: json.dumps(outcome.summary)),
    text("result", "withstood or flashover", lambda outcome: outcome.result.value),
    text("arcing", "none, some or severe", lambda outcome: outcome.arcing.value),
]

AMENDMENTS = [
    ExportColumn("number", np.int64, "", "The revision that it made", attrgetter("number")),
    text("table", "The kind of record", attrgetter("table")),
    text("record", "Its id", attrgetter("record")),
    text("field", "What was changed", attrgetter("field")),
    text("old", "Before, as JSON", lambda amendment: json.dumps(amendment.old)),
    text("new", "After, as JSON", lambda amendment: json.dumps(amendment.new)),
    text("amended_at", "When, in UTC", lambda amendment: iso_time(amendment.at)),
    text("operator", "Who", attrgetter("operator")),
    text("reason", "Why", attrgetter("reason")),
]
