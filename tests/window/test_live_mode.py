from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from app.window.forms import FormDialog
from app.window.header import readings
from app.window.header.readout import DASH, Reading, Readout
from creepage.campaign.records import Capture, Purpose, Specimen
from creepage.readers.reading import read_waveform
from instruments.simulated.staging import make_live
from tests.window_driver import (
    answer,
    click,
    click_through,
    figure,
    idle,
    press,
    rest,
    shown,
    start,
    wait_for_prompt,
    wait_until,
)


def submit(window, **typed):
    dialog = shown(window, FormDialog)
    dialog.form.fill(**typed)
    click(dialog.go)
    idle(window)


def test_one_click_reaches_a_moving_spectrogram_of_a_live_arrester(window):
    click(window.welcome.buttons["Try the simulated bench"])
    plot = window.page("Bench").plots.signal.spectrogram
    first = wait_until(lambda: plot.picture)
    wait_until(lambda: not np.array_equal(plot.picture.shades, first.shades))
    assert plot.isVisible() and not plot.hint
    assert first.frequencies[first.shades.mean(axis=1).argmax()] == pytest.approx(50, abs=3)
    wait_until(lambda: figure(window.instruments.voltage) == pytest.approx(10, rel=0.03))
    assert window.instruments.banner.notice.headline == "HIGH VOLTAGE LIVE"
    assert window.navigation.badge.text() == "SIMULATED"


def test_stop_freezes_the_plots_but_not_the_readouts_and_single_takes_one(window, connect):
    simulated, plots = connect(), window.page("Bench").plots
    assert window.workspace.reader is None and window.instruments.thd.text() == DASH
    make_live(simulated)
    wait_until(lambda: plots.shown.live and window.instruments.thd.text() != DASH)
    click(plots.running)
    wait_until(lambda: not plots.signal.busy)
    frozen = plots.shown
    simulated.rig.set_voltage(8)
    wait_until(lambda: figure(window.instruments.voltage) == pytest.approx(8, rel=0.03))
    assert plots.shown is frozen and "Stopped" in plots.signal.waveform_panel.note.text()

    click(plots.single)
    wait_until(lambda: plots.shown is not frozen)
    single = plots.shown
    assert single.measured_kv == pytest.approx(8, rel=0.03)
    wait_until(lambda: window.workspace.connection.status.measurement is not single)
    assert plots.shown is single

    click(window.page("Bench").tabs.controls.link)
    assert window.workspace.connection.controller  # Not while it is live, without a second word.
    press(shown(window, QMessageBox), "Disconnect")
    assert window.instruments.voltage.text() == DASH
    assert "Connect the instruments" in plots.signal.waveform.hint


def test_a_capture_goes_to_a_file_and_the_chamber_is_set_with_no_campaign(
    window, connect, pick, tmp_path
):
    simulated, page = connect(), window.page("Bench")
    make_live(simulated)
    wait_until(lambda: page.plots.shown.live and not page.plots.shown.clipped("current"))
    click(page.plots.save)
    on_screen = page.plots.shown
    wait_until(lambda: page.plots.shown is not on_screen)
    pick(tmp_path / "one.csv")
    submit(window, specimen="A7", note="By hand")
    saved = read_waveform(tmp_path / "one.csv").channels[0].values
    np.testing.assert_allclose(saved, on_screen.waveform.channels[0].values, atol=1e-8)

    click(page.tabs.controls.chamber)
    submit(window, temperature="35 kV", humidity="55")
    assert "not a unit" in shown(window, FormDialog).error.text()
    submit(window, temperature="35 C")
    wait_until(lambda: "35 °C and 55 %RH" in page.tabs.controls.state.text())


def test_a_capture_goes_into_the_campaign_and_is_marked_in_the_trend(demo):
    plots = demo.page("Bench").plots
    demo.workspace.writer.add(Specimen(id="A7", simulated=True))
    wait_until(lambda: plots.shown and plots.shown.live and not plots.shown.clipped("current"))
    click(plots.save)
    submit(demo, specimen="a7")
    (capture,) = demo.workspace.campaign.all(Capture)
    assert (capture.specimen, capture.purpose) == ("A7", Purpose.MANUAL)
    assert wait_until(lambda: plots.trends.rms.marks)[0][1] == capture.id


def test_a_programmable_source_is_driven_by_hand_and_stopped_from_another_page(window, connect):
    def quick(bench):
        bench.source.ramp_kv_s = 10

    rig = connect(quick, source="keysight-ac6800").rig
    rig.mount("A1", "arrester", 500, None, 0)
    click(window.page("Bench").tabs.controls.source)
    card = wait_for_prompt(window, "by-hand")
    card.form.fill(specimen="A1", voltage="8 kV")
    click_through(window, until=lambda prompt: prompt.key == "energise")
    assert rig.voltage_kv == 0
    answer(card)
    wait_for_prompt(window, "holding")
    window.show_page("Wash")
    wait_until(lambda: figure(window.instruments.voltage) == pytest.approx(8, rel=0.03))
    click(window.instruments.switch_off)
    wait_until(lambda: not window.workspace.runner.active)
    assert rig.voltage_kv == 0


def test_the_connection_test_borrows_the_instruments_and_a_new_bench_file_reconnects(
    window, connect
):
    connect()
    connection, page = window.workspace.connection, window.show_page("Equipment")
    wait_until(lambda: page.form.forms["scope"].values()["address"])
    click(page.test)
    assert connection.controller is None
    idle(window)
    wait_until(lambda: connection.status and connection.status.measurement)
    page.form.forms["scope"].fill(voltage_channel="")
    click(page.save)
    assert connection.controller.settings.scope.voltage_channel is None
    wait_until(lambda: window.instruments.rms.text() != DASH)
    assert window.instruments.voltage.text() == DASH


def test_the_view_stays_live_while_the_voltage_is_brought_into_its_band(demo):
    page, rig = start(demo), demo.workspace.demo.current.rig
    click_through(demo, until=lambda prompt: prompt.key == "energise")
    gauge, prompt = page.step_card.gauge, page.step_card.prompt
    for kilovolts, advice in ((4, "below the band"), (8, "below the band"), (10.8, "too high")):
        rig.set_voltage(kilovolts)
        near = pytest.approx(kilovolts, rel=0.02)
        wait_until(lambda near=near: figure(demo.instruments.voltage) == near == gauge.kilovolts)
        wait_until(lambda near=near: page.plots.shown.measured_kv == near)
        assert advice in gauge.advice and gauge.isVisible() and page.step_card.prompt is prompt
    rig.set_voltage(10)
    wait_until(lambda: demo.workspace.campaign.find(Capture, purpose=Purpose.REFERENCE))


def test_an_old_reading_says_its_age_and_a_clipped_one_gives_no_number(demo):
    plots, connection = demo.page("Bench").plots, demo.workspace.connection
    wait_until(lambda: plots.shown and plots.shown.live and not plots.shown.clipped("current"))
    status = connection.status
    record = status.measurement
    current, voltage = record.raw.channels
    raw = replace(record.raw, channels=(replace(current, clipped=True), voltage))
    clipped = replace(status, measurement=replace(record, raw=raw))
    for read in (readings.rms, readings.peak, readings.thd):
        assert read(clipped).parts == (("over range", ""),)
    assert readings.voltage(clipped).parts[0][1] == "kV"

    connection.controller.acquisition.close()
    rest(0.3)
    demo.workspace.demo.clock.advance(30)
    wait_until(lambda: " s ago" in demo.instruments.voltage.text())
    assert " s ago" in demo.instruments.rms.text() and " s ago" in plots.signal.waveform.stale


def test_stopped_plots_still_see_the_voltage_and_switch_off_needs_no_test(window, connect):
    simulated, banner = connect(), window.instruments.banner
    click(window.page("Bench").plots.running)
    make_live(simulated)
    wait_until(lambda: banner.notice.headline == "HIGH VOLTAGE LIVE", 10)
    click(window.instruments.switch_off)
    answer(wait_for_prompt(window, "switch-off"))
    wait_until(lambda: banner.notice.headline == "OFF, NOT EARTHED")
    wait_until(lambda: not window.workspace.runner.active)
    make_live(simulated)
    wait_until(lambda: banner.notice.headline == "HIGH VOLTAGE LIVE", 10)
    window.close()
    assert wait_for_prompt(window, "switch-off").isVisible()


def test_a_bench_with_several_positions_has_a_chooser(window, connect):
    connect(positions=3)
    plots = window.page("Bench").plots
    assert plots.position.isVisible()
    QTest.keyClick(plots.position, Qt.Key.Key_End)
    wait_until(lambda: plots.shown.position == 3)
    wait_until(lambda: window.instruments.rms.title == "Position 3, RMS")


def test_a_narrow_readout_draws_the_whole_age_of_a_stale_reading(window):
    readout, pictures = Readout("Position 14, RMS", large=False), []
    readout.resize(110, 56)
    for age in ("10 min ago", "10 min ego"):
        readout.show_reading(Reading((("2.5", "mA"),), age))
        pictures.append(readout.grab().toImage())
    assert pictures[0] != pictures[1]
