"""Each maker's text layout, written here with one known signal: 200 samples, 20 µs apart."""

import gzip
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage.errors import CreepageError
from creepage.readers import numbers, reading, text_span
from creepage.readers.reading import read_waveform

STEP = 2e-5
TIMES = np.arange(200) * STEP - 0.001
SIGNAL = np.round(50 * np.sin(np.arange(200) / 7)) / 25


def body(row, times=TIMES, values=SIGNAL):
    return "".join(
        row.format(n=n, t=t, ms=t * 1e3, down=-t * 1e3, v=v, m=v * 1e3, c=round(v * 25)) + "\n"
        for n, (t, v) in enumerate(zip(times, values, strict=True))
    )


def beside(settings, row="{t:15.9f},{v:9.5f},"):
    rows = body(row).splitlines()
    return "".join(f"{(settings[n:] or [',,'])[0]},{text}\n" for n, text in enumerate(rows))


PLAIN = body("{t:.6e},{v:.4f}")
TEK = "Model,MSO44\nHorizontal Units,s\nSample Interval,2e-05\nRecord Length,200\n"
SIDE = ["Record Length,200,", "Sample Interval,2e-05,", ",,", "Source,CH2,", "Vertical Units,A,"]
GW = "Memory Length,200,\nSource,CH1,\nVertical Units,V,\nVertical Scale,1.0E+00,\n"
GW += "Sampling Period,2.0E-05,\nTime,28-Apr-26 03:04:26,\nWaveform Data,\n"
GW_TWO = "".join(f"{line}{line.replace('CH1', 'CH2')}\n" for line in GW.splitlines())
YOKOGAWA = '"Header Size",7\n"TraceName","vac ","iac "\n"BlockSize",200,200\n"VUnit","V","A"\n'
YOKOGAWA += '"HResolution",2.0E-05,2.0E-05\n"HUnit","s","s"\n"Time","12:33:56.1","12:33:56.1"\n\n'
LVM = "LabVIEW Measurement\t\nDecimal_Separator\t.\n***End_of_Header***\t\n\t\n"
SEGMENT = "Channels\t1\t\nSamples\t100\t\nY_Unit_Label\tAmps\t\nX_Dimension\tTime\t\n"
SEGMENT += "Delta_X\t2.0E-5\t\n***End_of_Header***\t\t\nX_Value\tLeak\tComment\n"

LAYOUTS = {
    "bare": (PLAIN, "CH1:None"),
    "plain": ("time,value\n" + PLAIN, "value:None"),
    "brackets": ("Time (ms),I [mA]\n" + body("{ms:.3f},{m:.1f}"), "I:A"),
    "suffixes": ("time_ms,current_mA\n" + body("{ms:.3f},{m:.1f}"), "current:A"),
    "capitals": ("TIME_MS,CURRENT_MA\n" + body("{ms:.3f},{m:.1f}"), "CURRENT:A"),
    "words": ("Time Ms,Current M A\n" + body("{ms:.3f},{m:.1f}"), "Current:A"),
    "slashes": ("t/ms,U/mV\n" + body("{ms:.3f},{m:.1f}"), "U:V"),
    "phases": ("t,phase_a,Channel A\n" + body("{t:.6f},{v},{v}"), "phase_a:None Channel A:None"),
    "letters": ("Zeitachse,A,B\n" + body("{t:.6f},{v},{v}"), "A:None B:None"),
    "half units": ("seconds,current\n" + PLAIN, "current:None"),
    "time last": ("U (V),Time (ms)\n" + body("{v},{ms:.3f}"), "U:V"),
    "pandas": (",time,volts\n" + body("{n},{t:.6f},{v}"), "volts:V"),
    "numpy": ("# Time (ms) I (mA)\n" + body("{ms:.3f} {m:.1f}"), "I:A"),
    "aligned": (body("  {t:12.6f}  {v:9.4f}"), "CH1:None"),
    "remarks": ("Time (ms),U (mV),Note\n---,---\n" + body("{ms:.3f},{m:.1f},ok"), "U:V"),
    "open quote": ("t,U (V),Note\n" + body('{t:.6f},{v},"5 in'), "U:V"),
    "tek beside": (beside(SIDE), "CH2:A"),
    "tek quoted": (beside(['"Record Length",200,"Points"', '"",,'], "{t:.6e},{v}"), "CH1:None"),
    "tek blocks": (
        "Channel,CH1,,Channel,CH2\nVertical Units,V,,Vertical Units,A\nLabels,\n"
        "TIME,CH1,,TIME,CH2\n" + body("{t:.6e},{v},,{t:.6e},{v}"),
        "CH1:V CH2:A",
    ),
    "tek peaks": (
        TEK + "Vertical Units,A,\nLabel,,\nTIME,CH1,CH1 Peak Detect\n" + body("{t:.6e},{v},{v}"),
        "CH1:A CH1 Peak Detect:None",
    ),
    "keysight": (
        "x-axis,1,2\nsecond,Volt,Ampere\n-1.02E-03,,\n" + body("{t:+.6E},{v:+.4E},{v:+.4E}"),
        "1:V 2:A",
    ),
    "infiniium": (
        "Revision:,0\nStart:,0\nPoints:,200\nXInc:,2E-5\nXUnits:,Second\nYUnits:,Volt\n"
        "Min Bandwidth:,0\nData:,\n" + PLAIN,
        "CH1:V",
    ),
    "rigol index": (
        "X,CH1,D7-D0,Start,Increment,\nSequence,Volt,,-1e-03,2e-05\n" + body("{n},{v:.2e},0x00,"),
        "CH1:V",
    ),
    "rigol no index": ("CH2,Start,Increment,\nVolt,-1e-03,2e-05\n" + body("{v:.2e},"), "CH2:V"),
    "rigol early": ("X,CH1\nSecond,Voltage\n" + PLAIN, "CH1:V"),
    "rigol recalled": ("Time,X(CH2),\nSecond,Volt,\n" + body("{t:.6e},{v:.2e},"), "CH2:V"),
    "rigol dho": ("Time(s),CH1V,CH2A\n" + body("{t:.6e},{v},{v}"), "CH1:V CH2:A"),
    "rigol tinc": ("CH4V,t0 =-1.0e-03, tInc = 2.0e-05,\n" + body("{v:.6e},,"), "CH4:V"),
    "rigol 5000": (
        "Time(s),CH1(V),t0 = -1e-03s, tInc = 2e-05s,\n" + body("{t:.6e},{v},,"),
        "CH1:V",
    ),
    "siglent": (
        "Record Length,Analog:200\nSample Interval,CH1:0.00002 CH2:0.00002\n"
        "Vertical Units,CH1:V CH2:A,,\nHorizontal Units,us,,\nSource,CH1,CH2\nSecond,Volt,Volt\n"
        + body("{t: .8f},{v},{v}"),
        "CH1:V CH2:A",
    ),
    "siglent no names": (
        "Sample Rate,50000.0\nHorizontal Scale, 0.0001\nSecond,Volt\n" + PLAIN,
        "CH1:V",
    ),
    "lecroy": (
        "LECROYWS,1,Waveform\nSegments,1,SegmentSize,200\nSegment,TrigTime,TimeSinceSegment1\n"
        "#1,23-Jun-2015 17:36:33,0\nTime,Ampl\n" + PLAIN,
        "Ampl:None",
    ),
    "r&s": ("in s,C1 in V,C2 in A\n" + body("{t:.5E},{v},{v}"), "C1:V C2:A"),
    "r&s hmo": ("[s],CH1[V]\n" + PLAIN, "CH1:V"),
    "picoscope": ("Zeit\tKanal A\n(ms)\t(mV)\n\n" + body("{ms:.6f}\t{m:.4f}"), "Kanal A:V"),
    "yokogawa": (YOKOGAWA + body(",{v:.3E},{v:.3E}"), "vac:V iac:A"),
    "yokogawa timed": (YOKOGAWA + body("{t:.5E},{v:.3E},{v:.3E}"), "vac:V iac:A"),
    "owon": ("Time interval\t:,20.0uS\n\nindex,CH1(mV)\n" + body("{n}, {m:.2f}"), "CH1:V"),
    "owon down": ("#,Time(ms),CH1(mV)\n" + body("{n},{down:.4f},{m:.2f}"), "CH1:V"),
    "hantek": ("#timebase=8(ps)\n,#voltbase=500(uV)\n#size=200\n" + body("{t:.5E},{m}"), "CH1:V"),
    "hantek one row": ("#timebase=4(ms),#voltbase=500(uV)\n" + body("{t:.5E},{m}"), "CH1:V"),
    "hantek retyped": ("Timebase=4(Ms),Voltbase=500(U V)\n" + body("{t:.5E},{m}"), "CH1:V"),
    "spaced units": ("Time [M S],I [M A]\n" + body("{ms:.3f},{m:.1f}"), "I:A"),
    "settings row": ("Timebase: 40 ms,Range 200 mV\n" + PLAIN, "CH1:None"),
    "setting in a name": ("t,I (mA) at U=10 kV\n" + body("{t:.5E},{m}"), "I (mA) at U=10 kV:A"),
    "gw detail": (GW_TWO + body("{t:.6e},{v:.2e},{t:.6e},{v:.2e},"), "CH1:V CH2:V"),
    "gw counts": (GW + body("{c},"), "CH1:V"),
    "gw counts two": (GW_TWO + body("{c}, ,{c}, ,"), "CH1:V CH2:V"),
    "lvm": (LVM + SEGMENT + body("\t{v:.6f}"), "Leak:A"),
    "lvm segments": (
        LVM + "\t\n".join(SEGMENT + body("\t{v}", half, half) for half in np.split(SIGNAL, 2)),
        "Leak:A",
    ),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "Messung ü.csv"

    def run(text, **options):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_waveform(path, **options)

    return run


def assert_signal(waveform):
    assert waveform.interval_s == pytest.approx(STEP, rel=1e-6)
    for channel in waveform.channels:
        np.testing.assert_allclose(channel.values, SIGNAL, atol=1e-9)


SAVINGS = {
    "as written": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text.rstrip("\n"),
    "empty rows": lambda text: text.replace("\n", "\n\n") + "  \n",
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "title": lambda text: text if text.startswith("Lab") else "Arrester 7, run 2\n\n" + text,
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_signal_however_it_is_saved(read, layout, saving):
    text, channels = LAYOUTS[layout]
    waveform = read(SAVINGS[saving](text))
    assert_signal(waveform)
    if saving != "title" or not channels.startswith("CH1:None"):  # A title may pass for a name.
        assert " ".join(f"{c.name}:{c.unit}" for c in waveform.channels) == channels


def test_a_clean_file_has_no_warning_and_keeps_its_start(read):
    waveform = read(beside(SIDE))
    assert (waveform.warnings, waveform.start_s) == ((), -0.001)


def test_quoted_decimal_commas_between_commas(read):
    assert_signal(read("t,U\n" + body('"{t:.6f}","{v:.2f}"').replace(".", ",")))


def test_a_micro_sign_in_a_windows_code_page(read):
    assert_signal(read(("t (µs),U\n" + body("{t:.0f},{v}", TIMES * 1e6)).encode("cp1252")))


def test_values_alone_need_an_interval_and_times_refuse_another(read):
    with pytest.raises(CreepageError, match="--interval"):
        read(body("{v},{v}"))
    assert_signal(read(body("{v},{v}"), interval_s=STEP))
    with pytest.raises(CreepageError, match="own sample interval"):
        read(PLAIN, interval_s=1e-3)


def without(text, *lines):
    return "".join(row for n, row in enumerate(text.splitlines(True), 1) if n not in lines)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (without(PLAIN, 90), "line 90 .* missing"),
        ("t,v\n" + without(PLAIN, *range(50, 120)), "line 51 .* missing"),
        (without(beside(SIDE), *range(50, 70)), "line 50 .* missing"),
        (without(LAYOUTS["rigol index"][0], 50), "sample numbers jump"),
        ("t,v\n" + PLAIN * 2, "goes back on line 202"),
        ("t,v\n" + body("{t:.9f},{v}", np.geomspace(1e-3, 1, 200)), "unevenly"),
        (PLAIN.replace("e-04,-1.9600", "e-04,", 1), r"line \d+ lacks a value"),
        (PLAIN.replace("2.0000\n", "n/a\n", 1), "line 12 has 'n/a'"),
        (PLAIN.replace("2.0000\n", "2,5\n", 1), "line 12 has more numbers"),
        (PLAIN + "Total,3\n", "line 201 has 'Total'"),
        ("Time (ms),U\nabout 0,1.5\n" + PLAIN, "not all numbers"),
        ("time,value\n" + PLAIN.replace(".", ","), "semicolons"),
        ("t;v\n" + "".join(f"{n};{'1.012' if n % 2 else 987}\n" for n in range(9)), "ambiguous"),
        ("Time (weeks),U\n" + PLAIN, "'weeks'"),
        ("t,U (MV)\n" + PLAIN, "megavolts"),
        ("Frequency,A\n(kHz),(dBu)\n" + PLAIN, "spectrum"),
        (beside([*SIDE, "Horizontal Units,Hz,"]), "spectrum"),
        ("X,FFT,Start,Increment\nSequence,dBV,0,50\n" + body("{n},{v}"), "spectrum"),
        ("Segments,2,SegmentSize,100\nTime,Ampl\n" + PLAIN, "sequence"),
        ("time,U,time,I\n" + body("{t},{v},{ms},{v}"), "different times"),
        ("t,I,U\n" + body("{t},{v} mA,{v}"), "hold a unit"),
        ("t,I,U\n" + body('{t},"{m:,.2f}",{v}', values=SIGNAL + 9), "thousands separator"),
        ("t;I;U\n" + body("{t};1'{n:03}.5;{v}"), "thousands separator"),
        (gzip.compress(PLAIN.encode(), mtime=0), "Unpack"),
        (b"PAR1\x15\x04" + PLAIN.encode(), "Parquet"),
        ("t,v\n0,1\n", "fewer than two"),
        ("time,value\n", "no columns of numbers"),
        ("", "empty"),
        (PLAIN.encode("utf-16"), "CSV UTF-8"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_what_cannot_be_trusted_is_refused_with_its_cause(read, text, message):
    with pytest.raises(CreepageError, match=f"^Messung ü.csv: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "samples", "warning"),
    [
        (PLAIN[:-3], 199, "middle of its last row"),
        (PLAIN[:-12], 199, "middle of its last row"),
        (TEK + "TIME,CH1\n" + without(PLAIN, *range(151, 201)), 150, "gives 200"),
        (beside([*SIDE, "Pt Fmt,ENV,"]), 200, "peak-detect"),
        ("t,v\n" + body("{t:.4f},{v}"), 200, "rounded"),
        ("time,v\n" + body("{ms:.3f},{v}"), 200, "taken as seconds"),
        (TEK + "TIME,CH1\n" + body("{t},{v}", TIMES * 2), 200, "header gives an interval"),
        (LAYOUTS["lvm segments"][0], 200, "2 segments"),
    ],
    ids=lambda value: value if len(str(value)) < 40 else "",
)
def test_doubts_are_warned_of(read, text, samples, warning):
    waveform = read(text)
    assert waveform.samples == samples
    assert warning in " ".join(waveform.warnings)


@pytest.mark.parametrize("beyond", ["∞", "inf", "Infinity", "9.9E+37"])
def test_over_range_samples_are_held_at_the_extremes_and_marked(read, beyond):
    (channel,) = read(PLAIN.replace("2.0000\n", f"{beyond}\n")).channels
    assert channel.clipped
    np.testing.assert_allclose(channel.values, SIGNAL.clip(-1.96, 1.96))


def test_many_blocks_keep_their_order_and_line_numbers(read, monkeypatch):
    monkeypatch.setattr(text_span, "_BLOCK_BYTES", 500)
    rows = [f"{n * STEP:.5f};{n / 8}\r\n".replace(".", ",") for n in range(3000)]
    np.testing.assert_array_equal(read("".join(rows)).channels[0].values, np.arange(3000) / 8)
    rows[2500] = "0,05;1.250\r\n"
    with pytest.raises(CreepageError, match=r"line 2501 has '1\.250'"):
        read("".join(rows))


def test_rows_that_get_shorter_all_fit(read, monkeypatch):
    monkeypatch.setattr(text_span, "_BLOCK_BYTES", 500)
    rows = [f"{n * STEP:.5f},{n:.{30 if n < 200 else 0}f}\n" for n in range(3000)]
    np.testing.assert_array_equal(read("".join(rows)).channels[0].values, np.arange(3000))


def test_too_many_samples_are_refused(read, monkeypatch):
    monkeypatch.setattr(numbers, "MAX_SAMPLES", 150)
    with pytest.raises(CreepageError, match="over 150 samples"):
        read(PLAIN)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_MB", 0.001)
    with pytest.raises(CreepageError, match="limit"):
        read(PLAIN)


@given(
    values=st.lists(st.floats(-1e9, 1e9), min_size=3, max_size=300),
    step=st.sampled_from([1e-9, 4e-6, 1 / 44100, 0.5]),
    separator=st.sampled_from([",", ", ", ";", "\t", " "]),
    mark=st.sampled_from(".,"),
)
def test_any_values_come_back_exactly(read, values, step, separator, mark):
    mark = "." if "," in separator else mark
    rows = (f"{n * step!r}{separator}{v!r}\n".replace(".", mark) for n, v in enumerate(values))
    waveform = read(f"time{separator}value\n" + "".join(rows))
    assert waveform.channels[0].values.tolist() == values
    assert waveform.interval_s == pytest.approx(step)


@given(
    count=st.integers(500, 3000),
    step=st.floats(1e-9, 1e-3),
    trigger=st.floats(0, 1),
    digits=st.integers(2, 7),
)
def test_times_cut_to_few_digits_are_not_taken_for_gaps(read, count, step, trigger, digits):
    times = (np.arange(count) - trigger * count) * step
    waveform = read("time,v\n" + "".join(f"{t:.{digits}E},1\n" for t in times))
    assert waveform.interval_s == pytest.approx(step, rel=10.0**-digits + 1e-9)


@given(
    layout=st.sampled_from(sorted(LAYOUTS)),
    edits=st.lists(
        st.tuples(
            st.integers(0, 400), st.integers(0, 9), st.text(',;\t "\r\n\0.-e09:(', max_size=4)
        )
    ),
    length=st.integers(1, 5000),
)
def test_damaged_text_ends_in_finite_samples_or_a_message(read, layout, edits, length):
    text = LAYOUTS[layout][0][:length]
    for at, cut, typed in edits:
        text = text[:at] + typed + text[at + cut :]
    try:
        waveform = read(text)
    except CreepageError as error:
        assert str(error).startswith("Messung ü.csv: ")
    else:
        assert all(np.isfinite(channel.values).all() for channel in waveform.channels)


@pytest.mark.parametrize(
    ("label", "unit", "scale"),
    [
        ("I (mA) CH1", "A", 1e-3),
        ("Shunt [V] CH1", "V", 1),
        ("mv_shunt", "V", 1e-3),
        ("leak_uA_raw", "A", 1e-6),
        ("currentmA", "A", 1e-3),
        ("main_leak", None, 1),
    ],
)
def test_a_unit_is_found_anywhere_in_its_label(read, label, unit, scale):
    (channel,) = read(f"time,{label}\n{PLAIN}").channels
    assert channel.unit == unit
    np.testing.assert_allclose(channel.values, SIGNAL * scale)


@pytest.mark.parametrize(("top", "row"), [("0,1", "{t},{v}"), (",0,1", "{n},{t},{v}")])
def test_the_column_numbers_of_pandas_are_no_sample(read, top, row):
    (channel,) = read(f"{top}\n{body(row, TIMES - TIMES[0])}").channels
    np.testing.assert_allclose(channel.values, SIGNAL)


@pytest.mark.parametrize("name", ["Id", "Nº", "Messpunkt", "X", "Scan"])
def test_row_numbers_are_not_times(read, name):
    text = f"{name},CH1,CH2\n" + body("{n},{v},{v}")
    with pytest.raises(CreepageError, match="--interval"):
        read(text)
    assert_signal(read(text, interval_s=STEP))


def stamped(form, step=STEP, separator=",", values=SIGNAL):
    start = datetime(2025, 1, 31, 23, 59, 59, 998_000, UTC)
    stamps = (start + timedelta(seconds=n * step) for n in range(len(values)))
    rows = (f"{at:{form}}{separator}{value}\n" for at, value in zip(stamps, values, strict=True))
    return f"{'Taken' + separator * (1 + form.count(separator))}U (V)\n" + "".join(rows)


@pytest.mark.parametrize(
    ("form", "separator"),
    [
        ("%Y-%m-%d %H:%M:%S.%f000", ","),
        ("%Y-%m-%dT%H:%M:%S.%f+01:00", ","),
        ("%m/%d/%Y %I:%M:%S.%f %p", ","),
        ("%d.%m.%Y;%H:%M:%S,%f", ";"),
        ("%H:%M:%S:%f", "\t"),
    ],
)
def test_clock_stamps_give_the_interval_across_midnight(read, form, separator):
    text = stamped(form, separator=separator)
    waveform = read(text)
    assert_signal(waveform)
    assert waveform.warnings == ()
    with pytest.raises(CreepageError, match=r"line 90 .* missing"):
        read(without(text, 90))


def test_a_coarse_clock_needs_many_ticks_and_yields_to_a_given_interval(read):
    with pytest.raises(CreepageError, match="--interval"):
        read(stamped("%H:%M:%S"))
    assert_signal(read(stamped("%H:%M:%S"), interval_s=STEP))
    waveform = read(stamped("%H:%M:%S", 0.25, values=np.tile(SIGNAL, 5)))
    assert waveform.interval_s == pytest.approx(0.25, rel=0.01)


def test_a_row_with_no_stamp_is_named(read):
    with pytest.raises(CreepageError, match="line 102 has no time of day"):
        read(stamped("%H:%M:%S.%f").replace("00:00:00.000000", "?"))


def test_times_that_may_be_day_numbers_are_warned_of(read):
    text = "time,v\n" + body("{t:.9f},{v}", 45_688 + np.arange(200) / 86_400)
    assert "taken as seconds" in read(text).warnings[0]


def test_a_unit_in_another_encoding_is_warned_of(read):
    assert "not UTF-8" in read(("t,I (мА)\n" + PLAIN).encode("cp1251")).warnings[0]


def test_a_first_sample_of_one_at_time_zero_is_kept(read):
    assert read("0,1\n0.001,2\n0.002,4\n").samples == 3


@pytest.mark.parametrize("value", ["", "NaN"])
def test_a_first_row_with_no_value_is_not_dropped_silently(read, value):
    assert "1 left out" in read(f"time,volts\n-1.02e-03,{value}\n{PLAIN}").warnings[0]
