import json

import h5py
import numpy as np
import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.listing import listing
from creepage.campaign.records import Coating, Wash
from protocols.planning import plan
from tests.importing.test_files import load, scope_file, stored
from tests.importing.test_names import archive

HEADER = "file,specimen,coating,voltage_kv,shunt_ohm,esdd_mg_cm2,class"


@pytest.fixture
def lab(tmp_path):
    for number in range(1, 4):
        scope_file(tmp_path / f"{number}.csv", number)
    return tmp_path


def classes(lab):
    with open_campaign(lab / "campaign") as campaign:
        return [(row["severity_class"], row["esdd_mg_cm2"]) for row in listing(campaign)]


def test_classes_alone_are_listed_planned_reported_and_exported(tmp_path, creepage):
    names = ["A/Light_1.csv", "A/light_2.csv", "A/very_heavy_1.csv", "B/light_1.csv"]
    where = ("--campaign", tmp_path / "campaign")
    command = ("import", archive(tmp_path / "old", names), *where, "--classes", "iec60815-1986")
    command += ("--pattern", "{specimen}/{class}_1.csv", "--pattern", "{specimen}/{class}_2.csv")
    command += ("--set", "voltage_kv=10", "--set", "shunt_ohm=1e4", "--json")
    assert json.loads(creepage(*command).stdout)["added"]["coatings"] == 3
    assert not json.loads(creepage(*command).stdout)["added"]
    assert not stored(tmp_path, Wash)
    with open_campaign(tmp_path / "campaign") as campaign:
        assert [each.done for each in plan(campaign).classes] == [2, 0, 0, 1]
    assert "light, as it was imported" in creepage("trace", "W000001", *where).stdout
    creepage("report", tmp_path / "report.pdf", *where)
    creepage("export", tmp_path / "set.h5", *where, "--test-fraction", "0.4")
    with h5py.File(tmp_path / "set.h5") as file:
        assert list(file["severity_class"].asstr()) == ["light", "light", "very heavy", "light"]
        assert np.isnan(file["esdd"]).all()
        assert "exclusions" not in file


def test_an_esdd_goes_before_a_class(lab):
    found = load(
        lab, ["1.csv,A,c1,10,1e4,,EA", "2.csv,A,c1,10,1e4,0.15,", "3.csv,A,c2,10,1e4,,eb"], HEADER
    )
    assert "not used: the ESDD is in class EC" in found.rows[0].warnings[0]
    assert classes(lab) == [("EC", 0.15), ("EC", 0.15), ("EB", None)]
    load(lab, ["3.csv,A,c2,10,1e4,0.25,"], HEADER)
    assert classes(lab)[2] == ("ED", 0.25)


def test_a_class_is_added_later_and_corrected(lab, creepage):
    load(lab, ["1.csv,A,c1,10,1e4,,"], HEADER)
    assert load(lab, ["1.csv,A,c1,10,1e4,,EB"], HEADER).added == {"classes": 1}
    where = ("--campaign", lab / "campaign", "--reason", "misread")
    assert "EB → EC" in creepage("amend", "coating-class", "c1", "--to", "ec", *where).stdout
    assert not load(lab, ["1.csv,A,c1,10,1e4,,EB"], HEADER).added
    assert stored(lab, Coating)[0].stated_class == "EC"


@pytest.mark.parametrize(
    ("name", "message"), [("EC", "EC here, but EB"), ("dirty", "own scheme"), ("Light", "iec60815")]
)
def test_a_second_or_an_unknown_class_is_refused(lab, name, message):
    with pytest.raises(CreepageError, match=message):
        load(lab, ["1.csv,A,c1,10,1e4,,EB", f"2.csv,A,c1,10,1e4,,{name}"], HEADER)
