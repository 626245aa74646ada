"""The drivers of all but scopes, by the name that a bench file gives them."""

from pkgutil import resolve_name
from typing import Any

from instruments.plugins import plugin_drivers
from instruments.roles import Unsupported

MANUAL = "manual"

#: The first of each role is its default.
BUILT_IN = {
    "digitizer": {
        "labjack-t7": "instruments.digitizers.labjack_t7:LabJackT7",
        "ni-daqmx": "instruments.digitizers.ni_daqmx:NiDaqmx",
    },
    "chamber": {
        "thermotron": "instruments.chambers.thermotron:Thermotron",
        "thermotron-2800": "instruments.chambers.thermotron_2800:Thermotron2800",
        "espec": "instruments.chambers.espec:Espec",
        "watlow": "instruments.chambers.watlow:WatlowF4T",
        "weiss": "instruments.chambers.weiss:Weiss",
        "cts": "instruments.chambers.cts:Cts",
        "binder": "instruments.chambers.binder:Binder",
    },
    "meter": {"orion-star": "instruments.meters.orion_star:OrionStar"},
    "source": {"keysight-ac6800": "instruments.sources.keysight_ac6800:KeysightAC6800"},
}


def driver_names(role: str) -> list[str]:
    """What a form offers for a chamber, meter or source."""
    return [MANUAL, *BUILT_IN[role], *plugin_drivers(role)]


def find_driver(role: str, name: str) -> Any:
    if name.casefold() in BUILT_IN[role]:
        return resolve_name(BUILT_IN[role][name.casefold()])
    for known, driver in plugin_drivers(role).items():
        if known.casefold() == name.casefold():
            return driver
    raise Unsupported(
        f"There is no {role} driver {name!r}. Choose from: {', '.join(driver_names(role))}."
    )
