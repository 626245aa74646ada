"""`creepage outcomes`."""

from app.cli import CampaignOption, JsonOption, print_json
from creepage.campaign.store import open_campaign
from protocols.engine.outcomes import wetting_results


def outcomes(campaign: CampaignOption, as_json: JsonOption = False) -> None:
    with open_campaign(campaign) as opened:
        found = wetting_results(opened)
    if as_json:
        return print_json(
            {
                "tests": [test.to_json() for test in found.tests],
                "series": [series.to_json() for series in found.series],
            }
        )
    print(
        "\n".join(test.text for test in found.tests) or "There are no wetting tests or long tests."
    )
