"""`creepage outcomes`."""

from dataclasses import asdict

from app.cli import CampaignOption, JsonOption, print_json
from creepage.campaign.store import open_campaign
from protocols.engine.outcomes import wetting_tests


def outcomes(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    with open_campaign(campaign) as opened:
        tests = wetting_tests(opened)
    if as_json:
        return print_json({"tests": [asdict(test) for test in tests]})
    print("\n".join(test.text for test in tests) or "There are no wetting tests.")
