import pytest

from creepage.errors import CreepageError
from creepage.settings_file import validated
from instruments.bench import Bench, load_bench
from instruments.simulated.bench import SimulatedBench
from instruments.station import Station


def address_of(role, typed, **more):
    tables = {"scope": {"address": "127.0.0.1"}} | {role: {"address": typed, **more}}
    return getattr(validated(Bench, tables, "bench"), role).address


@pytest.mark.parametrize(
    ("role", "typed", "full"),
    [
        ("scope", " 127.0.0.1:5025 ", "TCPIP0::127.0.0.1::5025::SOCKET"),
        ("scope", "127.000.000.010", "TCPIP0::127.0.0.10::INSTR"),
        ("scope", "localhost:1861", "VICP::localhost::INSTR"),
        ("scope", "GPIB0::10", "GPIB0::10"),
        ("scope", "ASRL3", "ASRL3"),
        ("scope", "TCPIP0::127.0.0.1::INSTR", "TCPIP0::127.0.0.1::INSTR"),
        ("chamber", "localhost", "TCPIP0::localhost::8888::SOCKET"),
        ("meter", "com12", "ASRL12::INSTR"),
        ("meter", "/dev/ttyUSB0", "ASRL/dev/ttyUSB0::INSTR"),
    ],
)
def test_short_addresses_are_written_out(role, typed, full):
    assert address_of(role, typed) == full == address_of(role, full)


def test_a_bare_host_gets_the_port_of_its_driver():
    assert "::57732::" in address_of("chamber", "127.0.0.1", driver="espec")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("127.0.1:80", "four numbers"), ("localhost:99999", "1 to 65535"), ("localhost", "no port")],
)
def test_an_address_that_could_reach_something_else_is_refused(typed, cause):
    with pytest.raises(CreepageError, match=cause):
        address_of("meter", typed)


def test_a_bench_file_with_host_and_port_reaches_the_scope(tmp_path):
    with SimulatedBench() as simulated:
        _, host, port, _ = simulated.bench.scope.address.split("::")
        (path := tmp_path / "bench.toml").write_text(f'[scope]\naddress = "{host}:{port}"\n')
        with Station(load_bench(path)) as station:
            assert station.scope.get().identity
