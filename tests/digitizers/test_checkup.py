import numpy as np
import pytest

from instruments.doctor import examine
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.staging import inject, make_live


class Capacitors:
    """Each position leads the voltage by exactly 90°, unless `gains` turns it off or over."""

    def __init__(self, **gains):
        self.scans, self.gains = 0, gains

    def __call__(self, samples, interval_s, skews_s):
        seconds = (self.scans + np.arange(samples)) * interval_s
        self.scans += samples
        angles = {key: 2 * np.pi * 50 * (seconds + skew_s) for key, skew_s in skews_s.items()}
        currents = {key: self.gains.get(f"p{key}", 0.5) * np.cos(a) for key, a in angles.items()}
        return currents | {0: 14 * np.sin(angles[0])}


def bench_of(name, **options):
    return SimulatedBench(digitizer=name, chamber="manual", **options)


@pytest.mark.parametrize("name", ["labjack-t7", "ni-daqmx"])
def test_it_tells_the_true_rate_and_corrects_the_skew_of_each_position(name):
    with bench_of(name, positions=7, rate_hz=7001, signal=Capacitors(p3=0)) as simulated:
        simulated.bench.simulation = None
        checkup = examine(simulated.bench)
    assert checkup.ok and checkup.simulated
    assert "nearest to 7001 S/s" in checkup.findings[0].text and "µs" in checkup.findings[0].text
    assert "Position 3 could not be checked" in checkup.wiring.advice
    leads = [each["phase_deg"] for each in checkup.to_json()["positions"]]
    assert leads == pytest.approx([90, 90, None, 90, 90, 90, 90], abs=0.02)


def test_it_names_the_position_that_is_wired_wrongly_or_clips():
    with bench_of("labjack-t7", positions=3, signal=Capacitors(p2=-0.5, p3=12)) as simulated:
        checkup = examine(simulated.bench)
    assert not checkup.ok and "±10 V on AIN2." in checkup.findings[0].text
    (doubt,) = checkup.wiring.doubts
    assert doubt.endswith("(Position 2.)")


def test_a_loss_fails_it():
    with bench_of("labjack-t7") as simulated:
        inject(simulated, "digitizer:lost-packet")
        finding = examine(simulated.bench).findings[0]
    assert not finding.ok and "packet" in finding.text


def test_a_scopes_positions_are_checked_too():
    with SimulatedBench(positions=3, chamber="manual") as simulated:
        make_live(simulated)
        checkup = examine(simulated.bench)
    assert checkup.verdict == "No fault found"
    assert len({record.signal.current_ma for record in checkup.records}) == 3
