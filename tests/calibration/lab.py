"""A small campaign with known answers."""

import numpy as np

from calibration.readings import typed_reading
from calibration.wash import record_wash
from calibration.wash_inputs import WashInputs
from creepage.campaign.records import Capture, Coating, Purpose, Specimen
from creepage.shunt import amperes_per_volt
from creepage.waveform import Channel, Waveform

MONDAY = 1_767_607_200.0  # 2026-01-05 10:00 UTC
DAY = 86_400


def inputs(us_cm=1000, celsius=20, compensation="off", ml=100, cm2=500):
    return WashInputs.simple(typed_reading(f"{us_cm} uS/cm", f"{celsius} C", compensation), ml, cm2)


def capture(campaign, specimen, coating, kilovolts=10, peak_v=5.0, samples=5000, **fields):
    """A sine on a 10 kΩ shunt, leading the divider's by 60°."""
    angle = 2 * np.pi * 50 * np.arange(samples) / 50e3
    current = Channel("current", "V", np.int16(1e4 * np.sin(angle + np.pi / 3)), peak_v / 1e4)
    voltage = Channel("voltage", "V", np.int16(1e4 * np.sin(angle)), kilovolts * 2**0.5 / 1e4)
    record = Capture(
        specimen=specimen,
        coating=coating,
        voltage_kv=kilovolts,
        measured_kv=kilovolts,
        current_gain=amperes_per_volt(10e3),
        voltage_gain=1000,
        shunt_ohm=10e3,
        **{"at": MONDAY, "purpose": Purpose.TEST if coating else Purpose.REFERENCE} | fields,
    )
    return campaign.add_capture(record, Waveform((current, voltage), 1 / 50e3))


def coat(campaign, us_cm, day=0, specimen="A1", nacl_g=30, simulated=False, samples=5000, **read):
    """A coating tested at two voltages and, unless `us_cm` is None, washed."""
    stamp = {"at": MONDAY + day * DAY, "operator": "first shift", "simulated": simulated}
    if not campaign.find(Specimen, id=specimen):
        campaign.add(Specimen(id=specimen, area_cm2=500, **stamp))
    slurry = {"nacl_g": nacl_g, "kaolin_g": 40, "water_ml": 1000}
    id = campaign.add(Coating(specimen=specimen, **slurry, **stamp)).id
    for kilovolts in (10, 11):
        capture(campaign, specimen, id, kilovolts, samples=samples, **stamp)
    if us_cm is not None:
        record_wash(campaign, id, inputs(us_cm, **read), **stamp)
    return id
