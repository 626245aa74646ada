"""The label of a coating: its ESDD, with uncertainty, class and flags."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from calibration.register import equipment_at, meter_doubts
from calibration.salinity import VALID_S_M, BSource, sigma_20, temperature_flags
from calibration.uncertainty import COVERAGE, Contribution, budget, combined
from calibration.wash_inputs import Surface, WashInputs, salt_density
from calibration.working import working_lines
from creepage.campaign.records import Capture, Coating, Outcome, Purpose, Status, Wash
from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.severity import PAPER, ClassScheme, scheme_of

if TYPE_CHECKING:
    from creepage.campaign.store import Campaign

STRADDLES = "Straddles a class border"
#: Usual practice is 0.2 to 0.4 ml/cm². A value far outside that suggests a typing error.
USUAL_ML_CM2 = (0.01, 20.0)
#: Readings outside this are more likely in the wrong unit than true.
LIKELY_S_M = (0.0004, 1.0)


@dataclass(frozen=True)
class WashResult:
    inputs: WashInputs
    esdd_mg_cm2: float
    #: Expanded, k = 2.
    uncertainty_mg_cm2: float
    nsdd_mg_cm2: float | None
    severity_class: str
    flags: list[str]
    budget: tuple[Contribution, ...]

    @property
    def working(self) -> list[str]:
        return list(working_lines(self.inputs))

    @property
    def summary(self) -> str:
        esdd = with_uncertainty(self.esdd_mg_cm2, self.uncertainty_mg_cm2)
        nsdd = "" if self.nsdd_mg_cm2 is None else f"; NSDD {self.nsdd_mg_cm2:.3g} mg/cm²"
        return f"ESDD {esdd} mg/cm² (k = {COVERAGE}), class {self.severity_class}{nsdd}"

    @property
    def doubts(self) -> list[str]:
        """The flags that a mistake may be behind."""
        return [flag for flag in self.flags if not flag.startswith(STRADDLES)]

    def wash_fields(self) -> dict[str, Any]:
        """The fields of a `Wash` that follow from the readings."""
        return {
            "inputs": self.inputs.to_json(),
            "esdd_mg_cm2": self.esdd_mg_cm2,
            "uncertainty_mg_cm2": self.uncertainty_mg_cm2,
            "nsdd_mg_cm2": self.nsdd_mg_cm2,
            "flags": self.flags,
        }


def work_out(inputs: WashInputs, scheme: ClassScheme = PAPER) -> WashResult:
    esdd = max(0.0, salt_density(inputs.surfaces, inputs.b_source))
    contributions = budget(inputs)
    expanded = COVERAGE * combined(contributions)
    flags = [
        f"{surface.name.capitalize()}: {doubt}" if surface.name else doubt
        for surface in inputs.surfaces
        for doubt in _doubts(surface, inputs.b_source)
    ]
    flags += straddle_flags(esdd, expanded, scheme)
    return WashResult(
        inputs, esdd, expanded, inputs.nsdd_mg_cm2, scheme.classify(esdd), flags, contributions
    )


def straddle_flags(esdd: float, uncertainty: float | None, scheme: ClassScheme) -> list[str]:
    """A flag if the uncertainty interval reaches into another class than the value's own."""
    low, high = max(0.0, esdd - (uncertainty or 0)), esdd + (uncertainty or 0)
    lightest, heaviest = scheme.classify(low), scheme.classify(high)
    if lightest == heaviest:
        return []
    return [f"{STRADDLES}: {low:.3g} to {high:.3g} mg/cm² runs from {lightest} to {heaviest}."]


def with_uncertainty(value: float, uncertainty: float | None) -> str:
    """The uncertainty to two figures, and the value to the same place."""
    if not uncertainty:
        return f"{value:.4g}"
    places = max(0, 1 - int(f"{uncertainty:.1e}".partition("e")[2]))
    return f"{value:.{places}f} ± {uncertainty:.{places}f}"


def record_wash(
    campaign: "Campaign",
    coating_id: str,
    inputs: WashInputs,
    *,
    operator: str,
    at: float,
    simulated: bool = False,
    note: str = "",
) -> Wash:
    with campaign.transaction():
        coating = campaign.get(Coating, coating_id)
        if earlier := campaign.find(Wash, coating=coating_id):
            raise CreepageError(
                f"Coating {coating_id} was already washed ({earlier.id}). Check the beaker's"
                " label; to correct a reading, amend that wash."
            )
        fields = work_out(inputs, scheme_of(campaign)).wash_fields()
        fields["flags"] += meter_doubts(campaign, at)
        return campaign.add(
            Wash(
                coating=coating_id,
                equipment=equipment_at(campaign, at),
                operator=operator,
                at=at,
                simulated=simulated or coating.simulated,
                note=note,
                **fields,
            )
        )


def wash_warnings(
    campaign: "Campaign",
    coating_id: str,
    voltages_kv: Sequence[float] = (),
    known: Container[str] = (),
) -> list[str]:
    """What is missing or bad, while the coat is still there to be tested again.

    An accepted capture is expected at each of `voltages_kv`, and wherever one was tried.
    The flags of the captures in `known` are not said.
    """
    campaign.get(Coating, coating_id)
    if campaign.find(Outcome, coating=coating_id) and not voltages_kv:
        return []  # A wetting test leaves an outcome instead of test captures.
    tried = campaign.all(Capture, coating=coating_id, purpose=Purpose.TEST)
    accepted = [capture for capture in tried if capture.status == Status.ACCEPTED]
    expected = {*voltages_kv, *(capture.voltage_kv for capture in tried)}
    if not expected:
        return [f"Coating {coating_id} has no captures."]
    missing = sorted(expected - {capture.voltage_kv for capture in accepted})
    warnings = [
        f"Coating {coating_id} has no accepted capture at {describe_voltage(kv)}." for kv in missing
    ]
    for capture in accepted:
        if capture.flags and capture.id not in known:
            flags = "; ".join(flag.rstrip(".") for flag in capture.flags)
            warnings.append(
                f"Capture {capture.id} at {describe_voltage(capture.voltage_kv)} is flagged:"
                f" {flags}."
            )
        try:
            campaign.checked_content(capture)
        except CreepageError as error:
            warnings.append(str(error))
    return warnings


def _doubts(surface: Surface, source: BSource) -> Iterator[str]:
    # Only the sample is checked, because a good blank lies below the law's valid range.
    sigma, (lowest, highest) = sigma_20(surface.sample, source), VALID_S_M
    span = f"the salinity law's valid range of {lowest:g} to {highest:g} S/m"
    if not LIKELY_S_M[0] <= sigma <= LIKELY_S_M[1]:
        yield "First check the unit on the meter: µS/cm or mS/cm?"
    if sigma > highest:
        yield f"σ20 of {sigma:.3g} S/m is above {span}. Dilute the sample and read it again."
    if sigma < lowest:
        yield f"σ20 of {sigma:.3g} S/m is below {span}. Wash with less water next time."
    if re.search(r"[uµμ]S */ *m\b", surface.sample.raw, re.IGNORECASE):
        yield (
            "The unit µS/m was taken as typed: a hundredth of µS/cm. Meters rarely show it, and in"
            " the arrester paper it is an erratum for S/m. Check the meter's display."
        )
    for name, reading in (("sample", surface.sample), ("blank", surface.blank)):
        if reading:
            yield from temperature_flags(name, reading.temperature_c)
    if surface.net_salinity(source) <= 0:
        yield "The blank equals or exceeds the sample, so no salt was found. Are they swapped?"
    if not USUAL_ML_CM2[0] <= surface.volume_ml / surface.area_cm2 <= USUAL_ML_CM2[1]:
        yield f"{surface.volume_ml:g} ml for {surface.area_cm2:g} cm² is unusual. Check both."
