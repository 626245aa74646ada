"""The facts behind each of the paper's outcomes, for tests that make up a campaign."""

from creepage.campaign.records import Arcing, Result

FACTS = {
    None: {"result": Result.CUT_SHORT},
    0: {"result": Result.WITHSTOOD},
    1: {"result": Result.WITHSTOOD, "arcing": Arcing.SOME},
    2: {"result": Result.FLASHOVER},
}
