"""A step's timer. Drying does not stop for a pause or a crash, so neither does this."""

from instruments.clock import Instant
from protocols.bench.supervisor import CLOCK_JUMP_S
from protocols.engine import batch
from protocols.engine.journal import Note
from protocols.engine.session import Session
from protocols.journal.events import TimerSet
from protocols.prompts import Prompt
from protocols.wording import span

SLEPT, CLOCK_WAS_SET = "Yes, the computer slept", "No, its clock was changed"


def count_down(session: Session, seconds: float, doing: str, stride_s: float = 60) -> None:
    context, clock = session.context, session.context.clock
    left = session.history.remaining_s(context.journal.step, clock.now())
    last = Instant.of(clock)
    if left is None:
        left = seconds
        _set(session, TimerSet(text=f"{doing} for {span(seconds)}.", remaining_s=left))
    end = last.monotonic + left
    #: Time that the calendar shows and the timer did not count.
    unexplained_s = 0.0
    while (left := end - (now := Instant.of(clock)).monotonic) > 1e-6:
        if abs(jump_s := now.jump_since(last)) > CLOCK_JUMP_S:
            last, unexplained_s = now, unexplained_s + jump_s
            text = f"The clock moved by {span(jump_s)}. The timer does not count that yet."
            _set(session, TimerSet(text=text, remaining_s=left))
        if left <= unexplained_s:
            if _computer_slept(session, doing, unexplained_s):
                text = f"The {span(unexplained_s)} in which the computer slept are counted."
                return _set(session, TimerSet(text=text, remaining_s=0))
            unexplained_s = 0.0
            continue
        context.say(f"{doing}: {span(left)} left.", 1 - left / max(seconds, left))
        context.tick()
        clock.sleep(min(left, stride_s))


def _set(session: Session, timer: TimerSet) -> None:
    """A batch dries by one timer, which each of its runs has in its own journal."""
    step, stamp = session.journal.step, session.journal.stamp()

    def store(note: Note) -> None:
        note(timer)
        for other in batch.drying_with(session.history) if step == batch.DRY else ():
            batch.log_for(other, step, timer, stamp["at"], stamp["operator"])

    session.context.store(store)


def _computer_slept(session: Session, doing: str, jump_s: float) -> bool:
    """Asked only once the answer matters: when the time is up if it did."""
    text = (
        f"{doing}: the time is up by the computer's clock, which jumped forward by {span(jump_s)}."
        " Has that time really passed?"
    )
    return session.context.ask(Prompt("clock", text, (SLEPT, CLOCK_WAS_SET))).action == SLEPT
