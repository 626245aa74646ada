"""The figures of one position's record, and whether it shows that the rig is live."""

from creepage.analysis.cycles import head
from creepage.analysis.metrics import Metrics, measure
from creepage.waveform import CURRENT, VOLTAGE, Waveform, calibrated
from instruments.bench import Bench
from instruments.wiring import check_wiring
from protocols.bench.status import Measurement

#: The wiring is judged by this much of a record.
WIRING_S = 0.4


def measurement_of(raw: Waveform, bench: Bench, at: float) -> Measurement:
    """`bench` is that of the record's own position."""
    waveform = calibrated(raw, bench.current_gain, bench.voltage_gain)
    metrics = measure(waveform, bench.mains_hz)
    wiring = check_wiring(head(waveform, WIRING_S), metrics, bench)
    live = _shows_mains(waveform, metrics, bench)
    return Measurement(
        raw, waveform, metrics, at, live, has_current=wiring.has_current, doubts=wiring.doubts
    )


def draws_current(raw: Waveform, bench: Bench, least_a: float) -> bool:
    """Whether the mains current reaches `least_a`. It is quick for a position that is idle."""
    waveform = calibrated(raw, bench.current_gain, bench.voltage_gain)
    current = waveform.channel(CURRENT)
    if 2 * current.codes.std() * abs(current.gain) < least_a:
        return False
    return bool(measure(waveform, bench.mains_hz).harmonics_a[0] >= least_a)


def _shows_mains(waveform: Waveform, metrics: Metrics, bench: Bench) -> bool:
    """Neither an offset nor noise counts. There is a phase only if the voltage is a mains sine."""
    if metrics.harmonics_a[0] >= bench.least_live_a:
        return True
    has_sine = metrics.phase_deg is not None
    return has_sine and bool(waveform.channel(VOLTAGE).values.std() >= bench.least_live_v)
