from app.window.forms import FormDialog
from tests.link.usb_mock import Bus, Gadget, plug_in_serial_ports
from tests.window_driver import click, press, shown


def offered(window):
    press(window.page("Equipment"), "USB and serial…")
    return shown(window, FormDialog)


def test_a_plugged_in_device_fills_the_bench_form(window, connect, monkeypatch):
    connect()
    window.show_page("Equipment")
    Bus(monkeypatch, Gadget("CN1"))
    plug_in_serial_ports(monkeypatch, COM3="<b>Orion Star")
    click(offered(window).go)
    dialog = offered(window)
    dialog.form.fill(device="<b>Orion Star: COM3", role="Meter")
    click(dialog.go)

    form = window.page("Equipment").form
    assert form.tabText(form.currentIndex()) == "Meter"
    assert form.bench().scope.address == "USB0::0x2A8D::0x0396::CN1::INSTR"
    assert (form.bench().meter.driver, form.bench().meter.address) == ("orion-star", "ASRL3::INSTR")

    Bus(monkeypatch)
    plug_in_serial_ports(monkeypatch)
    assert not offered(window).go.isVisible()
