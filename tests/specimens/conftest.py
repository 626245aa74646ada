import pytest

from creepage import open_campaign
from protocols.specimens import add_specimen
from tests.campaign.samples import fill


@pytest.fixture
def campaign(tmp_path):
    """Specimen A with a reference and four washed coatings, and B with nothing."""
    with open_campaign(tmp_path / "campaign", write=True) as opened:
        opened.query("PRAGMA synchronous = OFF")
        fill(opened)
        add_specimen(opened, "B", {"continuous_kv": "9 kV", "area_cm2": "500 cm2"})
        yield opened


@pytest.fixture
def picture(tmp_path):
    (path := tmp_path / "plate №1.jpeg").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(200)))
    return path
