"""The bench with no recipe: `live` and `chamber`. Neither touches the source."""

import math
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import typer

from app.cli import BenchOption, JsonOption, OperatorOption, ReplaceOption, print_json
from app.home import bench_logs
from app.signals import stop_on_signals
from app.support import start_log
from app.wording import climate_words, figures
from creepage.campaign.records import login_name
from creepage.campaign.store import open_campaign
from creepage.errors import CreepageError
from creepage.exporting.single import check_csv
from creepage.waveform import CURRENT
from instruments.bench import load_bench
from instruments.roles import InstrumentError, Unsupported
from protocols.bench.controller import BenchController
from protocols.bench.safety import ATTEMPTS
from protocols.bench.status import BenchStatus, Measurement
from protocols.engine.chamber import parse_target
from protocols.manual import drying_interrupted_by
from protocols.one_off import capture_labels, save_capture, save_capture_file
from protocols.specimens import checked_name
from protocols.wording import describe_climate

#: JSON is printed at the end, so it needs an end, and a size that fits in memory.
JSON_S, LONGEST_JSON_S = 2.0, 86_400


@dataclass(frozen=True)
class Reading:
    """A figure that the record cannot give is None."""

    time_s: float
    rms_a: float | None
    voltage_rms_v: float | None
    peak_a: float | None
    thd: float | None
    fundamental_hz: float | None
    phase_deg: float | None
    live: bool
    temperature_c: float | None
    humidity_pct: float | None


def live(
    bench: BenchOption,
    seconds: Annotated[
        float | None, typer.Option(help="How long. Default: until Ctrl-C, or 2 s with --json.")
    ] = None,
    position: Annotated[int, typer.Option(help="Which position, on a bench with several.")] = 1,
    save: Annotated[Path | None, typer.Option(help="Save the last record as a CSV file.")] = None,
    campaign: Annotated[Path | None, typer.Option(help="Save it in this campaign.")] = None,
    specimen: Annotated[str, typer.Option(help="The specimen of the saved record.")] = "",
    coating: Annotated[str, typer.Option(help="Its coating, if it has one.")] = "",
    voltage: Annotated[str, typer.Option(help="Its test voltage. Default: as measured.")] = "",
    note: Annotated[str, typer.Option(help="Kept with it.")] = "",
    operator: OperatorOption = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    """It never energises, and never switches off."""
    if seconds is None:
        seconds = JSON_S if as_json or save or campaign else math.inf
    if not 0 < seconds <= (LONGEST_JSON_S if as_json else math.inf):
        raise CreepageError("--seconds must be above zero and, with --json, at most 86400.")
    if (save or campaign) and not specimen.strip():
        raise CreepageError("A saved record needs its specimen. Add --specimen, such as A1.")
    if save or campaign:
        checked_name(specimen)
    elif specimen or coating or voltage or note:
        raise CreepageError(
            "Those details describe a saved record. Add --save FILE or --campaign DIR."
        )
    if save:
        check_csv(save, replace)
    typed = {"specimen": specimen, "coating": coating, "voltage": voltage, "note": note}
    settings, name, stop = load_bench(bench), operator or login_name(), threading.Event()
    settings.at(position)  # It refuses one that the bench does not have.
    say_once = cache(partial(print, file=sys.stderr))

    def warn(texts: Iterable[str]) -> None:
        for text in texts:
            say_once(f"Warning: {text}")

    start_log()
    with ExitStack() as opened:
        store = campaign and opened.enter_context(open_campaign(campaign, write=True, create=False))
        opened.enter_context(stop_on_signals(stop.set))
        connected = opened.enter_context(BenchController(settings, bench_logs(), lambda: name))
        connected.acquisition.shown_position = position
        readings, saved = [], {}
        for time_s, last in _records(connected, seconds, stop):
            status = connected.status()
            say_once(f"{'SIMULATED bench. ' * status.simulated}Reading the {status.scope}.")
            warn(status.troubles)
            if as_json:
                readings.append(asdict(_reading(time_s, last, status)))
            else:
                cells = [
                    f"{time_s:6.1f} s",
                    "LIVE" * last.live,
                    *figures(last),
                    climate_words(status),
                ]
                print("  ".join(filter(None, cells)), flush=True)
        # With too few records to see whether a doubt lasts, it is better said.
        doubts = status.doubts or last.doubts
        warn(doubts)
        if save or store:
            labels = capture_labels(connected, last, typed, name)
        if save:
            save_capture_file(save, connected, last, labels, replace)
            saved["saved"] = str(save)
        if store:
            saved["stored"] = save_capture(store, connected, last, labels).id
    if as_json:
        about = {"simulated": status.simulated, "scope": status.scope, "doubts": doubts}
        about["position"] = position
        print_json({"readings": readings, **about, **saved})
    else:
        print(*(f"{word} {where}\n" for word, where in saved.items()), sep="", end="")


def chamber(
    bench: BenchOption,
    temperature: Annotated[str, typer.Option(help='Set it to this, such as "28 C".')] = "",
    humidity: Annotated[str, typer.Option(help='And to this, such as "70 %".')] = "",
    campaign: Annotated[
        Path | None, typer.Option(help="Note the change for this campaign's drying specimens.")
    ] = None,
    interrupt: Annotated[
        bool, typer.Option("--interrupt", help="Set it even if that interrupts their drying.")
    ] = False,
    operator: OperatorOption = None,
    as_json: JsonOption = False,
) -> None:
    if bool(temperature) != bool(humidity):
        raise CreepageError("Give both --temperature and --humidity, or neither to read it.")
    target = parse_target(temperature, humidity) if temperature else None
    settings, name = load_bench(bench), operator or login_name()
    start_log()
    with ExitStack() as opened:
        store = campaign and opened.enter_context(open_campaign(campaign, write=True, create=False))
        connected = opened.enter_context(
            BenchController(settings, bench_logs(), lambda: name, looking=False)
        )
        reading = connected.climate.read().result()
        if target and store:
            if not interrupt and (warning := drying_interrupted_by(store, connected, target)):
                raise CreepageError(f"{warning} To do so, pass --interrupt.")
            connected.use_campaign(store)
        climate = (connected.set_climate(*target).result() if target else reading).climate
        simulated = connected.simulated
    if as_json:
        return print_json({**asdict(climate), "simulated": simulated})
    measured = describe_climate(climate.temperature_c, climate.humidity_pct)
    aim = f", set to {describe_climate(*climate.target)}" if climate.target else ""
    state = f"running{aim}" if climate.running else "stopped"
    messages = (*climate.alarms, *climate.warnings)
    print(f"{'SIMULATED. ' * simulated}It measures {measured}. It is {state}.", *messages)


def _records(
    bench: BenchController, seconds: float, stop: threading.Event
) -> Iterator[tuple[float, Measurement]]:
    """At least one. The first also finds the scope's ranges."""
    bench.identify()
    first: Measurement | None = None
    failures = 0
    while not (first and stop.is_set()):
        job = bench.next_record(only_new=False) if first else bench.acquisition.short_record()
        try:
            record = job.result()
        except InstrumentError as error:
            if (failures := failures + 1) == ATTEMPTS or isinstance(error, Unsupported):
                raise
            continue
        first, failures = first or record, 0
        yield record.at - first.at, record
        if record.ended_at - first.at >= seconds:
            return


def _reading(time_s: float, record: Measurement, status: BenchStatus) -> Reading:
    metrics, reading = record.metrics, status.climate
    current, voltage = not record.clipped(CURRENT), record.trusted_kv is not None
    has_mains = not math.isnan(metrics.fundamental_hz)
    shaped = current and record.has_current and not math.isnan(metrics.thd)
    climate = reading.climate if reading and not reading.is_old(status.now) else None
    return Reading(
        time_s=round(time_s, 3),
        rms_a=metrics.rms_a if current else None,
        voltage_rms_v=metrics.voltage_rms_v if voltage else None,
        peak_a=metrics.peak_a if current else None,
        thd=metrics.thd if shaped else None,
        fundamental_hz=metrics.fundamental_hz if has_mains and (record.live or shaped) else None,
        phase_deg=metrics.phase_deg if shaped and voltage else None,
        live=record.live,
        temperature_c=climate.temperature_c if climate else None,
        humidity_pct=climate.humidity_pct if climate else None,
    )
