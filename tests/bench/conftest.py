import pytest

from tests.bench.real_time import RealTimeLab


@pytest.fixture
def open_real_time(tmp_path):
    labs = []

    def opened(**bench):
        labs.append(RealTimeLab(tmp_path / "campaign", **bench))
        return labs[-1]

    yield opened
    for lab in labs:
        lab.close()
