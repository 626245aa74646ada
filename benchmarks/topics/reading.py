"""Reading scope files and tables, beside pandas."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, in_command, in_library, in_process
from creepage.readers.reading import read_waveform
from creepage.readers.table import read_table

_BLOCK = 100_000


def rows(scratch: Path) -> Iterator[Row]:
    for count in (10_000, 1_000_000, 10_000_000):
        path = _scope_csv(scratch / "scope.csv", count)
        size, repeats = f"{count:,} rows", 3 if count > 1_000_000 else 9
        ours = partial(read_waveform, path)
        yield in_library("Read a scope CSV", size, ours, _pandas(path), repeats)
        command = in_command("inspect", size, "inspect", path, "--json")
        if find_spec("pandas"):
            seconds, _ = in_process("-c", "import pandas, sys; pandas.read_csv(sys.argv[1])", path)
            command = replace(command, peer="a pandas.read_csv script", peer_seconds=seconds)
        yield command
        if count <= 1_000_000:
            plot = ("--plot", scratch / "plot.png", "--replace")
            yield in_command("inspect --plot", size, "inspect", path, *plot)
            path.write_bytes(path.read_bytes().translate(bytes.maketrans(b",.", b";,")))
            peer = _pandas(path, sep=";", decimal=",")
            yield in_library("Read a CSV with decimal commas", size, ours, peer, repeats)
    for count in (550, 5_500):
        path = scratch / "manifest.csv"
        lines = (f"{n}.csv;10,5;0,0{n}\n" for n in range(count))
        path.write_text("file;voltage_kv;esdd_mg_cm2\n" + "".join(lines))
        yield in_library("Read a manifest", f"{count:,} rows", partial(_manifest, path))


def _scope_csv(path: Path, count: int) -> Path:
    volts = np.sin(np.arange(_BLOCK) * np.pi / 500) + np.random.default_rng(0).normal(
        0, 0.1, _BLOCK
    )
    cells = [f"{value:.5e}" for value in volts]
    with path.open("w") as file:
        file.write("Time (s),CH1 (V)\n")
        file.writelines(f"{n * 2e-5:.5f},{cells[n % _BLOCK]}\n" for n in range(count))
    return path


def _pandas(path: Path, **dialect: str) -> tuple[str, partial[object]] | None:
    if not find_spec("pandas"):
        return None
    import pandas

    return "pandas.read_csv", partial(pandas.read_csv, path, **dialect)


def _manifest(path: Path) -> list[float]:
    table = read_table(path, ["file", "voltage_kv", "esdd_mg_cm2"])
    return [row.number("voltage_kv") * row.number("esdd_mg_cm2") for row in table]
