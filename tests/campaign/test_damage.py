"""A damaged row is named, and read from the second copy. Failing that, it stops some work."""

import pytest

from app.report.content.snapshot import CampaignSnapshot
from calibration.correction import correcting
from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import exclude, labelled
from creepage.campaign.listing import listing
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Capture, Coating, Entry, Purpose, Run, Wash
from creepage.campaign.verify import verify, verify_folder
from protocols.engine.board import board
from tests.campaign.samples import add_capture, drop_line, everything, tamper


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
def test_it_never_drops_out_of_the_labelled_set(campaign, sql, named, caplog):
    rows = labelled(campaign)
    before, listed = everything(campaign), [each["esdd_mg_cm2"] for each in listing(campaign)]
    tamper(campaign, sql)
    with open_campaign(campaign.folder) as reader:
        for opened in (campaign, reader):
            caplog.clear()
            assert labelled(opened) == rows
            assert named in caplog.text
            assert opened.find(Wash, coating="C0003").esdd_mg_cm2 == 0.09
            assert opened.unlabelled_coatings() == []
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
    assert campaign.last_entry_of_runs("voltage", specimen="A").data == {"n": 2}
    assert len(list(campaign.stream_journal("R0002", "voltage"))) == 2
    tamper(campaign, "UPDATE journal SET at = 9 WHERE number = 8")
    drop_line(campaign.folder, b'"table":"journal","rowid":8')
    for ask in (
        lambda: campaign.last_entry(run="R0002", kind="voltage"),
        lambda: campaign.last_entry_of_runs("voltage", specimen="A"),
        lambda: list(campaign.stream_journal("R0002", "voltage")),
        lambda: campaign.journal(run="R0002"),
    ):
        with pytest.raises(CreepageError, match=r"row [78] of journal \(run R0002\)"):
            ask()
    assert len(labelled(campaign)) == 3


def test_a_damaged_amendment_is_named(campaign, caplog):
    tamper(campaign, "UPDATE amendments SET reason = 'nosy' WHERE number = 2")
    assert campaign.amendments()[1].reason == "noisy"
    assert "row 2 of amendments" in caplog.text
    assert len(verify(campaign).problems) == 1


def test_a_row_put_back_to_before_its_amendment_is_found(campaign):
    tamper(campaign, "CREATE TABLE kept AS SELECT * FROM washes WHERE id = 'L0001'")
    campaign.amend(campaign.get(Wash, "L0001"), "misread", esdd_mg_cm2=0.03)
    tamper(
        campaign,
        "UPDATE washes SET (esdd_mg_cm2, serial, checksum) ="
        " (SELECT esdd_mg_cm2, serial, checksum FROM kept) WHERE id = 'L0001'; DROP TABLE kept",
    )
    assert labelled(campaign)[0].wash.esdd_mg_cm2 == 0.03
    assert "L0001" in verify(campaign).problems[0]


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


def test_a_damaged_wash_stops_only_its_own_correction(lab, creepage, tmp_path):
    for name in ("A1", "A2"):
        lab.work(lab.start(name=name))
    campaign = lab.campaign
    tamper(campaign, "UPDATE washes SET esdd_mg_cm2 = 9 WHERE id = 'L0001'")
    assert board(campaign, 0) == []
    assert CampaignSnapshot(campaign).washes["C0001"].esdd_mg_cm2 < 1
    lab.start(name="A3")
    with correcting(campaign, "checked", None) as correction:
        correction.amend(campaign.get(Wash, "L0002"), note="fine")
    with pytest.raises(CreepageError, match=r"L0001.*Campaign → Rebuild.*close the window"):
        campaign.amend(campaign.get(Wash, "L0001"), "checked", note="fine")
    done = creepage("export", tmp_path / "set.csv", "--campaign", campaign.folder)
    assert done.stderr.count("L0001") == 1
    assert f'--campaign "{campaign.folder}"' in done.stderr
