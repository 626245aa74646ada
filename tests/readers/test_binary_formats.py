"""Each binary format, written here from its published layout with one known signal."""

import json
import struct
import tracemalloc
import zlib

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nptdms import ChannelObject, TdmsWriter

from creepage.errors import CreepageError
from creepage.readers.reading import companions, read_waveform

STEP = 2e-5
CODES = np.round(100 * np.sin(np.arange(200) / 7)).astype("<i2")
CODES[-1] = 10  # The byte of a line feed.
SIGNAL = CODES * 0.02
STAMP = "01/02/2025,10:00:00.000000"
NOON = np.datetime64("2025-02-01T11:59:59.998", "us")
AMPERES = {"unit_string": "A"}


def written(path, data):
    path.write_bytes(data)
    return path


def packed(size, *fields):
    data = bytearray(size)
    for at, form, *values in fields:
        struct.pack_into(f"<{form}", data, at, *values)
    return bytes(data)


def isf(folder, kind="Y", along="s", codes=CODES + 128):
    preamble = f':WFMP:BYT_N 1;BN_F RP;BYT_O MSB;WFI "Ch2, DC coupling";PT_F {kind};XUN "{along}";'
    preamble += 'XIN 20.0E-6;XZE 0;PT_O 0;YUN "A";YMU 20E-3;YOF 128;YZE 0;:CURV #3200'
    return written(folder / "a.isf", preamble.encode() + codes.astype("u1").tobytes())


def keysight(folder, maker=b"AG10", along=2, segment=0, kind=1):
    header = packed(
        140,
        (0, "IIII", 140, kind, 1, 200),
        (32, "ddII", STEP, 0, along, 4),
        (112, "16s8xI", b"1", segment),
    )
    samples = struct.pack("<IHHI", 12, 1, 4, 800) + SIGNAL.astype("<f4").tobytes()
    return written(folder / "a.bin", maker + struct.pack("<II", 964, 1) + header + samples)


def rigol_bin(folder):
    return keysight(folder, b"RG01")


def lecroy(folder, along=b"S", segments=1):
    header = packed(
        346,
        (0, "16s16sHHi", b"WAVEDESC", b"LECROY_2_3", 1, 1, 346),
        (60, "i", 400),
        (116, "i", 200),
        (144, "i8xff", segments, 0.02, 0),
        (176, "f16x48s48s", STEP, b"A", along),
    )
    return written(folder / "a.trc", b"#9000000746" + header + CODES.tobytes())


def lecroy_template_1(folder):
    header = packed(
        320,
        (0, "16s16sHHi", b"WAVEDESC", b"LECROY_1_0", 1, 1, 320),
        (48, "i", 400),
        (92, "i", 200),
        (120, "ff", 0.02, 0.2),
        (134, "f16x48s48s", STEP, b"A", b"S"),
        (290, "f", 1.0),
    )
    return written(folder / "a.trc", header + (CODES + 10).tobytes())


def tektronix(folder, along=b"s", frames=1):
    header = packed(
        838,
        (0, "H8sBiBi", 0x0F0F, b":WFM#003", 4, 1231, 2, 838),
        (72, "I", frames - 1),
        (142, "I", 1),
        (168, "ddI20s", 0.02, 0, 0, b"A"),
        (488, "ddI20s", STEP, 0, 200, along),
        (818, "5I", 0, 0, 400, 400, 400),
    )
    return written(folder / "a.wfm", header + CODES.tobytes() + bytes(8))


def rohde_schwarz(folder):
    settings = {
        "SignalFormat": "eRS_SIGNAL_FORMAT_FLOAT",
        "TraceType": "eRS_TRACE_TYPE_NORMAL",
        "NumberOfAcquisitions": 1,
        "SignalHardwareRecordLength": 200,
        "RecordLength": 200,
        "LeadingSettlingSamples": 0,
        "MultiChannelExport": "eRS_ONOFF_OFF",
        "Source": "eRS_SIGNAL_SOURCE_CH1_TR1",
        "ViewUnit": "eRS_UNIT_LEVEL_A",
        "VerticalScale": 1,
        "XStart": 0,
        "XStop": 200 * STEP,
    }
    items = "".join(f'<Prop Name="{name}" Value="{value}"/>' for name, value in settings.items())
    written(folder / "a.Wfm.bin", struct.pack("<II", 4, 200) + SIGNAL.astype("<f4").tobytes())
    text = f'<?xml version="1.0"?><Database SaveItemType="Data">{items}</Database>'
    return written(folder / "a.bin", text.encode())


def keysight_h5(folder, segments=0):
    with h5py.File(folder / "a.h5", "w") as file:
        group = file.create_group("Waveforms/Channel 1")
        group["Channel 1Data"] = CODES - 50
        group.attrs.update(NumPoints=200, NumSegments=segments, XInc=STEP, XOrg=0, XUnits="Second")
        group.attrs.update(YInc=0.02, YOrg=1.0, YUnits="Ampere")
    return folder / "a.h5"


def tdms(folder, timed=False):
    timing = {} if timed else {"wf_increment": STEP}
    channels = [ChannelObject("Run", "Leak", SIGNAL * 1e3, {"unit_string": "mA", **timing})]
    channels += [ChannelObject("Run", "Time (ms)", np.arange(200) * STEP * 1e3)] * timed
    with TdmsWriter(folder / "a.tdms") as writer:
        writer.write_segment(channels)
    return folder / "a.tdms"


def tdms_with_times(folder):
    return tdms(folder, timed=True)


def tdms_with_stamps(folder):
    stamps = NOON + np.arange(200) * np.timedelta64(20, "us")
    return tdms_of(folder, ("Run", "Taken", stamps, {}), ("Run", "Leak", SIGNAL, AMPERES))


def tdms_of(folder, *channels):
    with TdmsWriter(folder / "a.tdms") as writer:
        writer.write_segment([ChannelObject(*channel) for channel in channels])
    return folder / "a.tdms"


def comtrade(folder, rates="1\n50000,200", rows=200, counts="1,1A,0D", stamp=STAMP):
    text = f"Lab,7,1999\n{counts}\n1,IA,,,mA,20,0,0,-32767,32767,1,1,P\n50\n{rates}\n"
    text += f"{stamp}\n" * 2 + "ASCII\n1\n"
    samples = "".join(f"{n + 1},{n * 20},{code}\n" for n, code in enumerate(CODES[:rows]))
    written(folder / "a.DAT", samples.encode())
    return written(folder / "a.CFG", text.encode())


def comtrade_in_one_file(folder):
    settings = comtrade(folder, rates="0\n0,200").read_bytes()
    data = b"--- file type: CFG ---\n%s--- file type: DAT ASCII ---\n" % settings
    return written(folder / "a.cff", data + (folder / "a.DAT").read_bytes())


FORMATS = [isf, keysight, rigol_bin, lecroy, tektronix, rohde_schwarz, keysight_h5, tdms]
FORMATS += [lecroy_template_1, tdms_with_times, tdms_with_stamps, comtrade, comtrade_in_one_file]


@pytest.mark.parametrize("write", FORMATS)
def test_each_format_gives_the_current_in_amperes(tmp_path, write):
    waveform = read_waveform(write(tmp_path))
    (channel,) = waveform.channels
    assert (channel.unit, channel.clipped, waveform.warnings) == ("A", False, ())
    assert waveform.interval_s == pytest.approx(STEP)
    np.testing.assert_allclose(channel.values, SIGNAL, atol=1e-6)


def test_a_dho_channel_is_scaled_by_its_own_settings(tmp_path):
    def block(number, is_on, volts_a_code, centre_v):
        settings = (0, "?q", is_on, round(volts_a_code * 7.5e12)), (38, "q", round(centre_v * -1e9))
        data = zlib.compress(packed(80, *settings))
        return struct.pack("<6H", number, 5, 80, len(data), len(data), 0) + data

    data = b"\2" + bytes(23) + block(1, False, 1, 0) + block(2, True, 0.02, 5) + bytes(12)
    data += packed(40, (0, "Q8xI4xI", 200, 25_000, 200))
    data += (CODES.astype(int) + 32768).astype("<u2").tobytes()
    (channel,) = read_waveform(written(tmp_path / "a.wfm", data)).channels
    assert channel.name == "CH2"
    np.testing.assert_allclose(channel.values, SIGNAL + 5, atol=1e-6)


@pytest.mark.parametrize(
    ("write", "options", "message"),
    [
        (isf, {"along": "Hz"}, "spectrum"),
        (keysight, {"along": 6}, "spectrum"),
        (lecroy, {"along": b"Hz"}, "spectrum"),
        (tektronix, {"along": b"Hz"}, "spectrum"),
        (keysight, {"segment": 1}, "sequence"),
        (lecroy, {"segments": 4}, "sequence"),
        (tektronix, {"frames": 4}, "sequence"),
        (keysight_h5, {"segments": 4}, "sequence"),
        (keysight, {"kind": 2}, "peak-detect"),
        (comtrade, {"rows": 180}, "cut short"),
        (comtrade, {"rates": "1\n50000,9000000000"}, "gives 9,000,000,000"),
        (comtrade, {"counts": "1,2000000000A,0D"}, "damaged"),
        (comtrade, {"rates": "2\n50000,100\n1000,200"}, "rate changes"),
    ],
)
def test_what_is_not_one_whole_waveform_is_refused(tmp_path, write, options, message):
    with pytest.raises(CreepageError, match=message):
        read_waveform(write(tmp_path, **options))


def test_ds1000z_is_refused_with_a_way_round(tmp_path):
    with pytest.raises(CreepageError, match=r"DS1000Z.*save it as CSV"):
        read_waveform(written(tmp_path / "a.wfm", b"\x01\xff\xff\xff" + bytes(4000)))


def test_peak_detect_and_codes_at_the_limit_are_warned_of(tmp_path):
    waveform = read_waveform(isf(tmp_path, "ENV", codes=(2 * CODES + 128).clip(0, 255)))
    assert waveform.channels[0].clipped
    assert "peak-detect" in waveform.warnings[0]


@pytest.mark.parametrize("write", [comtrade, rohde_schwarz])
def test_either_half_of_a_pair_opens_it_and_names_the_other(tmp_path, write):
    settings = write(tmp_path)
    (samples,) = companions(settings)
    assert companions(samples)[0].samefile(settings)
    assert read_waveform(samples).samples == 200
    samples.unlink()
    with pytest.raises(CreepageError, match="half of a record"):
        read_waveform(settings)
    assert companions(isf(tmp_path)) == ()


@pytest.mark.parametrize("write", [isf, keysight, lecroy, tektronix, keysight_h5, tdms])
def test_a_cut_file_is_never_passed_as_whole(tmp_path, write):
    path = write(tmp_path)
    try:
        assert "cut short" in read_waveform(written(path, path.read_bytes()[:-100])).warnings[0]
    except CreepageError as error:
        assert "cut short" in str(error)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("write", FORMATS)
@given(at=st.integers(0, 900), junk=st.sampled_from([b"\xff\xff\xff\x7f", bytes(4), b"999999999"]))
def test_an_altered_header_ends_in_samples_or_a_message_in_little_memory(
    tmp_path_factory, write, at, junk
):
    path = write(tmp_path_factory.mktemp("altered"))
    read_waveform(path)  # Its library is loaded before memory is counted.
    data = path.read_bytes()
    written(path, data[: at % len(data)] + junk + data[at % len(data) + 4 :])
    tracemalloc.start()
    try:
        assert all(np.isfinite(c.values).all() for c in read_waveform(path).channels)
    except CreepageError as error:
        assert str(error).startswith(path.name)
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 50e6


def test_a_tdms_header_cannot_ask_for_gigabytes(tmp_path):
    channel = ChannelObject("Run", "Leak", SIGNAL, {"NI_Number_Of_Scales": 2**30})
    with TdmsWriter(tmp_path / "scales.tdms") as writer:
        writer.write_segment([channel])
    with pytest.raises(CreepageError, match="too many scales"):
        read_waveform(tmp_path / "scales.tdms")
    index = struct.pack("<IIIQI20xI", 0x1269, 2**32 - 1, 1, 200, 1, 2**30)
    objects = struct.pack("<II", 1, 8) + b"/'G'/'C'" + index
    lead = b"TDSm" + struct.pack("<IIQQ", 0x8E, 4713, len(objects), len(objects))
    with pytest.raises(CreepageError, match="too many acquisition cards"):
        read_waveform(written(tmp_path / "cards.tdms", lead + objects))


@pytest.mark.parametrize(
    "stamp", ["01/02/2025,10:00:00", "02/28/2025, 9:05:60.5", "2025-02-01,10:00:00,123", ",0:0:0"]
)
def test_comtrade_stamps_need_not_follow_the_standard(tmp_path, stamp):
    waveform = read_waveform(comtrade(tmp_path, rates="0\n0,200", stamp=stamp))
    assert waveform.interval_s == pytest.approx(STEP)


def two_channel_comtrade(folder, year=",1999", second=b"AUX,,,V", gap="1"):
    text = b"Lab,7%s\n2,2A,0D\n1,IA,,,mA,20,0,0,-9,9\n2,%s,1,0,0,-9,9\n" % (year.encode(), second)
    text += f"50\n1\n50000,200\n{STAMP}\n{STAMP}\nASCII\n1\n".encode()
    rows = (f"{n + 1},{n * 20},{code},{gap if n % 4 else 5}\r\n" for n, code in enumerate(CODES))
    written(folder / "a.dat", "".join(rows).encode())
    return written(folder / "a.cfg", text)


@pytest.mark.parametrize(
    ("year", "gap"), [(",1999", "99999"), (",1999", "  99999"), (",2013", ""), ("", "999999")]
)
def test_a_channel_with_missing_samples_is_left_out_by_name(tmp_path, year, gap):
    waveform = read_waveform(two_channel_comtrade(tmp_path, year, gap=gap))
    (channel,) = waveform.channels
    np.testing.assert_allclose(channel.values, SIGNAL)
    assert waveform.warnings == ("Left out for missing samples: AUX.",)


@pytest.mark.parametrize("second", ["U,,,кВ", "U,,,кV", "Фаза,,,kV"])
def test_cyrillic_is_read_as_utf8_and_warned_of_otherwise(tmp_path, second):
    waveform = read_waveform(two_channel_comtrade(tmp_path, second=second.encode()))
    assert (waveform.channels[1].unit, waveform.channels[1].values[0]) == ("V", 5000)
    (warning,) = read_waveform(
        two_channel_comtrade(tmp_path, second=second.encode("cp1251"))
    ).warnings
    assert "not UTF-8" in warning


def late_current(folder, late):
    timing = {"wf_increment": STEP, "wf_start_time": NOON}
    voltage, current = ("Run", "U", SIGNAL[:-10], timing), ("Run", "I", SIGNAL[10:], timing | late)
    return read_waveform(tdms_of(folder, voltage, current))


@pytest.mark.parametrize(
    "late", [{"wf_start_offset": 10 * STEP}, {"wf_start_time": NOON + np.timedelta64(200, "us")}]
)
def test_a_channel_that_starts_late_is_put_in_step(tmp_path, late):
    waveform = late_current(tmp_path, late)
    for channel in waveform.channels:
        np.testing.assert_array_equal(channel.values, SIGNAL[10:-10])
    assert waveform.start_s == pytest.approx(10 * STEP, abs=2e-6)
    assert "0.0002 s apart" in waveform.warnings[0]


def test_recordings_that_share_no_time_are_kept_whole_with_a_warning(tmp_path):
    waveform = late_current(tmp_path, {"wf_start_time": NOON + np.timedelta64(1, "h")})
    assert (len(waveform.channels), waveform.samples) == (2, 190)
    assert "separate recordings" in waveform.warnings[0]


def test_each_tdms_group_keeps_its_own_times(tmp_path):
    path = tdms_of(
        tmp_path,
        ("Climate", "Time (s)", np.arange(5.0), {}),
        ("Climate", "Humidity", np.ones(5), {}),
        ("Run", "Time (s)", np.arange(200) * STEP, {}),
        ("Run", "Leak", SIGNAL, {}),
    )
    waveform = read_waveform(path)
    assert [channel.name for channel in waveform.channels] == ["Leak"]
    assert waveform.interval_s == pytest.approx(STEP)


@pytest.mark.parametrize(("status", "unit"), [("unscaled", "counts"), ("scaled", "A")])
def test_counts_with_an_unknown_scale_are_not_amperes(tmp_path, status, unit):
    scale = {"NI_Scaling_Status": status, "NI_Scale[0]_Scale_Type": "MapRanges"}
    properties = AMPERES | scale | {"wf_increment": STEP}
    waveform = read_waveform(tdms_of(tmp_path, ("Run", "Leak", CODES, properties)))
    assert (waveform.channels[0].unit, bool(waveform.warnings)) == (unit, unit == "counts")


def test_real_recordings(shared_data):
    folder = shared_data / "scope-files"
    for case in json.loads((folder / "expected.json").read_text(encoding="utf-8")):
        if not case["expect"].startswith("read"):
            with pytest.raises(CreepageError):
                read_waveform(folder / case["file"])
            continue
        waveform = read_waveform(folder / case["file"])
        assert waveform.interval_s == pytest.approx(case["sample_interval_s"], rel=1e-3)
        for channel, want in zip(waveform.channels, case["channels"], strict=True):
            values = channel.values
            got = (len(values), values[0], values.min(), values.max())
            expected = [want[name] for name in ("samples", "first", "min", "max")]
            assert got == pytest.approx(expected, rel=1e-5, abs=1e-7), case["file"]
