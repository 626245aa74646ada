"""How a wetting test went."""

from collections.abc import Iterator

from app.report.content.blocks import Block, Chart, Text, facts, listed, marked, section
from app.report.content.snapshot import CampaignSnapshot
from calibration.register import when
from creepage.campaign.folder import StorageError
from creepage.campaign.records import Outcome
from creepage.monitoring.series import stored_series
from creepage.monitoring.summary import describe_totals


def wetting_test(outcome: Outcome) -> Iterator[Block]:
    ended = listed(f"{when(outcome.at)} by {outcome.operator}", outcome.run, outcome.note)
    totals = dict(describe_totals(outcome.summary)) if "coverage" in outcome.summary else {}
    title = f"Wetting test {marked(outcome)} at {outcome.voltage_kv:g} kV"
    yield from section(title, facts({"Outcome": outcome.words, "Ended": ended} | totals))


def current_trend(snapshot: CampaignSnapshot, outcome: Outcome) -> Iterator[Block]:
    try:
        stored = stored_series(snapshot.campaign, outcome.run)
        points = stored.trend() if stored else []
    except StorageError as error:  # The report still goes on.
        yield Text(str(error), warning=True)
        return
    if points:
        series = {
            "highest peak": [(point.time_s, point.peak_ma) for point in points],
            "RMS": [(point.time_s, point.rms_ma) for point in points if point.cycles],
        }
        axes = "Time from switch-on (s)", "Current (mA)"
        yield Chart(f"Current during {outcome.id}", *axes, series, joined=True)
