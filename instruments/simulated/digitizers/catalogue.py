"""The simulated digitizers by name, each wired to the positions of a rig."""

from typing import Any

from creepage.errors import CreepageError
from instruments.simulated.digitizers.labjack_t7 import T7Simulator
from instruments.simulated.digitizers.server import DigitizerServer, Signal
from instruments.simulated.rig import DIVIDER

DIGITIZERS = ("labjack-t7", "ni-daqmx")
#: A divider gives more than the ±10 V that a digitizer spans.
VOLTAGE_PROBE = 10
_T7_POSITIONS = 13


def serve_digitizer(
    name: str, signal: Signal, positions: int, rate_hz: float | None
) -> tuple[DigitizerServer, dict[str, Any], list[str]]:
    """The server, its table of the bench file, and the positions' inputs. The divider is last."""
    wiring = dict(enumerate([*range(1, positions + 1), DIVIDER]))
    table: dict[str, Any] = {"driver": name, "voltage_probe": VOLTAGE_PROBE}
    server: DigitizerServer
    if name == "labjack-t7":
        if positions > _T7_POSITIONS:
            raise CreepageError(f"A T7 serves at most {_T7_POSITIONS} positions. Ask for fewer.")
        server = T7Simulator(signal, wiring)
        prefix = "AIN"
        table["stream_port"] = server.stream_port
    else:
        from instruments.simulated.digitizers.ni_daqmx import NiSimulator  # Needs the extra.

        server = NiSimulator(signal, wiring)
        prefix = "Dev1/ai"
    *currents, voltage = (f"{prefix}{number}" for number in wiring)
    server.attenuation[DIVIDER] = VOLTAGE_PROBE
    table |= {"current_input": currents[0], "voltage_input": voltage}
    if rate_hz is not None:
        table["rate_hz"] = rate_hz
    return server, table, currents
