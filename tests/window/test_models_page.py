import shutil

import numpy as np
import pytest
from matplotlib.figure import Figure

from app.window.forms import FormDialog
from app.window.pages.models.picture import picture
from app.window.theme import DARK
from creepage import open_campaign
from creepage.campaign.dataset import exclude
from protocols.demo import run_demo
from tests.lab import quick_recipe
from tests.window_driver import click, click_through, idle, press, shown, wait_until


@pytest.fixture(scope="module")
def twenty_five(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "campaign"
    quick = quick_recipe(drying={"duration_h": 0}, record={"duration_s": 0.25})
    with open_campaign(folder, write=True) as campaign:
        run_demo(campaign, quick, 25, 0, lambda entry: None)
    return folder


def test_a_trained_model_estimates_on_the_bench_page_until_it_is_stale(
    window, twenty_five, pick, tmp_path
):
    window.start_demo(shutil.copytree(twenty_five, tmp_path / "campaign"))
    panel = window.show_page("Models").severity
    click(panel.score)
    window.workspace.jobs.cancel()
    idle(window)
    assert panel.results.choice.count() == 0

    panel.form.fill(repeats="2")
    pick(tmp_path / "model.h5")
    click(panel.fit)
    wait_until(lambda: "SIMULATED" in panel.in_use.text())
    overview = panel.results.overview
    assert {"default", "rms"} <= set(overview.scores.shown())
    overview.scores.choose("rms")
    counts = [[int(cell) for cell in cells[1:]] for cells in overview.confusion.texts()]
    assert counts == panel.study.methods["rms"].confusion
    drawn = {point.capture: 10**point.value for point in overview.estimates.points}
    assert drawn == pytest.approx({p.capture: p.estimated_mg_cm2 for p in panel.study.predictions})
    panel.results.choice.setCurrentIndex(panel.results.choice.count() - 1)
    assert wait_until(lambda: panel.results.picture.pixmap().width()) > 300

    pick(tmp_path / "predictions.csv", tmp_path / "plot.png", tmp_path)
    panel.results.tabs.setCurrentIndex(1)
    press(panel, "Save the predictions…")
    press(panel, "Save the plot…")
    idle(window)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "estimated_mg_cm2" in (tmp_path / "predictions.csv").read_text(encoding="utf-8")
    panel.form.fill(repeats="1")
    press(panel, "Draw the paper's figures…")
    idle(window)
    assert len(list(tmp_path.glob("figure-*.png"))) == 4

    pick(tmp_path / "coated.csv", tmp_path / "clean.csv")
    press(panel, "Predict a scope file…")
    dialog = shown(window, FormDialog)
    assert not any(dialog.form.values().values())
    dialog.reject()

    bench = window.show_page("Bench")
    wait_until(bench.new_test.specimen.currentText)
    click(bench.new_test.go)
    click_through(window, until=lambda prompt: prompt.key == "blank")
    assert "mg/cm²" in wait_until(bench.step_card.estimate.text)

    exclude(window.workspace.writer, "W000003", "The door was open")
    window.show_page("Models")
    assert "Stale" in wait_until(panel.stale.text)


def test_the_flashover_network_scores_a_table(window, pick, tmp_path):
    mean = np.random.default_rng(0).uniform(10, 100, 60)
    columns = [np.full(60, 230), mean / 2, mean, mean * 1.5, mean / 5, np.digitize(mean, [40, 70])]
    header = "voltage_v,initial_ma,mean_ma,max_ma,std_ma,outcome"
    np.savetxt(
        tmp_path / "tests.csv", np.column_stack(columns), "%g", ",", header=header, comments=""
    )
    page = window.show_page("Models")
    page.tabs.setCurrentWidget(panel := page.flashover)
    pick(tmp_path / "tests.csv")
    press(panel, "Choose a table…")
    click(panel.score)
    assert {"5-3-1", "5-3-8-11-1"} <= set(wait_until(panel.results.overview.scores.shown))


def test_a_black_line_shows_in_the_dark_theme(qt):
    figure = Figure(figsize=(1, 1))
    (line,) = figure.add_subplot().plot([0, 1], "k")
    picture(figure, (50, 50), 1, DARK)
    assert line.get_color() == DARK.text
