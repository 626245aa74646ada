"""What the operator sees of a wetting test of one specimen."""

from creepage.monitoring.course import CourseRecorder, WettingFigures
from creepage.monitoring.monitor import FLASHOVER
from creepage.monitoring.record import RecordResult
from protocols.bench.status import WettingStatus
from protocols.engine.position import Position
from protocols.engine.session import Session


class WettingDisplay:
    def __init__(self, session: Session, position: Position) -> None:
        self._session, self._monitor = session, position.monitor
        self._recorder = CourseRecorder(position.monitor.circuit.mains_hz)

    def add(self, result: RecordResult) -> None:
        """Show a record that the monitor has counted."""
        self._recorder.add(result)
        figures = WettingFigures.of(self._monitor, self._recorder.course())
        alert = None if FLASHOVER in result.events else self._monitor.alert
        run, planned_s = self._session.run, self._session.recipe.planned_s
        status = WettingStatus(run.specimen, run.id, alert, figures, planned_s)
        self._session.context.show(wetting=status)
