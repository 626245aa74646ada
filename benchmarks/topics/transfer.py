"""Waveforms from a simulated oscilloscope that runs in a process of its own."""

import multiprocessing
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import pyvisa

from benchmarks.measure import Row, in_library
from instruments.link import Link
from instruments.roles import ChannelSetup, ScopeSetup
from instruments.scopes.connect import connect_scope
from instruments.scopes.trace import decode
from instruments.simulated.scopes.keysight import KeysightSimulator
from instruments.simulated.scopes.simulator import Volts, block
from instruments.simulated.scpi import Request, command
from instruments.simulated.server import Server


@cache
def leakage(samples: int, interval_s: float) -> dict[int, Volts]:
    angle = 2 * np.pi * 50 * interval_s * np.arange(samples)
    noise = np.random.default_rng(0).normal(0, 0.01, samples)
    return {1: 1.5 * np.sin(angle) + noise, 2: 15 * np.cos(angle)}


@cache
def ready_block(request: str) -> bytes:
    kind, points = request.split(",")
    if kind == "LF":
        return block(b"\n\n" * int(points))
    words = np.rint(leakage(int(points), 1 / int(points))[1] * 15_000) + 32_768
    return block(words.astype("<u2").tobytes())


class ReadySimulator(KeysightSimulator):
    """It also serves blocks from memory, so that only their transfer is timed."""

    @command("BLOCk?")
    def ready(self, request: Request) -> bytes:
        return ready_block(request.argument)


def serve(pipe: Connection) -> None:
    with Server(ReadySimulator(leakage)) as server:
        pipe.send(server.address)
        pipe.recv()


@contextmanager
def scope_address() -> Iterator[str]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=serve, args=(theirs,), daemon=True)
    process.start()
    try:
        yield ours.recv()
    finally:
        ours.send(None)
        process.join()


def block_row(address: str, work: str, kind: str, points: int, repeats: int) -> Row:
    query = f"BLOCK? {kind},{points}"
    peer: Any = pyvisa.ResourceManager("@py").open_resource(address, timeout=120_000)
    peer.read_termination = peer.write_termination = "\n"
    with closing(Link(address)) as link, closing(peer):

        def ours() -> np.ndarray:
            return decode(link.query_block(query), "<u2", points)

        def theirs() -> np.ndarray:
            return peer.query_binary_values(query, "H", container=np.array)

        ours()
        return in_library(
            work, f"{points:,} 16-bit points", ours, ("pyvisa query_binary_values", theirs), repeats
        )


def capture_row(address: str, duration_s: float) -> Row:
    setup = ScopeSetup((ChannelSetup(1, 2.0), ChannelSetup(2, 20.0)), duration_s)
    with closing(connect_scope(address)) as scope:
        points = scope.capture(setup).samples
        size = f"{duration_s:g} s, 2 × {points:,} points"
        return in_library("Set, arm, read and check a capture", size, lambda: scope.capture(setup))


def rows(scratch: Path) -> Iterator[Row]:
    with scope_address() as address:
        yield block_row(address, "Transfer a block", "SINE", 1_000_000, 9)
        yield block_row(address, "Transfer a block", "SINE", 10_000_000, 3)
        yield block_row(address, "Transfer a block of line feeds", "LF", 1_000_000, 1)
        yield capture_row(address, 1)
        yield capture_row(address, 10)
