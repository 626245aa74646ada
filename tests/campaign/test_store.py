import errno
import itertools
import os
import platform
import shutil
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign import database, migration
from creepage.campaign.dataset import labelled
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Capture, Coating, Entry, Run, Specimen, Status, Wash
from creepage.campaign.references import References
from creepage.campaign.verify import verify, verify_folder
from creepage.condition import Condition
from tests.campaign.killing import starts_many_processes, survives
from tests.campaign.samples import add_capture, files_in


def test_a_capture_reads_back_in_amperes_and_volts(campaign):
    waveform = campaign.waveform("W000003")
    assert waveform.channel("current").values.max() == pytest.approx(2e-3)
    assert waveform.channel("voltage").values.max() == pytest.approx(14_142)


@pytest.mark.parametrize("name", ["a#b", "50% rh %20", "Prüfung 试验 é", "it's [1]", "file;x=y&z"])
def test_odd_paths(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    name += "" if os.name == "nt" else "?mode=ro"
    with open_campaign(name, write=True) as campaign:
        monkeypatch.chdir(tmp_path.parent)
        add_capture(campaign)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert verify_folder(tmp_path / name).captures == ["W000001"]


def test_a_second_writer_is_told_and_readers_carry_on(campaign, creepage):
    done = creepage("exclude", "W000002", "--reason", "x", "--campaign", campaign.folder, ok=False)
    assert "Another Creepage" in done.stderr
    with open_campaign(campaign.folder) as reader:
        assert len(labelled(reader)) == 4
        with pytest.raises(CreepageError, match="open for reading"):
            reader.amend(reader.get(Specimen, "A"), "why", note="x")


def test_a_mistyped_folder_is_not_created(tmp_path):
    for options in ({}, {"write": True, "create": False}):
        with pytest.raises(CreepageError, match="not a campaign"):
            open_campaign(tmp_path / "typo", **options)
    assert not files_in(tmp_path)


def test_readers_never_make_the_recorder_fail(campaign):
    recorder = threading.Thread(target=lambda: [add_capture(campaign) for _ in range(25)])
    recorder.start()
    while recorder.is_alive():
        assert not verify_folder(campaign.folder).problems
    assert len(campaign.all(Capture)) == 30


def test_an_inner_transaction_that_fails_is_undone_alone(campaign):
    with campaign.transaction():
        kept = add_capture(campaign)
        with suppress(KeyError), campaign.transaction():
            add_capture(campaign)
            raise KeyError
    found = verify(campaign)
    assert (found.captures[-1], found.problems, found.leftovers) == (kept.id, [], [])


def test_an_outer_transaction_that_fails_takes_inner_captures_with_it(campaign):
    before = files_in(campaign.folder)
    with pytest.raises(CreepageError, match="refers to one"), campaign.transaction():
        add_capture(campaign)
        add_capture(campaign, "no such coating")
    assert files_in(campaign.folder) == before
    assert len(campaign.all(Capture)) == 5


def test_another_program_that_writes_is_named_and_the_next_commit_works(campaign):
    campaign.query("PRAGMA busy_timeout = 0")
    with closing(sqlite3.connect(campaign.folder / "campaign.sqlite")) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        with pytest.raises(CreepageError, match=r"other program"):
            add_capture(campaign)
    add_capture(campaign)
    found = verify(campaign)
    assert (len(found.captures), found.problems, found.leftovers) == (6, [], [])


def test_a_reader_that_holds_a_transaction_stops_no_recording(campaign, monkeypatch):
    campaign.close()
    monkeypatch.setattr(database, "PATIENCE_S", 0)
    with closing(sqlite3.connect(campaign.folder / "campaign.sqlite")) as browser:
        browser.execute("BEGIN")
        browser.execute("SELECT * FROM captures").fetchone()
        with open_campaign(campaign.folder) as script, script.transaction():
            script.all(Capture)
            for _ in range(2):
                with open_campaign(campaign.folder, write=True) as writer:
                    add_capture(writer)
            script.check_afresh()
            assert len(script.all(Capture)) == 5
        found = verify_folder(campaign.folder)
    assert (len(found.captures), found.problems) == (7, [])


def test_a_reader_on_another_computer_shares_no_memory_with_the_writer(campaign, monkeypatch):
    monkeypatch.setattr(platform, "node", lambda: "office")
    with open_campaign(campaign.folder) as reader:
        assert len(labelled(reader)) == 4
        assert reader.query("PRAGMA database_list")[0][2] == ""


def test_a_file_that_a_virus_scanner_holds_is_renamed_later(campaign, monkeypatch):
    refusals = iter([True, True, False])

    def held(path, target, replace=Path.replace):
        if next(refusals):
            raise PermissionError(errno.EACCES, "in use")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", held)
    assert add_capture(campaign).id in verify(campaign).captures


def test_ctrl_c_just_after_a_commit_keeps_the_file(campaign, monkeypatch):
    def interrupted(sql, values=(), query=campaign.query):
        result = query(sql, values)
        if sql == "COMMIT":
            raise KeyboardInterrupt
        return result

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(campaign, "query", interrupted)
        add_capture(campaign)
    found = verify(campaign)
    assert (len(found.captures), found.problems) == (6, [])


def test_writes_after_sqlite_rolled_back_by_itself_are_not_kept_alone(campaign):
    campaign.query("PRAGMA max_page_count = 1")
    with pytest.raises(CreepageError, match="undone"), campaign.transaction():
        campaign.add(Specimen(id="first"))
        with pytest.raises(CreepageError, match="full"):
            campaign.add(Specimen(id="large", note="x" * 100_000))
        campaign.add(Specimen(id="last"))
    assert [specimen.id for specimen in campaign.all(Specimen)] == ["A"]


def test_a_nearly_full_disk_stops_captures_but_not_the_journal(campaign, monkeypatch):
    run = campaign.add(Run(specimen="A", recipe={}, bench={}))
    usage = shutil.disk_usage(campaign.folder)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(CreepageError, match="too full"):
        add_capture(campaign)
    campaign.log(Entry(run.id, "record", "failed", 0, "me", {}))
    assert len(campaign.journal()) == 1


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_write_that_the_disk_refuses_leaves_nothing(campaign, monkeypatch, code):
    def refuse(_):
        raise OSError(code, os.strerror(code))

    before = files_in(campaign.folder)
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(CreepageError, match=os.strerror(code)):
        add_capture(campaign)
    assert files_in(campaign.folder) == before


@pytest.mark.skipif(os.name == "nt", reason="Windows does not let an open folder move")
def test_a_vanished_folder_is_noticed_and_can_be_put_back(campaign, tmp_path):
    specimen = campaign.get(Specimen, "A")
    campaign.folder.rename(tmp_path / "away")
    with pytest.raises(CreepageError, match="vanished"):
        add_capture(campaign)
    with pytest.raises(CreepageError, match="vanished"):
        campaign.amend(specimen, "why", note="x")
    assert not campaign.folder.exists()
    (tmp_path / "away").rename(campaign.folder)
    add_capture(campaign)
    assert not verify(campaign).problems


def test_a_reader_writes_nothing(campaign):
    campaign.close()
    before = {path: path.read_bytes() for path in campaign.folder.rglob("*.*")}
    assert not verify_folder(campaign.folder).problems
    assert {path: path.read_bytes() for path in campaign.folder.rglob("*.*")} == before


@starts_many_processes
def test_a_kill_before_any_step_from_creation_on_loses_nothing(tmp_path):
    with open_campaign(tmp_path / "imports done", write=True) as campaign:
        add_capture(campaign)
    for steps in itertools.count():
        folder, stored = tmp_path / str(steps), tmp_path / f"{steps}.stored"

        def work(folder=folder, stored=stored):
            with open_campaign(folder, write=True) as campaign:
                stored.write_text(add_capture(campaign).id)
                add_capture(campaign)

        finished = survives(work, steps)
        if any(folder.glob("*")):
            found = verify_folder(folder)
            assert not found.problems
            assert not stored.exists() or stored.read_text() in found.captures
        with open_campaign(folder, write=True) as campaign:
            add_capture(campaign)
            found = verify(campaign)
        assert not found.problems
        assert not [name for name in files_in(folder) if "unfinished" in name]
        if finished:
            break
    assert steps > 15


@starts_many_processes
def test_a_reader_rolls_back_what_a_killed_writer_half_wrote(campaign):
    campaign.close()

    def work(folder=campaign.folder):
        writer = open_campaign(folder, write=True)
        writer.query("PRAGMA cache_size = 1")
        with writer.transaction():
            for _ in range(1000):
                writer.add(Coating(specimen="A", note="x" * 5000))

    assert not survives(work, 100)
    assert (campaign.folder / "campaign.sqlite-wal").stat().st_size
    with open_campaign(campaign.folder) as reader:
        assert len(reader.all(Coating)) == 4


@pytest.mark.parametrize("write", [False, True])
def test_a_newer_format_is_refused_and_left_untouched(campaign, write):
    campaign.query("PRAGMA user_version = 99")
    campaign.close()
    before = (campaign.folder / "campaign.sqlite").read_bytes()
    with pytest.raises(CreepageError, match="newer Creepage"):
        open_campaign(campaign.folder, write=write)
    with pytest.raises(CreepageError, match="newer Creepage"):
        rebuild(campaign.folder)
    assert (campaign.folder / "campaign.sqlite").read_bytes() == before


def test_only_a_writer_migrates_the_file_and_wholly_or_not_at_all(campaign, tmp_path, monkeypatch):
    campaign.close()
    path, script = campaign.folder / "campaign.sqlite", tmp_path / "next.sql"
    before = path.read_bytes()
    monkeypatch.setattr(migration, "MIGRATIONS", [*migration.MIGRATIONS, script])
    script.write_text("CREATE TABLE later (x); INSERT INTO nowhere VALUES (1);")
    with pytest.raises(CreepageError, match="nowhere"):
        open_campaign(campaign.folder, write=True)
    script.write_text("CREATE TABLE later (x); INSERT INTO later VALUES (7); -- done")
    for write in (False, True, False):
        assert (path.read_bytes() == before) or not write
        with open_campaign(campaign.folder, write=write) as opened:
            assert opened.query("SELECT x FROM later") == [(7,)]
            assert len(labelled(opened)) == 4
    assert path.read_bytes() != before


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 100])
def test_a_lost_database_is_never_replaced_by_an_empty_one(campaign, content):
    campaign.close()
    path = campaign.folder / "campaign.sqlite"
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(CreepageError, match=r"[Rr]estore a backup"):
        open_campaign(campaign.folder, write=True)
    assert (path.read_bytes() if path.exists() else None) == content


def test_a_lost_column_is_an_error_and_not_a_value(campaign):
    campaign.query("ALTER TABLE captures RENAME shunt_ohm TO garbled")
    with pytest.raises(CreepageError, match="shunt_ohm"):
        campaign.all(Capture)


def test_an_amendment_keeps_the_old_value(campaign):
    wash = campaign.get(Wash, "L0001")
    assert campaign.amend(wash, "misread", "Kim", esdd_mg_cm2=np.float32(0.5)).esdd_mg_cm2 == 0.5
    campaign.amend(campaign.get(Capture, "W000001"), "no change", voltage_kv=10)
    (change,) = campaign.amendments()
    assert (change.old, change.new, change.operator, campaign.revision) == (0.02, 0.5, "Kim", 1)
    for reason, changes in (" ", {"note": "x"}), ("why", {"simulated": True}), ("why", {"x": 1}):
        with pytest.raises(CreepageError):
            campaign.amend(wash, reason, **changes)


def test_a_failed_reading_or_odd_text_does_not_cost_the_record(campaign):
    capture = add_capture(
        campaign,
        humidity_pct=float("nan"),
        equipment={"x": np.array([1, np.inf])},
        source="caf\udce9'); DROP TABLE captures; --",
        measured_kv=np.float32(10.1),
    )
    stored = campaign.get(Capture, capture.id)
    assert (stored.humidity_pct, stored.equipment) == (None, {"x": [1, None]})
    assert not verify(campaign).problems


def test_a_clock_set_back_keeps_ids_and_order(tmp_path):
    with open_campaign(tmp_path, write=True) as campaign:
        ids = [add_capture(campaign, at=at).id for at in (2000, 1000)]
        assert [capture.id for capture in campaign.all(Capture)] == ids == sorted(ids)


def test_the_reference_is_the_last_accepted_one_before_at_that_voltage(tmp_path):
    with open_campaign(tmp_path, write=True) as campaign:
        first, second = (add_capture(campaign, at=at) for at in (100, 200))
        add_capture(campaign, at=210, status=Status.RETAKEN)
        add_capture(campaign, at=220, voltage_kv=11)
        add_capture(campaign, at=230, simulated=True)
        references = References(campaign)
        found = [references.latest("A", Condition(10), False, at) for at in (50, 150, 250)]
        assert found == [first, first, second]
        assert references.latest("B", Condition(10), False) is None
