import json
import shlex

import pytest
from typer.testing import CliRunner

from app.main import cli
from creepage import open_campaign
from creepage.campaign.products import note_product
from creepage.errors import CreepageError
from tests.calibration.lab import coat

READINGS = "--conductivity '2,5 mS/cm' --temperature '82.4 degF' --volume 0.1L --compensation off"


def run(line, *more, code=0):
    """In this process, which is much quicker than starting the program for each command."""
    done = CliRunner().invoke(cli, [*shlex.split(line), *map(str, more)], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return json.loads(done.stdout) if "--json" in line else done.stdout


def test_esdd_from_the_real_program(creepage):
    arguments = ["esdd", *shlex.split(READINGS), "--area"]
    found = json.loads(creepage(*arguments, "500 cm²", "--json").stdout)
    assert found["esdd_mg_cm2"] == pytest.approx(0.241482, abs=1e-6)
    assert found["severity_class"] == "ED"
    refused = creepage(*arguments, "500", "--json", ok=False)
    assert (refused.stdout, refused.stderr.count("\n")) == ("", 1)
    assert "Area: '500' has no unit" in refused.stderr


def test_esdd_shows_its_working_for_two_surfaces(tmp_path):
    (own := tmp_path / "u.toml").write_text("area_pct = 0\nrecovery_pct = '0 %'")
    surfaces = "--surface top --surface bottom --area 500cm2 --area 500cm2"
    line = f"esdd {READINGS} {surfaces} --classes iec60815-1986"
    shown = run(f"{line} --conductivity 2500uS/cm --uncertainties", own)
    assert "0.2415 ± 0.0063 mg/cm² (k = 2), class between medium and heavy" in shown
    assert "Bottom sample" in shown
    with pytest.raises(CreepageError, match="once for each --surface"):
        run(line)


def test_a_campaigns_paperwork(tmp_path):
    where = "--campaign", tmp_path / "c"
    with open_campaign(where[1], write=True) as campaign:
        coat(campaign, None), coat(campaign, 500)
        note_product(campaign, "model", tmp_path / "m.json", 0)
    run("equipment add meter A212 --certificate K-1 --due 2026-01-01", *where)
    washed = run(f"wash C0001 {READINGS} --json", *where)
    assert washed["esdd_mg_cm2"] == pytest.approx(0.241482, abs=1e-6)
    assert "due for calibration" in washed["flags"][0]
    assert "current" in run("products", *where)

    check = "equipment check --conductivity 1500uS/cm --temperature 25C --compensation off"
    assert "C0002, C0001" in run(check, *where, code=1)
    assert "OVERDUE" in run("equipment list", *where)
    assert len(run("equipment list --json", *where)["checks"]) == 1
    for amendment in (
        "check K0001",
        "wash --since 2026-01-01 --compensation 25C --b-from table",
        "swap C0001 C0002",
        "area A1 --to 600cm2",
        "salt C0001 --to 3g",
        "shunt --was 10kohm --to '9,9 kΩ'",
        "divider --was 1000 --to 990",
        "classes iec60815-1986",
    ):
        done = run(f"amend {amendment} --reason why --json", *where)
        assert done["amendments"] and len(done["stale"]) == 1, amendment
    assert run("classes --json", *where)["name"] == "iec60815-1986"
    assert run("plan --target 3 --next 2 --json", *where)["target"] == 3
    assert "light" in run("plan", *where)

    traced = run("trace W000001", *where)
    for fact in (
        "K-1",
        "Shunt: 10000 Ω → 9900 Ω",
        "compensation undone",
        "Washed area: 500 cm² → 600 cm²",
    ):
        assert fact in traced
    assert run("trace L0002 --json", *where)["coatings"][0]["id"] == "C0001"


def test_a_mistyped_campaign_is_not_created(tmp_path):
    with pytest.raises(CreepageError, match="not a campaign"):
        run(f"wash C0001 {READINGS} --campaign", tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


def test_a_shipped_scheme_can_be_saved_and_edited(tmp_path):
    run("classes paper --save", path := tmp_path / "own.toml")
    path.write_text(path.read_text("utf-8").replace('"EA"', '"clean"'), "utf-8")
    assert "clean: 0 to 0.05" in run("classes", path)


def test_layer_from_a_profile(tmp_path):
    (profile := tmp_path / "rod.csv").write_text("Distance_mm;Diameter_mm\n0;20\n62,83185;20\n")
    found = run("layer --voltage 200V --current 2mA --temperature 20C --json --profile", profile)
    assert found["conductivity_20_s"] == pytest.approx(10e-6)


def test_selftest():
    assert "12 of 12 passed" in run("selftest")
    assert run("selftest --json")["ok"]
