"""`creepage simulate`: the simulated bench as a server."""

import signal
import time
from contextlib import suppress
from typing import Annotated

import typer

from app.cli import BenchOption
from instruments.simulated import staging
from instruments.simulated.bench import SimulatedBench


def simulate(
    bench: BenchOption,
    scope: Annotated[str, typer.Option(help="Such as tektronix or rigol-dho.")] = "keysight",
    transport: Annotated[
        str | None, typer.Option(help="The scope's: socket, vxi11, hislip or vicp.")
    ] = None,
    digitizer: Annotated[
        str | None, typer.Option(help="labjack-t7 or ni-daqmx, in the scope's place.")
    ] = None,
    positions: Annotated[int, typer.Option(help="Specimens that share the voltage.")] = 1,
    rate: Annotated[
        float | None, typer.Option(help="The digitizer's samples a second on each input.")
    ] = None,
    chamber: Annotated[str, typer.Option(help="Such as espec, weiss or manual.")] = "thermotron",
    meter: Annotated[str, typer.Option(help="orion-star or manual.")] = "manual",
    source: Annotated[str, typer.Option(help="keysight-ac6800 or manual.")] = "manual",
    kind: Annotated[
        str, typer.Option(help="arrester, insulator, trough, plate or salt-fog.")
    ] = "arrester",
    seed: Annotated[int, typer.Option(help="For the rig's noise.")] = 0,
    mains: Annotated[int, typer.Option(help="50 or 60 Hz.")] = 50,
    live: Annotated[
        bool, typer.Option("--live", help="Start with a coated specimen energised.")
    ] = False,
    fault: Annotated[
        list[str] | None,
        typer.Option(help="ROLE:FAULT[:AFTER[:TIMES]], such as scope:stall:200. Repeatable."),
    ] = None,
) -> None:
    for name in (signal.SIGINT, signal.SIGTERM):  # A shell's background job ignores SIGINT.
        signal.signal(name, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        SimulatedBench(
            scope=scope,
            transport=transport,
            digitizer=digitizer,
            positions=positions,
            rate_hz=rate,
            chamber=chamber,
            meter=meter,
            source=source,
            kind=kind,
            seed=seed,
            mains_hz=mains,
        ) as simulated,
    ):
        if live:
            staging.make_live(simulated)
        for typed in fault or ():
            staging.inject(simulated, typed)
        staging.publish(simulated, bench)
        for role, server in simulated.servers.items():
            print(f"{role:8} {server.address}")
        print(f"Serving the simulated bench of {bench}. Press Ctrl-C to stop.", flush=True)
        while True:
            time.sleep(0.2)
