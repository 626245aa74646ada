"""Takes the manual's screenshots and the README's animation afresh, on the simulated bench.

Run it from the project's folder:

    xvfb-run -s "-screen 0 1920x1080x24" python -m docs.images.refresh

With `--all FOLDER` it saves every state in both themes and at two sizes, to look through.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from PIL import Image
from PySide6.QtWidgets import QApplication

from app.window.application import destroy_window, open_window
from app.window.garbage import garbage_collected_between_events
from app.window.main_window import MainWindow
from app.window.pages.bench.live_record import View
from app.window.theme import apply_theme
from creepage import open_campaign
from protocols.demo import run_demo
from protocols.recipes.recipe import load_recipe
from tests.window_driver import (
    answer,
    click,
    click_through,
    finish_closing,
    idle,
    press,
    rest,
    start,
    wait_until,
)

#: The states that the manual shows, and in which theme.
IN_MANUAL = {
    "welcome": "light",
    "equipment": "light",
    "wash": "light",
    "live": "dark",
    "arming": "light",
    "bench": "dark",
    "coatings": "light",
    "dataset": "dark",
    "wetting": "dark",
    "results": "light",
    "long-test": "dark",
}
SIZES = ((1366, 768), (1920, 1080))
ANIMATION, FRAMES, FRAME_MS = "live.gif", 20, 250


def film_live_view(window: MainWindow, path: Path) -> None:
    """One frame for each new record."""
    plots, frames = window.page("Bench").plots, []
    for _ in range(FRAMES):
        wait_until(lambda last=plots.shown: plots.shown is not last)
        frames.append(Image.fromqpixmap(window.grab()).convert("RGB"))
    # With one palette, a frame stores only what has changed.
    palette = frames[-1].quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *others = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in frames)
    first.save(path, save_all=True, append_images=others, duration=FRAME_MS, loop=0)


def start_wetting(window: MainWindow, recipe: str, salt: str) -> None:
    page = window.show_page("Bench")
    page.new_test.specimen.setEditText("")  # Otherwise the paused arrester would be resumed.
    page.new_test.recipe.setCurrentText(recipe)
    rest(0.5)
    start(window)
    click_through(window, until=lambda prompt: prompt.key == "coat")
    page.step_card.form.fill(nacl=salt)
    click_through(window, until=lambda prompt: prompt.key == "energise")
    answer(page.step_card)


def start_long_test(window: MainWindow) -> None:
    """It runs in real time, up to shortly before its end."""
    apply_theme(IN_MANUAL["long-test"])  # Later, it would hold up the simulated digitizer.
    window.resize(*SIZES[0])
    page = window.show_page("Bench")
    page.new_test.recipe.setCurrentText("inclined-plane")
    rest(0.5)
    click(page.new_test.go)
    click(page.new_test.positions.go)
    click_through(window, until=lambda prompt: prompt.key == "energise")
    answer(page.step_card)
    view = page.exposure
    wait_until(lambda: view.test and view.test.under_voltage_s > 15)
    window.workspace.demo.current.servers["digitizer"].inject("drop")
    wait_until(lambda: view.test.under_voltage_s > 45)
    click(view.cards.cards[1])
    wait_until(lambda: view.test.under_voltage_s > 52 and view.signal.scrolling.strip.isVisible())


def states(window: MainWindow, campaign: Path, pictures: Path) -> Iterator[str]:
    """Brings the window into each state in turn."""
    yield "welcome"
    window.open_campaign(campaign)
    yield "no-bench"
    window.start_demo(campaign)
    page, demo = window.page("Bench"), window.workspace.demo
    rest(6)
    click(page.plots.signal.use_cursors)
    yield "live"
    click(page.plots.signal.use_cursors)
    equipment = window.show_page("Equipment")
    wait_until(lambda: equipment.form.forms["scope"].values()["address"])
    click(equipment.test)
    idle(window)
    yield "equipment"
    start(window)
    click_through(window, until=lambda prompt: prompt.key == "coat")
    yield "form"
    click_through(window, until=lambda prompt: prompt.key == "arm")
    yield "arming"
    click_through(window, until=lambda prompt: prompt.key == "energise")
    answer(page.step_card)
    click_through(window, until=lambda prompt: prompt.key == "energise")
    rest(4)
    yield "bench"
    for view in (View.AGAINST_CLEAN, View.PHASE):
        click(page.plots.views[view])
        yield view.name.lower()
    click(page.plots.views[View.STOCKWELL])
    click(page.pause)
    click_through(window, until=lambda prompt: prompt.key == "switch-off")
    yield "alarm"
    click_through(window)
    yield "paused"
    for name in ("Coatings", "Models"):
        window.show_page(name)
        yield name.lower()
    window.show_page("Wash").form.first.fill(
        conductivity="1250 µS/cm",
        temperature="23.5",
        compensation="off",
        volume="100",
        area="900",
        blank="3 µS/cm",
    )
    yield "wash"
    table = window.show_page("Dataset").table
    wait_until(table.texts)
    table.selectRow(3)
    yield "dataset"
    demo.clock.pace_s = 0
    alarm = window.instruments.alarm_box
    start_wetting(window, "insulator-b", "160 g")
    apply_theme("dark")
    window.resize(*SIZES[0])
    wait_until(lambda: alarm.alarm, timeout_s=900)
    press(page.wetting, "Scope view")
    connection = window.workspace.connection
    wait_until(lambda: connection.status.measurement.metrics.peak_a > 8e-3, timeout_s=900)
    rest(1)
    film_live_view(window, pictures / ANIMATION)
    wait_until(lambda: alarm.alarm and alarm.alarm.lead_up, timeout_s=900)
    yield "wetting"
    click_through(window)
    click(alarm.button)
    start_wetting(window, "insulator-a", "160 g")
    click_through(window)
    click(alarm.button)
    table = window.show_page("Results").tests
    wait_until(table.texts)
    table.selectRow(1)
    rest(1)
    yield "results"
    start_long_test(window)
    yield "long-test"
    click_through(window)
    while window.workspace.connection.alarms.held:
        click(alarm.button)
        rest(0.2)
    start_wetting(window, "trough", "30 g")
    rest(2)
    demo.current.servers["scope"].inject("refuse", times=float("inf"))
    click_through(window, until=lambda prompt: prompt.key == "fault")
    rest(3)
    yield "fault"
    window.show_guide("wiring")
    yield "guide"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    everything = parser.parse_args().all
    pictures = everything or Path(__file__).parent
    qt = QApplication([])
    with tempfile.TemporaryDirectory() as scratch, garbage_collected_between_events():
        os.environ["CREEPAGE_HOME"] = scratch
        with open_campaign(folder := Path(scratch, "Arresters 2027"), write=True) as campaign:
            run_demo(campaign, load_recipe("arrester"), 6, 0, lambda logged: None)
        window = open_window()
        window.navigation.operator.setText("Day shift")
        window.workspace.runner.name = "Day shift"
        for state in states(window, folder, pictures):
            wanted = [(IN_MANUAL[state], SIZES[0])] if state in IN_MANUAL else []
            for theme, size in product(("dark", "light"), SIZES) if everything else wanted:
                apply_theme(theme)
                window.resize(*size)
                rest(0.3 if everything else 1.2)
                name = f"{state}-{theme}-{size[0]}" if everything else state
                window.grab().save(str(pictures / f"{name}.png"))
        window.close()
        finish_closing(window)
        destroy_window(window)
    qt.shutdown()


if __name__ == "__main__":
    main()
