import sys

import pytest

from creepage.errors import CreepageError
from instruments import bench as module
from instruments.bench import load_bench, save_bench
from instruments.catalogue import driver_names
from instruments.doctor import examine
from instruments.roles import Unsupported
from instruments.simulated.bench import SimulatedBench
from instruments.station import Station

SCOPE = '[scope]\naddress = "TCPIP0::127.0.0.1::5025::SOCKET"\n'
SOURCE = '[source]\naddress = "x"\ntransformer_ratio = "100:1"\ncurrent_limit_a = "800 mA"\n'


@pytest.fixture
def load(tmp_path):
    def load(text):
        path = tmp_path / "stół Ω.toml"
        path.write_text(text, encoding="utf-8-sig", newline="\r\n")
        return load_bench(path)

    return load


def test_only_the_scope_is_needed(load):
    bench = load(SCOPE)
    assert (bench.shunt_ohm, bench.mains_hz, bench.input_ohm) == (10e3, 50, 1e6)
    assert list(bench.connections) == ["scope"]
    with Station(bench) as station:
        assert (station.chamber, station.meter, station.source, station.remote) == (None,) * 4
        assert not station.simulated


def test_values_as_people_type_them_survive_saving(load, tmp_path):
    bench = load(
        'Shunt_Ohm = "4,7 kΩ"\nmains_hz = "60 Hz"\ndivider_ratio = "2000:1"\n'
        'shunt_rated_ma = "2 A"\n'
        f'{SCOPE}current_channel = "CH3"\nvoltage_channel = 1\ncurrent_probe = "10x"\n'
        f'{SOURCE}max_kv = "12000 V"\nramp_kv_s = "500 V/s"\nwatchdog_s = "1 min"\n'
        '[Chamber]\naddress = " ASRL3::INSTR "\ndriver = "Espec"\nterminator = "crlf"\n'
    )
    assert (bench.shunt_ohm, bench.mains_hz, bench.divider_ratio) == (4700, 60, 2000)
    assert (bench.shunt_rated_ma, bench.input_ohm) == (2000, 1e7)
    source = bench.source
    assert (source.max_kv, source.ramp_kv_s, source.current_limit_a) == (12, 0.5, 0.8)
    assert (source.transformer_ratio, source.watchdog_s) == (100, 60)
    assert (bench.chamber.driver, bench.chamber.address) == ("espec", "ASRL3::INSTR")
    channels = bench.scope_setup(1).channels
    assert [(channel.number, channel.probe) for channel in channels] == [(3, 10), (1, 1)]
    save_bench(tmp_path / "saved.toml", bench)
    assert load_bench(tmp_path / "saved.toml") == bench
    with pytest.raises(CreepageError, match="already exists"):
        save_bench(tmp_path / "saved.toml", bench)


@pytest.mark.parametrize("role", ["chamber", "meter", "source"])
@pytest.mark.parametrize(
    "text", ['[{}]\naddress = "Manual"', '[{}]\naddress = "ASRL1::INSTR"\ndriver = "manual"']
)
def test_ways_to_say_manual(load, role, text):
    assert getattr(load(SCOPE + text.format(role)), role) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "scope is missing"),
        ('[scope]\naddress = "manual"', "cannot be manual"),
        (f"mains_hz = 55\n{SCOPE}", "50 or 60"),
        (f'shunt_ohm = "10 kV"\n{SCOPE}', "shunt_ohm.*unit"),
        (f"shunt_ohm = 0\n{SCOPE}", "shunt_ohm"),
        (f"divider_ratio = true\n{SCOPE}", "divider_ratio"),
        (f'divider_ratio = "1:1000"\n{SCOPE}', "divider_ratio: Write it as 1000:1"),
        (f"shunt_ohms = 100\n{SCOPE}", "Did you mean shunt_ohm"),
        (f"{SCOPE}shunt_ohm = 100", "another table"),
        (f"{SCOPE}voltage_channel = 1", "one channel"),
        (f"{SCOPE}voltage_channel = true\ncurrent_channel = 2", "voltage_channel"),
        (f'{SCOPE}[chamber]\naddress = "x"\ndriver = "memmert"', "Choose from: manual, thermotron"),
        (f'{SCOPE}[simulation]\naddress = "ASRL3::INSTR"', "remove the table"),
        (f"{SCOPE}{SOURCE}", "max_kv is missing"),
        (f"{SCOPE}{SOURCE}max_kv = 12", "voltage_channel"),
    ],
)
def test_mistakes_are_named(load, text, words):
    with pytest.raises(CreepageError, match=words):
        load(text)


def test_every_field_can_label_a_form():
    names = ("Bench", "ScopeSettings", "ChamberSettings", "MeterSettings", "SourceSettings")
    for name in names:
        assert all(f.title and f.description for f in getattr(module, name).model_fields.values())


def test_a_simulations_clock_is_never_used_on_a_real_instrument(monkeypatch):
    monkeypatch.setattr("instruments.station.Link", None)  # Nothing can be opened.
    with SimulatedBench(source="keysight-ac6800") as simulated:
        simulated.bench.source.address = "ASRL3::INSTR"
        with Station(simulated.bench) as station, pytest.raises(Unsupported, match="simulation"):
            station.source.get()


PLUGIN = """
from instruments.driver import Driver
from instruments.roles import Chamber, Climate

class Acme(Driver, Chamber):
    terminator = "\\r"

    def identify(self):
        return "Acme " + self.ask("IDEN?")

    def hold(self, temperature_c, humidity_pct):
        self.send(f"SETP1,{temperature_c}")

    def read(self):
        return Climate(self.ask_number("PVAR1?", -50, 150), self.ask_number("PVAR2?", 0, 100))
"""


def test_another_package_adds_a_driver(tmp_path, monkeypatch):
    (tmp_path / "acme_chamber.py").write_text(PLUGIN)
    record = tmp_path / "acme_chamber-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: acme-chamber\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[creepage.chambers]\nAcme = acme_chamber:Acme\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert driver_names("chamber")[-1] == "Acme"
    with SimulatedBench() as simulated:
        simulated.bench.chamber.driver = "acme"
        save_bench(tmp_path / "bench.toml", simulated.bench)
        finding = examine(load_bench(tmp_path / "bench.toml")).findings[1]
    del sys.modules["acme_chamber"]
    assert finding.identity == "Acme 8800 Chamber Controller"
    assert finding.text == "It measures 23.0 °C and 50.0 %RH."
