"""The hands of a simulated bench: they do on its rig what each prompt asks of a person."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, replace

from instruments.driver import wait_until
from instruments.simulated.rig_remote import RigRemote
from protocols.prompts import Answer, Field, Operator, Prompt
from protocols.tasks import (
    MeasureBeaker,
    Mount,
    ReadClimate,
    ReadNameplate,
    SetClimate,
    SetVoltage,
    TakeOut,
    Task,
    Wet,
)

NAMEPLATE = {
    "continuous_kv": "9 kV",
    "overvoltage_curve": "11 kV for 120 s; 12 kV for 60 s",
    "area_cm2": "500 cm2",
}
TURN_THE_VARIAC = "Turn the simulated variac"
CHAMBER_SETTLING_S = 3600.0
#: The variac is turned in steps, a pause apart, and then held for at most so many pauses.
PAUSE_S, TURNING_STEPS, HOLDING_STEPS = 0.1, 10, 50
#: On a clock that does not flow, the only steps are a few looks, this far apart.
LOOKS_APART_S = 2.0


class SimulatedTechnician:
    """`operator` still answers every prompt. The work is done when it takes the way forward."""

    def __init__(self, operator: Operator, rig: RigRemote) -> None:
        self._operator, self._rig = operator, rig
        self._in_beaker: MeasureBeaker | None = None

    @property
    def name(self) -> str:
        return self._operator.name

    def ask(self, prompt: Prompt, waiting: Callable[[], None]) -> Answer:
        shown = prompt
        for task in prompt.tasks:
            shown = self._prepare(task, shown)
        answer = self._operator.ask(shown, waiting)
        if answer.action != shown.actions[0]:
            return answer
        for task in prompt.tasks:
            self._do(task, waiting)
        return replace(answer, action=prompt.actions[0])

    def _prepare(self, task: Task, prompt: Prompt) -> Prompt:
        """Offer what the rig's displays show."""
        readings: Mapping[str, str] = {}
        match task:
            case SetVoltage(watched=True):
                return replace(prompt, actions=(TURN_THE_VARIAC,))
            case ReadNameplate():
                readings = NAMEPLATE
            case ReadClimate():
                celsius, percent = self._rig.climate()
                readings = {"temperature": f"{celsius:.1f} C", "humidity": f"{percent:.1f} %"}
            case MeasureBeaker():
                self._fill_beaker(task)
                s_m, celsius = self._rig.beaker()
                readings = {
                    "conductivity": f"{s_m * 1e4:.1f} µS/cm",
                    "temperature": f"{celsius:.1f} C",
                    "compensation": "off",
                }
        return replace(prompt, fields=_offering(prompt.fields, readings))

    def _do(self, task: Task, waiting: Callable[[], None]) -> None:
        rig = self._rig
        match task:
            case Mount():
                rig.mount(*astuple(task))
            case TakeOut(position):
                rig.take_out(position)
            case Wet():
                rig.wet()
            case SetVoltage(kilovolts, watched=True):
                self._turn_variac(kilovolts, waiting)
            case SetVoltage(kilovolts):
                rig.set_voltage(kilovolts)
            case SetClimate(temperature_c, humidity_pct):
                rig.set_climate(temperature_c, humidity_pct)
                wait_until(rig.clock, rig.clock.monotonic() + CHAMBER_SETTLING_S, waiting)

    def _fill_beaker(self, task: MeasureBeaker) -> None:
        if task != self._in_beaker:
            self._in_beaker = task
            self._rig.mount(*astuple(task.washed))
            self._rig.wash(task.volume_ml, task.blank)

    def _turn_variac(self, kilovolts: float, waiting: Callable[[], None]) -> None:
        """`waiting` raises once the voltage has held. If it never does, the answer stands."""
        rig = self._rig
        if not rig.clock.flows:
            rig.set_voltage(kilovolts)
            for _ in range(3):
                rig.clock.sleep(LOOKS_APART_S)
                waiting()
            return
        start_kv = rig.voltage()
        for step in range(1, TURNING_STEPS + HOLDING_STEPS):
            share = min(step / TURNING_STEPS, 1)
            rig.set_voltage(kilovolts - (kilovolts - start_kv) * (1 - share))
            time.sleep(PAUSE_S)  # Real time, so that the live view shows the approach.
            waiting()


def with_nameplate(fields: Iterable[Field]) -> tuple[Field, ...]:
    """A registration form, with what the recipe leaves open read off a simulated specimen."""
    return _offering(fields, NAMEPLATE)


def _offering(fields: Iterable[Field], readings: Mapping[str, str]) -> tuple[Field, ...]:
    """What is read off a simulated rig must not be offered again on a real one."""
    return tuple(
        replace(f, default=f.default or readings[f.name], repeats="") if f.name in readings else f
        for f in fields
    )
