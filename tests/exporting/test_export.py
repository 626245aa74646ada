import json
import os
import shutil
import subprocess
import sys

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

from creepage import CreepageError, open_campaign
from creepage.campaign.dataset import exclude
from creepage.campaign.products import products
from creepage.campaign.records import Coating, Entry, Outcome, Run, Specimen, Status, Wash
from creepage.exporting import matlab, tables
from creepage.exporting.export import export
from creepage.exporting.matrices import Matrices, Transform
from creepage.exporting.series import export_series
from creepage.exporting.single import export_capture
from creepage.exporting.splits import held_out_coatings
from creepage.progress import Cancelled
from creepage.readers.table import read_table
from tests.campaign.samples import ESDDS, add_capture, cancel_at, files_in, fill
from tests.outcomes import FACTS, journalled

SUFFIXES = [".h5", ".csv", ".parquet", ".mat"]
NOTE = '=HYPERLINK("x"), Prüfung\nline two'


@pytest.fixture
def campaign(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_BYTES", 400_000)  # Several blocks, and a short last one.
    with open_campaign(tmp_path / "campaign", write=True) as opened:
        fill(opened)
        add_capture(opened, "C0001", 5, voltage=False, voltage_kv=11, note=NOTE)
        add_capture(opened, "C0001", status=Status.RETAKEN, flags=["Clipped."])
        exclude(opened, add_capture(opened, "C0002").id, "Loose lead")
        add_capture(opened, opened.add(Coating(specimen="A")).id)
        yield opened


def add_outcomes(campaign, results):
    run = campaign.add(Run(specimen="A", recipe={}, bench={}))
    summary = {"voltage_v": 230, "initial_ma": 1, "mean_ma": 2, "max_ma": 3, "std_ma": 0.5}
    for result in results:
        campaign.add(
            Outcome(run=run.id, coating="C0001", voltage_kv=0.23, summary=summary, **FACTS[result])
        )
    return run


def read(path, table=""):
    """A table as name → array, with the usual library of its format alone."""
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return {
                name: (data.asstr() if data.dtype == object else data)[:]
                for name, data in file[table or "/"].items()
                if isinstance(data, h5py.Dataset)
            }
    if path.suffix == ".mat":
        found = loadmat(path)
        return {
            name.removeprefix(table and f"{table}_"): (
                np.array(["".join(cell) for cell in values[:, 0]], object)
                if values.dtype == object
                else (values[:, 0] if values.shape[1] == 1 else values)
            )
            for name, values in found.items()
            if name.startswith(table) and not name.startswith("__")
        }
    path = path.with_suffix(f"{table and '.'}{table}{path.suffix}")
    if path.suffix == ".parquet":
        return {name: np.array(list(values)) for name, values in pd.read_parquet(path).items()}
    frame = pd.read_csv(path)
    columns = {name: frame[name].to_numpy() for name in frame if not name.startswith("current")}
    if (voltage := path.with_suffix(".voltage.csv")).exists():
        columns["voltage"] = pd.read_csv(voltage, index_col="capture").to_numpy()
    return columns | {"current": frame.filter(regex=r"^current_").to_numpy()}


def test_the_hdf5_root_holds_the_labelled_set(campaign, tmp_path, creepage):
    creepage("export", tmp_path / "set.h5", "--campaign", campaign.folder)
    root = read(tmp_path / "set.h5")
    sine = np.sin(2 * np.pi * np.arange(10_000) / 1000)
    assert root["current"] == pytest.approx(np.outer([1, 2, 3, 4, 5], sine) / 1000, abs=1e-6)
    assert list(root["esdd"]) == [*ESDDS, ESDDS[0]]
    assert list(root["coating"]) == ["C0001", "C0002", "C0003", "C0004", "C0001"]
    assert list(root["voltage_kv"]) == [10, 10, 10, 10, 11]
    assert list(root["reference_row"]) == [0, 0, 0, 0, -1]
    assert np.isnan(root["voltage"][4]).all()
    assert read(tmp_path / "set.h5", "references")["current"].max() == pytest.approx(5e-4, 1e-3)
    left_out = read(tmp_path / "set.h5", "exclusions")
    assert list(left_out["status"]) == ["retaken", "excluded", "unlabelled"]
    assert list(left_out["reason"][:2]) == ["Clipped.", "Loose lead"]
    with h5py.File(tmp_path / "set.h5") as file:
        assert (file["current"].attrs["units"], file.attrs["simulated"]) == ("A", False)
        assert (
            root["severity_class"][0]
            == json.loads(file.attrs["class_scheme"])["classes"][0]["name"]
        )
        assert "| esdd | mg/cm^2 |" in file.attrs["card"]
    assert [product.path for product in products(campaign)] == [str(tmp_path / "set.h5")]


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_every_format_gives_the_same_numbers(campaign, tmp_path, suffix):
    add_outcomes(campaign, [0, 2, None])
    for each in (".h5", suffix):
        export(campaign, tmp_path / f"set{each}", test_fraction=0.25)
    for table in ("", "references", "outcomes", "exclusions", "amendments"):
        other = read(tmp_path / f"set{suffix}", table)
        for name, values in read(tmp_path / "set.h5", table).items():
            if values.dtype == object:
                texts = [t.lstrip("'") if isinstance(t, str) else "" for t in other[name]]
                assert texts == list(values), name
            elif values.ndim == 1:
                np.testing.assert_allclose(other[name], values, rtol=1e-12, err_msg=name)
            else:
                np.testing.assert_array_equal(other[name], values)


def test_a_formula_stays_text_in_a_spreadsheet(campaign, tmp_path):
    export(campaign, tmp_path / "set.csv")
    assert read(tmp_path / "set.csv")["note"][4] == f"'{NOTE}"


def test_simulated_data_is_marked(campaign, tmp_path):
    campaign.add(Wash(coating="C0005", esdd_mg_cm2=0.1, simulated=True))
    assert export(campaign, tmp_path / "set.parquet").simulated
    frame = pd.read_parquet(tmp_path / "set.parquet")
    assert list(frame["simulated"]) == [False] * 5 + [True]
    assert "SIMULATED" in frame.attrs["card"]


@pytest.mark.parametrize(
    "taken", ["set.csv", "set.references.csv", "set.outcomes.csv", "set.card.md"]
)
def test_no_file_is_silently_replaced(campaign, tmp_path, taken):
    (tmp_path / taken).write_text("mine")
    with pytest.raises(CreepageError, match="already exists"):
        export(campaign, tmp_path / "set.csv")
    assert {path.name: path.read_text() for path in tmp_path.glob("*.*")} == {taken: "mine"}


def test_replacing_leaves_no_side_file_of_the_old_export(campaign, tmp_path):
    (tmp_path / "set.outcomes.parquet").write_text("old")
    done = export(campaign, tmp_path / "set.parquet", replace=True)
    assert set(tmp_path.glob("*.*")) == set(done.files)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("campaign/captures/W000001.h5", "own files"),
        ("campaign/captures/../captures/new.h5", "own files"),
        ("campaign/campaign.sqlite", "must end in"),
        ("nowhere/set.h5", "does not exist"),
    ],
)
def test_targets_that_are_refused(campaign, tmp_path, name, message):
    with pytest.raises(CreepageError, match=message):
        export(campaign, tmp_path / name, replace=True)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_cancel_or_an_altered_capture_leaves_the_old_file_alone(campaign, tmp_path, suffix):
    path = tmp_path / f"set{suffix}"
    path.write_text("old")
    before = files_in(tmp_path)
    with pytest.raises(Cancelled):
        export(campaign, path, replace=True, progress=cancel_at(0.8))
    campaign.capture_path("W000004").write_bytes(b"altered")
    with pytest.raises(CreepageError, match="W000004 was cut short or altered"):
        export(campaign, path, replace=True)
    assert (files_in(tmp_path), path.read_text()) == (before, "old")
    exclude(campaign, "W000004", "Damaged")
    assert export(campaign, path, replace=True).rows["labelled"] == 4


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of a file")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_disk_that_fills_midway_gives_a_message(campaign, tmp_path, suffix):
    limited = (
        "import resource; from app.main import main;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)); main()"
    )
    before = files_in(tmp_path)
    arguments = ["export", tmp_path / f"set{suffix}", "--campaign", campaign.folder]
    done = subprocess.run([sys.executable, "-B", "-c", limited, *arguments], capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1), done.stderr
    assert files_in(tmp_path) == before


def test_what_cannot_fit_is_refused_before_any_work(campaign, tmp_path, monkeypatch):
    at_once = cancel_at(0)
    monkeypatch.setattr(matlab, "MAX_VARIABLE_BYTES", 1000)
    with pytest.raises(CreepageError, match="h5read"):
        export(campaign, tmp_path / "set.mat", progress=at_once)
    usage = shutil.disk_usage(tmp_path)._replace(free=30_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    large = Matrices(Transform.XST, 100, 10_000)
    with pytest.raises(CreepageError, match="MB are needed"):
        export(campaign, tmp_path / "set.h5", matrices=large, progress=at_once)
    with pytest.raises(CreepageError, match="CSV cannot"):
        export(campaign, tmp_path / "set.csv", matrices=large)
    with pytest.raises(CreepageError, match="cells"):
        Matrices(Transform.XST, 2000, 10_000)


def test_an_empty_set_gets_a_message(tmp_path):
    with open_campaign(tmp_path / "campaign", write=True) as campaign:
        add_capture(campaign)
        with pytest.raises(CreepageError, match="nothing to export"):
            export(campaign, tmp_path / "set.h5")


@pytest.mark.parametrize("suffix", [".h5", ".mat", ".parquet"])
def test_matrices(campaign, tmp_path, suffix):
    def first_and_last(transform, name):
        path = tmp_path / f"{name}{suffix}"
        export(campaign, path, matrices=Matrices(transform, 5, 3, fmax_hz=125))
        return read(path)[name].reshape(5, 5, 3)[[0, 4]]

    assert first_and_last(Transform.STOCKWELL, "stockwell")[:, 1] == pytest.approx(
        np.outer([1e-3, 5e-3], np.ones(3)), rel=1e-3
    )
    with_reference, without = first_and_last(Transform.XST, "xst_magnitude")
    assert with_reference[1] == pytest.approx([1e-3 * 5e-4] * 3, rel=1e-3)
    assert np.isnan(without).all()


def test_no_phase_is_exported_without_a_shared_time_reference(campaign, tmp_path):
    add_capture(campaign, "C0001", voltage=False)
    export(campaign, tmp_path / "set.h5", matrices=Matrices(Transform.XST, 5, 3, fmax_hz=125))
    found = read(tmp_path / "set.h5")
    assert found["xst_phase"][0, 1] == pytest.approx([0] * 3, abs=1e-3)
    assert np.isnan(found["xst_phase"][-1]).all()
    assert np.isfinite(found["xst_magnitude"][-1]).all()


def test_a_summary_has_figures_and_no_samples(campaign, tmp_path):
    add_outcomes(campaign, [0])
    export(campaign, tmp_path / "set.xlsx")
    sheets = pd.read_excel(tmp_path / "set.xlsx", sheet_name=None)
    assert list(sheets) == [
        "labelled",
        "references",
        "outcomes",
        "exclusions",
        "amendments",
        "card",
    ]
    rows = sheets["labelled"]
    assert list(rows["peak_a"]) == pytest.approx([1e-3, 2e-3, 3e-3, 4e-3, 5e-3], rel=1e-3)
    assert list(rows["resistive_peak_a"].isna()) == [False] * 4 + [True]
    assert not [name for name in rows if name.startswith("current")]
    cells = openpyxl.load_workbook(tmp_path / "set.xlsx")["labelled"][6]
    assert [cell.data_type for cell in cells if cell.value == NOTE] == ["s"]


def test_a_selection_is_exported_with_its_references(campaign, tmp_path, creepage):
    add_outcomes(campaign, [0])
    command = ("export", tmp_path / "set.h5", "--campaign", campaign.folder, "--json")
    rows = json.loads(creepage(*command, "--coating", "c0002").stdout)["rows"]
    assert rows == {"labelled": 1, "references": 1, "exclusions": 1, "amendments": 2}
    assert list(read(tmp_path / "set.h5")["reference_row"]) == [0]
    with pytest.raises(CreepageError, match="None of the chosen"):
        export(campaign, tmp_path / "none.h5", only=set())


def test_one_coat_under_several_names_stays_on_one_side(campaign, tmp_path):
    for esdd in ESDDS * 3:
        coating = campaign.add(Coating(specimen="A"))
        add_capture(campaign, coating.id)
        campaign.add(Wash(coating=coating.id, esdd_mg_cm2=esdd))
    export(campaign, tmp_path / "set.h5", test_fraction=0.5)
    found = read(tmp_path / "set.h5")
    assert len(set(zip(found["esdd"], found["split"], strict=True))) == len(ESDDS)


@given(st.lists(st.sampled_from("ABCDE"), min_size=2), st.floats(0.01, 0.99), st.integers())
def test_a_split_takes_its_share_of_every_class(names, fraction, seed):
    classes = {f"C{number}": name for number, name in enumerate(names)}
    held_out = held_out_coatings(classes, fraction, seed)
    assert 0 < len(held_out) < len(classes)
    assert abs(len(held_out) - fraction * len(classes)) <= 1
    for name in names:
        share = names.count(name) * len(held_out) / len(classes)
        assert abs(sum(classes[id] == name for id in held_out) - share) <= 1


def test_wetting_tests_alone_make_a_table_without_the_aborted_ones(tmp_path):
    with open_campaign(tmp_path / "campaign", write=True) as campaign:
        campaign.add(Coating(specimen=campaign.add(Specimen(id="A")).id))
        run = add_outcomes(campaign, [0, None, 2])
        campaign.log(Entry(run.id, "wet", "monitor", 0, "me", journalled(0, 0.5)))
        export(campaign, tmp_path / "tests.csv")
        export_series(campaign, run.id, tmp_path / "series.csv")
    needed = ["voltage_v", "initial_ma", "mean_ma", "max_ma", "std_ma", "outcome"]
    assert [row.number("outcome") for row in read_table(tmp_path / "tests.csv", needed)] == [0, 2]
    table = pd.read_csv(tmp_path / "tests.csv")
    assert table[["voltage_v", "std_ma", "outcome"]].values.tolist() == [
        [230, 0.5, 0],
        [230, 0.5, 2],
    ]
    assert pd.read_csv(tmp_path / "series.csv")[
        ["mean_rms_ma", "rms_ma", "stage"]
    ].values.tolist() == [[0.5, "[0.5]", "no warning"]]


def test_one_capture_comes_out_whole(campaign, tmp_path):
    export_capture(campaign, "W000002", tmp_path / "one.csv")
    frame = pd.read_csv(tmp_path / "one.csv")
    assert list(frame) == ["time (s)", "current (A)", "voltage (V)"]
    stored = campaign.waveform("W000002").channel("current").values
    np.testing.assert_allclose(frame["current (A)"], stored, rtol=1e-11)
    with pytest.raises(CreepageError, match="already exists"):
        export_capture(campaign, "W000003", tmp_path / "one.csv")
