import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from calibration.register import add_equipment
from creepage.errors import CreepageError
from instruments.bench import Bench, save_bench
from instruments.scopes.untested import has_passed
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.staging import make_live
from tests.window_driver import click, idle, press, rest, shown, wait_until


def run_test(window):
    """The verdict, and the table's rows."""
    page = window.page("Equipment")
    click(page.test)
    idle(window)
    (table,) = page.checkup.findings.blocks
    return page.verdict.text(), table.rows


def test_it_shows_the_signal_and_says_what_looks_wrong(window):
    page = window.show_page("Equipment")
    view = page.checkup
    with SimulatedBench() as simulated:
        page.form.show_bench(simulated.bench)
        verdict, rows = run_test(window)
        assert verdict == "Connected, but wiring not checked"
        assert "no signal" in rows[0][2]

        make_live(simulated)
        verdict, rows = run_test(window)
        assert verdict == "No fault found" and "your own meter" in rows[0][2]
        assert "3024T" in view.model.text() and "SIMULATED" in view.model.text()
        assert float(view.figures.shown["Voltage"].value.split()[0]) == pytest.approx(10, rel=0.03)
        assert view.plot.voltage.values.std() == pytest.approx(10, rel=0.03)
        assert view.plot.traces[0].values.std() == pytest.approx(0.5, rel=0.2)

        page.form.forms["scope"].fill(current_channel="2", voltage_channel="1")
        page.form.forms[""].fill(mains_hz="60")
        wait_until(lambda: page.verdict.text() == "Changed: test again")
        verdict, rows = run_test(window)
        assert verdict == "Not ready" and view.plot.isVisible()
        problems = [details.partition(":")[0] for _, result, details in rows if result == "PROBLEM"]
        assert problems == ["Swapped channels", "Wrong mains frequency"]

    verdict, rows = run_test(window)
    assert verdict == "Not ready" and rows[0][:2] == ("Scope", "PROBLEM")
    assert not view.plot.isVisible()


def test_an_unknown_scope_is_tried_with_a_named_driver(window):
    page = window.show_page("Equipment")
    with SimulatedBench(chamber="manual", meter="manual") as simulated:
        identity = simulated.servers["scope"].simulator.identity = "ACME,WS-104,SIMULATED,1.0"
        page.form.show_bench(simulated.bench)
        assert "no driver" in run_test(window)[1][0][2]
        page.form.forms["scope"].fill(driver="keysight")
        make_live(simulated)
        assert any("untested model" in row[2] for row in run_test(window)[1])
        assert has_passed(identity, "keysight")


def test_simulators_at_typed_addresses_are_marked_as_simulated(window, tmp_path):
    with SimulatedBench() as simulated:
        save_bench(path := tmp_path / "typed.toml", Bench(scope=simulated.bench.scope))
        window.workspace.use_bench_file(path)
        wait_until(lambda: window.navigation.badge.text() == "SIMULATED")
        assert window.workspace.simulated
        window.workspace.disconnect_bench()


@pytest.mark.parametrize("role", ["chamber", "meter"])
def test_an_address_hint_does_not_offer_the_port_of_a_scope(window, role):
    hint = window.show_page("Equipment").form.forms[role].inputs["address"].placeholderText()
    assert "COM3" in hint and "5025" not in hint


def test_a_digitizer_and_its_positions_are_typed_in(window):
    form = window.show_page("Equipment").form
    form.forms["digitizer"].fill(driver="labjack-t7", address="192.0.2.7", voltage_input="AIN5")
    form.setCurrentWidget(form.positions.parentWidget())
    for name in ("AIN0", "ain2", "AIN3"):
        click(form.positions.add)
        form.positions.rows[-1]["input"].setText(name)
    click(form.positions.remove)
    form.positions.rows[1]["shunt_ohm"].setText("47")
    with pytest.raises(CreepageError, match="Shunt of position 2 has no unit"):
        form.bench()
    form.positions.rows[1]["shunt_ohm"].choose("kΩ")
    bench = form.bench()
    assert bench.scope is None and bench.input_names == ("AIN0", "AIN2", "AIN5")
    assert (bench.at(1).shunt_ohm, bench.at(2).shunt_ohm) == (10e3, 47e3)

    form.show_bench(scope_bench := Bench(scope={"address": "192.0.2.8"}))
    assert form.bench().model_dump() == scope_bench.model_dump()
    form.show_bench(bench)
    assert form.bench().model_dump() == bench.model_dump()


def test_the_register_is_a_table(window, tmp_path):
    window.open_campaign(tmp_path / "campaign")
    idle(window)
    add_equipment(window.workspace.writer, "shunt", "<b>R7</b>")
    tables = wait_until(lambda: window.show_page("Equipment").register.tables)
    assert tables["Equipment register"].texts()[0][1:3] == ["shunt", "<b>R7</b>"]


@pytest.mark.parametrize(("role", "driver"), [("chamber", "binder"), ("digitizer", "labjack-t7")])
def test_a_long_form_is_not_squeezed_on_a_small_screen(window, role, driver):
    tabs, height = window.show_page("Equipment").form, window.height()
    form = tabs.forms[role]
    tabs.setCurrentIndex(list(tabs.forms).index(role))
    form.fill(driver=driver)
    rest(0.1)
    assert form.isVisible() and form.height() >= form.sizeHint().height()
    assert window.height() == height
    for turn in (120, -120):
        places, keys = (QPointF(), QPointF(), QPoint(), QPoint(0, turn)), Qt.NoModifier
        wheel = QWheelEvent(*places, Qt.NoButton, keys, Qt.NoScrollPhase, False)
        QApplication.sendEvent(form.inputs["driver"], wheel)
        assert form.values()["driver"] == driver


def test_a_mistake_is_named_as_the_form_names_it(window):
    form = window.show_page("Equipment").form
    form.forms[""].fill(divider_ratio="large")
    with pytest.raises(CreepageError, match=r"Circuit → Divider ratio: .* Oscilloscope → Address"):
        form.bench()


def test_a_live_bench_is_not_left_or_changed_unawares(window, connect, pick, tmp_path):
    make_live(simulated := connect(source="manual"))
    connection, page = window.workspace.connection, window.show_page("Equipment")
    wait_until(lambda: connection.status.voltage.state.name == "LIVE")
    watching = connection.controller
    save_bench(tmp_path / "other.toml", simulated.bench.model_copy(update={"mains_hz": 60}))
    pick(tmp_path / "other.toml")
    for leave in (lambda: press(page, "Open…"), lambda: window.start_demo(tmp_path / "demo")):
        leave()
        press(shown(window, QMessageBox), "Cancel")
        assert connection.controller is watching

    assert not page.unsaved.isVisible()
    page.form.forms[""].fill(shunt_ohm="9,98k")
    wait_until(page.unsaved.isVisible)
    click(page.save)
    wait_until(lambda: not page.unsaved.isVisible())
    assert connection.controller.settings.shunt_ohm == 9980
