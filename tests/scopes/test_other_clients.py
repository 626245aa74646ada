"""Clients that other people wrote read right values from the simulators."""

import shutil
import subprocess
from contextlib import closing

import numpy as np
import pytest
import pyvisa
from pymeasure.instruments.keysight import KeysightDSOX1102G
from pymeasure.instruments.lecroy import LeCroyT3DSO1204
from pymeasure.instruments.siglenttechnologies import SDS1000XHD

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

LINES = {"read_termination": "\n", "write_termination": "\n"}
ONE_CODE_V = 0.5 / 25


def plain_pyvisa(server):
    return closing(pyvisa.ResourceManager("@py").open_resource(server.address, **LINES))


def test_pymeasure_reads_the_keysight(serve, signal):
    server = serve("keysight")
    scope = KeysightDSOX1102G(server.address, visa_library="@py", **LINES)
    with closing(scope.adapter):
        scope.factory_reset()
        scope.autoscale()
        scope.ch1.setup(coupling="dc", probe_attenuation=1, vertical_range=4, offset=0.2, label="I")
        scope.timebase_setup(mode="main", offset=0, horizontal_range=0.2)
        scope.acquisition_type = "normal"
        scope.single()
        values, preamble = scope.download_data("channel1", points=10_000)
        assert scope.ch1.current_configuration["RANG"] == 4
        assert scope.timebase["MAIN:RANG"] == 0.2
        assert scope.check_errors() == []
    assert (len(values), preamble["xincrement"]) == (10_000, 2e-5)
    assert signal.error_v(values, 2e-5) <= ONE_CODE_V


def test_pymeasure_reads_a_running_keysight_after_each_change(serve, signal):
    scope = KeysightDSOX1102G(serve("keysight").address, visa_library="@py", **LINES)
    with closing(scope.adapter):
        for scope.timebase_scale in (0.01, 0.002):
            values, preamble = scope.download_data("channel2", points=1000)
            assert signal.error_v(values, preamble["xincrement"], 2) <= 5 / 25


def test_pymeasure_reads_the_legacy_siglent(serve, signal):
    scope = LeCroyT3DSO1204(serve("siglent-legacy").address, visa_library="@py", **LINES)
    with closing(scope.adapter):
        scope.ch_1.setup(scale=0.5, offset=-0.2)
        scope.timebase_scale = 0.01
        scope.single()
        scope.adapter.connection.timeout = 400  # it reads a block until the line falls silent
        values, times, _ = scope.download_waveform("C1", requested_points=0, sparsing=1)
    assert len(values) == 7000
    assert signal.error_v(values, times[1] - times[0]) <= ONE_CODE_V


def test_pymeasure_reads_the_new_siglents_descriptor(serve, signal):
    scope = SDS1000XHD(serve("siglent").address, visa_library="@py", timeout=400, **LINES)
    with closing(scope.adapter):
        scope.channel_1.scale, scope.channel_1.offset, scope.timebase.scale = 0.5, -0.2, 0.01
        scope.trigger.mode = "SINGle"
        preamble = scope.wf_C1.preamble
        scope.wf_C1.width = "WORD"
        codes = scope.adapter.connection.query_binary_values(":WAV:DATA?", "h", container=np.array)
    values = codes / preamble["vcode_per"] * preamble["vdiv"] - preamble["voffset"]
    assert preamble["tdiv"] == 0.01
    assert signal.error_v(values, preamble["interval"]) <= ONE_CODE_V / 16


@pytest.mark.parametrize("order", ["HI", "LO"])
def test_lecroyparser_reads_the_lecroy_over_vicp(order, serve, signal):
    lecroyparser = pytest.importorskip("lecroyparser")
    with plain_pyvisa(serve("lecroy")) as scope:
        assert scope.query("*IDN?").startswith("*IDN LECROY,WS3054")
        scope.write(f"COMM_ORDER {order};CFMT DEF9,WORD,BIN;C1:VOLT_DIV 500 MV;C1:OFST -0.2V")
        assert scope.query("TDIV 10MS;TRMD SINGLE;WAIT;*OPC?") == "*OPC 1"
        scope.write("C1:WF? ALL")
        parsed = lecroyparser.ScopeData(data=scope.read_raw(1 << 20))
    assert parsed.horizInterval == pytest.approx(1e-6)
    assert signal.error_v(parsed.y, 1e-6) <= ONE_CODE_V


def test_rsinstrument_reads_the_rohde_schwarz(serve, signal):
    vendor = pytest.importorskip("RsInstrument")
    address = serve("rohde-schwarz").address.replace("TCPIP0", "TCPIP")
    scope = vendor.RsInstrument(address, options="SelectVisa=SocketIo")
    with closing(scope):
        scope.write("CHANnel1:SCALe 0.5;OFFSet 0.2;:TIMebase:ACQTime 0.12")
        scope.write_with_opc("SINGle")
        scope.write("FORMat REAL,32;:FORMat:BORDer LSBFirst;:CHANnel1:DATA:POINts DMAXimum")
        values = scope.query_bin_or_ascii_float_list("CHANnel1:DATA?")
        interval_s = scope.query_float("CHANnel1:DATA:XINCrement?")
        with pytest.raises(vendor.StatusException, match="Undefined header"):
            scope.write("NONSense 1")
    assert len(values) * interval_s == pytest.approx(0.12)
    assert signal.error_v(np.array(values), interval_s) <= ONE_CODE_V / 4


@pytest.mark.skipif(not shutil.which("sigrok-cli"), reason="sigrok-cli is not installed")
def test_sigrok_reads_the_rigol(serve, signal):
    server = serve("rigol-ds1000z")
    server.simulator.handle(":CHAN1:SCAL 0.5;OFFS -0.2;:TIM:SCAL 0.005")
    driver = f"rigol-ds:conn=tcp-raw/127.0.0.1/{server.address.split('::')[2]}"
    command = ["sigrok-cli", "--driver", driver, "--frames", "1", "-O", "analog"]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    readings = [line.split()[1:3] for line in lines if line.startswith("CH1")]
    values = [float(number) * {"V": 1, "mV": 1e-3}[unit] for number, unit in readings]
    assert len(values) == 1200
    assert signal.error_v(np.array(values), 0.005 / 100) <= ONE_CODE_V


@pytest.mark.parametrize("name", ["tektronix", "tektronix-mso", "tektronix-tbs1000"])
@pytest.mark.parametrize(("encoding", "code"), [("RIBinary", "b"), ("rpb", "H"), ("ascii", "")])
def test_plain_pyvisa_reads_the_tektronix(name, encoding, code, serve, signal):
    with plain_pyvisa(serve(name)) as scope:
        assert scope.query("acquire:state?") == ":ACQUIRE:STATE 1"
        scope.write("header off;:ch1:scale 0.5;position -1;:horizontal:scale 0.01")
        scope.write(f"data:source ch1;encdg {encoding};width {2 if code == 'H' else 1}")
        assert scope.query("acquire:stopafter sequence;state on;*opc?") == "1"
        reply = scope.query("wfmpre:xincr?;ymult?;yoff?;yzero?")
        if code:
            codes = scope.query_binary_values("curve?", code, True, np.array)
        else:
            codes = scope.query_ascii_values("curve?", container=np.array)
    interval_s, gain, middle, zero_v = map(float, reply.split(";"))
    assert signal.error_v((codes - middle) * gain + zero_v, interval_s) <= ONE_CODE_V


@pytest.mark.parametrize(("form", "code"), [("byte", "B"), ("WORD", "H")])
def test_two_pyvisa_clients_share_the_keysight(form, code, serve, signal):
    server = serve("keysight")
    with plain_pyvisa(server) as one, plain_pyvisa(server) as other:
        one.query(
            f":channel1:scale 500mV;:timebase:range 0.1;:digitize chan1;:wav:form {form};*opc?"
        )
        preamble = other.query_ascii_values(":WAVeform:PREamble?")
        codes = other.query_binary_values(":WAVeform:DATA?", code, True, np.array)
    values = (codes - preamble[9]) * preamble[7] + preamble[8]
    assert len(values) == 1000
    assert signal.error_v(values, preamble[4]) <= ONE_CODE_V
