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


def comtrade(folder, rates="1\n50000,200", rows=200, counts="1,1A,0D"):
    text = f"Lab,7,1999\n{counts}\n1,IA,,,mA,20,0,0,-32767,32767,1,1,P\n50\n{rates}\n"
    text += "01/02/2025,10:00:00.000000\n" * 2 + "ASCII\n1\n"
    samples = "".join(f"{n + 1},{n * 20},{code}\n" for n, code in enumerate(CODES[:rows]))
    written(folder / "a.DAT", samples.encode())
    return written(folder / "a.CFG", text.encode())


def comtrade_in_one_file(folder):
    settings = comtrade(folder, rates="0\n0,200").read_bytes()
    data = b"--- file type: CFG ---\n%s--- file type: DAT ASCII ---\n" % settings
    return written(folder / "a.cff", data + (folder / "a.DAT").read_bytes())


FORMATS = [isf, keysight, rigol_bin, lecroy, tektronix, rohde_schwarz, keysight_h5, tdms]
FORMATS += [tdms_with_times, comtrade, comtrade_in_one_file]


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
