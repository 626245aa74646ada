import re
import socket

import pytest
import serial
from pyvisa_py.protocols import rpc

from creepage.errors import CreepageError
from creepage.settings_file import validated
from instruments.bench import Bench, load_bench
from instruments.doctor import examine
from instruments.simulated.bench import SimulatedBench


def address_of(role, typed, **more):
    tables = {"scope": {"address": "127.0.0.1"}} | {role: {"address": typed, **more}}
    return getattr(validated(Bench, tables, "bench"), role).address


@pytest.mark.parametrize(
    ("role", "typed", "full"),
    [
        ("scope", " 127.0.0.1:5025 ", "TCPIP0::127.0.0.1::5025::SOCKET"),
        ("scope", "127.000.000.010", "TCPIP0::127.0.0.10::INSTR"),
        ("scope", "localhost:1861", "VICP::localhost::INSTR"),
        ("scope", "localhost:4880", "TCPIP0::localhost::hislip0::INSTR"),
        ("scope", "GPIB0::10", "GPIB0::10"),
        ("scope", "ASRL3", "ASRL3"),
        ("scope", "TCPIP0::127.0.0.1::INSTR", "TCPIP0::127.0.0.1::INSTR"),
        ("scope", "TCPIP0::127.000.000.010::5025::SOCKET", "TCPIP0::127.0.0.10::5025::SOCKET"),
        ("scope", "TCPIP::127.000.000.010,1024::INSTR", "TCPIP::127.0.0.10,1024::INSTR"),
        ("scope", "VICP::127.000.000.010", "VICP::127.0.0.10"),
        ("scope", "tcpip0::localhost::5025::socket", "TCPIP0::localhost::5025::SOCKET"),
        ("scope", "tcpip0::localhost::hislip0::instr", "TCPIP0::localhost::hislip0::INSTR"),
        ("scope", "TCPIP0::localhost::5025", "TCPIP0::localhost::5025::SOCKET"),
        ("meter", "asrl/dev/ttyUSB0::instr", "ASRL/dev/ttyUSB0::INSTR"),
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


def findings(path, text):
    path.write_text(text)
    return {finding.role: finding for finding in examine(load_bench(path)).findings}


def port_of(connection):
    return int(re.search(r"127.0.0.1(?:,|::)(\d+)", connection.address)[1])


def test_a_host_a_port_and_com3_reach_their_instruments(tmp_path, monkeypatch):
    with (
        SimulatedBench(transport="VXI-11", chamber="weiss") as lan,
        SimulatedBench(chamber="cts") as other,
    ):
        # The port mapper's own port, 111, is not ours to take.
        monkeypatch.setattr(rpc, "PMAP_PORT", port_of(lan.bench.scope))
        cable, opened = f"socket://127.0.0.1:{port_of(other.bench.chamber)}", []
        open_port = serial.serial_for_url

        def open_com3(name, **options):
            assert name == "COM3"
            opened.append(open_port(cable, **options))
            return opened[-1]

        monkeypatch.setattr("pyvisa_py.serial.IS_WIN", True)
        monkeypatch.setattr(serial, "serial_for_url", open_com3)
        for scope, driver, chamber in [
            ("127.0.0.1", "weiss", f"127.0.0.1:{port_of(lan.bench.chamber)}"),
            (f"127.0.0.1:{port_of(other.bench.scope)}", "cts", "com3"),
        ]:
            text = f'[scope]\naddress = "{scope}"\n'
            text += f'[chamber]\ndriver = "{driver}"\naddress = "{chamber}"'
            found = findings(tmp_path / "bench.toml", text)
            assert "recorded" in found["scope"].text
            assert "It measures 23.0 °C and 50.0 %RH" in found["chamber"].text
        assert (opened[0].baudrate, opened[0].parity) == (19200, "O")


def test_a_bare_host_without_vxi11_is_told_to_add_its_port(tmp_path, monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setattr(rpc, "PMAP_PORT", reserved.getsockname()[1])
        found = findings(tmp_path / "bench.toml", 'scope.address = "127.0.0.1"')
    assert "as in 127.0.0.1:5025" in found["scope"].text
