"""What only one maker's digitizers do."""

import socket
import sys
import time

import grpc
import nidaqmx
import numpy as np
import pytest

from instruments.digitizers import labjack_t7, ni_daqmx
from instruments.digitizers.settings import DigitizerSettings
from instruments.digitizers.t7_stream import OVERFLOW
from instruments.roles import InstrumentError, Unsupported
from instruments.simulated.bench import SimulatedBench
from instruments.simulated.digitizers import ni_devices
from instruments.simulated.digitizers.labjack_t7 import T7Simulator
from instruments.simulated.digitizers.ni_daqmx import NiSimulator
from tests.digitizers.tones import Tones, assert_true_to_one_code, tone


@pytest.fixture
def connect(request):
    def connected(server, inputs, **settings):
        request.addfinalizer(server.close)
        settings |= {"address": server.address, "current_input": inputs[0]}
        if isinstance(server, T7Simulator):
            settings |= {"driver": "labjack-t7", "stream_port": server.stream_port}
        settings = DigitizerSettings(**{"driver": "ni-daqmx"} | settings)
        driver = labjack_t7.LabJackT7 if isinstance(server, T7Simulator) else ni_daqmx.NiDaqmx
        digitizer = driver(settings, inputs)
        request.addfinalizer(digitizer.close)
        digitizer.start()
        return digitizer

    return connected


def test_the_published_start_command_starts_a_stream(connect):
    server = T7Simulator(Tones(), {})
    connect(server, ["AIN0"]).close()
    assert not server._scan
    with socket.create_connection(("127.0.0.1", int(server.address.split("::")[2]))) as client:
        client.sendall(bytes.fromhex("000f 0000 000b 00 10 137e 0002 04 00000001"))
        assert client.recv(99) == bytes.fromhex("000f 0000 0006 00 10 137e 0002")
    assert server._scan


def test_a_t8_is_refused(connect):
    with pytest.raises(Unsupported, match="T8"):
        connect(T7Simulator(Tones(), {}, product=8), ["AIN0"])


def test_a_t7_that_is_not_read_overflows_and_loses_exactly_what_it_says(connect, monkeypatch):
    monkeypatch.setattr(labjack_t7, "_RECEIVE_BYTES", 4096)
    server = T7Simulator(Tones(), {5: 1, 2: 2, 9: 0})
    t7 = connect(server, ["AIN5", "AIN2", "AIN9"], rate_hz=33_000)
    while not server._skipped:
        time.sleep(0.02)
    for _ in range(50):
        assert_true_to_one_code(block := t7.read())
        if block.lost:
            break
    assert block.lost == OVERFLOW


def test_an_ni_task_that_is_not_read_overflows(connect):
    server = NiSimulator(Tones(), {})
    ni = connect(server, ["Dev1/ai0"])
    server._running.buffer_scans = 1500
    while server.scans < 2000:
        time.sleep(0.02)
    with pytest.raises(InstrumentError, match="overflowed"):
        ni.read()


@pytest.mark.parametrize(
    ("model", "rate_hz", "skews_us"),
    [
        (ni_devices.MULTIPLEXED_MODULES, 12_000.6, (0, 0, 14, 14)),
        (ni_devices.DELTA_SIGMA_MODULES, 12_500, (0, 0, 0, 0)),
    ],
)
def test_each_module_of_a_chassis_has_its_own_skews(connect, model, rate_hz, skews_us):
    inputs = ["cDAQ1Mod1/ai2", "cDAQ1Mod2/ai0", "cdaq1mod1/ai1", "cDAQ1Mod2/ai3"]
    numbers = [2, model.inputs_each, 1, model.inputs_each + 3]
    server = NiSimulator(Tones(), dict(zip(numbers, (1, 2, 3, 0), strict=True)), model)
    block = connect(server, inputs, rate_hz=12_000, input_ohm=1e6).read()
    assert block.waveform.rate == pytest.approx(rate_hz, rel=1e-4)
    assert np.multiply(block.skews_s, 1e6) == pytest.approx(skews_us)
    assert_true_to_one_code(block)


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("cDAQ1Mod1/ai0", {}, "Give input_ohm"),
        ("cDAQ1Mod1/ai0", {"input_ohm": 1e6, "rate_hz": 60e3}, "Lower rate_hz"),
        ("cDAQ1Mod1/ai4", {"input_ohm": 1e6}, "lacks one of the inputs"),
        ("Dev9/ai0", {}, "not known by that name"),
    ],
)
def test_what_an_ni_device_cannot_do_is_refused(connect, name, settings, words):
    with pytest.raises(InstrumentError, match=words):
        connect(NiSimulator(Tones(), {}, ni_devices.DELTA_SIGMA_MODULES), [name], **settings)


def test_the_makers_package_reads_the_simulator_without_our_driver():
    with NiSimulator(Tones(), {0: 1}) as server:
        channel = grpc.insecure_channel(":".join(server.address.split("::")[1:3]))
        with channel, nidaqmx.Task(grpc_options=nidaqmx.GrpcSessionOptions(channel, "")) as task:
            scaling = task.ai_channels.add_ai_voltage_chan("Dev1/ai0").ai_dev_scaling_coeff
            task.timing.cfg_samp_clk_timing(10e3)
            task.start()
            codes = np.empty((1, 700), np.int16)
            ni_daqmx.AnalogUnscaledReader(task.in_stream).read_int16(codes, 700)
    volts = np.polynomial.polynomial.polyval(codes[0], scaling)
    assert volts == pytest.approx(tone(1, np.arange(700) / 10e3), abs=2e-4)


def test_a_missing_package_or_library_is_named(monkeypatch):
    def not_found(*arguments, **options):
        raise nidaqmx.errors.DaqNotFoundError

    monkeypatch.setattr(ni_daqmx, "Device", not_found)
    settings = DigitizerSettings(driver="ni-daqmx", address="local", current_input="Dev1/ai0")
    with pytest.raises(Unsupported, match="NI-DAQmx, is not installed"):
        ni_daqmx.NiDaqmx(settings, ["Dev1/ai0"])
    monkeypatch.setitem(sys.modules, "grpc", None)
    monkeypatch.delitem(sys.modules, NiSimulator.__module__)
    with pytest.raises(Unsupported, match=r"pip install .*\[ni\]"):
        SimulatedBench(digitizer="ni-daqmx")
