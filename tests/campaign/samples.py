"""Small campaigns with known numbers."""

import os
import random
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from creepage.campaign.records import (
    Capture,
    Coating,
    Entry,
    Purpose,
    Record,
    Series,
    Specimen,
    Wash,
)
from creepage.campaign.series_file import CHECKPOINT, open_series
from creepage.monitoring.series import SeriesWriter, add_series
from creepage.waveform import Channel, Waveform

ESDDS = (0.02, 0.05, 0.09, 0.2)
SERIES = Series(
    run="", voltage_kv=8, mains_hz=50, series_ohm=400, shunt_ohm=10, current_gain=0.1, bins_ma=[1.0]
)


def volts(peak=1.0, seconds=0.25, rate=10_000, voltage=True):
    angle = 2 * np.pi * 50 * np.arange(round(seconds * rate)) / rate
    codes = np.round(30_000 * np.sin(angle)).astype(np.int16)
    channels = [Channel("current", "V", codes, peak / 30_000)]
    if voltage:
        channels.append(Channel("voltage", "V", codes, 14.142 / 30_000))
    return Waveform(tuple(channels), 1 / rate)


def add_capture(campaign, coating=None, peak_ma=1.0, voltage=True, raw=None, **fields):
    if not campaign.find(Specimen, id="A"):
        campaign.add(Specimen(id="A"))
    usual = {
        "specimen": "A",
        "purpose": Purpose.TEST if coating else Purpose.REFERENCE,
        "voltage_kv": 10,
        "current_gain": 1e-4,
        "voltage_gain": 1000 if voltage else None,
    }
    capture = Capture(coating=coating, **(usual | fields))
    return campaign.add_capture(capture, raw or volts(10 * peak_ma, voltage=voltage))


def fill(campaign, esdds=ESDDS):
    """A reference of 0.5 mA, then for coating n a capture of n mA, and its wash."""
    add_capture(campaign, peak_ma=0.5)
    for number, esdd in enumerate(esdds, 1):
        coating = campaign.add(Coating(specimen="A"))
        add_capture(campaign, coating.id, number)
        campaign.add(Wash(coating=coating.id, esdd_mg_cm2=esdd, uncertainty_mg_cm2=esdd / 10))


def everything(campaign):
    records = [campaign.all(kind) for kind in Record.__subclasses__()]
    return campaign.uuid, records, campaign.journal(), campaign.amendments()


def cancel_at(fraction):
    from creepage.progress import Cancelled

    def progress(done, doing):
        if done >= fraction:
            raise Cancelled

    return progress


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def tamper(campaign, sql):
    with closing(sqlite3.connect(campaign.folder / "campaign.sqlite")) as other_program:
        other_program.executescript(sql)


def drop_line(folder, text):
    path = folder / "campaign.jsonl"
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(line for line in lines if text not in line))


def link_captures(campaign, disk):
    (campaign.folder / "captures").mkdir(exist_ok=True)
    (campaign.folder / "captures").rename(disk)
    link_folder(campaign.folder / "captures", disk)


def link_folder(link, target):
    """On Windows a junction, since only an administrator may make a symbolic link."""
    if os.name == "nt":
        subprocess.run(
            ["cmd", "/c", "mklink", "/J", link, target], capture_output=True, check=False
        )
        if not link.exists():
            pytest.skip("this file system has no junctions")
    else:
        link.symlink_to(target)


def grow_series(campaign, run, blocks=3):
    """Add blocks to the run's series, which is begun if need be, and note its size."""
    series = campaign.find(Series, run=run) or add_series(campaign, replace(SERIES, run=run))
    file = SeriesWriter(campaign, series, None).file
    for _ in range(blocks):
        file.append(random.Random(file.frames).randbytes(3 * file.header.body_bytes))
    campaign.log(Entry(run, "", CHECKPOINT, 0, "me", {"sizes": {series.id: file.size}}))
    return file.path


def series_content(campaign):
    files = (open_series(campaign, series) for series in campaign.all(Series))
    return [b"".join(frames.tobytes() for frames in file.chunks()) for file in files if file]
