"""Opening, listing, verifying, rebuilding, exporting and importing."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, in_command, in_library, in_process
from creepage import open_campaign
from creepage.campaign.listing import listing
from creepage.campaign.records import Capture, Coating, Purpose, Specimen, Wash
from creepage.importing.files import import_files
from creepage.importing.manifest import read_manifest
from creepage.importing.plan import destination
from creepage.waveform import Channel, Waveform

PEER = "pandas.read_csv + h5py"
PEER_SCRIPT = """
import sys, h5py, pandas
frame = pandas.read_csv(sys.argv[1])
with h5py.File(sys.argv[2], "w") as file:
    for name in frame:
        file[name] = frame[name].to_numpy()
"""


def rows(scratch: Path) -> Iterator[Row]:
    for samples in (100_000, 1_000_000):
        yield from _importing(scratch, samples)
    for captures in (550, 5_500):
        folder = scratch / "campaign"
        _build(folder, captures)
        yield from _using(folder, scratch / "out", f"{captures:,} captures of 1 s, two channels")
        shutil.rmtree(folder)


def _build(folder: Path, captures: int) -> None:
    angle = 2 * np.pi * 49.97 * np.arange(50_000) / 50_000
    noise = np.random.default_rng(0).normal(0, 200, 50_000 + captures)
    voltage = Channel("voltage", "V", (28_000 * np.sin(angle)).astype(np.int16), 5e-4)
    wave = 20_000 * np.cos(angle) + 3_000 * np.sin(3 * angle)
    with open_campaign(folder, write=True) as campaign, campaign.transaction():
        specimen, coating = campaign.add(Specimen()).id, None
        for number in range(captures):
            if number % 10 == 2:
                coating = campaign.add(Coating(specimen=specimen)).id
                campaign.add(Wash(coating=coating, esdd_mg_cm2=0.02 + number % 7 / 30))
            current = Channel(
                "current", "V", (wave + noise[number:][:50_000]).astype(np.int16), 3e-4
            )
            capture = Capture(
                specimen=specimen,
                coating=coating,
                purpose=Purpose.TEST if coating else Purpose.REFERENCE,
                voltage_kv=10 + number % 2,
                current_gain=1.01e-4,
                voltage_gain=1000,
                simulated=True,
            )
            campaign.add_capture(capture, Waveform((current, voltage), 2e-5))


def _using(folder: Path, out: Path, size: str) -> Iterator[Row]:
    def open_and_list() -> None:
        with open_campaign(folder) as campaign:
            listing(campaign)

    where = ("--campaign", folder)
    yield in_library("Open a campaign and list it", size, open_and_list, repeats=3)
    yield in_command("Open a campaign and list it", size, "captures", *where)
    for state in ("first time", "cached"):
        yield in_command(f"Metrics of all captures, {state}", size, "captures", "--metrics", *where)
    yield in_command("Verify", size, "verify", *where)
    yield in_command("Back up", size, "backup", out, *where)
    yield in_command("Update that backup", size, "backup", out, "--update", *where)
    yield in_command("Rebuild", size, "rebuild", *where)
    for suffix in ("h5", "csv", "parquet", "mat"):
        shutil.rmtree(out)
        out.mkdir()
        yield in_command(f"Export to .{suffix}", size, "export", out / f"set.{suffix}", *where)
    shutil.rmtree(out)


def _importing(scratch: Path, samples: int) -> Iterator[Row]:
    source, manifest, folder = scratch / "scope.csv", scratch / "manifest.csv", scratch / "imported"
    times = np.arange(samples) * 2e-5
    volts = 5 * np.sin(100 * np.pi * times) + np.random.default_rng(0).normal(0, 0.05, samples)
    np.savetxt(source, np.c_[times, volts], "%.6e", ",", header="Time (s),CH1 (V)", comments="")
    manifest.write_text(
        "file,specimen,coating,voltage_kv,shunt_ohm,esdd_mg_cm2\nscope.csv,A,c1,10,10000,0.05\n"
    )

    def ours() -> None:
        with destination(folder) as campaign:
            import_files(campaign, read_manifest(manifest))
        shutil.rmtree(folder)

    def theirs() -> None:
        import h5py
        import pandas

        with h5py.File(scratch / "peer.h5", "w") as file:
            for name, column in pandas.read_csv(source).items():
                file[name] = column.to_numpy()

    work, size = "Import a CSV", f"{samples:,} rows"
    yield in_library(work, size, ours, (PEER, theirs))
    runs, peer_runs = [], []
    for _ in range(5):
        runs.append(in_process("-m", "app", "import", manifest, "--campaign", folder))
        shutil.rmtree(folder)
        peer_runs.append(in_process("-c", PEER_SCRIPT, source, scratch / "peer.h5"))
    yield Row(work, "command", size, *min(runs), PEER, min(peer_runs)[0])
