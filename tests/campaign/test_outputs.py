"""What commands write: never over a campaign's files or their own input, and text stays text."""

import os
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pytest

from creepage import CreepageError
from creepage.atomic import atomic_path
from creepage.campaign.dataset import exclude
from creepage.prediction.model_file import ModelFile, load_model, save_model
from tests.campaign.samples import add_capture, link_captures, link_folder
from tests.conftest import ROOT

OWN = (
    "campaign.sqlite",
    "Campaign.SQLite-wal",
    "campaign.jsonl",
    "writer.lock",
    "cache/x",
    "series/x",
)


@pytest.mark.parametrize(
    "name", [*OWN, "captures/W000001.h5", "captures/new.png", "cache/../campaign.jsonl"]
)
def test_no_output_lands_among_a_campaigns_files(campaign, name):
    with pytest.raises(CreepageError, match="own files"):
        atomic_path(campaign.folder / name, replace=True)


def test_nor_by_way_of_a_link(campaign, tmp_path):
    link_folder(tmp_path / "link", campaign.folder)
    link_captures(campaign, tmp_path / "disk")
    (tmp_path / "disk" / "T0001.series").touch()
    for name in (
        "disk/T0001.series",
        "link/campaign.sqlite",
        "disk/W000001.h5",
        "disk/W000009.h5",
        "campaign/captures/W000009.h5",
    ):
        with pytest.raises(CreepageError, match="own files"):
            atomic_path(tmp_path / name, replace=True)
    for name in ("campaign/set.csv", "campaign/cache/../set.csv"):
        with atomic_path(tmp_path / name, replace=True) as temporary:
            temporary.write_text("The lab may keep its own files here.")


def test_commands_use_the_guard(campaign, tmp_path, creepage):
    database, table = campaign.folder / "campaign.sqlite", tmp_path / "tests.csv"
    table.write_text("voltage_v")
    for words, said in (
        (("train", "severity", "--campaign", campaign.folder, "--model", database), "own files"),
        (("recipes", "arrester", "--copy-to", campaign.capture_path("W000001")), "own files"),
        (("train", "flashover", "--table", table, "--model", table), "both read and written"),
        (("support", table, "--bench", table), "both read and written"),
    ):
        assert said in creepage(*words, "--replace", ok=False).stderr
    assert table.read_text() == "voltage_v"


def test_control_characters_are_spelt_out(campaign, creepage):
    text = "a\x1b[2Jb\x9b\a\r\u202ec"
    add_capture(campaign, note=text)
    exclude(campaign, "W000002", text, operator=text)
    where = ("--campaign", campaign.folder)
    shown = [creepage(*words, *where).stdout for words in (["captures"], ["trace", "W000002"])]
    shown.append(creepage("verify", "--campaign", text, ok=False).stderr)
    assert all(r"a\x1b[2Jb\x9b\x07" in each and "\x1b" not in each for each in shown)


def test_redirected_output_is_utf_8_whatever_the_code_page(creepage, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    name = "σ−Ω 試験.zip"
    assert name in creepage("support", tmp_path / name).stdout
    assert name in creepage("support", tmp_path / name, ok=False).stderr


@pytest.mark.skipif(os.name == "nt", reason="opens a pseudo-terminal")
def test_the_bell_and_the_progress_bar_still_reach_a_terminal():
    program = (
        "from app.cli import progress_bar; from app.terminal_text import *; protect_streams()\n"
        "with progress_bar() as progress: progress(0.5, 'a\\x1b[7m'); print('b\\x1b[7m')\n"
        "ring_bell()"
    )
    screen, terminal = os.openpty()
    env = {**os.environ, "TERM": "xterm"}
    subprocess.run(
        [sys.executable, "-c", program],
        stdout=terminal,
        stderr=terminal,
        cwd=ROOT,
        env=env,
        check=True,
    )
    shown = b""
    while not shown.endswith(b"\a"):
        shown += os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
    assert b"\x1b[?25l" in shown
    assert b"\x1b[7m" not in shown


@pytest.mark.parametrize("fault", ["huge", "link", "external"])
def test_a_model_that_reaches_beyond_its_file_gets_a_message(tmp_path, fault):
    path = tmp_path / "model.h5"
    save_model(ModelFile("severity", {}, {"weights": np.ones(3)}), path)
    with h5py.File(path, "r+") as file:
        if fault == "huge":
            file.create_dataset("more", (10**6, 10**6), float, chunks=(1, 100))
        elif fault == "link":
            file["more"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "x")
        else:
            file.create_dataset("more", (3,), float, external=str(tmp_path / "other.bin"))
    with pytest.raises(CreepageError, match="not a Creepage model"):
        load_model(path)


@pytest.mark.parametrize("offset", [25, 32, 49, 72])
def test_a_released_model_whose_texts_are_damaged_does_not_hang(tmp_path, offset):
    with zipfile.ZipFile(ROOT / "tests" / "fixtures" / "format-1.zip") as stored:
        content = bytearray(stored.read("default.h5"))
    content[content.index(b"GCOL") + offset] ^= 2 if offset < 70 else 1
    (tmp_path / "model.h5").write_bytes(content)
    with pytest.raises(CreepageError, match="damaged"):
        load_model(tmp_path / "model.h5")


@pytest.mark.skipif(sys.platform != "linux", reason="names a folder with bytes that are not text")
def test_a_folder_with_a_latin_1_name(campaign, tmp_path, creepage):
    campaign.close()
    folder = campaign.folder.rename(tmp_path / os.fsdecode(b"pr\xfcfung"))
    creepage("export", folder / "set.h5", "--campaign", folder)
    creepage("report", folder / "report.pdf", "--campaign", folder)
    creepage("backup", tmp_path / os.fsdecode(b"s\xe9curit\xe9"), "--campaign", folder)
    creepage("rebuild", "--campaign", folder)
    assert (folder / "report.pdf").read_bytes().startswith(b"%PDF")
