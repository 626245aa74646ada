"""The simulated oscilloscopes, by the names that `creepage simulate --scope` takes."""

from collections.abc import Callable

from creepage.errors import CreepageError
from instruments.simulated.framing import Lines
from instruments.simulated.scopes import (
    keysight,
    lecroy,
    rigol,
    rohde_schwarz,
    siglent,
    siglent_legacy,
    tektronix,
)
from instruments.simulated.scopes.simulator import Inputs, ScopeSimulator
from instruments.simulated.server import Server

SCOPES: dict[str, Callable[[Inputs], ScopeSimulator]] = {
    "keysight": keysight.KeysightSimulator,
    "tektronix": tektronix.MdoSimulator,
    "tektronix-mdo3": tektronix.Mdo3Simulator,
    "tektronix-tbs2000": tektronix.Tbs2000Simulator,
    "tektronix-dpo2000": tektronix.Dpo2000Simulator,
    "tektronix-mso": tektronix.MsoSimulator,
    "tektronix-mso2": tektronix.Mso2Simulator,
    "tektronix-tbs1000": tektronix.Tbs1000Simulator,
    "rigol-ds1000z": rigol.Ds1000zSimulator,
    "rigol-mso5000": rigol.Mso5000Simulator,
    "rigol-dho": rigol.DhoSimulator,
    "rigol-dho1000": rigol.Dho1000Simulator,
    "rigol-dho4000": rigol.Dho4000Simulator,
    "siglent-legacy": siglent_legacy.SiglentLegacySimulator,
    "siglent": siglent.HdSimulator,
    "siglent-plus": siglent.PlusSimulator,
    "rohde-schwarz": rohde_schwarz.RohdeSchwarzSimulator,
    "lecroy": lecroy.LeCroySimulator,
}

#: How a real one can be reached: "socket", "vxi11", "hislip", "vicp", "usb" or "serial".
_USUAL = ("socket", "vxi11", "usb")
TRANSPORTS: dict[str, tuple[str, ...]] = dict.fromkeys(SCOPES, _USUAL) | {
    "keysight": (*_USUAL, "hislip"),
    "tektronix-dpo2000": ("vxi11", "usb"),
    "tektronix-tbs1000": ("usb", "serial"),
    "lecroy": ("vicp", "vxi11", "usb"),
}


def serve_scope(
    name: str, inputs: Inputs, *, hostile: bool = False, framing: type[Lines] | None = None
) -> Server:
    """It starts with default settings or, if `hostile`, as a careless last user left it."""
    if name not in SCOPES:
        raise CreepageError(
            f"There is no simulated oscilloscope {name!r}. Choose from: {', '.join(SCOPES)}."
        )
    simulator = SCOPES[name](inputs)
    if hostile:
        simulator.leave_hostile_settings()
    return Server(simulator, framing)
