"""Clients that we did not write read right values from the chambers' simulators."""

from contextlib import closing

import pytest
import pyvisa

from instruments.simulated.bench import SimulatedBench
from instruments.station import Station


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("read_end", ["\r", "\n", "\r\n"])
@pytest.mark.parametrize("write_end", ["\r", "\n", "\r\n"])
def test_pymeasure_drives_the_default_thermotron(monkeypatch, read_end, write_end):
    module = pytest.importorskip("pymeasure.instruments.thermotron.thermotron3800")
    with SimulatedBench() as simulated, Station(simulated.bench) as station:
        monkeypatch.setattr(module, "sleep", station.clock.sleep)
        oven = module.Thermotron3800(
            simulated.bench.chamber.address,
            visa_library="@py",
            read_termination=read_end,
            write_termination=write_end,
        )
        assert oven.id == "8800 Chamber Controller"
        oven.setpoint = 41.5
        oven.run()
        assert (oven.setpoint, oven.mode) == (41.5, oven.Thermotron3800Mode.MANUAL_MODE)
        station.clock.sleep(3600)
        assert oven.temperature == pytest.approx(41.5, abs=0.2)
        station.chamber.get().hold(28, 75)
        assert oven.setpoint == 28
        oven.stop()
        assert not oven.mode
        oven.adapter.close()


def test_espec_pr3j_drives_the_espec():
    module = pytest.importorskip("espec_pr3j")
    with SimulatedBench(chamber="espec") as simulated:
        client = module.EspecPr3j(
            resource_path=simulated.bench.chamber.address,
            resource_manager=pyvisa.ResourceManager("@py"),
        )
        client.MONITOR_COMMAND_DELAY = client.SETTING_COMMAND_DELAY = 0
        client.set_temperature_limits(90, 5)
        client.set_target_temperature(28)
        client.set_target_humidity(75)
        client.set_mode(module.OperationMode.CONSTANT)
        simulated.rig.clock.sleep(3600)
        state, temperature = client.get_test_area_state(), client.get_temperature_status()
        assert state.current_temperature == pytest.approx(28, abs=0.2)
        assert (state.current_humidity, state.number_of_alarms) == (75, 0)
        assert (temperature.target_temperature, temperature.upper_limit) == (28, 90)
        assert client.get_humidity_status().target_humidity == 75
        assert client.get_mode() == module.OperationMode.CONSTANT
        client.close()


@pytest.fixture(autouse=True)
def without_git(monkeypatch):
    """basil imports GitPython, which otherwise demands the git program."""
    monkeypatch.setenv("GIT_PYTHON_REFRESH", "quiet")


def basil_socket(simulated, **settings):
    _, host, port, _ = simulated.bench.chamber.address.split("::")
    module = pytest.importorskip("basil.TL.Socket")
    link = module.Socket({"name": "lan", "init": {"address": host, "port": int(port), **settings}})
    link.init()
    return closing(link)


def test_basil_drives_the_weiss():
    module = pytest.importorskip("basil.HL.weiss_labevent")
    ends = {"write_termination": "\r", "read_termination": "\r\n", "encoding": "latin-1"}
    with SimulatedBench(chamber="weiss") as simulated, basil_socket(simulated, **ends) as link:
        client = module.weissLabEvent(link, {"name": "chamber"})
        client.init()
        client.set_temperature(-12.5)
        client.start_manual_mode()
        client.set_compressed_air(True)
        simulated.rig.clock.sleep(3600)
        assert client.get_temperature() == pytest.approx(-12.5, abs=0.2)
        assert (client.get_temperature_setpoint(), client.get_status()[0]) == (-12.5, "3")
        assert client.get_compressed_air()
        client.stop_manual_mode()
        assert not simulated.rig.air.running


def test_basil_drives_the_binder():
    module = pytest.importorskip("basil.HL.binder_mk56")
    with (
        SimulatedBench(chamber="binder") as simulated,
        Station(simulated.bench) as station,
        basil_socket(simulated, handle_as_byte=True) as link,
    ):
        limits = {"address": 1, "min_temp": -40, "max_temp": 100}
        client = module.binderMK56(link, {"name": "chamber", "init": limits})
        client.init()
        station.chamber.get().hold(28, 75)
        assert client.get_temperature_target() == 28
        client.set_temperature(-12.5)
        station.clock.sleep(3600)
        assert client.get_temperature() == pytest.approx(-12.5, abs=0.2)
        assert station.chamber.get().read().target == (-12.5, 75)


def test_cts_chamber_drives_the_cts():
    module = pytest.importorskip("cts_chamber")
    with SimulatedBench(chamber="cts") as simulated:
        client = module.CTSChamber(resource_path=simulated.bench.chamber.address)
        client.set_temperature(-5)
        client.set_humidity(75)
        client.start()
        simulated.rig.clock.sleep(3600)
        assert client.get_temperature() == pytest.approx((-5, -5), abs=0.2)
        assert client.get_humidity() == pytest.approx((75, 75), abs=0.3)
        state = client.get_state()
        assert (state.running, state.humidity_on, state.error) == (True, True, False)
        client.close()
