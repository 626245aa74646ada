"""The only ways in which the high voltage goes on and off, for a recipe and by hand alike.

This is not a safety system: interlocks, earthing and the emergency stop are hardware.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from creepage.condition import describe_voltage
from creepage.overvoltage import OvervoltageRating
from instruments.roles import InstrumentError
from instruments.wiring import NO_VOLTAGE
from protocols.bench.control import RunFault, Stopped
from protocols.bench.safety import ATTEMPTS
from protocols.bench.status import HighVoltageState as State
from protocols.bench.status import VoltageBand
from protocols.bench.supervisor import SETTING_ERROR, describe_seen
from protocols.engine.approach import Approach
from protocols.engine.context import StepContext
from protocols.engine.voltage_history import logged_voltages
from protocols.journal.events import Faulted, Logged, VoltageChanged
from protocols.journal.history import last_voltage
from protocols.prompts import Prompt
from protocols.recipes.recipe import SWITCHING_S
from protocols.tasks import SetVoltage, Task
from protocols.wording import span

CANNOT_CONFIRM = "I cannot confirm it"
RECORD_NOW = "Record now"


@dataclass(frozen=True)
class EnergisingRules:
    rating: OvervoltageRating
    cooling_s: float
    #: What the operator confirms of the shunt and the supply before each energising.
    checks: tuple[str, ...]


class HighVoltage:
    def __init__(self, context: StepContext, rules: EnergisingRules) -> None:
        self._context, self._supervisor, self._rules = context, context.supervisor, rules
        self._bench = bench = context.bench
        self._unconfirmed = False
        self._programmable = bench.settings.source is not None

        journal = context.journal
        of_specimen = logged_voltages(bench.log, journal.campaign, journal.specimen)
        in_campaign, of_rig = None, [bench.log.last_voltage()]
        if journal.campaign:
            in_campaign = last_voltage(journal.campaign, specimen=journal.specimen)
            of_rig.append(last_voltage(journal.campaign, simulated=journal.stamp()["simulated"]))
        latest = _latest([*of_specimen, in_campaign])
        changes = (last.event for last in (in_campaign, *of_rig) if last)
        doubts = [change for change in changes if change.state.in_doubt]
        self._supervisor.may_be_live |= bool(doubts)
        self._supervisor.time_specimen(rules.rating, latest, rules.cooling_s)
        # If the bench file has changed, its source says nothing of the supply that was left on.
        self._left_on_by_hand = any(not change.programmable for change in doubts)

    @property
    def may_be_live(self) -> bool:
        return self._supervisor.may_be_live

    def begin(self) -> None:
        """A voltage that was left on, or that the scope sees, comes before all else."""
        if not self.may_be_live:
            self._context.recent_record()
        self.require_off()
        self._supervisor.guard()

    def rerate(self, rating: OvervoltageRating) -> None:
        self._rules = replace(self._rules, rating=rating)
        self._supervisor.rerate(rating)

    def energise(
        self,
        kilovolts: float,
        hold_s: float,
        tolerance_pct: float = 5.0,
        by_hand: Prompt | None = None,
        tasks: tuple[Task, ...] = (),
    ) -> None:
        """Bring the specimen to this voltage, with at least `hold_s` of its limit left.

        `by_hand` replaces the prompt for a manual source. `tasks` go with the energising.
        """
        supervisor, needed_s = self._supervisor, hold_s + SWITCHING_S
        if refusal := self._rules.rating.refusal(kilovolts, needed_s):
            raise RunFault(refusal)
        self._context.check()
        enough = supervisor.overvoltage_left_s(kilovolts) >= needed_s
        if enough and self.may_be_live and supervisor.set_kv == kilovolts:
            return
        if self._programmable or not enough:
            self.require_off()
        raising = self.may_be_live
        if not raising:
            self._cool(kilovolts, needed_s)
            self._arm(kilovolts)
        if self._programmable:
            return self._ramp(kilovolts, tasks)
        # On the way down, the higher voltage counts until the lower one is reached.
        higher_kv = max(kilovolts, supervisor.set_kv if raising else 0)
        self._set(
            State.LIVE, higher_kv, f"The operator was asked for {describe_voltage(kilovolts)}."
        )
        self._context.flush()
        if by_hand:
            self._context.ask(replace(by_hand, tasks=(SetVoltage(kilovolts), *tasks)))
        else:
            self._await_level(kilovolts, tolerance_pct, raising)
        if higher_kv > kilovolts:
            self._set(State.LIVE, kilovolts, "")

    def switch_off(self) -> bool:
        """The one path for every stop. Nothing can interrupt it, and it waits for no disk."""
        supervisor = self._supervisor
        if self.may_be_live and not self._unconfirmed:
            if words := self._command_off_or_ask():
                self._left_on_by_hand = False
                self._set(State.OFF, 0, words)
                supervisor.may_be_live = supervisor.state.in_doubt
            else:
                self._unconfirmed = True  # The turn ends here, so nobody is asked twice.
                self._set_unknown("Nobody confirmed that the high voltage is off.")
            if unheard := supervisor.take_fault():
                self._context.journal.post(Faulted(text=str(unheard)))
        return not self.may_be_live

    def finish(self) -> bool:
        """End a turn, however it went: switch off, then write. True if it is confirmed off."""
        self._supervisor.raise_alarm()
        is_off = self.switch_off()
        self._context.finish()
        return is_off

    def require_off(self) -> None:
        while not self.switch_off():
            if self._unconfirmed:
                self._context.pause()

    def make_sure_off(self) -> None:
        """Whatever is on record: someone may have switched on at the supply's own panel."""
        self._supervisor.may_be_live = True
        self.require_off()

    def require_earthed(self) -> None:
        """Before anyone touches the specimen."""
        context = self._context
        if self._supervisor.is_earthed():
            return
        if self._programmable:
            self.make_sure_off()
        else:  # The operator confirms it with the earthing.
            self.require_off()
        text = "Before you touch the specimen, isolate the supply and earth the high-voltage side."
        context.ask(Prompt("earth", text, ("Isolated and earthed",), safety=True))
        context.recent_record()
        context.check()  # Any voltage that the scope saw is a fault by now.
        self._set(State.EARTHED, 0, "The operator confirmed that the rig is isolated and earthed.")
        context.flush()

    def confirm_held(self) -> None:
        """A record counts only if the source neither tripped nor sagged while it was taken."""
        if self._programmable:
            self._context.result(self._bench.safety.check())

    def reset_trip(self) -> None:
        self._context.use(self._bench.safety.reset)

    def _cool(self, kilovolts: float, needed_s: float) -> None:
        """With the voltage off, wait until the specimen can stand it for `needed_s`."""
        supervisor, cooling_s = self._supervisor, self._supervisor.cooling_s
        left = cooling_s - supervisor.rested_s()
        if left > 0 and supervisor.overvoltage_left_s(kilovolts) >= needed_s:
            return
        end = self._context.clock.monotonic() + left
        while (left := end - self._context.clock.monotonic()) > 1e-6:
            doing = f"The specimen has used its time at overvoltage. Cooling: {span(left)} left."
            self._context.say(doing, 1 - left / cooling_s)
            self._context.wait(min(left, 10))
        supervisor.note_cooled()

    def _arm(self, kilovolts: float) -> None:
        area = "The earthing stick is removed, the test area is empty, and its door is closed."
        text = f"Prepare to energise at {describe_voltage(kilovolts)} rms."
        if not self._supervisor.state.in_doubt:
            self._set(State.OFF, 0, "")  # The prompt itself has the earth taken off.
        elif self._programmable:
            self.make_sure_off()
        checks = (*self._rules.checks, area)
        self._context.ask(Prompt("arm", text, ("Ready to energise",), checks=checks, safety=True))
        self._context.check()
        self._supervisor.may_be_live = True

    def _ramp(self, kilovolts: float, tasks: tuple[Task, ...]) -> None:
        context = self._context
        context.result(self._bench.safety.arm(kilovolts))
        text = f"The source is armed. It will ramp to {describe_voltage(kilovolts)} rms."
        action = f"Energise at {describe_voltage(kilovolts)}"
        context.ask(Prompt("energise", text, (action,), safety=True, tasks=tasks))
        context.check()
        self._set(State.LIVE, kilovolts, f"Ramping the source to {describe_voltage(kilovolts)}.")
        context.flush()  # "Live" is on disk before the voltage goes on.
        context.say(f"Ramping to {describe_voltage(kilovolts)}.")
        context.result(self._bench.safety.energise())

    def _await_level(self, kilovolts: float, tolerance_pct: float, raising: bool) -> None:
        context = self._context
        verb = "Bring the voltage" if raising else "Switch on, and raise the voltage"
        text = f"{verb} to {describe_voltage(kilovolts)} rms."
        if not self._bench.settings.has_voltage:
            action, tasks = f"It is at {describe_voltage(kilovolts)}", (SetVoltage(kilovolts),)
            context.ask(Prompt("energise", text, (action,), tasks=tasks))
            return
        margin_kv = kilovolts * tolerance_pct / 100
        # The band must not invite a voltage that the specimen may stand for less time.
        most_kv = max(self._rules.rating.highest_alike_kv(kilovolts), SETTING_ERROR * kilovolts)
        band = VoltageBand(kilovolts, kilovolts - margin_kv, min(kilovolts + margin_kv, most_kv))
        approach = Approach(band, self._bench.acquisition.latest)
        text += " The test goes on when it holds there. If it will not rise, do not force it."

        def held() -> str:
            latest = context.recent_record()
            if NO_VOLTAGE in self._bench.acquisition.doubts:
                raise RunFault(NO_VOLTAGE)
            return (
                f"It held at {describe_voltage(latest.measured_kv, '.4g')}"
                if approach.holds(latest) and latest and latest.measured_kv is not None
                else ""
            )

        prompt = Prompt("energise", text, (RECORD_NOW,), tasks=(SetVoltage(kilovolts, True),))
        context.show(band=band)
        try:
            context.ask_until_measured(prompt, held)
        finally:
            context.show(band=None)

    def _command_off_or_ask(self) -> str:
        """How the voltage is known to be off, for the journal; empty if it is not."""
        text, refused = "Lower the voltage to zero and switch the high voltage off.", ""
        if self._programmable:
            failure = self._context.result_while_stopping(self._bench.safety.switch_off())
            if failure:
                self._set_unknown(f"The source could not be switched off. {failure}")
                text = "The source does not answer. Switch the high voltage off by hand, now."
            elif not self._left_on_by_hand and not (refused := self._still_measured()):
                return "The source was switched off, and read back as off."
        prompt = Prompt(
            "switch-off", text, ("It is off", CANNOT_CONFIRM), safety=True, tasks=(SetVoltage(0),)
        )
        self._context.say("")
        # Stopped means that nobody is there to ask, and the other that a simulated rig has gone.
        with suppress(Stopped, InstrumentError):
            while True:
                asked = replace(prompt, error=refused)
                if (
                    self._context.operator.ask(asked, self._supervisor.beat).action
                    == CANNOT_CONFIRM
                ):
                    break
                if not (refused := self._still_measured()):
                    return "The operator confirmed that the high voltage is off."
                self._context.journal.post(Faulted(text=refused))
        return ""

    def _still_measured(self) -> str:
        """Why "it is off" cannot be accepted. A scope that does not answer has no objection."""
        self._context.say("Checking that the voltage is off.")
        bench = self._bench
        for _ in range(ATTEMPTS):
            seen = self._context.await_record(bench.next_record(), self._supervisor.beat)
            if seen or bench.scope_has_hung or bench.acquisition.failures >= ATTEMPTS:
                break
        self._context.say("")
        if not (seen and seen.live):
            return ""
        name = bench.settings.input_role
        return f"It is not off: the {name} still measures {describe_seen(seen)}. Switch it off."

    def _set(self, state: State, kilovolts: float, text: str) -> None:
        programmable = self._programmable and not self._left_on_by_hand
        change = VoltageChanged(
            text=text, state=state, kilovolts=kilovolts, programmable=programmable
        )
        self._context.journal.post(
            self._supervisor.claim(change, self._bench.acquisition.begun + 1)
        )

    def _set_unknown(self, text: str) -> None:
        self._set(State.UNKNOWN, self._supervisor.set_kv, text)


def _latest(changes: list[Logged[VoltageChanged] | None]) -> VoltageChanged | None:
    known = [change for change in changes if change]
    return max(known, key=lambda change: change.at).event if known else None
