"""A whole bench on loopback: simulators of the instruments round one simulated rig."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from typing import Any, Self

from creepage.errors import CreepageError
from creepage.settings_file import validated
from instruments.bench import MOST_POSITIONS, Bench
from instruments.catalogue import MANUAL
from instruments.clock import Clock
from instruments.simulated.chambers.binder import BinderSimulator
from instruments.simulated.chambers.cabinet import Cabinet
from instruments.simulated.chambers.cts import CtsSimulator
from instruments.simulated.chambers.espec import EspecSimulator
from instruments.simulated.chambers.thermotron import Thermotron2800Simulator, ThermotronSimulator
from instruments.simulated.chambers.watlow import WatlowSimulator
from instruments.simulated.chambers.weiss import WeissSimulator
from instruments.simulated.digitizers.catalogue import DIGITIZERS, serve_digitizer
from instruments.simulated.digitizers.server import DigitizerServer, Signal
from instruments.simulated.fast_clock import FastClock
from instruments.simulated.meters.orion_star import OrionStarSimulator
from instruments.simulated.rig import DIVIDER, RIGS, SCOPE_INPUT_OHM, SCOPE_INPUTS, Rig
from instruments.simulated.rig_remote import RigServer
from instruments.simulated.scopes.catalogue import SCOPES, serve_scope
from instruments.simulated.server import Server
from instruments.simulated.sources.keysight_ac6800 import AC6800Simulator, SourceServer
from instruments.simulated.transports import LAN_FRAMINGS

CHAMBERS: dict[str, Callable[[Rig], Cabinet]] = {
    "thermotron": ThermotronSimulator,
    "thermotron-2800": Thermotron2800Simulator,
    "espec": EspecSimulator,
    "watlow": WatlowSimulator,
    "weiss": WeissSimulator,
    "cts": CtsSimulator,
    "binder": BinderSimulator,
}
#: The names that each role can take.
CHOICES = {
    "scope": tuple(SCOPES),
    "digitizer": DIGITIZERS,
    "chamber": (*CHAMBERS, MANUAL),
    "meter": (MANUAL, "orion-star"),
    "source": (MANUAL, "keysight-ac6800"),
}
_SOURCES: dict[str, dict[str, float]] = {
    "arrester": {"transformer_ratio": 100, "max_kv": 20, "ramp_kv_s": 1},
    "insulator": {"transformer_ratio": 200, "max_kv": 50, "ramp_kv_s": 5},
    "trough": {"transformer_ratio": 1, "max_kv": 0.3, "ramp_kv_s": 0.2},
    "plate": {"transformer_ratio": 25, "max_kv": 6.5, "ramp_kv_s": 1, "current_limit_a": 20},
    "salt-fog": {"transformer_ratio": 100, "max_kv": 25, "ramp_kv_s": 5, "current_limit_a": 20},
}
_SHUNT_RATED_MA = {
    "arrester": 60,
    "insulator": 2000,
    "trough": 2000,
    "plate": 200,
    "salt-fog": 2000,
}
#: A heavy coat puts 27 V on the arrester's shunt, which is more than a scope can show.
_CURRENT_PROBE = {"arrester": 10, "insulator": 1, "trough": 1, "plate": 1, "salt-fog": 1}


class SimulatedBench:
    """It listens from the moment it is made. `timeout_s` goes to every role of `bench`.

    A `digitizer` takes the scope's place. It samples `signal`, if there is one, and not the rig.
    """

    def __init__(
        self,
        *,
        scope: str = "keysight",
        transport: str | None = None,
        digitizer: str | None = None,
        positions: int = 1,
        rate_hz: float | None = None,
        signal: Signal | None = None,
        chamber: str = "thermotron",
        meter: str = MANUAL,
        source: str = MANUAL,
        kind: str = "arrester",
        seed: int = 0,
        clock: Clock | None = None,
        mains_hz: float = 50,
        ageing: float = 1.0,
        timeout_s: float | None = None,
    ) -> None:
        _check_inputs(digitizer, positions, rate_hz)
        asked = {"digitizer": digitizer} if digitizer else {"scope": scope}
        asked |= {"chamber": chamber, "meter": meter, "source": source}
        names = {role: chosen(name, CHOICES[role], role) for role, name in asked.items()}
        if transport and digitizer:
            raise CreepageError("Only a scope has a choice of transport. Give one or the other.")
        self._framing = (
            LAN_FRAMINGS[chosen(transport.replace("-", ""), LAN_FRAMINGS, "transport")]
            if transport
            else None
        )
        self.kind = kind = chosen(kind, RIGS, "kind of specimen")
        self.rig = Rig(
            clock or FastClock(),
            seed=seed,
            mains_hz=mains_hz,
            current_probe=_CURRENT_PROBE[kind],
            positions=positions,
            ageing=ageing,
            salt_fog=kind == "salt-fog",
            **RIGS[kind],
        )
        self._signal, self._rate_hz = signal or self.rig.stream, rate_hz
        self._current_inputs = [str(n) for n, key in SCOPE_INPUTS.items() if key != DIVIDER]
        self.servers: dict[str, Server | DigitizerServer] = {}
        with ExitStack() as opened:
            remote = opened.enter_context(RigServer(self.rig))
            tables: dict[str, Any] = {"simulation": {"address": remote.address}}
            for role, name in names.items():
                if name != MANUAL:
                    server, table = self._serve(role, name)
                    self.servers[role] = server
                    opened.callback(server.close)
                    tables[role] = {"address": server.address, **table}
                    tables[role] |= {"timeout_s": timeout_s} if timeout_s else {}
            if positions > 1:
                tables["positions"] = [{"input": n} for n in self._current_inputs[:positions]]
            circuit = {
                "mains_hz": mains_hz,
                "shunt_rated_ma": _SHUNT_RATED_MA[kind],
                "isolating_transformer": True,
                **RIGS[kind],
            }
            self.bench = validated(Bench, circuit | tables, "The simulated bench")
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _serve(self, role: str, name: str) -> tuple[Server | DigitizerServer, dict[str, Any]]:
        """The server, and what its table of the bench file needs besides the address."""
        if role == "scope":
            wiring = {"voltage_channel": 2, "current_probe": self.rig.current_probe}
            return serve_scope(name, self.rig.inputs, framing=self._framing), wiring
        if role == "digitizer":
            digitizer, table, self._current_inputs = serve_digitizer(
                name, self._signal, self.rig.positions, self._rate_hz
            )
            probe = self.rig.current_probe
            return digitizer, table | {"current_probe": probe, "input_ohm": SCOPE_INPUT_OHM * probe}
        if role == "chamber":
            unit = {"panel_unit": "C"} if name == "thermotron-2800" else {}
            return Server(CHAMBERS[name](self.rig)), {"driver": name, **unit}
        if role == "meter":
            return Server(OrionStarSimulator(self.rig)), {"driver": name}
        limits = _SOURCES[self.kind]
        server = SourceServer(AC6800Simulator(self.rig, limits["transformer_ratio"]))
        return server, {"driver": name, "current_limit_a": 5, **limits}


def _check_inputs(digitizer: str | None, positions: int, rate_hz: float | None) -> None:
    if not 1 <= positions <= MOST_POSITIONS:
        raise CreepageError(f"A bench has 1 to {MOST_POSITIONS} positions, not {positions}.")
    if not digitizer and positions >= len(SCOPE_INPUTS):
        raise CreepageError(
            f"A scope serves at most {len(SCOPE_INPUTS) - 1} positions. Choose a digitizer."
        )
    if not digitizer and rate_hz is not None:
        raise CreepageError("Only a digitizer has a fixed rate. Choose one, or give no rate.")


def chosen(typed: str, names: Collection[str], what: str) -> str:
    if (name := typed.strip().casefold()) not in names:
        raise CreepageError(f"No {what} {typed!r} is simulated. Choose from: {', '.join(names)}.")
    return name
