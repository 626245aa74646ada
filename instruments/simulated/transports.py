"""The network protocols over which a simulated scope can be served."""

from instruments.simulated.framing import Lines, Vicp
from instruments.simulated.hislip import Hislip
from instruments.simulated.vxi11 import Vxi11

LAN_FRAMINGS: dict[str, type[Lines]] = {
    "socket": Lines,
    "vxi11": Vxi11,
    "hislip": Hislip,
    "vicp": Vicp,
}
