"""Putting the address of a USB or serial device into the bench form."""

from app.window.forms import FormDialog, Values
from app.window.pages.equipment.bench_form import BenchForm
from app.window.workspace import Workspace
from instruments.bench import Bench
from instruments.catalogue import BUILT_IN, MANUAL
from instruments.devices import PluggedIn
from protocols.prompts import Field

_ROLES = ("scope", "chamber", "meter", "source")


def offer_devices(workspace: Workspace, bench: BenchForm, found: PluggedIn) -> None:
    addresses = {f"{device.name}: {device.address}": device.address for device in found.devices}
    roles = {Bench.model_fields[role].title or role: role for role in _ROLES}

    def use(typed: Values) -> None:
        role = roles[typed["role"]]
        form = bench.forms[role]
        if form.values()["driver"] == MANUAL:
            form.fill(driver=next(iter(BUILT_IN[role])))
        form.fill(address=addresses[typed["device"]])
        for number in range(bench.count()):
            if (tab := bench.widget(number)) and tab.isAncestorOf(form):
                bench.setCurrentIndex(number)
        dialog.accept()

    in_view = next((name for name, role in roles.items() if bench.forms[role].isVisible()), "")
    fields = (
        Field("device", "Device", choices=tuple(addresses)),
        Field("role", "Use it as", in_view, choices=tuple(roles)),
    )
    dialog = FormDialog(
        workspace, "Use this device", fields if addresses else (), use, "\n\n".join(found.problems)
    )
    dialog.setWindowTitle("USB and serial devices")
    dialog.go.setVisible(bool(addresses))
