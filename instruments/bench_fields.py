"""What the tables of a bench file are made from."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from creepage.errors import CreepageError
from creepage.units import in_unit, parse_number

LOOPBACK = r"(?i)(TCPIP|VICP)\d*::(127(\.\d+){3}|localhost)(,\d+)?(::|$)"


def _ratio(typed: Any) -> Any:
    """Equipment is marked 1000:1, 10x or ×10."""
    if not isinstance(typed, str | bool):
        return typed
    if turned := re.fullmatch(r"1 *[:/] *([0-9]{2,9})", str(typed).strip()):
        raise CreepageError(f"Write it as {turned[1]}:1, with the larger number first.")
    return parse_number(re.sub(r"(?i)^[x×]|(?:[:/] *1|[x×])$", "", str(typed).strip()))


Ratio = Annotated[float, BeforeValidator(_ratio)]
Ohms = Annotated[float, in_unit("ohm")]
Seconds = Annotated[float, in_unit("s")]


def titled(default: Any, title: str, description: str, **limits: Any) -> Any:
    return Field(default, title=title, description=description, **limits)


class BenchSection(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, allow_inf_nan=False)


class Connection(BenchSection):
    address: str = titled(
        ..., "Address", "Such as 192.0.2.7, 192.0.2.7:5025, COM3 or a VISA address.", min_length=1
    )
    timeout_s: Seconds = titled(5.0, "Timeout (s)", "The wait for one reply.", gt=0, le=120)

    @property
    def is_loopback(self) -> bool:
        return bool(re.match(LOOPBACK, self.address))

    @property
    def location(self) -> str:
        """What tells this instrument from any other."""
        return self.address
