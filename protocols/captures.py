"""Storing a record of the scope as a capture, for a run or from the live view."""

from dataclasses import dataclass
from typing import Protocol

from calibration.register import equipment_at
from creepage.campaign.records import Capture, Purpose, Status
from creepage.campaign.store import Campaign
from creepage.waveform import Waveform
from instruments.bench import Bench
from instruments.roles import Climate
from protocols.recipes.recipe import ClimateTarget


@dataclass(frozen=True, kw_only=True)
class CaptureLabels:
    """What is known of a record besides its samples and the bench."""

    specimen: str
    coating: str | None
    purpose: Purpose
    voltage_kv: float
    climate: Climate | None
    #: What the recipe asked of the chamber.
    nominal_climate: ClimateTarget | None = None
    operator: str
    simulated: bool
    run: str | None = None
    step: str = ""
    note: str = ""
    flags: tuple[str, ...] = ()
    #: Why it stays out of the dataset unless someone says otherwise.
    faults: tuple[str, ...] = ()


class Recorded(Protocol):
    @property
    def at(self) -> float: ...

    @property
    def raw(self) -> Waveform: ...

    @property
    def measured_kv(self) -> float | None: ...


def store_capture(
    campaign: Campaign, bench: Bench, measurement: Recorded, labels: CaptureLabels
) -> Capture:
    climate = labels.climate
    nominal_c, nominal_pct = labels.nominal_climate or (None, None)
    capture = Capture(
        at=measurement.at,
        operator=labels.operator,
        simulated=labels.simulated,
        note=labels.note,
        specimen=labels.specimen,
        coating=labels.coating,
        purpose=labels.purpose,
        voltage_kv=labels.voltage_kv,
        current_gain=bench.current_gain,
        voltage_gain=bench.voltage_gain,
        shunt_ohm=bench.shunt_ohm,
        measured_kv=measurement.measured_kv,
        mains_hz=bench.mains_hz,
        temperature_c=climate.temperature_c if climate else None,
        humidity_pct=climate.humidity_pct if climate else None,
        nominal_temperature_c=nominal_c,
        nominal_humidity_pct=nominal_pct,
        run=labels.run,
        step=labels.step,
        status=Status.RETAKEN if labels.faults else Status.ACCEPTED,
        status_reason="; ".join(labels.faults),
        flags=[*labels.flags, *labels.faults],
        source=measurement.raw.details.get("identity", ""),
        equipment=equipment_at(campaign, measurement.at),
    )
    return campaign.add_capture(capture, measurement.raw)
