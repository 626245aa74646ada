"""From an address to the driver for whichever oscilloscope answers there."""

import re
from collections.abc import Iterator

from instruments.link import Link
from instruments.plugins import plugin_drivers
from instruments.roles import Unsupported, model_name
from instruments.scopes import keysight, lecroy, rigol, rohde_schwarz, siglent, tektronix
from instruments.scopes.driver import ScopeDriver, identify, maker_and_model
from instruments.scopes.untested import has_passed
from instruments.transcript import Transcript

#: The `driver` of a scope that is recognised from its identity.
AUTOMATIC = "automatic"

DRIVERS: dict[str, type[ScopeDriver]] = {
    "keysight": keysight.Keysight,
    "tektronix": tektronix.TektronixMdo,
    "tektronix-mdo3": tektronix.TektronixMdo3,
    "tektronix-tbs2000": tektronix.TektronixTbs2000,
    "tektronix-dpo2000": tektronix.TektronixDpo2000,
    "tektronix-mso": tektronix.TektronixMso,
    "tektronix-mso2": tektronix.TektronixMso2,
    "tektronix-tbs1000": tektronix.TektronixTds,
    "rigol-ds1000z": rigol.RigolDs1000z,
    "rigol-mso5000": rigol.RigolMso5000,
    "rigol-dho": rigol.RigolDho,
    "rigol-dho1000": rigol.RigolDho1000,
    "rigol-dho4000": rigol.RigolDho4000,
    "siglent-legacy": siglent.SiglentLegacy,
    "siglent-plus": siglent.SiglentPlus,
    "siglent": siglent.SiglentHd,
    "rohde-schwarz": rohde_schwarz.RohdeSchwarz,
    "lecroy": lecroy.LeCroy,
}


def _drivers() -> Iterator[tuple[str, type[ScopeDriver]]]:
    yield from DRIVERS.items()
    yield from plugin_drivers("scope").items()


def scope_driver_names() -> list[str]:
    return [AUTOMATIC, *(name for name, _ in _drivers())]


def named_driver(name: str) -> type[ScopeDriver]:
    for known, driver in _drivers():
        if known.casefold() == name.casefold():
            return driver
    raise Unsupported(
        f"There is no scope driver {name!r}. Choose from: {', '.join(scope_driver_names())}."
    )


def driver_for(identity: str, name: str = AUTOMATIC) -> type[ScopeDriver]:
    """The model's own driver or, for a model that has none, the one that is named."""
    model = maker_and_model(identity)
    own = next((driver for _, driver in _drivers() if re.search(driver.models, model)), None)
    if name != AUTOMATIC:
        if own not in (None, named := named_driver(name)):
            raise Unsupported(
                f"The {model_name(identity)} has a driver of its own, and it is not {name}. "
                f'Set the scope\'s driver to "{AUTOMATIC}".'
            )
        return named
    if own:
        return own
    known = "; ".join(f"{driver.family} ({known})" for known, driver in _drivers())
    raise Unsupported(
        f"There is no driver for the oscilloscope {identity!r}. Check that the address is the "
        "scope's. You can name a similar model's driver in the bench settings and test it, or "
        f"save records to files and import them. Known models and their drivers: {known}."
    )


def connect_scope(
    address: str,
    *,
    visa: str = "@py",
    transcript: Transcript | None = None,
    timeout_s: float = 5.0,
    driver: str = AUTOMATIC,
    on_trial: bool = False,
) -> ScopeDriver:
    """`timeout_s` bounds each reply. After a failed capture, the next one reconnects by itself.

    A model that the named `driver` does not know connects only `on_trial`, until it has passed.
    """
    link = Link(address, visa=visa, timeout_s=timeout_s, transcript=transcript)
    try:
        identity = identify(link)
        scope = driver_for(identity, driver)(link, identity)
        if scope.untested and not on_trial and not has_passed(identity, driver):
            raise Unsupported(
                f"The {model_name(identity)} is an untested model, and this one has not passed "
                f"the check with the {driver} driver. Test the bench on the Equipment page, or "
                "run `creepage doctor`, then connect again."
            )
        return scope
    except BaseException:
        link.close()
        raise
