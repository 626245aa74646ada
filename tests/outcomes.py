"""Outcomes and records, for tests that make up a campaign."""

from creepage.campaign.records import Arcing, Result

FACTS = {
    None: {"result": Result.CUT_SHORT},
    0: {"result": Result.WITHSTOOD},
    1: {"result": Result.WITHSTOOD, "arcing": Arcing.SOME},
    2: {"result": Result.FLASHOVER},
}


def journalled(time_s, rms_ma):
    """A record of one cycle, as format 1 kept it in the journal."""
    times = {"time_s": time_s, "duration_s": 1, "covered_s": 1}
    currents = {"rms_ma": [rms_ma], "peak_ma": [1.5 * rms_ma], "floor_ma": 0, "surges": [0] * 8}
    rest = {"positive_c": 0, "negative_c": 0, "capacitive_removed": True, "clipped": False}
    return times | currents | rest | {"harmonics": None}
