"""Series as a long test writes them, without a bench."""

from dataclasses import replace

import numpy as np

from creepage.campaign.records import Series
from creepage.monitoring.analyser import BINS_MA, LeakageAnalyser
from creepage.monitoring.circuit import circuit_of_series
from creepage.monitoring.monitor import Monitor
from creepage.monitoring.series import SeriesWriter, add_series

RATE = 2_000
PLATE = Series(
    at=1.8e9,
    run="R0001",
    voltage_kv=4.5,
    mains_hz=50,
    series_ohm=33_000,
    shunt_ohm=50,
    current_gain=0.02,
    voltage_gain=1000,
    bins_ma=list(BINS_MA),
    every_cycle=False,
    continuous=True,
    at_supply=True,
    limit_ma=60,
    limit_s=2,
)
FOG = replace(PLATE, voltage_kv=14, series_ohm=2_000, limit_ma=None, limit_s=None)


def cycles(*stretches, hz=50):
    """The RMS of each cycle, from pairs of a level and its seconds."""
    return np.concatenate([np.full(round(seconds * hz), level) for level, seconds in stretches])


def feed(monitor, rms_ma, start_s=0.0, *, share=1.0, clip_ma=np.inf, arcs=False):
    """An unbroken stream with these cycles, at this share of the voltage. Returns its records."""
    circuit = monitor.circuit
    place = np.arange(round(len(rms_ma) * RATE / circuit.mains_hz)) * circuit.mains_hz / RATE
    wave, cycle = np.sin(2 * np.pi * place), place.astype(int)
    shape = wave**3 / np.sqrt(5 / 16) if arcs else wave * np.sqrt(2)
    noise = np.random.default_rng(0).normal(0, 1e-3, len(wave))
    milliamperes = (rms_ma[cycle] * shape + noise).clip(-clip_ma, clip_ma)
    volts = np.broadcast_to(share, len(rms_ma))[cycle] * circuit.voltage_v * np.sqrt(2) * wave
    analyser = LeakageAnalyser(RATE, 1, monitor.bins_ma, circuit.mains_hz)
    return [
        monitor.add_readings(start_s + each.start_s, [each], clipped=each.peak_ma > 0.999 * clip_ma)
        for each in analyser.add(milliamperes / 1e3, volts) + analyser.flush()
    ]


def new_monitor(series):
    return Monitor(circuit_of_series(series), series.bins_ma)


def store(campaign, series, results):
    """Returns the writer of a new series that holds them."""
    writer = SeriesWriter(campaign, add_series(campaign, series), None)
    volts = [each.cycles.voltage_v for each in results]
    measured_kv = [float(each.mean()) / 1e3 if len(each) else None for each in volts]
    writer.append(list(zip(results, measured_kv, strict=True)))
    return writer


def begun(results):
    return [event for result in results for event in result.began]
