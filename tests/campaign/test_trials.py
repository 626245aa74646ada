"""Seeded bit flips and kills. CREEPAGE_TRIALS=1000 runs that many of each; add -s for counts."""

import os
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.backup import backup
from creepage.campaign.dataset import exclude, labelled
from creepage.campaign.listing import listing
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Capture, Coating, Entry, Record, Run, Wash
from creepage.campaign.series_file import SeriesFile
from creepage.campaign.verify import verify_folder
from creepage.prediction.model_file import load_model, save_model
from tests.campaign.killing import killed_after, seconds_of, starts_many_processes
from tests.campaign.samples import add_capture, everything, grow_series, series_content

TRIALS = int(os.environ.get("CREEPAGE_TRIALS", "48"))
SEED = os.environ.get("CREEPAGE_SEED", "")
FIXTURE = Path(__file__).parent.parent / "fixtures" / "format-1.zip"

pytestmark = pytest.mark.timeout(180 + TRIALS)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """The stored campaign as `old`, and migrated as `campaign`; and a model."""
    folder = tmp_path_factory.mktemp("originals")
    shutil.unpack_archive(FIXTURE, folder)
    shutil.copytree(folder / "campaign", folder / "old")
    with open_campaign(folder / "campaign", write=True) as campaign:
        grow_series(campaign, "R0001", 20)
    save_model(load_model(folder / "default.h5"), folder / "model.h5")
    return folder


def fresh_copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    return shutil.copytree(source, target)


def flip(path, dice):
    """Mostly in a byte that is in use: much of a database is empty."""
    content = bytearray(path.read_bytes())
    tries = [dice.randrange(len(content)) for _ in range(20)]
    place = next((place for place in tries if content[place]), tries[0])
    content[place] ^= 1 << dice.randrange(8)
    path.write_bytes(content)


def answers(folder):
    """What each way of reading gives; None where it refuses with a message."""

    def waveform(id):
        return lambda c: [each.values.tobytes() for each in c.waveform(id).channels]

    questions = [
        labelled,
        series_content,
        lambda c: [(each.capture, each.wash) for each in listing(c)],
        lambda c: (c.uuid, c.revision, c.amendments()),
        lambda c: c.journal(),
        lambda c: [c.journal(run=run, kind="done") for run in ("R0001", "R0002", "R0003")],
        lambda c: (c.runs_without("ended"), c.unlabelled_coatings()),
        lambda c: c.last_entry_of_runs("voltage", simulated=True),
        lambda c: list(c.stream_journal("R0003", "monitor")),
        lambda c: (c.all(Capture, coating="C0001"), c.find(Wash, coating="C0001")),
        lambda c: c.count(Capture, run="R0001"),
        *(lambda c, kind=kind: c.all(kind) for kind in Record.__subclasses__()),
        *(waveform(f"W00000{number}") for number in range(1, 7)),
    ]
    try:
        campaign = open_campaign(folder)
    except CreepageError:
        return [None] * len(questions)
    with campaign:
        return [unless_refused(question, campaign) for question in questions]


def unless_refused(work, *arguments):
    try:
        return work(*arguments)
    except CreepageError:
        return None


def test_a_flipped_bit_in_a_campaign_changes_nothing_or_is_reported(originals, tmp_path):
    right, seen = answers(originals / "campaign"), Counter()
    assert None not in right
    names = ["campaign.sqlite"] * 6 + [
        "campaign.jsonl",
        "captures/W000003.h5",
        "series/T0001.series",
    ]
    for trial in range(TRIALS * 9 // 10):
        dice, name = random.Random(f"{SEED}{trial}"), names[trial % len(names)]
        folder = fresh_copy(originals / "campaign", tmp_path / "campaign")
        flip(folder / name, dice)
        found, problems = answers(folder), verify_folder(folder).problems
        assert all(one in (other, None) for one, other in zip(found, right, strict=True)), trial
        assert problems or found == right, trial
        seen[name, "reported" if problems else "no change"] += 1
        if problems and name.startswith("campaign"):
            if "newer Creepage" in problems[0]:  # As `rebuild` would advise.
                (folder / name).unlink()
            assert not rebuild(folder).verification.problems, trial
            assert answers(folder) == right, trial
    print(dict(seen))
    assert seen["campaign.sqlite", "reported"] > TRIALS / 4


def test_a_flipped_bit_in_a_model_changes_nothing_or_is_reported(originals, tmp_path):
    def contents(path):
        model = load_model(path, "severity")
        return model.about, {name: array.tolist() for name, array in model.arrays.items()}

    right, refused = contents(originals / "model.h5"), 0
    for trial in range(TRIALS // 10):
        flip(Path(shutil.copy(originals / "model.h5", tmp_path)), random.Random(f"{SEED}{trial}"))
        found = unless_refused(contents, tmp_path / "model.h5")
        assert found in (right, None), trial
        refused += found is None
    print({"reported": refused})
    assert refused


def record(folder, report=lambda text: None):
    with open_campaign(folder, write=True) as campaign:
        run = campaign.add(Run(specimen="A1", recipe={}, bench={}))
        for number in range(2):
            coating = campaign.add(Coating(specimen="A1"))
            capture = add_capture(campaign, coating.id)
            report(capture.id)
            campaign.log(Entry(run.id, "record", "stored", 0, "me", {"text": f"entry {number}"}))
            report(f"entry {number}")
            report(f"size {grow_series(campaign, run.id).stat().st_size}")
            grow_series(campaign, "R0001")
            report(exclude(campaign, capture.id, f"reason {number}").status_reason)
            report(campaign.add(Wash(coating=coating.id, esdd_mg_cm2=0.1)).id)


def stored(folder):
    assert not verify_folder(folder).problems
    with open_campaign(folder) as campaign:
        return everything(campaign)


class Recording:
    def __init__(self, originals, scratch):
        self.folder = fresh_copy(originals / "campaign", scratch / "campaign")

    def work(self, report):
        record(self.folder, report)

    def check(self, reported, dice):
        if dice.random() < 0.3:  # The second copy alone must have all that was reported.
            (self.folder / "campaign.sqlite").unlink()
            rebuild(self.folder)
        kept = repr(stored(self.folder))
        for text in reported:
            if text.startswith("size"):
                assert SeriesFile(self.folder / "series" / "T0002.series").size >= int(text[5:])
            else:
                assert f"'{text}'" in kept
        with open_campaign(self.folder, write=True) as campaign:
            add_capture(campaign)
            grow_series(campaign, "R0001")
        stored(self.folder)


class Migration:
    def __init__(self, originals, scratch):
        self.folder = fresh_copy(originals / "old", scratch / "campaign")
        self.before = stored(originals / "old")

    def work(self, report):
        open_campaign(self.folder, write=True).close()

    def check(self, reported, dice):
        assert stored(self.folder) == self.before
        self.work(None)
        (self.folder / "campaign.sqlite").unlink()
        assert not rebuild(self.folder).lost
        assert stored(self.folder) == self.before


class Backup:
    """A first backup, and then an update of it."""

    def __init__(self, originals, scratch):
        self.first, self.later = originals / "campaign", originals / "later"
        if not self.later.exists():
            record(shutil.copytree(self.first, self.later))
        self.saved = scratch / "saved"
        shutil.rmtree(self.saved, ignore_errors=True)

    def work(self, report):
        for source in (self.first, self.later):
            assert not backup(source, self.saved, update=self.saved.exists()).problems
            report("saved")

    def check(self, reported, dice):
        first, later = stored(self.first), stored(self.later)
        if reported or self.saved.exists():
            assert stored(self.saved) in ([later] if len(reported) == 2 else [first, later])
        assert not backup(self.later, self.saved, update=self.saved.exists()).problems
        assert stored(self.saved) == later
        for path in self.later.glob("series/*"):
            assert (self.saved / "series" / path.name).read_bytes() == path.read_bytes()


class Rebuild:
    """Each of the two copies has records that the other has lost."""

    def __init__(self, originals, scratch):
        self.folder = fresh_copy(originals / "campaign", scratch / "campaign")
        self.before = stored(self.folder)
        for name, text in (("campaign.sqlite", b"day shift"), ("campaign.jsonl", b'"uuid"')):
            path = self.folder / name
            path.write_bytes(path.read_bytes().replace(text, text.upper()))

    def work(self, report):
        rebuild(self.folder)

    def check(self, reported, dice):
        assert not rebuild(self.folder).lost
        assert stored(self.folder) == self.before


@starts_many_processes
@pytest.mark.parametrize("scene", [Recording, Migration, Backup, Rebuild])
def test_a_kill_at_a_random_moment_loses_nothing(originals, tmp_path, monkeypatch, scene):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # A killed child leaves its scratch.
    dice, kills, whole = random.Random(SEED), 0, scene(originals, tmp_path)
    span_s = seconds_of(whole.work)
    while kills < (TRIALS // 4 if TRIALS > 100 else 6):
        trial = scene(originals, tmp_path)
        killed, reported = killed_after(dice.uniform(1e-4, span_s), trial.work)
        trial.check(reported, dice)
        # So that the moments keep covering the whole work, however busy the machine is.
        kills, span_s = kills + killed, span_s * (1.02 if killed else 0.9)
