"""Runs the examples of the README and the manual, in a folder that holds the files they name."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from app.main import cli
from creepage import open_campaign
from instruments.bench import save_bench
from instruments.simulated.bench import SimulatedBench
from protocols.demo import run_demo
from protocols.recipes.recipe import load_recipe

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: These serve until they are stopped, or need many wetting tests. Only their options are checked.
NOT_RUN = re.compile(
    r"run inclined|simulate|export-series|amend outcome|predict R0|flashover --campaign"
)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def commands(page):
    text = "\n".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ")
    return re.findall(r"(?m)^(?:\$ )?creepage (.*)", text)


def save_record(path, esdd, seed):
    """A capacitive current, and a resistive one that grows with the deposit."""
    times, noise = np.arange(2_400) / 10_000, np.random.default_rng(seed)
    angle = 2 * np.pi * 50 * times
    volts = (
        5 * np.cos(angle) + (0.5 + 20 * esdd) * np.sin(angle) ** 3 + noise.normal(0, 0.02, 2_400)
    )
    path.parent.mkdir(exist_ok=True, parents=True)
    np.savetxt(path, np.c_[times, volts], "%.5g", ",", header="Time (s),CH1 (V)", comments="")


@pytest.fixture(scope="module")
def examples_folder(tmp_path_factory):
    """`campaign` is simulated; `lab` is imported."""
    folder = tmp_path_factory.mktemp("manual")
    with open_campaign(folder / "campaign", write=True) as campaign:
        run_demo(campaign, load_recipe("arrester"), 3, 0, lambda entry: None)
    deposits = [0, *np.repeat([0.03, 0.075, 0.15, 0.25, 0.4], 4) * np.tile([0.9, 0.95, 1, 1.1], 5)]
    rows = ["file,specimen,coating,voltage_kv,shunt_ohm,esdd_mg_cm2"]
    for number, esdd in enumerate(deposits):
        save_record(folder / "all" / f"{number}.csv", esdd, number)
        rows.append(f"all/{number}.csv,B1,{number or 'clean'},10,10000,{esdd or ''}")
    (folder / "all.csv").write_text("\n".join(rows))
    run("import", folder / "all.csv", "--campaign", folder / "lab")
    named = {
        "clean.csv": 0,
        "coated.csv": 0.12,
        "run7.csv": 0.2,
        "old-files/A1/ESDD0.08_RH80_10kV_1.csv": 0.08,
        "day1/ref.csv": 0,
        "day1/k1-10kV.csv": 0.05,
    }
    for seed, (name, esdd) in enumerate(named.items(), 100):
        save_record(folder / name, esdd, seed)
    manifest, wash_log = blocks(ROOT / "docs" / "import-export.md", "csv")[:2]
    (folder / "manifest.csv").write_text(manifest, encoding="utf-8")
    (folder / "washes.csv").write_text(wash_log, encoding="utf-8")
    Image.new("RGB", (60, 30)).save(folder / "logo.png")
    np.savetxt(folder / "values-only.csv", np.sin(np.arange(2_000) / 159.2))
    log = np.c_[np.arange(200), np.r_[np.ones(100), np.linspace(1, 9, 100)]]
    np.savetxt(folder / "log.csv", log, "%g", ",", header="time_s,current_mA", comments="")
    np.savetxt(folder / "bare.csv", log[:, [1, 1]], "%.3f", ",")
    times = np.arange(4_000) / 2_000
    long = np.c_[times, np.outer(np.sin(100 * np.pi * times), [3, 1, 8])]
    for name, header in (
        ("test.csv", "time_s,I1 (mA),I2 (mA),U (kV)"),
        ("logger.csv", "time_s,CH1 (V),CH2 (V),CH3 (V)"),
    ):
        np.savetxt(folder / name, long, "%.4f", ",", header=header, comments="")
    mean = np.random.default_rng(0).uniform(10, 100, 40)
    tests = np.c_[
        np.full(40, 230), mean / 2, mean, mean * 1.5, mean / 5, np.digitize(mean, [40, 70])
    ]
    for name in ("tests.csv", "new-tests.csv"):
        header = "voltage_v,initial_ma,mean_ma,max_ma,std_ma,outcome"
        np.savetxt(folder / name, tests, "%g", ",", header=header, comments="")
    return folder


def run(*arguments):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, f"{arguments}: {result.output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_the_links_lead_somewhere(
    page, examples_folder, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(examples_folder, tmp_path / "examples"))
    with SimulatedBench() as simulated:
        save_bench(Path("bench.toml"), simulated.bench)
        for command in commands(page):
            run(*shlex.split(command, comments=True), *["--help"] * bool(NOT_RUN.search(command)))
    if page.name != "adding-a-driver.md":  # Its driver has a test of its own.
        for example in blocks(page, "python"):
            exec(example, {})
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link
