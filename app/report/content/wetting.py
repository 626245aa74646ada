"""How a wetting test went."""

from collections.abc import Iterator
from statistics import fmean

from app.report.content.blocks import Block, Chart, facts, listed, marked, section
from app.report.content.snapshot import CampaignSnapshot
from calibration.register import when
from creepage.campaign.records import Outcome
from creepage.monitoring.summary import describe_totals


def wetting_test(outcome: Outcome) -> Iterator[Block]:
    ended = listed(f"{when(outcome.at)} by {outcome.operator}", outcome.run, outcome.note)
    totals = dict(describe_totals(outcome.summary)) if "coverage" in outcome.summary else {}
    title = f"Wetting test {marked(outcome)} at {outcome.voltage_kv:g} kV"
    yield from section(title, facts({"Outcome": outcome.words, "Ended": ended} | totals))


def current_trend(snapshot: CampaignSnapshot, outcome: Outcome) -> Iterator[Block]:
    entries = snapshot.campaign.journal(run=outcome.run, kind="monitor")
    if records := [e.data for e in entries if e.data.get("rms_ma")]:
        series = {
            name: [(record["time_s"], of_cycles(record["rms_ma"])) for record in records]
            for name, of_cycles in (("highest cycle", max), ("mean of the record", fmean))
        }
        axes = "Time from switch-on (s)", "RMS current (mA)"
        yield Chart(f"Current during {outcome.id}", *axes, series, joined=True)
