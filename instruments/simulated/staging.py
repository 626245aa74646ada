"""Getting a simulated bench ready for another program to use."""

import math
import re
from pathlib import Path

from creepage.errors import CreepageError
from instruments.bench import load_bench, save_bench
from instruments.driver import wait_until
from instruments.simulated.bench import SimulatedBench, chosen
from instruments.simulated.rig import salt_for

#: Kind → washed area in cm², ESDD in mg/cm², and kV.
_SHOWPIECES = {
    "arrester": (900.0, 0.1, 10.0),
    "insulator": (1600.0, 0.03, 8.0),
    "trough": (11.1, 0.1, 0.23),
    "plate": (60.0, 0.0, 4.5),
    "salt-fog": (1600.0, 0.0, 14.45),
}


def publish(simulated: SimulatedBench, path: Path) -> None:
    """Write the bench file. It may replace an earlier simulated one, but never a lab's own."""
    if path.exists() and path.stat().st_size and not _is_simulated(path):
        raise CreepageError(
            f"{path} already exists, and is not a simulated bench's file. Choose another name."
        )
    save_bench(path, simulated.bench, replace=True)


def _is_simulated(path: Path) -> bool:
    try:
        bench = load_bench(path)
    except CreepageError:
        return False
    return bool(bench.simulation) and all(c.is_loopback for c in bench.connections.values())


def make_live(simulated: SimulatedBench) -> None:
    """Mount coated specimens in the test climate and energise them, so that there is a signal."""
    if simulated.bench.source:
        raise CreepageError(
            "A programmable source always starts off. Make it manual to start live."
        )
    rig, kind = simulated.rig, simulated.kind
    area_cm2, esdd_mg_cm2, kilovolts = _SHOWPIECES[kind]
    for position in range(1, rig.positions + 1):
        name = "showpiece" if position == 1 else f"showpiece {position}"
        rig.mount(name, kind, area_cm2, name, salt_for(esdd_mg_cm2, kind), position)
    rig.air.set(target_c=28, target_pct=70, running=True, humidity_on=True)
    wait_until(rig.clock, rig.clock.monotonic() + 3600)
    if kind != "arrester":
        rig.wet()
    rig.set_voltage(kilovolts)


def inject(simulated: SimulatedBench, typed: str) -> None:
    """`ROLE:FAULT[:AFTER[:TIMES]]`: once AFTER commands have passed, TIMES times or `always`.

    For a digitizer, AFTER counts seconds of streaming.
    """
    parts = re.fullmatch(r"(?i)(\w+):([\w-]+)(?::(\d{1,9})(?::([1-9]\d{0,8}|always))?)?", typed)
    if not parts:
        raise CreepageError(
            f"{typed!r} is not ROLE:FAULT[:AFTER[:TIMES]]. Write it like scope:stall, or"
            " chamber:garbage:200:always."
        )
    role, fault, after, times = parts.groups(default="")
    server = simulated.servers[chosen(role, simulated.servers, "role")]
    server.inject(
        chosen(fault.replace("-", "_"), server.possible_faults, f"{role} fault"),
        after=int(after or 0),
        times=math.inf if times.isalpha() else int(times or 1),
    )
