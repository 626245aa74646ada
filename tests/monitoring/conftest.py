import pytest

from creepage import open_campaign
from creepage.campaign.records import Run, Specimen


@pytest.fixture
def campaign(tmp_path):
    with open_campaign(tmp_path / "campaign", write=True) as opened:
        opened.add(Run(specimen=opened.add(Specimen(id="A1")).id, recipe={}, bench={}))
        yield opened
