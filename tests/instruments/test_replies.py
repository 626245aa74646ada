"""One reader of replies, for every driver."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from instruments.replies import to_flag, to_quantity, to_word, value_in
from instruments.scopes.settings import Setting
from tests.instruments.wiring import Canned, new_rig, wired


@pytest.mark.parametrize(
    ("query", "reply", "value"),
    [
        ("INR?", "INR 8193", "8193"),
        ("HOR:SCA?", ":HORIZONTAL:MAIN:SCALE 4.0E-3", "4.0E-3"),
        ("WFMOUTPRE:XINCR?", ":WFMO:XIN 1E-6", "1E-6"),
        ("C1:VDIV?", "C1:VOLT_DIV 200E-3 V", "200E-3 V"),
        ("SANU? C1", "SANU 7.00E+05pts", "7.00E+05pts"),
        (":UNIT:TEMPERATURE?", '"C"', "C"),
        ("C1:VDIV?", "C2:VDIV 1 V", "C2:VDIV 1 V"),
        ("TRMD?", "WARNING : CURRENT REMOTE", "WARNING : CURRENT REMOTE"),
    ],
)
def test_only_the_querys_own_header_is_removed(query, reply, value):
    assert value_in(reply, query) == value


@pytest.mark.parametrize(
    ("value", "same", "different"),
    [
        ("DCLimit", ["DCL", "dclim", "DCLIMIT"], ["DC", "DCLX", "ACL", ""]),
        ("CHANnel1", ["CHAN1", "CHANNEL1"], ["CHAN", "CHAN2", "CHAN11"]),
        ("UINTeger,16", ["UINT,16", "UINTEGER, 16"], ["UINT,8", "UINT", "UINT,160"]),
        ("C1,ON", ["C2,OFF,C1,ON"], ["C1,OFF,C2,ON"]),
        ("1.4M", ["1.4M", "1.40E+06", "1400kpts"], ["14M", "1.4m", "1M", "AUTO"]),
        (0.02, ["20MV", "20 MS", "20000US", "20E6NS"], ["20M", "20MHZ", "20MSa/s", "20MA"]),
        (20e6, ["20M", "20MHZ", "20MSa/s", "20Mpts", "20MA"], ["20MV", "20MS", "20m"]),
        (True, ["1", "+1", "ON", "on", "-1", "1.0E+00", "True"], ["0", "OFF", "2", "ONE", ""]),
        (False, ["0", "+0", "OFF", "False"], ["1", "O", "", "9.91E+37"]),
        (0.5, ["5.00E-01V", "500mV", "+500.0E-3", "500E-3 V"], ["0.51", "500", "0,5", "nan"]),
    ],
)
def test_a_setting_is_recognised_in_every_spelling_and_no_other(value, same, different):
    assert [reply for reply in same + different if Setting("X", value).agrees(reply)] == same


@given(st.floats(-1e12, 1e12), st.sampled_from(["{:+.17E}", "{!r} V", ":CH1:SCALE {!r}", '"{!r}"']))
def test_a_number_survives_any_dress(number, dress):
    assert to_quantity(value_in(dress.format(number), "CH1:SCA?")) == number


@given(st.text(max_size=30))
def test_any_text_is_read_or_refused(text):
    value = value_in(text, "CH1:SCA?")
    assert value in text
    assert to_word(value, ["NORMal"]) in (None, "NORM")
    assert to_flag(value) in (None, True, False)
    assert abs(to_quantity(value) or 0) < float("inf")


def test_a_watlow_may_quote_its_words_and_number_its_states():
    replies = {
        "*IDN?": '"Watlow Electric","F4T1L4EAA1H1AAA",38505,"4.08"',
        ":UNIT:TEMPERATURE?": '"C"',
        ":OUTPUT1:STATE?": "1",
    }
    for loop in (":SOURCE:CLOOP1", ":SOURCE:CLOOP2"):
        replies[f"{loop}:ERROR?"] = "None"
        replies |= {f"{loop}:{part}?": f"{loop}:{part} +2.5E+01" for part in ("PVALUE", "SPOINT")}
    canned = Canned(b"\n", {query: f"{reply}\r\n".encode() for query, reply in replies.items()})
    with wired("chamber", canned, new_rig().clock, driver="watlow") as (station, _):
        climate = station.chamber.get().read()
    assert (climate.temperature_c, climate.running, climate.alarms) == (25, True, ())


def test_a_thermotron_2800_may_write_its_status_with_decimals():
    canned = Canned(b"\r\n", {"DST": b"+2.0\r\n", "DTV": b"+25.0\r\n", "DRV": b"60\r\n"})
    settings = {"driver": "thermotron-2800", "panel_unit": "C"}
    with wired("chamber", canned, new_rig().clock, **settings) as (station, _):
        assert station.chamber.get().read().running
