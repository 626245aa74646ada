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
from app.manual import ManualPage, contents
from creepage import open_campaign
from instruments.bench import save_bench
from instruments.simulated.bench import SimulatedBench
from protocols.demo import run_demo
from protocols.journal.events import Change
from protocols.recipes.recipe import load_recipe

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*/*.md"))]
#: These need a person or many wetting tests, or serve until stopped. Only options are checked.
NOT_RUN = re.compile(r"^run |simulate|export-series|amend outcome|predict R0|flashover --campaign")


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
    manifest, wash_log = blocks(ROOT / "docs" / "reference" / "import-export.md", "csv")[:2]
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


def python_examples(page):
    """The example of a driver has a test of its own."""
    return [] if page.name == "adding-a-driver.md" else blocks(page, "python")


WITH_EXAMPLES = [page for page in PAGES if commands(page) or python_examples(page)]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, examples_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples_folder, tmp_path / "examples"))
    with SimulatedBench() as simulated:
        save_bench(Path("bench.toml"), simulated.bench)
        for command in commands(page):
            run(*shlex.split(command, comments=True), *["--help"] * bool(NOT_RUN.search(command)))
    for example in python_examples(page):
        exec(example, {})


def test_every_link_leads_to_a_file_and_its_heading():
    pages, linked = {page: ManualPage(page).html() for page in PAGES}, set()
    for page, text in pages.items():
        for name, heading in re.findall(r'(?:href|src)="([^":#]*)#?([^":]*)"', text):
            linked.add(target := (page.parent / name).resolve() if name else page)
            assert target.is_file(), (page.name, name)
            assert page == PAGES[0] or ROOT / "docs" in target.parents, "it is not installed"
            assert not heading or f'id="{heading}"' in pages[target], (page.name, name, heading)
    pictures = [path for path in ROOT.glob("docs/images/*.*") if path.suffix != ".py"]
    assert not {*PAGES[1:], *pictures} - linked
    assert {page.path for part in contents().values() for page in part} == set(PAGES[1:])


def texts_of_the_product():
    for package in ("app", "protocols", "instruments", "calibration", "creepage"):
        for path in (ROOT / package).rglob("*.py"):
            yield from re.findall(r'"([^"\n]+)"', path.read_text("utf-8").replace("&", ""))


def test_the_guide_is_short_and_uses_the_words_of_the_product():
    """A name in bold is a control, and a text in quotes at the start of a row is a message."""
    guide = "\n".join(page.text for page in contents()["Guide"])
    assert len(guide.split()) <= 5_000
    product = "\n".join({*texts_of_the_product(), *(f"{each.capitalize()}…" for each in Change)})
    bold = [" ".join(each.split()) for each in re.findall(r"\*\*([^*]+)\*\*", guide)]
    names = [each for each in bold if not each.endswith(".") and len(each.split()) < 8]
    controls = [part for name in names for part in name.split(" → ")]
    messages = re.findall(r'(?m)^\| "([^"]+)"', guide)
    assert len(controls) > 50 and len(messages) > 20
    assert [words for words in controls + messages if words not in product] == []


def test_the_terminal_lists_the_pages_and_shows_one():
    def guide(*page):
        return CliRunner().invoke(cli, ["guide", *page])

    assert re.search(r"wiring +Wire the bench", guide().output)
    assert "The wash destroys the coat." in guide("Wash").output
    assert "Choose from: install, wiring" in str(guide("../README").exception)
