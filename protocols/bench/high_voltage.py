"""What is known of the high voltage, and the only ways in which it goes on and off.

This is not a safety system: interlocks, earthing and the emergency stop are hardware.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from creepage.campaign.records import Specimen
from creepage.errors import CreepageError
from instruments.roles import InstrumentError, Source, SourceTripped
from protocols.bench.display import IN_DOUBT, span
from protocols.bench.display import HighVoltageState as State
from protocols.bench.overvoltage import Overvoltage
from protocols.engine.context import RunFault, StepContext, Stopped
from protocols.engine.journal import Kind, last_voltage
from protocols.prompts import Prompt
from protocols.recipes.recipe import SWITCHING_S, Recipe

SOURCE_CHECK_S = 0.5
#: After this long, someone else may have been at the rig, so the operator is asked again.
CONFIRMATION_HOLDS_S = 900
CANNOT_CONFIRM = "I cannot confirm it"


class SourceFault(RunFault):
    """The source tripped or fell silent. It stays off until the operator resets it."""

    @property
    def is_off(self) -> bool:
        return isinstance(self.__cause__, SourceTripped)


@contextmanager
def _no_retry() -> Iterator[None]:
    """After any fault of the source, energising is a new human act."""
    try:
        yield
    except InstrumentError as error:
        raise SourceFault(str(error)) from error


class HighVoltage:
    def __init__(self, context: StepContext, specimen: Specimen, recipe: Recipe) -> None:
        self._context = context
        self._shunt = recipe.shunt
        self._programmable = context.station.bench.source is not None
        self._source_checked = self._confirmed_until = 0.0
        self._armed = self._unconfirmed = False

        campaign = context.journal.campaign
        of_specimen = last_voltage(campaign, specimen=specimen.id)
        of_rig = last_voltage(campaign, simulated=context.journal.run.simulated)
        doubts = [last for last in (of_specimen, of_rig) if last.get("state") in IN_DOUBT]
        #: True from the first word of energising until the voltage is confirmed off.
        self.may_be_live = bool(doubts)
        # If the bench file has changed, its source says nothing of the supply that was left on.
        self._left_on_by_hand = any(not last.get("programmable") for last in doubts)
        self.overvoltage = Overvoltage(context, recipe.voltage, specimen.continuous_kv, of_specimen)
        # Whatever an earlier run confirmed, someone may have touched the rig since.
        self._state = context.display.high_voltage = State.UNKNOWN
        self._kilovolts = 0.0
        context.display.high_voltage_at = None
        context.watchers += [self.overvoltage.watch, self._watch]

    def energise(
        self,
        kilovolts: float,
        hold_s: float,
        measure_kv: Callable[[], float],
        by_hand: Prompt | None = None,
    ) -> None:
        """Bring the specimen to this voltage, with at least `hold_s` of its limit left."""
        needed_s = hold_s + SWITCHING_S
        enough = self.overvoltage.left_s(kilovolts) >= needed_s
        if enough and self._state is State.LIVE and self._kilovolts == kilovolts:
            return
        if self._programmable or not enough:
            self.require_off()
        raising = self._state is State.LIVE
        if not raising:
            self.overvoltage.cool(kilovolts, needed_s)
            self._arm(kilovolts)
        if self._programmable:
            with _no_retry():
                self._ramp(kilovolts, measure_kv)
        else:
            self._set(State.LIVE, kilovolts, f"The operator was asked for {kilovolts:g} kV.")
            verb = "Bring the voltage" if raising else "Switch on, and raise the voltage"
            text = f"{verb} to {kilovolts:g} kV rms."
            self._context.ask(by_hand or Prompt("energise", text, (f"It is at {kilovolts:g} kV",)))
            if remote := self._context.station.remote:
                remote.set_voltage(kilovolts)

    def switch_off(self) -> bool:
        """The one path for every stop. Hardware comes first, and nothing can interrupt it."""
        if self.may_be_live and not self._unconfirmed:
            if self._programmable and self._command_off() and not self._left_on_by_hand:
                self._set_off("The source was switched off, and read back as off.")
            elif self._ask_off():
                self._set_off("The operator confirmed that the high voltage is off.")
            else:
                self._unconfirmed = True  # The session ends here, so nobody is asked twice.
                self._record_unknown("Nobody confirmed that the high voltage is off.")
        return not self.may_be_live

    def require_off(self) -> None:
        if not self.switch_off():
            self._context.pause()

    def require_earthed(self) -> None:
        """Before anyone touches the specimen."""
        if self._state is State.EARTHED and not self._confirmation_lapsed():
            return
        if self._programmable and not self.may_be_live:  # Its panel may have switched it on.
            self.may_be_live = not self._command_off()
        self.require_off()
        checks = ("The supply is isolated.", "The high-voltage side is earthed.")
        text = "Before you touch the specimen, isolate and earth the rig."
        self._confirm(Prompt("earth", text, ("Isolated and earthed",), checks=checks))
        self._set(State.EARTHED, 0, "The operator confirmed that the rig is isolated and earthed.")

    def confirm_held(self) -> None:
        """A record counts only if the source neither tripped nor sagged while it was taken."""
        if self._armed:
            self._source_checked = self._context.clock.monotonic()
            with _no_retry():
                self._source().check()
            self._context.display.high_voltage_at = self._context.clock.now()

    def reset_trip(self) -> None:
        self._context.use("source", lambda source: source.reset())

    def _arm(self, kilovolts: float) -> None:
        shunt = self._shunt
        isolated = ("The supply comes through an isolating transformer.",)
        checks = (
            f"The shunt is rated for {shunt.rated_ma:g} mA, and its protective circuit"
            f" ({shunt.protection}) is connected.",
            *(isolated if shunt.isolating_transformer else ()),
            "The earthing stick is off, the test area is empty, and its door is closed.",
        )
        text = f"Prepare to energise at {kilovolts:g} kV rms."
        # The prompt itself has the earth taken off.
        self._set(State.OFF, 0, "")
        self._confirm(Prompt("arm", text, ("Ready to energise",), checks=checks))
        self.may_be_live = True

    def _ramp(self, kilovolts: float, measure_kv: Callable[[], float]) -> None:
        source = self._source()
        source.arm(kilovolts)
        self._armed = True
        text = f"The source is armed. It will ramp to {kilovolts:g} kV rms."
        self._context.ask(Prompt("energise", text, (f"Energise at {kilovolts:g} kV",)))
        self._set(State.LIVE, kilovolts, f"Ramping the source to {kilovolts:g} kV.")
        self._context.say(f"Ramping to {kilovolts:g} kV.")
        self._armed = False  # The ramp watches the source itself.
        source.energise(measure_kv, self._context.tick)
        self._armed = True

    def _confirm(self, prompt: Prompt) -> None:
        self._context.ask(prompt)
        self._confirmed_until = self._context.clock.monotonic() + CONFIRMATION_HOLDS_S

    def _confirmation_lapsed(self) -> bool:
        return self._context.clock.monotonic() >= self._confirmed_until

    def _command_off(self) -> bool:
        self._armed = False
        for _ in range(2):
            try:
                self._source().off()
            except Exception:  # Whatever a driver raises, the operator must be told to switch off.
                self._context.station.drop("source")
                self._context.display.high_voltage = State.UNKNOWN
            else:
                self._context.display.high_voltage = self._state
                return True
        return False

    def _ask_off(self) -> bool:
        text = "Lower the voltage to zero and switch the high voltage off."
        if self._programmable and not self._left_on_by_hand:
            text = "The source does not answer. Switch the high voltage off by hand, now."
            self._record_unknown("The source could not be switched off.")
        prompt = Prompt("switch-off", text, ("It is off", CANNOT_CONFIRM))
        try:
            if self._context.operator.ask(prompt, self.overvoltage.show).action == CANNOT_CONFIRM:
                return False
        except Stopped:  # Nobody is there to ask.
            return False
        if remote := self._context.station.remote:
            with suppress(InstrumentError):
                remote.set_voltage(0)
        return True

    def _source(self) -> Source:
        return self._context.instrument("source")

    def _watch(self) -> None:
        if self._armed and self._state is State.OFF and self._confirmation_lapsed():
            raise RunFault(
                f"The source was left armed for {span(CONFIRMATION_HOLDS_S)}, so it was disarmed."
                " Check the test area again."
            )
        if self._context.clock.monotonic() - self._source_checked >= SOURCE_CHECK_S:
            self.confirm_held()

    def _set(self, state: State, kilovolts: float, text: str) -> None:
        spent = self.overvoltage.note(kilovolts, state in IN_DOUBT)
        display = self._context.display
        self._state = display.high_voltage = state
        self._kilovolts = display.voltage_kv = kilovolts
        display.high_voltage_at = self._context.clock.now()
        programmable = self._programmable and not self._left_on_by_hand
        self._context.journal.write(
            Kind.VOLTAGE, text, state=state, kilovolts=kilovolts, programmable=programmable, **spent
        )

    def _set_off(self, text: str) -> None:
        self.may_be_live = self._left_on_by_hand = False
        self._set(State.OFF, 0, text)

    def _record_unknown(self, text: str) -> None:
        # A full disk must not keep the operator from being told to switch off.
        with suppress(CreepageError, OSError):
            self._set(State.UNKNOWN, self._kilovolts, text)
