import json
import random

import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import labelled
from creepage.campaign.records import Capture
from creepage.importing.file_list import TypedRow, parse_settings
from creepage.importing.folder import read_folder
from creepage.importing.pattern import NamePattern
from tests.importing.test_files import scope_file, stored

PATTERN = "{specimen}/ESDD{esdd_mg_cm2}_RH{humidity}_{voltage_kv}kV_{}.csv"


def archive(folder, names):
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        scope_file(folder / name, 1 + number / 10)
    return folder


def row_of(pattern, name, folder):
    facts = NamePattern(pattern).facts(name)
    usual = {"file": name, "specimen": "A", "coating": "c", "voltage_kv": "10"}
    return TypedRow(name, folder, usual | facts.cells, facts.faults).file_row()


def test_a_folder_is_imported_by_its_names(tmp_path, creepage):
    names = [
        f"{specimen}/ESDD{esdd}_RH{humidity}_10kV_a_1.CSV"
        for specimen in "AB"
        for esdd, humidity in (("0.050", 60), ("0.05", 90), ("0p2", 60))
    ]
    folder = archive(tmp_path / "old", [*names, "A/clean_10kV.csv", "A/odd.csv", "A/.hidden"])
    command = ("import", folder, "--campaign", folder / "lab", "--set", "shunt_ohm=10 kΩ")
    command += ("--pattern", PATTERN, "--pattern", "{specimen}/clean_{voltage_kv}kV.csv")
    assert "A/odd.csv: left out" in creepage(*command).stdout
    with open_campaign(folder / "lab") as campaign:
        rows = labelled(campaign)
    assert [(r.capture.coating, r.wash.esdd_mg_cm2, r.capture.humidity_pct) for r in rows[:3]] == [
        ("A/ESDD 0.05", 0.05, 60),
        ("A/ESDD 0.05", 0.05, 90),
        ("A/ESDD 0.2", 0.2, 60),
    ]
    assert [bool(row.reference) for row in rows] == [True] * 3 + [False] * 3
    again = json.loads(creepage(*command, "--json").stdout)
    assert (again["added"], again["unmatched_files"]) == ({}, ["A/odd.csv"])


def test_a_setting_fills_only_what_the_name_leaves_open(tmp_path, creepage):
    folder = archive(tmp_path / "old", ["k1_RH80.csv", "k2.csv"])
    patterns = ("--pattern", "{coating}_RH{rh}.csv", "--pattern", "{coating}.csv")
    settings = ("specimen=A", "voltage_v=9000", "shunt=10k", "humidity=50")
    options = [part for setting in settings for part in ("--set", setting)]
    creepage("import", folder, "--campaign", tmp_path / "campaign", *patterns, *options)
    found = [(c.humidity_pct, c.voltage_kv, c.shunt_ohm) for c in stored(tmp_path, Capture)]
    assert found == [(80, 9, 10_000), (50, 9, 10_000)]


@pytest.mark.parametrize(
    ("pattern", "name", "field", "value"),
    [
        ("{voltage_kv}kV", "11,5KV", "voltage_kv", 11.5),
        ("{voltage_kv}V", "500V", "voltage_kv", 0.5),
        ("{voltage_kv}.csv", "10.5kV.csv", "voltage_kv", 10.5),
        ("{}{voltage_kv}kV{}", "run3 at 12.5kV b", "voltage_kv", 12.5),
        ("{voltage_kv}.{}", "10.5.csv", "voltage_kv", 10.5),
        ("{esdd}ug", "50ug", "esdd_mg_cm2", 0.05),
        ("{esdd}mgcm2", "0.05mgcm2", "esdd_mg_cm2", 0.05),
        ("E{esdd}_{}", "E5e-2_1", "esdd_mg_cm2", 0.05),
        ("T{temperature}C", "T-5C", "temperature_c", -5),
        ("{voltage_kv}kV_{temperature}C", "10kV_-5C", "temperature_c", -5),
        ("{voltage_kv}kV-{temperature}C", "10kV-25C", "temperature_c", 25),
        ("{}{temperature}C", "run-25C", "temperature_c", 25),
        ("{}{temperature}C", "run_-5C", "temperature_c", -5),
        ("{}{temperature}C", "run\u22125C", "temperature_c", -5),
        ("T{temperature}F", "T77F", "temperature_c", 25),
        ("{humidity}RH", "70RH", "humidity_pct", 70),
        ("{humidity}_", "70%_", "humidity_pct", 70),
        ("{specimen}_{voltage_kv}kV", "big_one_2_10kV", "specimen", "big_one_2"),
        ("a (1)+\\{specimen}", "a (1)+/Pru\u0308fling", "specimen", "Prüfling"),
    ],
)
def test_what_a_name_gives(tmp_path, pattern, name, field, value):
    assert getattr(row_of(pattern, name, tmp_path), field) == value


@pytest.mark.parametrize("pattern", ["R{shunt_ohm}k", "R{shunt_ohm}", "R{shunt_ohm}{}"])
def test_the_prefix_after_a_number_is_never_lost(tmp_path, pattern):
    assert row_of(pattern, "R10k", tmp_path).wiring.shunt_ohm == 10_000


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("20240301", "2024-03-01"),
        ("2024_3_1", "2024-3-1"),
        ("2024/03/01", "2024-03-01"),
        ("01.03.2024", "01.03.2024"),
        ("20240301T143005", "2024-03-01 14:30:05"),
        ("2024-03-01_1430", "2024-03-01 14:30"),
    ],
)
def test_dates_in_names(name, date):
    assert NamePattern("{date}.csv").facts(f"{name}.csv").cells == {"date": date}


@pytest.mark.parametrize(
    ("pattern", "name", "message"),
    [
        ("{specimen", "", "brace"),
        ("{voltage_kv}kV{temperature}C", "10kV-25C", "may be -25 or 25"),
        ("test{temperature}C", "test-25C", "may be -25 or 25"),
        ("{}{temperature}C", "a_T-25C", "may be -25 or 25"),
        ("{specimen}_*.csv", "", "text to skip"),
        ("{colour}", "", "no column 'colour'"),
        ("{specimen}{voltage_kv}", "", "nothing shows where"),
        ("{esdd}", "005", "decimal point"),
        ("{specimen}/{specimen}", "A/B", "both A and B"),
        ("{voltage_kv}", "10mA", "not a unit"),
        ("{date}", "01-03-2024", "day first or month first"),
    ],
)
def test_doubtful_patterns_and_names_are_refused(tmp_path, pattern, name, message):
    with pytest.raises(CreepageError, match=message):
        row_of(pattern, name, tmp_path)


def test_a_pattern_that_fits_nothing_shows_a_name(tmp_path):
    with pytest.raises(CreepageError, match=r"No file matches.*A/1\.csv"):
        read_folder(archive(tmp_path, ["A/1.csv"]), ["{specimen}.txt"])


@pytest.mark.parametrize("texts", [["shunt"], ["colour=red"], ["shunt=1", "shunt_ohm=2"]])
def test_bad_settings_are_refused(texts):
    with pytest.raises(CreepageError):
        parse_settings(texts)


def test_any_numbers_come_back_from_their_name(tmp_path):
    rng = random.Random(1)
    for _ in range(300):
        esdd, humidity, kilovolts = (
            round(rng.uniform(1e-2, top), rng.randint(2, 4)) for top in (1, 99, 99)
        )
        mark, skipped = rng.choice(".,p"), "".join(rng.choices("a1_-. kV", k=rng.randint(0, 9)))
        name = f"S 1/ESDD{esdd}_RH{humidity}_{kilovolts}kV_".replace(".", mark) + f"{skipped}.csv"
        row = row_of(PATTERN, name, tmp_path)
        assert (row.esdd_mg_cm2, row.humidity_pct, row.voltage_kv) == (esdd, humidity, kilovolts)
