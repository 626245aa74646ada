"""Replies of real instruments, and the makers' worked examples."""

import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from instruments.link import to_number
from instruments.replies import to_quantity
from instruments.roles import InstrumentError
from instruments.scopes.descriptor import Descriptor
from instruments.scopes.keysight import keysight_trace
from instruments.scopes.lecroy import lecroy_trace
from instruments.scopes.rigol import rigol_trace
from instruments.scopes.siglent import legacy_trace, siglent_trace
from instruments.scopes.tektronix import tektronix_trace
from instruments.scopes.trace import Trace, decode


def volts(trace):
    return trace.codes * trace.gain + trace.offset


def numbers(text):
    return [to_number(field) for field in text.split(",")]


def descriptor(fields):
    block = bytearray(b"WAVEDESC".ljust(346, b"\0"))
    for offset, data in fields.items():
        block[offset : offset + len(data)] = data
    return bytes(block)


def test_keysight():
    preamble = numbers("+1,+0,+62500,+1,+1.6E-08,-5.0E-04,+0,+7.851759E-04,+0,+32768")
    trace = keysight_trace(preamble, struct.pack("<H", 33768) * 62_500)
    assert volts(trace)[0] == approx(0.7851759)
    assert trace.start_s + 62_499 * trace.interval_s == approx(4.99984e-4)


@pytest.mark.parametrize(
    ("preamble", "codes", "expected_v", "start_s"),
    [
        (
            "2.0E-6,1.3502E-2,0,4.0E-3,-3.5E1,0.0E0",
            decode(b"\xdd\xdc", "i1"),
            [0, -0.004],
            0.013502,
        ),
        ("2.0E-7,-2.5E-4,0,7.8125E-5,3.2768E4,0.0E0", np.uint16([32768, 39168]), [0, 0.5], -2.5e-4),
        (
            "10.0000E-9,-49.7400E-6,0,4.0000E-3,-500.0000E-3,0.0E+0",
            np.int8([0]),
            [0.002],
            -49.74e-6,
        ),
        (
            "80.0E-12,12.187500E-12,2500,15.6250E-6,0.0E+0,2.0000E-3",
            np.int16([0]),
            [0.002],
            -1.99987812e-7,
        ),
    ],
)
def test_tektronix(preamble, codes, expected_v, start_s):
    names = ("XINCR", "XZERO", "PT_OFF", "YMULT", "YOFF", "YZERO")
    trace = tektronix_trace(dict(zip(names, numbers(preamble), strict=True)), codes)
    assert volts(trace) == approx(expected_v)
    assert trace.start_s == approx(start_s, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("preamble", "codes", "expected_v"),
    [
        ("0,0,1200,1,2.000000e-05,-1.456000e-02,0,4.000000e-02,-75,127", [52, 127], [0, 3.0]),
        ("0,2,6000000,1,1.000000e-09,-3.000000e-03,0,4.132813e-01,0,122", [142], [8.265626]),
        (
            "1,2,10000,1,4e-07,-0.002,0,6.6667e-06,-22718,32768",
            [29182, 35449, 40279],
            [0.127547, 0.169328, 0.201528],
        ),
    ],
)
def test_rigol(preamble, codes, expected_v):
    assert volts(rigol_trace(numbers(preamble), np.uint16(codes))) == approx(expected_v, abs=1e-6)


def test_a_real_dho_transfer_matches_the_scopes_own_export(shared_data):
    folder = shared_data / "rigol-dho-transfer"
    (real,) = json.loads((folder / "raw.json").read_text())["channels"]
    preamble = [1, 2, real["points"], 1, real["x_increment"], real["x_origin"], 0]
    preamble += [real["y_increment"], real["y_origin"], real["y_reference"]]
    codes = decode(struct.pack("<10000H", *real["raw_data"]), "<u2")
    exported = np.frombuffer((folder / "data.bin").read_bytes()[-40_000:], "<f4")
    assert np.abs(volts(rigol_trace(preamble, codes)) - exported).max() < 2e-6


def test_siglent_legacy():
    replies = ("5.00E-01V", "-5.00E-01V", "5.00E-09S", "1.00E+09Sa/s")
    trace = legacy_trace(decode(b"\x02\xff", "i1"), *map(to_quantity, replies))
    assert volts(trace) == approx([0.54, 0.48])
    assert (trace.start_s, trace.interval_s) == approx((-35e-9, 1e-9), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("vertical", "codes", "expected_v"),
    [
        ((10, 14.5, 30), np.int8([-11]), [-18.167]),
        ((10, 14.5, 30), np.int16([-11 * 256]), [-18.167]),
        ((0.5, -1.4833333, 7680), np.int8([-89, 89]), [0, 2.967]),
    ],
)
def test_siglent(vertical, codes, expected_v):
    fields = {
        156: struct.pack("<3f", *vertical),
        176: struct.pack("<fd", 2e-10, 1.72e-8),
        328: struct.pack("<f", 1),
    }
    trace = siglent_trace(Descriptor(descriptor(fields)), codes, 20e-9)
    assert volts(trace) == approx(expected_v, abs=5e-4)
    assert trace.start_s == approx(-8.28e-8, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("gain", "codes"), [("1.999999949E-4", np.uint8([128])), ("7.812499803E-7", np.uint16([32768]))]
)
def test_rohde_schwarz(gain, codes):
    assert volts(Trace(codes, to_number(gain), -2.55e-2, 1, 0)) == approx([0.0001], abs=1e-8)


def lecroy_block(vertical, horizontal, data):
    fields = {
        32: struct.pack("<hhi", 1, 1, 346),
        116: struct.pack("<i", 2),
        128: struct.pack("<i", 1),
        156: bytes.fromhex(vertical),
        176: bytes.fromhex(horizontal),
    }
    return descriptor(fields) + bytes.fromhex(data)


LECROY = [
    (
        lecroy_block("17110339000080bf", "5f70893005dd674fc43480be", "00e000e1"),
        [-0.02395904, 0.00803968],
        1e-9,
        -1.2074501e-7,
    ),
    (
        lecroy_block("a40e6a35c3f5a8be", "95bfd6337e269713976250bf", "ecff6bff"),
        [0.32998257, 0.32987010],
        1e-7,
        -1.0000682e-3,
    ),
]


@pytest.mark.parametrize(("block", "expected_v", "interval_s", "start_s"), LECROY, ids=["WR", "WP"])
def test_lecroy(block, expected_v, interval_s, start_s):
    trace = lecroy_trace(block)
    assert volts(trace) == approx(expected_v, abs=1e-8)
    assert (trace.interval_s, trace.start_s) == approx((interval_s, start_s), rel=1e-7, abs=0)


@pytest.mark.parametrize(
    ("reply", "value"),
    [("1.00GSa/s", 1e9), ("28Mpts", 28e6), ("500mV", 0.5), ("2.5MA", 2.5e6), ("AUTO", None)],
)
def test_replies_with_units(reply, value):
    assert to_quantity(reply) == value


@given(
    st.dictionaries(
        st.sampled_from([32, 34, 36, 40, 116, 124, 128, 136, 156, 160, 164, 176, 184, 328]),
        st.binary(min_size=4, max_size=4) | st.sampled_from([b"\0" * 4, b"\xff" * 4]),
    ),
    st.integers(340, 350),
)
def test_a_damaged_descriptor_is_refused_or_gives_finite_volts(damage, length):
    block = bytearray(LECROY[0][0])
    block[164:168] = block[328:332] = struct.pack("<f", 30)
    for offset, data in damage.items():
        block[offset : offset + 4] = data
    for parse in (lecroy_trace, lambda data: siglent_trace(Descriptor(data), np.int8([1]), 1)):
        try:
            trace = parse(bytes(block[:length]))
        except InstrumentError:
            continue
        assert np.isfinite(volts(trace)).all()
        assert trace.interval_s > 0
