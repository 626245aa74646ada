"""What follows a fault: the voltage goes off, and then the operator decides."""

from creepage.errors import CreepageError
from protocols.bench.control import SourceFault
from protocols.engine.context import StepContext
from protocols.engine.high_voltage import HighVoltage
from protocols.journal.events import Faulted
from protocols.prompts import PAUSE, Prompt


def recover(context: StepContext, high_voltage: HighVoltage, fault: CreepageError) -> None:
    """Return if the work is to be tried again."""
    context.show(problem=str(fault))
    context.supervisor.raise_alarm(str(fault))
    context.journal.post(Faulted(text=str(fault)))
    high_voltage.require_off()
    of_source = isinstance(fault, SourceFault)
    retry = "Reset the source and try again" if of_source else "Try again"
    stopped = "The test has stopped." if context.activity.run else "The voltage is off."
    context.ask_or_pause(Prompt("fault", f"{stopped} {fault}", (retry, PAUSE)))
    context.show(problem="")
    if of_source:
        high_voltage.reset_trip()
