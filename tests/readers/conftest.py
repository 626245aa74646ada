import pytest


@pytest.fixture(autouse=True)
def every_reader_closes_its_file(no_file_stays_open):
    pass
