"""A trained severity model: its file, and its estimate for one record. Needs no scikit-learn."""

import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from creepage.analysis.checks import check_units
from creepage.campaign.products import amended_since
from creepage.campaign.records import Capture
from creepage.campaign.references import References
from creepage.campaign.specimen_names import name_at
from creepage.campaign.store import Campaign
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.prediction.model_file import ModelFile, load_model, save_model
from creepage.prediction.severity import format_1
from creepage.prediction.severity.conformal import COVERAGE
from creepage.prediction.severity.envelope import CLIMATE, Envelope
from creepage.prediction.severity.features import Cycles, Observation, observe
from creepage.prediction.severity.front_ends import magnitudes, picture
from creepage.prediction.severity.methods import SavedMethod
from creepage.prediction.severity.reference_notes import reference_note
from creepage.prediction.severity.regression import Regression
from creepage.prediction.severity.results import Study
from creepage.prediction.severity.svm_vote import PaperClassifier
from creepage.severity import ClassScheme
from creepage.waveform import Waveform

KIND = "severity"
#: Raise this with any change to the features or pictures: old weights would misread them.
FEATURES_VERSION = 2


@dataclass(frozen=True)
class Estimate:
    """A record that is `outside` gets no figures.

    The paper's method gives only a class, and so does a model that learnt from classes.
    """

    severity_class: str | None = None
    esdd_mg_cm2: float | None = None
    #: The 90 % interval.
    low_mg_cm2: float | None = None
    high_mg_cm2: float | None = None
    #: The classes that the interval touches.
    possible_classes: tuple[str, ...] = ()
    outside: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    #: The model or the record is simulated.
    simulated: bool = False
    #: The model's one humidity, if the record came with none.
    assumed_humidity_pct: float | None = None

    @property
    def text(self) -> str:
        mark = "SIMULATED. " * self.simulated
        if self.outside:
            return f"{mark}This is outside what I was trained on: {'; '.join(self.outside)}."
        # A few %RH change the current as much as a whole class, so this is no mere note.
        proviso = (
            f" No humidity was given, and this holds only at {self.assumed_humidity_pct:.0f} %RH."
            if self.assumed_humidity_pct is not None
            else ""
        )
        if self.esdd_mg_cm2 is None:
            return f"{mark}Class {self.severity_class}.{proviso}"
        others = [name for name in self.possible_classes if name != self.severity_class]
        doubt = f", possibly {' or '.join(others)}" if others else ""
        return (
            f"{mark}ESDD {self.esdd_mg_cm2:.3g} mg/cm² ({COVERAGE * 100:g} % interval"
            f" {self.low_mg_cm2:.3g} to {self.high_mg_cm2:.3g}):"
            f" class {self.severity_class}{doubt}.{proviso}"
        )


@dataclass(frozen=True)
class Origin:
    """The training set of a model."""

    #: Of the captures, their references and their labels.
    sha256: str
    campaign_uuid: str
    revision: int
    coatings: list[str]
    specimens: list[str]
    at: float


@dataclass(frozen=True, eq=False)
class SeverityModel:
    __pydantic_config__: ClassVar = ConfigDict(arbitrary_types_allowed=True)

    method: SavedMethod
    settings: dict[str, Any]
    simulated: bool
    training_set: Origin
    #: Held-out scores of this method and of the baseline.
    scores: Study
    scheme: ClassScheme
    envelope: Envelope
    #: The default method: one for each choice of inputs, the richest first.
    #: The paper's method has one, which only shows whether a coat is beyond those in training.
    regressions: list[Regression]
    #: The paper's method.
    classifier: PaperClassifier | None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        file = load_model(Path(path), KIND)
        if (version := file.about.get("features_version")) not in (1, FEATURES_VERSION):
            raise CreepageError(f"{path} comes from another version of Creepage. Train it again.")
        try:
            fields = _joined(file.about, file.arrays)
            current = format_1.upgraded(fields) if version == 1 else fields
            return TypeAdapter(cls).validate_python(current)
        except (ValidationError, KeyError, TypeError):
            raise CreepageError(f"{path} is not a whole severity model. Train it again.") from None

    def save(self, path: Path, *, replace: bool = False) -> None:
        arrays: dict[str, np.ndarray] = {}
        fields = asdict(self) | {"scheme": self.scheme.model_dump()}
        about = _split_arrays(fields, "model", arrays) | {"features_version": FEATURES_VERSION}
        save_model(ModelFile(KIND, about, arrays), path, replace=replace)

    def predict(
        self,
        waveform: Waveform,
        reference: Waveform | None,
        voltage_kv: float,
        temperature_c: float | None = None,
        humidity_pct: float | None = None,
        *,
        specimen: str | None = None,
        simulated: bool = False,
        allow_simulated_model: bool = False,
    ) -> Estimate:
        """`reference` is the same specimen, clean, at the same nominal voltage, if there is one.

        Unless `specimen` names one that the model was trained on, the interval allows for that.
        """
        if self.simulated and not (simulated or allow_simulated_model):
            raise CreepageError(
                "This model was trained on simulated data, so it says nothing about a real capture."
                " Train one on real coatings."
            )
        check_units(waveform)
        if reference is not None:
            check_units(reference)
        # Without a hint, only 50 and 60 Hz are found.
        mains_hz = next((hz for hz in self.envelope.mains_hz if not 40 <= hz <= 75), None)
        record = Cycles.of(waveform, mains_hz)
        clean = Cycles.of(reference, mains_hz) if reference else None
        assumed = None
        if humidity_pct is None:
            humidity_pct = assumed = self.envelope.only_humidity()
        seen = observe(record, clean, voltage_kv, temperature_c, humidity_pct)
        unchecked = " and ".join(self.envelope.unchecked(seen))
        notes = (f"The {unchecked} could not be checked against training.",) * bool(unchecked)
        blank = Estimate(
            notes=notes, simulated=self.simulated or simulated, assumed_humidity_pct=assumed
        )
        both = {"record": record, "reference": clean}
        faults = [f"the {name} {each.fault}" for name, each in both.items() if each and each.fault]
        if clean and not faults and not clean.is_at(record.mains_hz):
            faults = [f"the reference is at {clean.mains_hz:.3g} Hz, not {record.mains_hz:.3g} Hz"]
        if reasons := faults or self.envelope.other_conditions(seen):
            return replace(blank, outside=tuple(reasons))
        self._require_inputs(seen, specimen)
        fit = next((each for each in self.regressions if each.choice.suits(seen, specimen)), None)
        interval = fit.predict(seen, specimen) if fit else None
        if self.classifier:
            assert reference
            ours, theirs = (magnitudes(each, mains_hz, "xst") for each in (waveform, reference))
            used = self.classifier.climate
            image = picture(ours, theirs, "xst", voltage_kv, seen.values(used).values())
            found = replace(
                blank, severity_class=self.scores.classes[self.classifier.predict(image)]
            )
        else:
            assert fit and interval
            used, trained = fit.choice.groups, self.training_set.specimens
            if fit.class_levels:
                name = self.scores.classes[fit.nearest_label(interval)]
                found = replace(blank, severity_class=name)
            else:
                if specimen not in trained:
                    blank = replace(blank, notes=(*notes, _new_specimen_note(trained)))
                found = self._with_interval(blank, *interval)
        esdd, from_classes = interval.estimate if interval else None, bool(fit and fit.class_levels)
        if outside := self.envelope.outside(seen, esdd, from_classes=from_classes):
            return replace(blank, outside=tuple(outside))
        if self.envelope.varied("humidity_pct") and "humidity" not in used:
            note = (
                f"The model was trained at {self.envelope.span('humidity_pct')}, but does not use"
                " the humidity. Train it again, on records that have one."
            )
            return replace(found, notes=(*found.notes, note))
        return found

    def _require_inputs(self, seen: Observation, specimen: str | None) -> None:
        """Ask for whatever the answer depends on."""
        if self.classifier:
            needed = {"current", *self.classifier.climate}
        else:
            needed = set.intersection(*(set(each.choice.groups) for each in self.regressions))
        if "current" in needed and not seen.has(["current"]):
            raise CreepageError(
                f"A clean reference is missing. This model needs one of"
                f" {specimen or 'the specimen'} at {describe_voltage(seen.voltage_kv)},"
                " in the same climate:"
                " record or import it, or give it with --reference."
            )
        if "humidity_pct" in self.envelope.climate:
            needed.add("humidity")
        lacking = {
            name: self.envelope.span(field)
            for field, (name, _, _) in CLIMATE.items()
            if name in needed and not seen.has([name])
        }
        if lacking:
            raise CreepageError(
                f"The answer depends on the {' and the '.join(lacking)}, and the model was trained"
                f" at {' and '.join(lacking.values())}. State what the record was taken at"
                f" ({', '.join(f'--{name}' for name in lacking)})."
            )

    def predict_capture(
        self,
        campaign: Campaign,
        id: str,
        *,
        temperature_c: float | None = None,
        humidity_pct: float | None = None,
        allow_simulated_model: bool = False,
    ) -> Estimate:
        """`temperature_c` and `humidity_pct` are for a capture that was stored without them."""
        capture = campaign.get(Capture, id)
        for field, value in (("temperature_c", temperature_c), ("humidity_pct", humidity_pct)):
            if value is not None and getattr(capture, field) is not None:
                raise CreepageError(f"{id} has its own {CLIMATE[field].name}. Leave that out.")
        reference, trained = References(campaign).of(capture), self.training_set
        specimen: str | None = capture.specimen
        if campaign.uuid == trained.campaign_uuid:
            specimen = name_at(campaign, capture.specimen, trained.revision)
        estimate = self.predict(
            campaign.waveform(capture),
            campaign.waveform(reference) if reference else None,
            capture.voltage_kv,
            capture.temperature_c if temperature_c is None else temperature_c,
            capture.humidity_pct if humidity_pct is None else humidity_pct,
            specimen=specimen,
            simulated=capture.simulated,
            allow_simulated_model=allow_simulated_model,
        )
        notes = list(estimate.notes)
        if reference and (note := reference_note(capture, reference)):
            notes.append(note)
        if campaign.uuid == self.training_set.campaign_uuid:
            if capture.coating in self.training_set.coatings:
                notes.append(
                    f"The model was trained on {capture.coating}, so this is no test of it."
                )
            if amended_since(campaign, self.training_set.revision):
                notes.append("The model is stale: the campaign was amended since. Train it again.")
        return replace(estimate, notes=tuple(notes))

    def _with_interval(self, blank: Estimate, esdd: float, low: float, high: float) -> Estimate:
        touched = [c.name for c in self.scheme.classes if c.low < high and low <= c.bounds[1]]
        return replace(
            blank,
            severity_class=self.scheme.classify(esdd),
            esdd_mg_cm2=esdd,
            low_mg_cm2=low,
            high_mg_cm2=high,
            possible_classes=tuple(touched),
        )


def _new_specimen_note(trained: list[str]) -> str:
    if len(trained) == 1:
        return f"The model knows only specimen {trained[0]}. The interval is not valid for others."
    return "The interval allows for a specimen that the model was not trained on."


def _split_arrays(value: Any, path: str, arrays: dict[str, np.ndarray]) -> Any:
    """`value` as JSON, with each array moved to `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path}
    if isinstance(value, dict):
        return {key: _split_arrays(item, f"{path}/{key}", arrays) for key, item in value.items()}
    if isinstance(value, list):
        return [_split_arrays(item, f"{path}/{index}", arrays) for index, item in enumerate(value)]
    return value


def _joined(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, dict):
        if value.keys() == {"array"}:
            return arrays[value["array"]]
        return {key: _joined(item, arrays) for key, item in value.items()}
    return [_joined(item, arrays) for item in value] if isinstance(value, list) else value
