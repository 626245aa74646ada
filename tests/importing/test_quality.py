import numpy as np
import pytest
from scipy.io import savemat, wavfile

from calibration.amend_gains import FAULT_LIFTED, amend_divider
from creepage import CreepageError, open_campaign
from creepage.analysis.clipping import has_flat_peaks
from creepage.analysis.metrics import measure
from creepage.campaign.dataset import exclude, labelled
from creepage.campaign.listing import listing, with_metrics
from creepage.campaign.records import Capture, Status
from creepage.importing.scope_file import Wiring, read_scope_file
from creepage.waveform import Channel
from tests.analysis.signals import angles
from tests.importing.test_files import load, scope_file, stored

RATE = 10e3
ANGLE = angles(rate=RATE)
NOISE = np.random.default_rng(0).normal(size=len(ANGLE))
CURRENT = np.sin(ANGLE + 1) + 0.15 * np.sin(3 * ANGLE) + 0.002 * NOISE
VOLTAGE = 10 * np.sqrt(2) * np.sin(ANGLE)
HEADER = "file,specimen,coating,voltage_kv,shunt_ohm,esdd_mg_cm2"
BOTH = f"{HEADER},channel,voltage_channel,divider_ratio"


def save(path, *columns, above=""):
    names = ",".join(f"CH{number} (V)" for number in range(1, len(columns) + 1))
    table = np.transpose([np.arange(len(columns[0])) / RATE, *columns])
    np.savetxt(path, table, "%.6f", ",", header=f"{above}Time (s),{names}", comments="")
    return path


@pytest.mark.parametrize(
    ("current", "voltage", "fault"),
    [
        (CURRENT, VOLTAGE, ""),
        (CURRENT, VOLTAGE * 1.03 + 2, ""),
        (CURRENT.clip(-0.8, 0.8), VOLTAGE, "clipped: the current"),
        (CURRENT, VOLTAGE.clip(None, 12), "clipped: the voltage"),
        (0.002 * NOISE + 0.005 * np.sin(ANGLE), VOLTAGE, "open lead"),
        (0 * NOISE, VOLTAGE, "open lead"),
        (15 * NOISE, VOLTAGE, "no mains"),
        (-CURRENT, VOLTAGE, "Reversed lead"),
        (CURRENT, VOLTAGE * 1.18, "voltage out of tolerance: 11.8 kV"),
        (0.002 * NOISE, None, "open lead"),
        (NOISE, None, "no mains"),
    ],
)
def test_a_faulty_record_is_kept_out_of_the_dataset(tmp_path, current, voltage, fault):
    save(tmp_path / "a.csv", current, *([] if voltage is None else [voltage]))
    plan = load(tmp_path, ["a.csv,A,c,10,1e4,0.1,1" + ",2,1000" * (voltage is not None)], BOTH)
    (capture,) = stored(tmp_path, Capture)
    assert capture.status_reason.startswith(fault)
    assert capture.flags == [capture.status_reason] * bool(fault)
    assert plan.excluded == (capture.status is Status.EXCLUDED) == bool(fault)


def test_a_clipped_record_is_listed_without_figures(tmp_path):
    save(tmp_path / "a.csv", CURRENT.clip(-0.8, 0.8))
    load(tmp_path, ["a.csv,A,c,10,1e4,0.1"])
    with open_campaign(tmp_path / "campaign") as campaign:
        (row,) = with_metrics(campaign, listing(campaign))
    assert row["rms_a"] is row["peak_a"] is row["thd"] is None


def test_quantised_peaks_are_told_from_clipped_ones():
    rng = np.random.default_rng(2)
    for _ in range(400):
        angle = angles(rng.choice([50, 49.9]), rng.choice([1e4, 5e4]), 0.2, rng.uniform(0, 7))
        shape = np.sin(angle) + rng.uniform(-0.3, 0.3) * np.sin(3 * angle)
        levels = rng.choice([4, 20, 100, 2000, 1e6])
        codes = np.rint(levels * shape + rng.choice([0, 0.3, 2]) * rng.normal(size=len(angle)))
        assert not has_flat_peaks(Channel("", None, codes.repeat(rng.choice([1, 8]))))
        assert not has_flat_peaks(Channel("", None, codes.clip(0)))
        if levels >= 100:
            assert has_flat_peaks(Channel("", None, codes.clip(np.rint(0.6 * codes.min()))))


def test_a_corrected_row_replaces_an_excluded_capture(tmp_path):
    save(tmp_path / "a.csv", -CURRENT, VOLTAGE)
    save(tmp_path / "b.csv", np.sin(8 * ANGLE))
    header = f"{BOTH},probe_ratio,Mains frequency (Hz)"
    assert load(tmp_path, ["a.csv,A,c,10,1e4,,1,2,1000", "b.csv,A,c,10,1e4"], header).excluded == 2
    lines = ["a.csv,A,c,10,1e4,,1,2,1000,-1", "b.csv,A,c,10,1e4,,,,,,400"]
    plan = load(tmp_path, lines, header)
    assert (plan.added, plan.excluded) == ({"captures": 2}, 0)
    assert not load(tmp_path, lines, header).added


def test_a_corrected_divider_lifts_the_fault(tmp_path):
    save(tmp_path / "a.csv", CURRENT, VOLTAGE)
    load(tmp_path, ["a.csv,A,c,10,1e4,0.1,1,2,100"], BOTH)
    with open_campaign(tmp_path / "campaign", write=True) as campaign:
        amend_divider(campaign, 100, 1000, "mistyped")
    (capture,) = stored(tmp_path, Capture)
    assert (capture.flags, capture.status_reason) == ([], FAULT_LIFTED)


def test_headings_are_understood_or_named(tmp_path):
    scope_file(tmp_path / "a.csv", 1)
    header = (
        "File name,Specimen,Voltage (V),Shunt (kΩ),ESDD (µg/cm²),RH (%),Temp (C),Probe ratio,Bay"
    )
    plan = load(tmp_path, ["a.csv,A,9500,100,50,85,21.5,10x,3"], header)
    assert "not used: Bay." in plan.summary
    with open_campaign(tmp_path / "campaign") as campaign:
        (row,) = labelled(campaign)
        peak_a = measure(campaign.waveform(row.capture)).peak_a
    assert (row.capture.humidity_pct, row.capture.temperature_c) == (85, 21.5)
    assert (row.capture.voltage_kv, row.wash.esdd_mg_cm2) == (9.5, 0.05)
    assert peak_a == pytest.approx(10 * (1 / 100e3 + 1 / 10e6))


def test_a_second_import_adds_conditions_but_no_second_scale(tmp_path):
    scope_file(tmp_path / "a.csv", 1)
    load(tmp_path, ["a.csv,A,c,10,1e4,0.1"])
    assert load(tmp_path, ["a.csv,A,c,10,1e4,0.1,70"], f"{HEADER},RH").added == {"conditions": 1}
    assert stored(tmp_path, Capture)[0].humidity_pct == 70
    with pytest.raises(CreepageError, match="W000001, with another probe"):
        load(tmp_path, ["a.csv,A,c,10,1e4,0.1,10"], f"{HEADER},probe")
    with open_campaign(tmp_path / "campaign", write=True) as campaign:
        exclude(campaign, "W000001", "no probe")
    assert load(tmp_path, ["a.csv,A,c,10,1e4,0.1,10"], f"{HEADER},probe").added == {"captures": 1}


@pytest.mark.parametrize(
    ("options", "amperes_per_volt"),
    [
        ({"channel": "2"}, 1.01e-5),
        ({"channel": "1"}, 1.1e-5),
        ({"channel": "2", "probe_ratio": 10}, 1.01e-5),
        ({"channel": "1", "probe_ratio": 10}, 1.01e-4),
        ({"channel": "2", "probe_ratio": 1, "probe_setting": 10}, 1.1e-6),
        ({"channel": "2", "probe_ratio": 1}, None),
    ],
)
def test_the_probe_in_a_files_header_counts_once(tmp_path, options, amperes_per_volt):
    path = save(tmp_path / "a.csv", np.sin(ANGLE), np.sin(ANGLE), above="Probe Attenuation,1,10X\n")
    wiring = Wiring(shunt_ohm=100e3, **options)
    if amperes_per_volt is None:
        with pytest.raises(CreepageError, match="probe_setting"):
            read_scope_file(path, wiring)
    else:
        peak_a = measure(read_scope_file(path, wiring).waveform).peak_a
        assert peak_a == pytest.approx(amperes_per_volt)


def test_a_wav_file_needs_its_full_scale(tmp_path):
    wavfile.write(tmp_path / "a.wav", int(RATE), (2**14 * np.sin(ANGLE)).astype(np.int16))
    with pytest.raises(CreepageError, match="full scale"):
        read_scope_file(tmp_path / "a.wav", Wiring(shunt_ohm=1e4))
    found = read_scope_file(tmp_path / "a.wav", Wiring(unit="2.5 mA")).waveform
    assert measure(found).peak_a == pytest.approx(1.25e-3, rel=1e-3)


def records(count, samples):
    rng = np.random.default_rng(1)
    angle = angles(rate=2000, duration_s=samples / 2000)
    peaks = np.linspace(1, 2, count)[:, None]
    return peaks * np.sin(angle) + 0.01 * rng.normal(size=(count, samples))


@pytest.mark.parametrize("ending", ["csv", "npy", "mat"])
@pytest.mark.parametrize("shape", [(3, 400), (30, 400), (300, 120), (250, 220)])
@pytest.mark.parametrize("in_rows", [True, False])
def test_a_matrix_is_read_as_records(tmp_path, ending, shape, in_rows):
    matrix, path = records(*shape), tmp_path / f"m.{ending}"
    writers = {
        "csv": lambda values: np.savetxt(path, values, "%.6f", ","),
        "npy": lambda values: np.save(path, values),
        "mat": lambda values: savemat(path, {"leak": values}),
    }
    writers[ending](matrix if in_rows else matrix.T)
    found = read_scope_file(path, Wiring(channel="2", unit="mA", interval_s=5e-4)).waveform
    assert found.channel("current").values * 1e3 == pytest.approx(matrix[1], abs=1e-5)


def test_all_records_of_a_matrix_are_imported_once(tmp_path):
    np.save(tmp_path / "m.npy", records(20, 400))
    header = "file,specimen,voltage_kv,esdd,unit,Sample rate (kHz),channel"
    with pytest.raises(CreepageError, match="20 records"):
        load(tmp_path, ["m.npy,A,10,0.1,mA,2,"], header)
    assert load(tmp_path, ["m.npy,A,10,0.1,mA,2,all"], header).added["captures"] == 20
    assert not load(tmp_path, ["m.npy,A,10,0.1,mA,2,all"], header).added
    np.save(tmp_path / "m.npy", np.c_[records(20, 400), np.arange(20) % 4])
    with pytest.raises(CreepageError, match="perhaps a label"):
        load(tmp_path, ["m.npy,A,10,0.1,mA,2,all"], header)


@pytest.mark.parametrize(("kilovolts", "reference"), [(10.02, "W000001"), (10.5, None)])
def test_a_voltage_as_it_was_read_finds_its_reference(tmp_path, kilovolts, reference):
    scope_file(tmp_path / "a.csv", 1)
    scope_file(tmp_path / "b.csv", 2)
    load(tmp_path, ["a.csv,A,clean,10,1e4,", f"b.csv,A,c,{kilovolts},1e4,0.1"])
    with open_campaign(tmp_path / "campaign") as campaign:
        (row,) = labelled(campaign)
    assert (row.reference and row.reference.id) == reference
