import random
from dataclasses import replace

import numpy as np
import pytest

from creepage import CreepageError
from creepage.campaign import series_file
from creepage.campaign.records import Entry, Series
from creepage.campaign.series_file import CHECKPOINT, SeriesFile, check_series, series_on_disk
from creepage.monitoring import overview
from creepage.monitoring.analyser import BINS_MA, count_surges
from creepage.monitoring.course import CourseRecorder
from creepage.monitoring.monitor import Monitor
from creepage.monitoring.series import SeriesWriter, add_series, circuit_of_series, stored_series
from creepage.waveform import Channel, Waveform

SERIES = Series(
    run="R0001",
    voltage_kv=8,
    mains_hz=50,
    series_ohm=400,
    shunt_ohm=10,
    current_gain=0.1,
    voltage_gain=1000,
    bins_ma=list(BINS_MA),
)


def surging(seed, hz=50):
    """One second whose half cycles have peaks from 0.3 to 300 mA."""
    angle = 2 * np.pi * hz * np.arange(4_000) / 4_000
    peaks = np.exp(np.random.default_rng(seed).uniform(np.log(3e-4), np.log(0.3), 2 * hz))
    amperes = peaks[(angle // np.pi).astype(int)] * np.sin(angle) ** 3
    channels = Channel("current", "A", amperes), Channel("voltage", "V", 11_300 * np.sin(angle))
    return Waveform(channels, 1 / 4_000)


def record(campaign, seconds, **changes):
    series = add_series(campaign, replace(SERIES, **changes))
    writer, monitor = SeriesWriter(campaign, series, "C0001"), Monitor(circuit_of_series(series))
    results = [monitor.add(at, surging(at, int(series.mains_hz))) for at in range(seconds)]
    for result in results:
        writer.add(result, 7.99)
    return writer, monitor, results


@pytest.mark.parametrize(("every_cycle", "error"), [(True, 1e-6), (False, 1e-3)])
def test_records_come_back_across_chunks(campaign, monkeypatch, every_cycle, error):
    monkeypatch.setattr(series_file, "CHUNK_BYTES", 500)
    monkeypatch.setattr(overview, "MOST_POINTS", 4)
    writer, live, results = record(campaign, 19, every_cycle=every_cycle)
    stored, expected = stored_series(campaign, "R0001"), overview.Overview()
    recorder = CourseRecorder(50)
    for result, back in zip(results, stored.records(), strict=True):
        same = ("surges", "events", "began", "stage", "arcing_cycles", "ends_live")
        assert [getattr(back.result, name) for name in same] == [getattr(result, n) for n in same]
        assert back.result.rms == pytest.approx(result.rms, rel=error)
        assert back.result.harmonics.third == pytest.approx(result.harmonics.third, rel=error)
        assert back.measured_kv == pytest.approx(7.99, rel=error)
        expected.add(result)
        recorder.add(result)
    totals = stored.counted()[0].totals()
    for name, value in live.totals().items():
        assert totals[name] == pytest.approx(value, rel=error, abs=0.01 * name.endswith("_s"))
    for point, wanted in zip(stored.trend(), expected.points, strict=True):
        assert vars(point) == pytest.approx(vars(wanted), rel=1e-3)
    for name in ("rms_ma", "peak_ma", "charge_c", "third_pct"):
        found, wanted = (getattr(c, name) for c in (stored.course_in_brief(), recorder.course()))
        assert found == pytest.approx(wanted, rel=1e-3)
    header = SeriesFile(writer.file.path).header
    assert (header.series, header.specimen, header.coating) == (writer.series, "A1", "C0001")
    assert series_on_disk(campaign.folder) == ["T0001"]


@pytest.mark.parametrize("hz", [50, 60])
def test_a_second_in_brief_takes_80_bytes_and_places_each_surge_within_5_percent(campaign, hz):
    writer, _, results = record(campaign, 12, every_cycle=False, mains_hz=hz)
    before = writer.file.size
    writer.add(results[-1], 8)
    assert writer.file.size - before == 80
    campaign.amend(writer.series, "It was 7 Ω", shunt_ohm=7, current_gain=1 / 7)
    for result, back in zip(results, stored_series(campaign, "R0001").records(), strict=False):
        peaks_ma = result.cycles.surge_peaks_ma / 0.7
        least, found, most = (
            np.cumsum(counts[::-1])
            for counts in (
                count_surges(peaks_ma / 1.05, BINS_MA),
                back.result.surges,
                count_surges(peaks_ma * 1.05, BINS_MA),
            )
        )
        assert (least <= found).all() and (found <= most).all()


def test_a_torn_last_block_is_left_out_and_written_over(campaign):
    writer, _, results = record(campaign, 2)
    path, whole = writer.file.path, writer.file.size
    writer.add(results[-1], 8)
    content = path.read_bytes()
    holed = content[:whole] + bytes(200) + content[whole + 200 :]
    for torn in (holed, *(content[:size] for size in range(whole + 1, len(content), 79))):
        path.write_bytes(torn)
        file = check_series(campaign, writer.series)
        assert (file.size, file.torn_bytes) == (whole, len(torn) - whole)
    SeriesWriter(campaign, writer.series, None).add(results[-1], 8)
    assert path.read_bytes() == content


def test_damage_is_reported_up_to_the_checkpoint(campaign):
    writer, _, _ = record(campaign, 3)
    campaign.log(Entry("R0001", "", CHECKPOINT, 0, "me", {"sizes": {"T0001": writer.file.size}}))
    path, dice = writer.file.path, random.Random(0)
    content = path.read_bytes()
    spoilt = [content[:-1], content[:40], b"", content[:-240] + content[-80:] + content[-240:-80]]
    for place in (*range(0, 30, 2), *dice.sample(range(len(content)), 100)):
        spoilt.append(flipped := bytearray(content))
        flipped[place] ^= 1 << dice.randrange(8)
    for each in spoilt:
        path.write_bytes(each)
        with pytest.raises(CreepageError, match=r"Series T0001 .* backup"):
            check_series(campaign, writer.series)
    path.unlink()
    with pytest.raises(CreepageError, match="is missing"):
        check_series(campaign, writer.series)
