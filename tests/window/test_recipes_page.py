from pathlib import Path

import tomli_w
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from app.commands.recipes import recipes
from app.preferences import Preferences
from protocols.recipes.recipe import SHIPPED, copy_recipe, load_recipe
from tests.window_driver import click, press, shown, wait_until

Key = Qt.Key


def retype(entry, text):
    entry.selectAll()
    QTest.keyClicks(entry, text)


def answer_box(window, text):
    box = shown(window, QMessageBox)
    press(box, text)


def test_a_recipe_is_made_by_keyboard_and_offered_for_the_next_test(demo, capsys):
    card, before = demo.page("Bench").new_test, SHIPPED["arrester"].read_bytes()
    click(card.edit)
    editor = demo.page("Recipes")
    demo.activateWindow()
    wait_until(editor.form.inputs["name"].hasFocus)
    wanted = {
        "name": "Humidity sweep",
        "climate.humidity_pct": "60 70 80 90",
        "voltage.levels_kv": "9; 10; 11",
        "record.segments": "3",
    }
    for path, text in wanted.items():
        for _ in editor.form.inputs:
            if not editor.form.inputs[path].hasFocus():
                QTest.keyClick(QApplication.focusWidget(), Key.Key_Tab)
        retype(QApplication.focusWidget(), text)
    assert "36 capture" in editor.steps.summary.text()
    QTest.keyClick(QApplication.focusWidget(), Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    assert not editor.unsaved
    click(editor.use)
    wait_until(lambda: card.recipe.currentText() == "Humidity sweep")
    saved = load_recipe(path := card.recipe.currentData())
    assert (saved.voltage.levels_kv, len(saved.climate.targets)) == ([9, 10, 11], 4)
    assert SHIPPED["arrester"].read_bytes() == before

    recipes()
    assert f"{path}  Humidity sweep" in capsys.readouterr().out
    recipes(path)
    *lines, summary = capsys.readouterr().out.splitlines()
    assert summary == editor.steps.summary.text()
    for line, cells in zip(lines, editor.steps.table.texts(), strict=True):
        assert all(cell in line for cell in cells)


def test_faults_stop_a_save_and_closing_asks(window):
    editor = window.show_page("Recipes")
    sections = editor.form.sections
    sections["wetting"].switch.setChecked(True)
    assert not sections["steady"].is_on
    assert "one voltage" in sections["voltage"].notes["voltage.levels_kv"].text()
    window.close()
    answer_box(window, "Save them")
    assert editor.isVisible()
    assert "not saved" in editor.error.text()
    retype(editor.form.inputs["voltage.levels_kv"], "8")
    window.close()
    assert window.isVisible()
    answer_box(window, "Save them")
    wait_until(lambda: not window.isVisible())
    assert load_recipe(Preferences.load().recipe).wetting


def test_no_file_is_lost_by_saving(demo, tmp_path, pick):
    copy_recipe("trough", ours := tmp_path / "ours.toml")
    editor = demo.show_page("Recipes")
    pick(ours)
    press(editor, "Open a file…")
    retype(editor.form.inputs["slurry.nacl_g"], "25")
    click(editor.save)
    assert "comments" in shown(demo, QMessageBox).text()
    answer_box(demo, "Save as a new recipe")
    assert ours.read_bytes() == SHIPPED["trough"].read_bytes()
    copy = Path(Preferences.load().recipe)
    assert load_recipe(copy).slurry.nacl_g == 25
    assert editor.recipes.count() == len(SHIPPED) + 2

    press(editor, "New from this")
    retype(editor.form.inputs["name"], load_recipe(copy).name)
    retype(editor.form.inputs["slurry.nacl_g"], "26")
    pick(tmp_path / "campaign" / "campaign.sqlite")
    press(editor, "Save as…")
    assert "campaign's own files" in editor.error.text()
    click(editor.save)
    assert load_recipe(copy).slurry.nacl_g == 25
    assert load_recipe(Preferences.load().recipe).slurry.nacl_g == 26

    retype(editor.form.inputs["slurry.nacl_g"], "27")
    editor.open_recipe("arrester")
    answer_box(demo, "Discard them")
    assert (editor.form.draft()["slurry.nacl_g"], editor.unsaved) == ("30 g", False)


def test_a_refused_file_is_repaired_in_the_form(window, tmp_path, pick):
    sound = tomli_w.dumps(load_recipe("arrester").model_dump(exclude_none=True))
    (path := tmp_path / "ours.toml").write_text(
        sound.replace("duration_h = 24", "duration_h = -24")
    )
    pick(path)
    press(page := window.show_page("Recipes"), "Open a file…")
    assert "duration_h" in page.error.text()
    click(page.use)
    assert page.isVisible() and "It is not saved" in page.error.text()
    page.form.inputs["drying.duration_h"].setText("24 h")
    click(page.save)
    assert load_recipe(path) == load_recipe("arrester") and not page.error.isVisible()
