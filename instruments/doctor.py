"""A check of every instrument on a bench. It never prompts, energises or sets a chamber."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from creepage.condition import describe_voltage
from creepage.errors import CreepageError
from creepage.progress import Cancelled, Progress, no_progress
from instruments.bench import LEAST_LIVE_INPUT_V, ROLES, Bench
from instruments.bench_tables import ChamberSettings
from instruments.chambers.controller import faults
from instruments.digitizers.trial import try_digitizer
from instruments.meters.settling import Unsettled
from instruments.roles import Chamber, InstrumentError, Interrupt, Meter, Scope, Source
from instruments.scopes.connect import AUTOMATIC
from instruments.scopes.driver import ScopeDriver
from instruments.scopes.ranging import capture_in_range
from instruments.scopes.untested import has_passed, note_passed
from instruments.station import Station
from instruments.transcript import Replay, Transcript
from instruments.trial_record import TRIAL_S, TrialRecord, Wiring, wiring_of_positions

_NO_RECORD = Wiring(False, (), "There is no record, so the wiring could not be checked.")

Trial = Callable[[Any, Bench, Interrupt], str]


@dataclass(frozen=True)
class Finding:
    role: str
    ok: bool
    #: What was found or, if it is not `ok`, what is wrong and how to fix it.
    text: str
    #: Empty for a manual role.
    address: str = ""
    identity: str = ""


@dataclass(frozen=True)
class Checkup:
    findings: tuple[Finding, ...]
    simulated: bool
    #: Of each position in turn, as far as they were taken.
    records: tuple[TrialRecord, ...] = ()

    @property
    def record(self) -> TrialRecord | None:
        return self.records[0] if self.records else None

    @property
    def wiring(self) -> Wiring:
        return wiring_of_positions(self.records) if self.records else _NO_RECORD

    @property
    def ok(self) -> bool:
        """Whether nothing looks wrong. With no signal, the wiring is not checked."""
        return all(finding.ok for finding in self.findings) and not self.wiring.doubts

    @property
    def verdict(self) -> str:
        if not self.ok:
            return "Not ready"
        return "No fault found" if self.wiring.checked else "Connected, but wiring not checked"

    def rows(self) -> list[tuple[str, str, str]]:
        """The part, its result and the details, with problems first."""
        wiring = self.wiring
        rows = [("wiring", "PROBLEM", doubt) for doubt in wiring.doubts]
        if wiring.advice:
            rows.append(("wiring", "compare" if wiring.checked else "unchecked", wiring.advice))
        rows += [(each.role, "ok" if each.ok else "PROBLEM", each.text) for each in self.findings]
        if len(self.records) > 1:
            rows += [
                (
                    f"position {number}",
                    "compare" if each.wiring.checked else "unchecked",
                    str(each.signal),
                )
                for number, each in enumerate(self.records, 1)
            ]
        return sorted(rows, key=lambda row: row[1] != "PROBLEM")

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "findings": [asdict(finding) for finding in self.findings],
            "simulated": self.simulated,
            "signal": asdict(self.record.signal) if self.record else None,
            "positions": [asdict(record.signal) for record in self.records],
            "wiring": asdict(self.wiring),
        }


def examine(
    bench: Bench, transcript: Transcript | None = None, progress: Progress = no_progress
) -> Checkup:
    """One finding for each role. All are examined at once, so their timeouts do not add up.

    Do not call it during a run: it changes the scope's settings and switches a source off.
    """
    cancelled = threading.Event()
    records: list[TrialRecord] = []
    trials: dict[str, Trial] = {
        "scope": partial(_try_scope, records.append),
        "digitizer": partial(try_digitizer, records.append),
        "chamber": _try_chamber,
        "meter": _try_meter,
        "source": _try_source,
    }

    def interrupt() -> None:
        if cancelled.is_set():
            raise Cancelled("The check was cancelled.")

    station = Station(bench, transcript, on_trial=True)
    with station, ThreadPoolExecutor(len(ROLES)) as pool:
        jobs = {
            pool.submit(_finding, station, role, trials[role], interrupt): role
            for role in bench.roles
        }
        try:
            waiting = set(jobs)
            while waiting:
                roles = ", ".join(role for job, role in jobs.items() if job in waiting)
                progress(1 - len(waiting) / len(jobs), f"Checking: {roles}")
                waiting = wait(waiting, timeout=0.1).not_done
        finally:
            cancelled.set()
        findings = tuple(job.result() for job in jobs)
        checkup = Checkup(findings, station.simulated, tuple(records))
        driver = bench.scope.driver if bench.scope else AUTOMATIC
        if checkup.ok and driver != AUTOMATIC and not isinstance(transcript, Replay):
            note_passed(next(each.identity for each in findings if each.role == "scope"), driver)
        return checkup


def _finding(station: Station, role: str, trial: Trial, interrupt: Interrupt) -> Finding:
    if role not in station.bench.connections:
        return Finding(role, True, "Manual: the operator is prompted.")
    settings = station.bench.connections[role]
    address, identity = settings.address, ""
    try:
        instrument = getattr(station, role).get()
        identity = instrument.identity
        text = trial(instrument, station.bench, interrupt)
    except CreepageError as error:
        text = str(error)
        if isinstance(settings, ChamberSettings) and not identity:
            text += _tried_as(settings)
        return Finding(role, False, text, address, identity)
    return Finding(role, True, text, address, identity)


def _tried_as(chamber: ChamberSettings) -> str:
    """A controller is silent to another make's commands, just as if it were switched off."""
    text = f" It was tried with the driver {chamber.driver}"
    if chamber.usual_port and chamber.address.endswith("::SOCKET"):
        return f"{text}, whose usual port is {chamber.usual_port}."
    return f"{text}."


def _try_scope(
    keep: Callable[[TrialRecord], None], scope: ScopeDriver, bench: Bench, interrupt: Interrupt
) -> str:
    """Each position is recorded in turn. The text is of the first."""
    assert bench.scope
    numbers = range(1, bench.position_count + 1)
    tried = [_try_position(keep, scope, bench.at(number), interrupt) for number in numbers]
    texts, inputs_v = zip(*tried, strict=True)
    is_locked = scope.untested and not has_passed(scope.identity, bench.scope.driver)
    if is_locked and max(inputs_v) < LEAST_LIVE_INPUT_V:
        raise InstrumentError(
            f"The {scope.model} is an untested model, and it shows no signal, so its volts could"
            " not be tried. Test again with a known signal, such as its probe-adjust output."
        )
    return texts[0]


def _try_position(
    keep: Callable[[TrialRecord], None], scope: Scope, bench: Bench, interrupt: Interrupt
) -> tuple[str, float]:
    """What was found, and the largest rms volts at an input of the scope."""
    waveform, setup = capture_in_range(scope, bench.scope_setup(TRIAL_S), interrupt)
    keep(TrialRecord.of(waveform, scope.identity, bench))
    sentences = [f"It recorded {waveform.samples:,} samples at {waveform.rate / 1e3:.4g} kS/s."]
    wired_to = (f"{bench.shunt_ohm:g} Ω shunt", f"{bench.divider_ratio:g}:1 divider")
    input_v = 0.0
    for channel, wanted, source in zip(waveform.channels, setup.channels, wired_to, strict=False):
        name = f"Channel {wanted.number}, on the {source},"
        if channel.clipped:
            raise InstrumentError(f"{name} clips on the widest range. Fit a 10:1 probe.")
        volts = float(channel.values.std())
        sentences.append(f"{name} shows {volts:.3g} V rms.")
        input_v = max(input_v, volts / wanted.probe)
    return " ".join([*sentences, *waveform.warnings]), input_v


def _try_chamber(chamber: Chamber, bench: Bench, interrupt: Interrupt) -> str:
    climate = chamber.read()
    measured = f"It measures {climate.temperature_c:.1f} °C and {climate.humidity_pct:.1f} %RH."
    if faults(climate):
        raise InstrumentError(" ".join([measured, *climate.alarms, "Look at its panel."]))
    if climate.running and climate.target:
        measured += f" It is running at {climate.target[0]:g} °C and {climate.target[1]:g} %RH."
    return " ".join([measured, *climate.alarms, *climate.warnings])


def _try_meter(meter: Meter, bench: Bench, interrupt: Interrupt) -> str:
    try:
        reading = meter.read()
    except Unsettled:
        return "It answers. Its reading drifts, as it may with the cell out of water."
    shown = f"It shows {reading.shown_s_m * 1e4:.5g} µS/cm at {reading.temperature_c:.1f} °C"
    if not (applied := reading.compensation):
        return f"{shown}, with compensation off."
    return (
        f"{shown}, compensated by {applied.percent_per_k:g} %/K to {applied.reference_c:g} °C,"
        " which will be undone."
    )


def _try_source(source: Source, bench: Bench, interrupt: Interrupt) -> str:
    assert bench.source
    source.arm(bench.source.max_kv)
    source.off()
    return (
        "It is off. It accepted the watchdog and the limits for"
        f" {describe_voltage(bench.source.max_kv)}."
    )
