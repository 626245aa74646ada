"""The chambers, the meter, the source and the doctor, on the simulated bench."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from importlib.util import find_spec
from pathlib import Path

import pyvisa

from benchmarks.measure import Row, in_command, in_library
from instruments.bench import save_bench
from instruments.doctor import examine
from instruments.simulated.bench import CHAMBERS, SimulatedBench
from instruments.station import Station

Peer = tuple[str, Callable[[], object]]
#: What `Thermotron.read` asks of a running chamber.
_THERMOTRON_QUERIES = "TMPS PVAR1 PVAR2 SETP1 SETP2 STAT ALRM1 ALRM2 OPTN IDEN"


def _peer(chamber: str, address: str, opened: ExitStack) -> Peer | None:
    """The same queries through another client. Its pauses are taken out, as ours are."""
    if chamber == "thermotron" and find_spec("pymeasure"):
        from pymeasure.instruments.thermotron import thermotron3800

        vars(thermotron3800)["sleep"] = lambda seconds: None
        with warnings.catch_warnings(action="ignore"):
            oven = thermotron3800.Thermotron3800(address, visa_library="@py", read_termination="\n")
        opened.enter_context(closing(oven.adapter))
        queries = [f"{name}?" for name in _THERMOTRON_QUERIES.split()]
        return "PyMeasure, without its pauses", lambda: [oven.values(q, cast=str) for q in queries]
    if chamber == "espec" and find_spec("espec_pr3j"):
        from espec_pr3j import EspecPr3j

        espec = EspecPr3j(resource_path=address, resource_manager=pyvisa.ResourceManager("@py"))
        opened.enter_context(closing(espec))
        espec.MONITOR_COMMAND_DELAY = 0
        reads = (espec.get_temperature_status, espec.get_humidity_status, espec.get_test_area_state)
        return "espec-pr3j, without its pauses", lambda: [read() for read in reads]
    return None


def _repeated(work: Callable[[], object], times: int) -> Callable[[], object]:
    return lambda: [work() for _ in range(times)]


def _chamber_rows(name: str) -> Iterator[Row]:
    with (
        SimulatedBench(chamber=name) as simulated,
        Station(simulated.bench) as station,
        ExitStack() as opened,
    ):
        chamber = station.chamber.get()
        chamber.hold(28, 75)
        peer = _peer(name, simulated.servers["chamber"].address, opened)
        for times in (100, 1000):
            theirs = peer and (peer[0], _repeated(peer[1], times))
            ours = _repeated(chamber.read, times)
            yield in_library(f"Read the {name} chamber", f"{times:,} readings", ours, theirs, 3)


def rows(scratch: Path) -> Iterator[Row]:
    for name in CHAMBERS:
        yield from _chamber_rows(name)
    with SimulatedBench(meter="orion-star", source="keysight-ac6800") as simulated:
        with Station(simulated.bench) as station:
            source = station.source.get()

            def ramp() -> None:
                source.arm(11)
                source.energise(lambda: simulated.rig.voltage_kv)
                source.off()

            yield in_library("Arm, ramp and switch off the source", "11 kV", ramp)
            yield in_library("Read the meter", "until stable", station.meter.get().read)
        yield in_library("Doctor", "4 instruments", lambda: examine(simulated.bench))
        path = scratch / "bench.toml"
        save_bench(path, simulated.bench, replace=True)
        yield in_command("Doctor", "4 instruments", "doctor", "--bench", path, repeats=3)
