from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from app.home import home
from app.window.forms import Form
from creepage.units import parse_quantity
from protocols.prompts import READING, UNIT_CHOICES, Field, usual_amount
from protocols.recipes.recipe import load_recipe
from protocols.specimens import specimen_fields
from protocols.technician import with_nameplate

pytestmark = pytest.mark.usefixtures("qt")
VOLTAGE = Field("voltage", "Voltage", hint="9 kV", unit="kV")


def paste(entry, text):
    QApplication.clipboard().setText(text)
    entry.selectAll()
    entry.paste()


@pytest.mark.parametrize("units", UNIT_CHOICES)
def test_every_unit_on_offer_can_be_read_as_each_of_its_kind(units):
    assert len({parse_quantity(f"1 {unit}", units[0]) for unit in units}) == len(units)


@pytest.mark.parametrize(
    ("typed", "kilovolts", "text", "beside"),
    [
        ("9,5", 9.5, "9,5", "kV"),
        ("1e1", 10, "1e1", "kV"),
        (" 230V ", 0.23, "230", "V"),
        ("11 000 volts", 11, "11 000", "V"),
        ("9 KV rms", 9, "9", "kV"),
        ("0.01 MV", 10, "0.01 MV", ""),
    ],
)
def test_the_screen_shows_the_unit_that_is_used(typed, kilovolts, text, beside):
    form = Form([VOLTAGE])
    entry = form.inputs["voltage"]
    paste(entry, typed)
    assert parse_quantity(form.values()["voltage"], "kV") == kilovolts
    QTest.keyClick(entry, Qt.Key.Key_Return)
    assert parse_quantity(form.values()["voltage"], "kV") == kilovolts
    assert (entry.text(), entry.chooser.text().strip(" ▾")) == (text, beside)


def test_a_conductivity_has_no_unit_until_one_is_chosen_by_keyboard_and_then_keeps_it():
    form = Form(READING)
    entry = form.inputs["conductivity"]
    QTest.keyClicks(entry, "1.4")
    assert (form.values()["conductivity"], entry.chooser.text()) == ("1.4", "unit? ▾")
    QTest.keyClick(entry, Qt.Key.Key_Down)
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(entry.chooser.menu(), key)
    assert form.values()["conductivity"] == "1.4 mS/cm"
    later = Form([*READING, replace(READING[0], name="blank", label="Blank")])
    assert later.values()["conductivity"] == ""
    later.fill(conductivity="2", blank="2")
    assert (later.values()["conductivity"], later.values()["blank"]) == ("2 mS/cm", "2")


def test_a_remembered_unit_never_replaces_that_of_an_offered_value():
    first = Form([VOLTAGE])
    first.inputs["voltage"].choose("V")
    for offered in ("9 kV", "9"):
        assert Form([replace(VOLTAGE, default=offered)]).values() == {"voltage": "9 kV"}


def test_what_repeats_is_offered_again_but_no_reading_and_not_over_a_changed_recipe():
    def form(nacl_g, recall=True):
        return Form([*READING, usual_amount("nacl", "NaCl", nacl_g, "g")], recall=recall)

    first = form(30)
    first.fill(conductivity="702 µS/cm", temperature="23", compensation="off", nacl="45")
    first.remember()
    again = form(30)
    assert list(again.values().values()) == ["", "", "off", "45 g"]
    assert "As last time: NaCl 45 g, not 30 g." in [
        each.text() for each in again.findChildren(QLabel)
    ]
    assert form(60).values()["nacl"] == "60 g"
    assert list(form(30, recall=False).values().values()) == ["", "", "", "30 g"]
    (home() / "forms.toml").write_text("units = 3")
    assert form(30).values()["nacl"] == "30 g"


def test_a_simulated_nameplate_is_not_offered_for_a_real_specimen():
    fields = specimen_fields(load_recipe("arrester"))
    Form(with_nameplate(fields), recall=True).remember()
    assert Form(fields, recall=True).values()["continuous_kv"] == ""


def test_no_unit_is_guessed_for_a_shunt(qt):
    form = Form([Field("shunt", "Shunt", unit="kΩ")])
    form.fill(shunt="9.87")
    assert form.values() == {"shunt": "9.87"}
