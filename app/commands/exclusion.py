"""Excluding a capture, and accepting it again."""

from app.cli import CampaignOption, CaptureArgument, OperatorOption, ReasonOption
from creepage.campaign import dataset, store


def exclude(
    capture: CaptureArgument,
    campaign: CampaignOption,
    reason: ReasonOption,
    operator: OperatorOption = None,
) -> None:
    with store.open_campaign(campaign, write=True, create=False) as opened:
        dataset.exclude(opened, capture, reason, operator)
    print(f"{capture} is excluded. `creepage products` shows what is stale.")


def include(
    capture: CaptureArgument,
    campaign: CampaignOption,
    reason: ReasonOption,
    operator: OperatorOption = None,
) -> None:
    with store.open_campaign(campaign, write=True, create=False) as opened:
        dataset.include(opened, capture, reason, operator)
    print(f"{capture} is accepted. `creepage products` shows what is stale.")
