import hashlib
import itertools
import json
import shutil

import h5py
import numpy as np
import pytest

from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import exclude, labelled
from creepage.campaign.records import Capture, Coating, Status, Wash
from creepage.campaign.verify import verify_folder
from creepage.exporting.single import export_capture
from creepage.importing.file_list import FileRow
from creepage.importing.files import import_files, preview_files
from creepage.importing.manifest import read_manifest
from creepage.importing.plan import destination
from creepage.importing.scope_file import Wiring, read_scope_file
from creepage.progress import Cancelled, no_progress
from tests.campaign.killing import starts_many_processes, survives
from tests.campaign.samples import add_capture, cancel_at, files_in
from tests.readers.test_binary_formats import comtrade

HEADER = "file,specimen,coating,voltage_kv,shunt_ohm,esdd_mg_cm2"
USUAL = ["1.csv,A,Clean,10,10000,", "2.csv,A,c1,10,10000,0.05", "3.csv,A,c1,11,10000,"]


def scope_file(path, peaks, header="CH1 (V)", samples=500):
    times = np.arange(samples) / 2000
    columns = [times, *(peak * np.sin(2 * np.pi * 50 * times) for peak in np.atleast_1d(peaks))]
    np.savetxt(path, np.transpose(columns), "%.6f", ",", header=f"Time (s),{header}", comments="")
    return path


@pytest.fixture
def lab(tmp_path):
    for number in range(1, 5):
        scope_file(tmp_path / f"{number}.csv", number)
    return tmp_path


def manifest(lab, lines, header=HEADER):
    (lab / "manifest.csv").write_text("\n".join([header, *lines]), encoding="utf-8")
    return lab / "manifest.csv"


def load(lab, lines, header=HEADER, progress=no_progress):
    rows = read_manifest(manifest(lab, lines, header))
    with destination(lab / "campaign") as campaign:
        return import_files(campaign, rows, progress=progress)


def stored(lab, kind):
    with open_campaign(lab / "campaign") as campaign:
        return campaign.all(kind)


def test_preview_import_and_export(lab, creepage):
    command = ("import", manifest(lab, USUAL), "--campaign", lab / "campaign")
    assert "line 3: add: 2.csv: specimen A, coating c1" in creepage(*command, "--preview").stdout
    assert not (lab / "campaign").exists()
    added = json.loads(creepage(*command, "--json").stdout)["added"]
    assert added == {"captures": 3, "specimens": 1, "coatings": 1, "washes": 1}
    creepage("export", lab / "set.h5", "--campaign", lab / "campaign")
    with h5py.File(lab / "set.h5") as file:
        # The scope's 1 MΩ is in parallel with the shunt.
        assert file["current"][:].max(axis=1) == pytest.approx([2.02e-4, 3.03e-4], rel=1e-3)
        assert list(file["esdd"]) == [0.05, 0.05]
        assert list(file["reference"].asstr()) == ["W000001", ""]


def test_importing_twice_adds_nothing_even_after_a_correction_or_a_renaming(lab):
    load(lab, USUAL)
    with open_campaign(lab / "campaign", write=True) as campaign:
        campaign.amend(campaign.get(Wash, "L0001"), "misread", esdd_mg_cm2=0.06)
        campaign.amend(campaign.get(Capture, "W000003"), "misread", voltage_kv=12)
    (lab / "resaved.csv").write_text((lab / "2.csv").read_text().replace(",", ";"))
    before = files_in(lab)
    assert not load(lab, [*USUAL, "resaved.csv,a,C1,10,10000,"]).added
    assert files_in(lab) == before


def test_one_recording_may_serve_several_labels_and_is_flagged(lab):
    lines = [
        f"1.csv,{name},clean,{kv},10000,{esdd}" for name, esdd in ("A0", "B-") for kv in (10, 11)
    ]
    lines += ["2.csv,A,c1,10,10000,0.05", "2.csv,B,c2,11,10000,0.1"]
    assert load(lab, lines).added["captures"] == 6
    shared = ["same samples" in " ".join(capture.flags) for capture in stored(lab, Capture)]
    assert shared == [False, True, True, True, False, True]
    assert not load(lab, lines[::-1]).added
    assert load(lab, ["1.csv,C,clean,10,10000,"]).added["captures"] == 1


def test_an_edited_row_is_stored_only_once_the_wrong_capture_is_excluded(lab):
    load(lab, USUAL)
    edited = [*USUAL[:2], "3.csv,A,c1,12,10000,"]
    with pytest.raises(CreepageError, match="already stored as W000003"):
        load(lab, edited)
    with open_campaign(lab / "campaign", write=True) as campaign:
        exclude(campaign, "W000003", "wrong voltage")
    assert load(lab, edited).added == {"captures": 1}
    assert not stored(lab, Capture)[-1].flags


def test_both_files_of_a_pair_are_checksummed(lab):
    settings = comtrade(lab)
    load(lab, ["a.DAT,A,c1,10,,"])
    both = settings.read_bytes() + (lab / "a.DAT").read_bytes()
    assert stored(lab, Capture)[0].source_sha256 == hashlib.sha256(both).hexdigest()


def test_a_file_with_no_times_takes_the_manifests_interval(lab):
    np.savetxt(lab / "bare.csv", np.sin(np.arange(500)))
    load(lab, ["bare.csv,A,c1,10,10000,,200 us"], f"{HEADER},interval_s")
    assert stored(lab, Capture)[0].interval_s == pytest.approx(2e-4)


@pytest.mark.parametrize(
    ("header", "peak", "shunt_ohm", "peak_a"),
    [
        ("current", 5e-4, 1e4, 5e-4),
        ("value", 5e-4, None, 5e-4),
        ("value", 5e-4, 1e4, 5e-4),
        ("value", 5e-4, 1, 5e-4),
        ("value", 5, 1e4, 5.05e-4),
        ("voltage", 5e-3, 1e4, 5.05e-7),
        ("value", 0.02, 1e4, None),
        ("value", 5, None, None),
    ],
)
def test_a_missing_unit_is_assumed_only_where_one_fits(tmp_path, header, peak, shunt_ohm, peak_a):
    path, wiring = scope_file(tmp_path / "a.csv", peak, header), Wiring(shunt_ohm=shunt_ohm)
    if peak_a is None:
        with pytest.raises(CreepageError, match="no unit"):
            read_scope_file(path, wiring)
    else:
        waveform = read_scope_file(path, wiring).waveform
        assert waveform.channel("current").values.max() == pytest.approx(peak_a, rel=1e-4)
        assert "names no unit" in waveform.warnings[0]


def test_a_later_manifest_labels_a_coating(lab):
    load(lab, ["2.csv,A,c1,10,10000,"])
    assert not stored(lab, Wash)
    assert load(lab, ["2.csv,A,c1,10,10000,0.05"]).added == {"washes": 1}


@pytest.mark.parametrize("together", [True, False])
def test_specimens_may_share_a_coating_name(lab, together):
    lines = ["1.csv,A,c1,10,10000,0.02", "2.csv,B,c1,10,10000,0.2"]
    for part in [lines] if together else [lines[:1], lines[1:]]:
        load(lab, part)
    assert not load(lab, lines).added
    with open_campaign(lab / "campaign") as campaign:
        labels = [(row.capture.coating, row.wash.esdd_mg_cm2) for row in labelled(campaign)]
    assert labels == [("A/c1" if together else "c1", 0.02), ("B/c1", 0.2)]


@pytest.mark.parametrize("existing", [False, True])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("4.csv,A,c1,10,10000,0.07", "0.07 here, but 0.05"),
        ("2.csv,A,c1,10,1000,", "another shunt"),
        ("gone.csv,A,c2,10,10000,", "no file"),
        ("manifest.csv,A,c2,10,10000,", "manifest.csv"),
        (",A,c2,10,10000,", "file is empty"),
        ("4.csv,,c2,10,10000,", "specimen needs a name"),
        ("4.csv,A,,10,10000,", "coating needs a name"),
        ("4.csv,A,c2,ten,10000,", "voltage_kv"),
        ("4.csv,A,c2,10000,10000,", "not plausible"),
        ("4.csv,A,c2,10,,", "shunt"),
        ("4.csv,A,c2,10,0,", "shunt"),
        ("4.csv,A,c2,10,-5,", "shunt"),
        ("4.csv,A,c2,10,10000,-0.1", "not plausible"),
        ("4.csv,A,c2,10,10000,nan", "esdd"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_left(lab, line, message, existing):
    if existing:
        load(lab, USUAL[:1])
        open_campaign(lab / "campaign", write=True).close()
    manifest(lab, [])
    before = files_in(lab)
    with pytest.raises(CreepageError, match=f"line 5: .*{message}"):
        load(lab, [*USUAL, line])
    assert files_in(lab) == before
    assert not existing or not stored(lab, Coating)


def test_cancel_leaves_no_campaign(lab):
    with pytest.raises(Cancelled):
        load(lab, USUAL, progress=cancel_at(1))
    assert not [path for path in lab.iterdir() if path.is_dir()]


@starts_many_processes
@pytest.mark.parametrize("existing", [False, True])
def test_a_kill_before_any_step_leaves_all_or_nothing(lab, existing):
    load(lab, ["4.csv,B,clean,10,10000,"])
    (lab / "campaign").rename(lab / "before")
    for steps in itertools.count():
        if existing:
            shutil.copytree(lab / "before", lab / "campaign")
        finished = survives(lambda: load(lab, USUAL[1:]), steps)
        if (lab / "campaign").exists():
            found = verify_folder(lab / "campaign")
            assert not found.problems
            assert (len(found.captures), len(stored(lab, Wash))) in [(1, 0), (2 + existing, 1)]
            shutil.rmtree(lab / "campaign")
        if finished:
            break
    assert steps > 15
    assert not list(lab.glob(".*"))


def test_a_campaign_can_be_made_beside_its_files(lab):
    with destination(lab) as campaign:
        import_files(campaign, read_manifest(manifest(lab, USUAL)))
    assert len(verify_folder(lab).captures) == 3


def test_a_manifest_as_a_windows_spreadsheet_saves_it(lab):
    (lab / "day 1").mkdir()
    (lab / "1.csv").rename(lab / "day 1" / "ü.csv")
    header = "\ufeffLab;;\n\nFile;Specimen;Coating;Voltage (kV);Shunt (ohm);ESDD (mg/cm²);Date"
    load(lab, ["day 1\\ü.csv;A;1;10,5;10 kΩ;0,05;31.01.2025", ";;;;;;"], header)
    (capture,) = stored(lab, Capture)
    assert (capture.voltage_kv, capture.shunt_ohm, capture.coating) == (10.5, 10_000, "1")
    assert stored(lab, Wash)[0].esdd_mg_cm2 == 0.05


@pytest.mark.parametrize(
    ("header", "wiring", "peak_a"),
    [
        ("CH1 (mA)", Wiring(shunt_ohm=1e4), 1e-3),
        ("CH1 (mV)", Wiring(shunt_ohm=50, input_ohm=50), 4e-5),
        ("CH1", Wiring(shunt_ohm=1e4), 1.01e-4),
        ("current", Wiring(unit="mA"), 1e-3),
        ("CH1 (V),CH2 (A)", Wiring(), 2),
        ("CH1 (V),CH2 (V)", Wiring(shunt_ohm=1e4, channel="2"), 2.02e-4),
        ("CH1 (V),CH2 (V)", Wiring(shunt_ohm=1e4, voltage_channel="ch1", divider_ratio=1), 2.02e-4),
    ],
)
def test_volts_become_amperes_once(tmp_path, header, wiring, peak_a):
    path = scope_file(tmp_path / "a.csv", [1, 2][: header.count(",") + 1], header)
    current = read_scope_file(path, wiring).waveform.channel("current")
    assert (current.unit, current.values.max()) == ("A", pytest.approx(peak_a))


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("CH1 (V),CH2 (V)", {}, "several channels"),
        ("CH1 (V),CH2 (V)", {"channel": "CH3"}, "Choose from"),
        ("CH1 (V),CH2 (V)", {"voltage_channel": "CH2"}, "divider_ratio"),
        ("CH1 (V)", {"voltage_channel": "CH1"}, "both"),
        ("CH1 (V)", {"unit": "mA"}, "in V"),
        ("CH1 (div)", {}, "unit"),
        ("current", {}, "no unit"),
    ],
)
def test_channels_are_not_guessed(tmp_path, header, options, message):
    path = scope_file(tmp_path / "a.csv", [1, 2][: header.count(",") + 1], header)
    with pytest.raises(CreepageError, match=message):
        read_scope_file(path, Wiring(shunt_ohm=1e4, **options))


def test_rows_from_a_form_with_a_voltage_channel_and_a_record_too_short(lab):
    wiring = Wiring(shunt_ohm=1e4, voltage_channel="CH2", divider_ratio=100)
    path = scope_file(lab / "short.csv", [1, 14.142], "CH1 (V),CH2 (V)", samples=20)
    rows = [FileRow(file=path, specimen="A", coating="c", voltage_kv=10, wiring=wiring)]
    warnings = " ".join(preview_files(None, rows).rows[0].warnings)
    assert "too short" in warnings
    with destination(lab / "campaign") as campaign:
        import_files(campaign, rows)
        assert campaign.waveform("W000001").channel("voltage").values.max() == pytest.approx(1414.2)
    assert stored(lab, Capture)[0].status is Status.EXCLUDED


def test_simulated_data_comes_back_marked_and_stays_apart(lab):
    with open_campaign(lab / "demo", write=True) as demo:
        export_capture(demo, add_capture(demo, simulated=True).id, lab / "out.csv")
    with pytest.raises(CreepageError, match="c1 is real"):
        load(lab, [*USUAL, "out.csv,A,c1,10,10000,"])
    load(lab, ["out.csv,A,c1,10,10000,0.1,", "1.csv,A,c2,10,10000,0.1,Yes"], f"{HEADER},simulated")
    assert all(record.simulated for kind in (Capture, Wash) for record in stored(lab, kind))
    assert stored(lab, Capture)[0].current_gain == 1


def test_a_corrected_load_is_not_skipped_in_silence(tmp_path):
    scope_file(tmp_path / "1.csv", 1)
    header = "file,specimen,coating,voltage_kv,shunt_ohm,input_ohm"
    load(tmp_path, ["1.csv,A,c1,10,1e4,1e6"], header)
    corrected = ["1.csv,A,c1,10,1e4,1e7"]
    assert "keeps its load" in load(tmp_path, corrected, header).rows[0].warnings[0]
    with open_campaign(tmp_path / "campaign", write=True) as campaign:
        exclude(campaign, "W000001", "wrong load")
    load(tmp_path, corrected, header)
    assert [c.current_gain for c in stored(tmp_path, Capture)] == pytest.approx([1.01e-4, 1.001e-4])
    assert not load(tmp_path, corrected, header).added
