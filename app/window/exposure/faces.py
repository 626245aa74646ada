"""What the card of a position says."""

from app.window.exposure.cards import Face
from app.window.header.readings import current_figure
from app.wording import OVER_RANGE
from creepage.campaign.records import Outcome
from creepage.monitoring.monitor import FLASHOVER, OVER_LIMIT
from creepage.monitoring.warning import DANGER, FORECAST, SECURE
from protocols.bench.status import PositionStatus
from protocols.engine.exposure_course import PositionCourse

#: A stage of the warning → its words and its colour.
WARNINGS = {DANGER: ("▲ Danger", "bad"), FORECAST: ("▲ Forecast", "voltage")}


def live_face(position: PositionStatus, is_recording: bool) -> Face:
    """A reading is shown only while it is being renewed."""
    stage = position.alert.stage if position.alert else SECURE
    if position.end:
        is_grave = position.end in (FLASHOVER, OVER_LIMIT)
        state, colour = f"■ {position.end.capitalize()}", "bad" if is_grave else "muted"
        return Face(position.number, position.specimen, state, colour)
    if not is_recording or position.rms_ma is None:
        return Face(position.number, position.specimen, "No reading")
    calm = ("● Arcing", "voltage") if position.arcing else ("No warning", "muted")
    state, colour = WARNINGS.get(stage, calm)
    if position.flashovers and stage == SECURE:
        state, colour = (
            f"● {position.flashovers} flashover{'s' * (position.flashovers > 1)}",
            "voltage",
        )
    size, unit = current_figure(position.rms_ma / 1e3)
    details = (position.alert.rule if position.alert else "", OVER_RANGE * position.clipped)
    return Face(
        position.number,
        position.specimen,
        state,
        colour,
        ">" * position.clipped + size,
        f"{unit} RMS",
        " ".join(filter(None, details)),
    )


def stored_face(position: PositionCourse) -> Face:
    run, outcome, totals = position.run, position.outcome, position.totals
    state, colour = result_word(outcome) if outcome else "No outcome yet", "muted"
    if outcome and not outcome.not_counted:
        state, colour = (f"✓ {state}", "good") if outcome.withstood else (f"▲ {state}", "bad")
    size, unit = current_figure(totals["peak_ma"] / 1e3)
    figure = ">" * (totals["clipped_records"] > 0) + size
    return Face(run.position, run.specimen, state, colour, figure, f"{unit} peak")


def result_word(outcome: Outcome) -> str:
    if outcome.withdrawn:
        return "Withdrawn"
    is_void = outcome.not_counted and not outcome.cut_short
    return "Not counted" if is_void else outcome.result.capitalize()
