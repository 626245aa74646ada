"""A damaged row is named, stops the work that needs it, and no other."""

import sqlite3
from contextlib import closing

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import exclude, labelled
from creepage.campaign.listing import listing
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Capture, Coating, Entry, Purpose, Run, Wash
from creepage.campaign.verify import verify, verify_folder
from tests.campaign.samples import add_capture, everything


def tamper(campaign, sql):
    with closing(sqlite3.connect(campaign.folder / "campaign.sqlite")) as other_program:
        other_program.executescript(sql)


@pytest.fixture
def campaign(campaign):
    for _ in range(2):
        run = campaign.add(Run(specimen="A", recipe={}, bench={}))
        for at, kind in enumerate(("voltage", "climate", "voltage", "ended")):
            campaign.log(Entry(run.id, "dry", kind, at, "me", {"n": at}))
    add_capture(campaign, "C0001", purpose=Purpose.SETTLING)
    exclude(campaign, "W000005", "noisy")
    return campaign


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("UPDATE washes SET esdd_mg_cm2 = 0.9 WHERE id = 'L0003'", "L0003"),
        ("UPDATE washes SET coating = 'C0009' WHERE id = 'L0003'", "C0003"),
        ("DELETE FROM washes WHERE id = 'L0002'", "L0002"),
        ("DELETE FROM washes WHERE id = 'L0004'", "L0004"),
        ("UPDATE captures SET purpose = 'tesu' WHERE id = 'W000003'", "W000003"),
        ("UPDATE captures SET id = 'X000003' WHERE id = 'W000003'", "W000003"),
        ("UPDATE captures SET note = CAST(x'ff' AS TEXT) WHERE id = 'W000003'", "W000003"),
        ("UPDATE captures SET current_gain = x'00' WHERE id = 'W000001'", "W000001"),
        ("DELETE FROM captures WHERE id = 'W000003'", "W000003"),
    ],
)
def test_it_never_drops_out_of_the_labelled_set(campaign, sql, named):
    before, listed = everything(campaign), [each["esdd_mg_cm2"] for each in listing(campaign)]
    tamper(campaign, sql)
    with open_campaign(campaign.folder) as reader:
        for opened in (campaign, reader):
            with pytest.raises(CreepageError, match=named):
                labelled(opened)
        assert [each["esdd_mg_cm2"] for each in listing(reader)] == listed
        assert any(named in each.remarks for each in listing(reader))
        assert reader.waveform("W000002").samples
        assert reader.find(Wash, coating="C0001").esdd_mg_cm2 == 0.02
    assert named in verify(campaign).problems[0]
    campaign.close()
    done = rebuild(campaign.folder)
    assert (done.lost, done.verification.problems) == ([], [])
    with open_campaign(campaign.folder) as rebuilt:
        assert everything(rebuilt) == before


def test_a_row_that_is_not_needed_blocks_neither_the_set_nor_recording(campaign):
    tamper(campaign, "UPDATE captures SET purpose = 'test' WHERE id = 'W000006'")
    campaign.close()
    with open_campaign(campaign.folder, write=True) as writer:
        assert [row.capture.id for row in labelled(writer)] == ["W000002", "W000003", "W000004"]
        assert add_capture(writer).id == "W000007"
        with pytest.raises(CreepageError, match="W000006"):
            exclude(writer, "W000006", "An amendment would give it a new checksum.")


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE journal SET kind = 'boltage' WHERE number = 7",
        "DELETE FROM journal WHERE number = 7",
    ],
)
def test_an_older_entry_never_passes_for_the_last(campaign, sql):
    tamper(campaign, sql)
    for ask in (
        lambda: campaign.last_entry(run="R0002", kind="voltage"),
        lambda: campaign.last_entry_of_runs("voltage", specimen="A"),
        lambda: list(campaign.stream_journal("R0002", "voltage")),
        lambda: campaign.journal(run="R0002"),
    ):
        with pytest.raises(CreepageError, match=r"row 7 of journal \(run R0002\)"):
            ask()
    assert len(campaign.journal(run="R0001")) == 4
    assert campaign.last_entry(run="R0002").kind == "ended"
    assert campaign.runs_without("ended") == []


def test_a_damaged_amendment_is_named(campaign):
    tamper(campaign, "UPDATE amendments SET reason = 'nosy' WHERE number = 2")
    with pytest.raises(CreepageError, match="row 2 of amendments"):
        campaign.amendments()
    assert len(verify(campaign).problems) == 1


def test_a_row_put_back_to_before_its_amendment_is_found(campaign):
    tamper(campaign, "CREATE TABLE kept AS SELECT * FROM washes WHERE id = 'L0001'")
    campaign.amend(campaign.get(Wash, "L0001"), "misread", esdd_mg_cm2=0.03)
    tamper(
        campaign,
        "UPDATE washes SET (esdd_mg_cm2, serial, checksum) ="
        " (SELECT esdd_mg_cm2, serial, checksum FROM kept) WHERE id = 'L0001'; DROP TABLE kept",
    )
    with pytest.raises(CreepageError, match="L0001"):
        labelled(campaign)


def test_a_damaged_index_hides_no_row(campaign):
    (page,) = campaign.query(
        "SELECT rootpage FROM sqlite_master WHERE name = 'captures_of_coating'"
    )[0]
    campaign.close()
    path = campaign.folder / "campaign.sqlite"
    content = path.read_bytes()
    at = content.index(b"C0002", (page - 1) * 4096)
    path.write_bytes(content[:at] + b"C0007" + content[at + 5 :])
    with open_campaign(campaign.folder) as reader:
        assert [capture.id for capture in reader.all(Capture, coating="C0002")] == ["W000003"]
    assert verify_folder(campaign.folder).problems


def test_a_missing_row_keeps_its_place_and_its_id(campaign):
    lost = campaign.add(Coating(specimen="A", note="lost"))
    tamper(campaign, f"DELETE FROM coatings WHERE id = '{lost.id}'")
    later = campaign.add(Coating(specimen="A"))
    campaign.close()
    assert not rebuild(campaign.folder).lost
    with open_campaign(campaign.folder) as rebuilt:
        assert rebuilt.all(Coating)[-2:] == [lost, later]


def test_without_the_second_copy_a_damaged_row_may_be_any(campaign):
    (campaign.folder / "campaign.jsonl").unlink()
    tamper(campaign, "UPDATE captures SET purpose = 'settling' WHERE id = 'W000003'")
    with pytest.raises(CreepageError, match="W000003"):
        labelled(campaign)
    assert campaign.get(Capture, "W000002")
