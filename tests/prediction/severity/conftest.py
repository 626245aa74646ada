import pytest
from threadpoolctl import threadpool_limits
from typer.testing import CliRunner

from app.main import cli
from creepage import open_campaign
from creepage.prediction.severity.training import train
from tests.prediction.severity.generator import Lab

CLIMATE = {"temperature_c": 28.0, "humidity_pct": 70.0}


@pytest.fixture(scope="module", autouse=True)
def one_blas_thread():
    """As in `run_jobs`, for the tests that call a stage directly."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture
def command():
    """Runs a command in this process, since each new one would load scikit-learn again."""

    def run(*arguments):
        done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return run


@pytest.fixture(scope="session")
def lab_campaign(tmp_path_factory):
    """60 coatings with a voltage channel and a climate. Tests must leave its records alone."""
    folder = tmp_path_factory.mktemp("lab") / "campaign"
    return Lab(with_voltage=True).campaign(folder, 60, **CLIMATE)


@pytest.fixture(scope="session")
def model_path(lab_campaign):
    path = lab_campaign.parent / "Schwere µ.h5"
    with open_campaign(lab_campaign) as campaign:
        train(campaign, path, repeats=1)
    return path
