import shutil
from dataclasses import replace

import numpy as np
import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign import series_file
from creepage.campaign.backup import backup
from creepage.campaign.losses import write_off
from creepage.campaign.rebuild import rebuild
from creepage.campaign.records import Entry, Series
from creepage.campaign.series_file import CHECKPOINT, open_series
from creepage.campaign.verify import verify
from creepage.monitoring import series_summary
from creepage.monitoring.circuit import circuit_of_series
from creepage.monitoring.disk_space import estimate_bytes
from creepage.monitoring.samples import SampleWriter, stored_samples
from creepage.monitoring.series import SeriesWriter, stored_series
from creepage.monitoring.stress import Stress
from creepage.monitoring.zoom import SeriesTrend
from creepage.waveform import Channel, Waveform
from tests.monitoring.long_tests import FOG, PLATE, cycles, feed, new_monitor, store


def two_levels(campaign, series, gain=1.0):
    """With bursts, a time without current, a trip and an interruption."""
    monitor, dice = new_monitor(series), np.random.default_rng(2)
    rms_ma = np.concatenate([dice.uniform(1, 40, 300), cycles((0, 4), (45, 3), (0, 2.3))])
    results = feed(monitor, gain * rms_ma, share=cycles((1, 13), (0, 2.3)), arcs=True)
    higher = replace(series, voltage_kv=series.voltage_kv + 0.25)
    monitor.use_circuit(circuit_of_series(higher))
    later = feed(monitor, gain * dice.uniform(1, 30, 400), 100)
    if campaign:
        store(campaign, series, results)
        store(campaign, higher, later)
    return monitor


def assert_same_totals(found, wanted, but=()):
    for name in wanted.keys() - but:
        seconds = 0.02 * name.endswith("_s")
        near = wanted[name] and pytest.approx(wanted[name], rel=2e-3, abs=seconds)
        assert found[name] == near, name


@pytest.mark.parametrize("series", [PLATE, FOG, replace(PLATE, every_cycle=True)])
def test_several_series_count_as_the_test_did(campaign, monkeypatch, series):
    monkeypatch.setattr(series_file, "CHUNK_BYTES", 700)
    live = two_levels(campaign, series)
    stored = stored_series(campaign, "R0001")
    monitor, stress = stored.counted()
    assert_same_totals(monitor.totals(), live.totals())
    assert (stress.voltage_fault(3, flashed=False), stress.usual_share) == ("", 1)
    assert list(stored.sizes) == ["T0001", "T0002"]
    given, _ = stored.counted(new_monitor(series))
    assert (given.circuit, given.totals()) == (circuit_of_series(series), monitor.totals())


@pytest.mark.parametrize("series", [PLATE, FOG])
@pytest.mark.parametrize(("current", "voltage"), [(1.4, 1), (0.3, 1.1), (200, 1), (1, 0.1)])
def test_a_correction_counts_the_same_in_bulk_and_one_by_one(campaign, series, current, voltage):
    two_levels(campaign, series)
    for each in campaign.all(Series):
        campaign.amend(each, "Measured", current_gain=0.02 * current, voltage_gain=1000 * voltage)
    stored, monitor = stored_series(campaign, "R0001"), new_monitor(series)
    stress = Stress(monitor.circuit)
    for record in stored.records():
        stress.circuit = circuit_of_series(stored.parts[record.result.time_s > 99].series)
        monitor.restore(record.result)
        stress.add(record)
    quick, its_stress = stored.counted()
    assert_same_totals(quick.totals(), monitor.totals(), but={"voltage_v"})
    assert its_stress.usual_share == stress.usual_share
    assert its_stress.steady_kv == pytest.approx(stress.steady_kv)
    assert its_stress.voltage_fault(3, flashed=False) == stress.voltage_fault(3, flashed=False)


@pytest.mark.parametrize("gain", [0.5, 1.3, 1.4])
def test_a_corrected_shunt_gives_what_the_right_one_would_have(campaign, gain):
    two_levels(campaign, PLATE)
    for each in campaign.all(Series):
        campaign.amend(each, "Measured", current_gain=0.02 * gain)
    found = stored_series(campaign, "R0001").counted()[0].totals()
    wanted = two_levels(None, PLATE, gain).totals()
    assert_same_totals(found, wanted, but={"surges_seen", "first_danger_s", "first_forecast_s"})
    assert ("over the limit" in found["first_events_s"]) == (gain == 1.4)
    assert found["surges_seen"] == pytest.approx(wanted["surges_seen"], abs=12)


def test_an_earlier_series_that_is_cut_short_is_found(campaign):
    two_levels(campaign, PLATE)
    for id, size in stored_series(campaign, "R0001").sizes.items():
        campaign.log(Entry("R0001", "", CHECKPOINT, 0, "me", {"sizes": {id: size}}))
    path = campaign.folder / "series" / "T0001.series"
    path.write_bytes(path.read_bytes()[:-82])
    assert list(verify(campaign).bad_files) == ["series/T0001.series"]


@pytest.mark.parametrize("hz", [50, 60])
@pytest.mark.parametrize("every_cycle", [False, True])
def test_the_estimate_is_a_little_over_the_size(campaign, hz, every_cycle):
    series = replace(PLATE, mains_hz=hz, every_cycle=every_cycle)
    results = feed(new_monitor(series), cycles((40, 4), hz=hz), arcs=True)
    writer = store(campaign, series, results[:2])
    before = writer.file.size
    writer.add(results[2], 4.5)
    estimate = estimate_bytes(1000, bins=8, mains_hz=hz, every_cycle=every_cycle) / 1000
    assert 1 <= estimate / (writer.file.size - before) < 1.15
    assert every_cycle or estimate * 3600 * 1000 < 300e6


@pytest.fixture
def hour(campaign, monkeypatch):
    """1,000 s at 5 mA, with a surge at 333 s, a gap of 0.3 s at 500 s, and one of an hour."""
    monkeypatch.setattr(series_summary, "PAGE_FRAMES", 128)
    monkeypatch.setattr(series_summary, "ROW_FRAMES", 8)
    _, quiet, surge, *_ = feed(new_monitor(PLATE), cycles((5, 2.5), (50, 0.1), (5, 1)))
    times = np.arange(1000.0) + 0.3 * (np.arange(1000) >= 500) + 3600 * (np.arange(1000) >= 700)
    results = [replace(surge if at == 333 else quiet, time_s=at) for at in times.tolist()]
    return store(campaign, PLATE, results), results


def figures(trend, *view):
    course = trend.between(*view)
    return np.array([course.start_s, course.end_s, course.peak_ma, course.rms_ma, course.charge_c])


def test_the_trend_keeps_peaks_gaps_and_charge_at_every_zoom(campaign, hour):
    trend, (_, results) = SeriesTrend(campaign, "R0001"), hour
    assert trend.duration_s == pytest.approx(4600.3)
    for from_s, to_s, points in [(0, 5000, 20), (-5, 9e9, 300), (0, 5000, 2000), (300, 4400, 999)]:
        course = trend.between(from_s, to_s, points)
        assert len(course.start_s) <= points + 3
        assert np.nanmax(course.peak_ma) == pytest.approx(results[333].highest_ma)
        assert course.gaps == pytest.approx(np.array([[500, 500.3], [700.3, 4300.3]]))
        assert np.isnan(course.peak_ma).sum() == 2
        charge_c = sum(each.positive_c + each.negative_c for each in results if each.time_s < to_s)
        assert course.charge_c[-1] == pytest.approx(charge_c, rel=1e-3)
    one = trend.between(333.2, 333.8, 500)
    assert (one.start_s.tolist(), one.peak_ma[0]) == ([333], pytest.approx(70.7, rel=0.01))
    assert not any(len(trend.between(at, at + 9, 50).start_s) for at in (-20, 2000, 9000))


def test_the_trend_follows_new_records_new_series_and_corrections(campaign, hour):
    (writer, results), trend = hour, SeriesTrend(campaign, "R0001")
    writer.append([(replace(results[0], time_s=5000 + at), 4.5) for at in range(200)])
    store(campaign, replace(PLATE, current_gain=0.1), [replace(results[0], time_s=5200)])
    campaign.amend(writer.series, "Measured", current_gain=0.04)
    trend.refresh()
    assert trend.duration_s == 5201
    assert trend.between(5199, 5201, 9).rms_ma == pytest.approx([10, 5], rel=1e-3)
    fresh = SeriesTrend(campaign, "R0001")
    np.testing.assert_array_equal(figures(trend, 0, 6000, 50), figures(fresh, 0, 6000, 50))


def test_a_damaged_summary_is_made_again(campaign, hour):
    path, dice = campaign.folder / "cache" / "T0001.summary", np.random.default_rng(0)
    content, right = path.read_bytes(), figures(SeriesTrend(campaign, "R0001"), 0, 5000, 200)
    spoilt = [b"", content[:5], content[:-9], bytes(len(content))]
    for place in (0, 3, 5, *dice.integers(0, len(content), 12)):
        spoilt.append(flipped := bytearray(content))
        flipped[place] ^= 0x40
    for each in spoilt:
        path.write_bytes(each)
        np.testing.assert_array_equal(figures(SeriesTrend(campaign, "R0001"), 0, 5000, 200), right)
        assert path.read_bytes() == content


def test_a_summary_of_records_that_were_replaced_is_not_used(campaign, hour):
    (writer, results), path = hour, campaign.folder / "cache" / "T0001.summary"
    stale = path.read_bytes()
    writer.file.path.write_bytes(writer.file.path.read_bytes()[: -82 * 800])
    SeriesWriter(campaign, writer.series, None).append(
        [(replace(results[0], time_s=at), 4.5) for at in range(200, 900)]
    )
    path.write_bytes(stale)
    course = SeriesTrend(campaign, "R0001").between(0, 5000, 50)
    assert course.peak_ma.max() < 8 and not len(course.gaps)


def test_damage_in_the_series_is_a_gap_until_it_is_restored(campaign, hour):
    path = hour[0].file.path
    content = path.read_bytes()
    path.write_bytes(content[: -82 * 900 + 20] + b"??" + content[-82 * 900 + 22 :])
    shutil.rmtree(campaign.folder / "cache")
    for view in ((0, 400, 20), (90, 110, 100)):
        assert SeriesTrend(campaign, "R0001").between(*view).gaps.tolist() == [[100, 101]]
    path.write_bytes(content)
    assert not len(SeriesTrend(campaign, "R0001").between(0, 400, 20).gaps)


def raw_block(kind="<i2", samples=5000, seed=0):
    content = np.random.default_rng(seed).bytes(samples * np.dtype(kind).itemsize)
    current = Channel("current", "V", np.frombuffer(content, kind), 3e-4, -0.1, clipped=True)
    sine = (20_000 * np.sin(np.arange(samples) / 30)).astype(np.int16)
    return Waveform((current, Channel("voltage", "V", sine, 3e-4)), 1e-4)


def test_every_sample_comes_back_as_it_was(campaign, monkeypatch):
    monkeypatch.setattr(series_file, "CHUNK_BYTES", 5000)
    series = store(campaign, PLATE, []).series
    kinds = ("i1", "u1", "<i2", ">i2", "<u2", "<i4", "<f4", "<f8")
    blocks = [raw_block(kind, samples) for kind in kinds for samples in (1, 3001)]
    for at, block in enumerate(blocks):
        SampleWriter(campaign, series).add(at / 3, block)
    found = stored_samples(open_series(campaign, series, samples=True))
    for at, (block, (time_s, back)) in enumerate(zip(blocks, found, strict=True)):
        assert (time_s, back.interval_s) == (at / 3, 1e-4)
        for given, read in zip(block.channels, back.channels, strict=True):
            np.testing.assert_array_equal(read.codes, given.codes)
            assert vars(read) | {"codes": 0} == vars(given) | {"codes": 0}


def test_samples_are_verified_backed_up_rebuilt_and_written_off(campaign, tmp_path):
    writer, saved = SampleWriter(campaign, store(campaign, PLATE, []).series), tmp_path / "saved"
    name = "series/T0001-samples.series"
    for at in range(2):
        writer.add(at, raw_block(seed=at))
        campaign.log(Entry("R0001", "", CHECKPOINT, 0, "me", {"sizes": writer.sizes}))
        found = backup(campaign, saved, update=at > 0, recheck=False)
        assert (found.problems, found.leftovers) == ([], [])
    content = writer.file.path.read_bytes()
    assert (saved / name).read_bytes() == content
    for spoilt in (content[:-2000], content[:2000] + b"??" + content[2002:]):
        writer.file.path.write_bytes(spoilt)
        assert list(verify(campaign).bad_files) == [name]
    with pytest.raises(CreepageError, match="is sound"):
        write_off(campaign, ["T0001"], "Lost")
    write_off(campaign, ["T0001-samples"], "Lost")
    assert verify(campaign).problems == []
    for lost in ("campaign.sqlite", "campaign.jsonl"):
        (saved / lost).unlink()
    assert rebuild(saved).verification.problems == []
    with open_campaign(saved) as rebuilt:
        (series,) = rebuilt.all(Series)
        assert len(list(stored_samples(open_series(rebuilt, series, samples=True)))) == 2
