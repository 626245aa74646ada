"""MATLAB, NumPy, XLSX and WAV files, written by their usual libraries with one known signal."""

import wave
from datetime import datetime, timedelta

import h5py
import numpy as np
import openpyxl
import pytest
from scipy.io import savemat, wavfile

from creepage import CreepageError, read_waveform

STEP = 2e-3
TIMES = np.arange(200) * STEP
CODES = np.round(50 * np.sin(np.arange(200) / 7)).astype(np.int16)
SIGNAL = CODES / 64


def mat(folder, content, **options):
    savemat(folder / "a.mat", content, **options)
    return folder / "a.mat"


def mat_7_3(folder, content):
    def fill(group, fields):
        for name, value in fields.items():
            if isinstance(value, dict):
                fill(group.create_group(name), value)
            elif isinstance(value, str):
                group[name] = np.array([[ord(letter)] for letter in value], np.uint16)
                group[name].attrs["MATLAB_class"] = np.bytes_("char")
            else:
                group[name] = np.atleast_2d(value).T

    with h5py.File(folder / "a.mat", "w", userblock_size=512) as file:
        fill(file, content)
    return folder / "a.mat"


def npy(folder, array):
    np.save(folder / "a.npy", array)
    return folder / "a.npy"


def npz(folder, content):
    np.savez_compressed(folder / "a.npz", **content)
    return folder / "a.npz"


def xlsx(folder, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


def assert_signal(waveform, channels):
    assert " ".join(f"{c.name}:{c.unit}" for c in waveform.channels) == channels
    assert waveform.interval_s == pytest.approx(STEP)
    assert waveform.warnings == ()
    for channel in waveform.channels:
        np.testing.assert_allclose(channel.values, SIGNAL, atol=1e-9)


TEKTRONIX = {"waveformSource": "ch2", "horizontalUnits": "s", "verticalUnits": "A"}
TEKTRONIX |= {"sampleInterval": STEP, "time": TIMES, "data": SIGNAL}
KEYSIGHT = {"Data": CODES - 64, "YInc": 1 / 64, "YOrg": 1.0, "XInc": STEP, "YUnits": "Volt"}
VARIABLES = {
    "tektronix": (TEKTRONIX, "ch2:A"),
    "picoscope": ({"A": SIGNAL, "B": SIGNAL, "Tinterval": STEP, "Length": 200}, "A:None B:None"),
    "named units": ({"leak_mA": SIGNAL * 1e3, "t_ms": TIMES * 1e3}, "leak:A"),
    "rate": ({"x": SIGNAL, "Fs": 500, "note": "run 2"}, "x:None"),
    "sample time": ({"y": SIGNAL, "Ts": STEP}, "y:None"),
    "columns": ({"data": np.c_[TIMES, SIGNAL, SIGNAL]}, "CH1:None CH2:None"),
    "rows": ({"t": TIMES, "u_V": np.array([SIGNAL, SIGNAL])}, "u 1:V u 2:V"),
}
STRUCTURES = {
    "keysight": (
        {"Channel_1": KEYSIGHT, "Channel_2": KEYSIGHT | {"YUnits": "Ampere"}},
        "Channel_1:V Channel_2:A",
    ),
    "simulink": ({"run": {"time": TIMES, "signals": {"values": SIGNAL}}}, "signals:None"),
}


@pytest.mark.parametrize("write", [mat, mat_7_3, npz])
@pytest.mark.parametrize("layout", VARIABLES)
def test_named_arrays(tmp_path, write, layout):
    content, channels = VARIABLES[layout]
    assert_signal(read_waveform(write(tmp_path, content)), channels)


@pytest.mark.parametrize("write", [mat, mat_7_3])
@pytest.mark.parametrize("layout", STRUCTURES)
def test_matlab_structures(tmp_path, write, layout):
    content, channels = STRUCTURES[layout]
    assert_signal(read_waveform(write(tmp_path, content)), channels)


@pytest.mark.parametrize("options", [{"format": "4"}, {"do_compression": True}])
def test_other_matlab_versions(tmp_path, options):
    assert_signal(read_waveform(mat(tmp_path, TEKTRONIX, **options)), "ch2:A")


@pytest.mark.parametrize(
    ("array", "channels"),
    [
        (np.c_[TIMES, SIGNAL], "CH1:None"),
        (np.array([TIMES, SIGNAL, SIGNAL], ">f8"), "CH1:None CH2:None"),
        (np.rec.fromarrays([TIMES, SIGNAL], names="time,leak_A"), "leak:A"),
        (np.rec.fromarrays([np.arange(0, 400, 2).astype("M8[ms]"), SIGNAL]), "f1:None"),
    ],
)
def test_one_array_with_its_times(tmp_path, array, channels):
    assert_signal(read_waveform(npy(tmp_path, array)), channels)


def test_samples_alone_need_an_interval(tmp_path):
    with pytest.raises(CreepageError, match="--interval"):
        read_waveform(npy(tmp_path, SIGNAL))
    assert_signal(read_waveform(npy(tmp_path, SIGNAL), STEP), "CH1:None")


def test_a_wide_matrix_and_unused_arrays_are_warned_of(tmp_path):
    content = {"records": np.tile(SIGNAL, (30, 1)), "esdd": np.ones(30), "fs": 500}
    assert read_waveform(mat(tmp_path, content)).warnings == (
        "The matrix is read as 30 channels of 200 samples.",
        "Left out for another length: esdd.",
    )


def test_times_say_which_way_a_matrix_lies(tmp_path):
    waveform = read_waveform(mat(tmp_path, {"t": TIMES, "y": np.tile(SIGNAL, (300, 1))}))
    assert (len(waveform.channels), waveform.samples) == (300, 200)


class _Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_pickled_objects_are_never_loaded(tmp_path):
    trap = np.array([_Trap(tmp_path / "sprung")] * 2)
    for path in npy(tmp_path, trap), npz(tmp_path, {"y": trap}):
        with pytest.raises(CreepageError, match="Python objects"):
            read_waveform(path, STEP)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"y": SIGNAL * 1j}, "complex"),
        ({"y": np.ones((9, 3, 3))}, "over two dimensions"),
        ({"about": {"card": "Dataset"}, "y": SIGNAL}, "campaign's export"),
        ({"note": "nothing"}, "no array of numbers"),
        ({"t": np.delete(TIMES, 50), "y": SIGNAL[1:]}, "samples are missing"),
        ({"y": np.where(CODES == 50, np.nan, SIGNAL)}, "lacks a value"),
        (TEKTRONIX | {"horizontalUnits": "Hz"}, "spectrum"),
    ],
)
def test_arrays_that_are_no_waveform_are_refused(tmp_path, content, message):
    with pytest.raises(CreepageError, match=message):
        read_waveform(mat(tmp_path, content), STEP)


@pytest.mark.parametrize(("at", "byte"), [(176, 14), (176, 200), (145, 8)])
def test_a_damaged_matlab_array_is_refused_without_a_crash(tmp_path, at, byte):
    data = bytearray(mat(tmp_path, {"y": SIGNAL, "fs": 500}).read_bytes())
    data[at] = byte
    (tmp_path / "a.mat").write_bytes(data)
    with pytest.raises(CreepageError, match="damaged"):
        read_waveform(tmp_path / "a.mat")


ROWS = [("Time [ms]", "Current [mA]"), *zip(TIMES * 1e3, SIGNAL * 1e3, strict=True)]


def test_a_sheet_is_read_under_its_title_and_after_a_cover_sheet(tmp_path):
    path = xlsx(tmp_path, Cover=[["Arrester 7"]], Run=[["Run, two\nlines"], [], *ROWS])
    assert_signal(read_waveform(path), "Current:A")


def test_a_sheet_may_hold_stamps(tmp_path):
    noon = datetime(2025, 1, 31, 12)  # noqa: DTZ001
    rows = [(noon + timedelta(seconds=at), v) for at, v in zip(TIMES, SIGNAL, strict=True)]
    assert_signal(read_waveform(xlsx(tmp_path, Run=[("Time", "U (V)"), *rows])), "U:V")


def test_two_cells_of_whole_numbers_are_not_one_decimal(tmp_path):
    waveform = read_waveform(xlsx(tmp_path, Run=np.c_[CODES, abs(CODES)].tolist()), STEP)
    assert [channel.values.min() for channel in waveform.channels] == [-50, 0]


def test_other_sheets_and_faulty_rows_are_named(tmp_path):
    (warning,) = read_waveform(xlsx(tmp_path, Wet=ROWS, Dry=ROWS)).warnings
    assert warning == "Only sheet Wet is read. Left out: Dry."
    with pytest.raises(CreepageError, match="line 53 has 'lost'"):
        read_waveform(xlsx(tmp_path, Run=[[], [], *ROWS[:50], (98, "lost"), *ROWS[51:]]))
    with pytest.raises(CreepageError, match="over 200 columns"):
        read_waveform(xlsx(tmp_path, Run=np.ones((3, 300)).tolist()), STEP)


def wav(folder, width=2, signal=SIGNAL):
    codes = (signal * 2 ** (8 * width - 1)).clip(max=2 ** (8 * width - 1) - 1).astype(int)
    frames = (int(code + 128 * (width == 1)) % 256**width for code in codes.repeat(2))
    with wave.open(str(folder / "a.wav"), "wb") as file:
        file.setparams((2, width, 500, 0, "NONE", ""))
        file.writeframes(b"".join(frame.to_bytes(width, "little") for frame in frames))
    return folder / "a.wav"


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_wav_gives_fractions_of_full_scale_and_shows_clipping(tmp_path, width):
    assert_signal(read_waveform(wav(tmp_path, width)), "CH1:None CH2:None")
    assert read_waveform(wav(tmp_path, width, SIGNAL + 0.5)).channels[0].clipped


def test_wav_of_floats(tmp_path):
    wavfile.write(tmp_path / "a.wav", 500, SIGNAL.astype(np.float32))
    assert_signal(read_waveform(tmp_path / "a.wav"), "CH1:None")


@pytest.mark.parametrize("lost", [4, 7, 100, 700])
def test_a_cut_file_is_never_passed_as_whole(tmp_path, lost):
    paths = wav(tmp_path), npy(tmp_path, SIGNAL), npz(tmp_path, TEKTRONIX)
    for path in *paths, mat(tmp_path, TEKTRONIX), xlsx(tmp_path, Run=ROWS):
        path.write_bytes(path.read_bytes()[:-lost])
        try:
            assert "cut short" in read_waveform(path, STEP).warnings[0]
        except CreepageError as error:
            assert "cut short" in str(error)
