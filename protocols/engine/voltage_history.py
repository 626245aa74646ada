"""What the bench's own log knows of a specimen's voltage, under any name that it has had."""

from creepage.campaign.records import Specimen
from creepage.campaign.specimen_names import names_held, renamings
from creepage.campaign.store import Campaign
from protocols.bench.bench_log import BenchLog
from protocols.journal.events import Logged, VoltageChanged


def logged_voltages(
    log: BenchLog, campaign: Campaign | None, specimen: str
) -> list[Logged[VoltageChanged] | None]:
    """A name that another specimen has had too counts only for the time when it was this one's."""
    if not (campaign and (renamed := renamings(campaign))):
        return [log.last_voltage(specimen)]
    shared = {
        held.name.casefold()
        for other in campaign.all(Specimen)
        if other.id != specimen
        for held in names_held(renamed, other.id)
    }
    return [
        last
        for held in names_held(renamed, specimen)
        if (last := log.last_voltage(held.name))
        and (held.name.casefold() not in shared or held.since <= last.at < held.until)
    ]
