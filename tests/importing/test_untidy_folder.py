import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import wavfile

from creepage import CreepageError
from creepage.campaign.records import Capture, Coating
from creepage.importing.files import import_files, preview_files
from creepage.importing.folder import read_folder
from creepage.importing.plan import destination
from tests.importing.test_files import load, scope_file, stored
from tests.importing.test_names import archive, row_of

SINE = np.sin(2 * np.pi * 50 * np.arange(500) / 2000)
USUAL = {"specimen": "A", "voltage_kv": "10", "shunt_ohm": "1000"}


def listed(folder, *patterns, **settings):
    return read_folder(folder, patterns or ["{esdd}_{}"]).with_settings(USUAL | settings)


def test_bad_files_can_be_left_out(tmp_path, creepage):
    folder = archive(tmp_path / "old", ["0.1_a.csv", "50_b.csv"])
    (folder / "0.2_empty.csv").touch()
    (folder / "0.3_screen.png").write_bytes(b"\x89PNG\0\0")
    command = ("import", folder, "--campaign", tmp_path / "campaign", "--pattern", "{esdd}_{}")
    command += tuple(f"--set={name}={value}" for name, value in USUAL.items())
    assert "--skip-bad" in creepage(*command, ok=False).stderr
    assert not (tmp_path / "campaign").exists()
    rows = json.loads(creepage(*command, "--skip-bad", "--json").stdout)["rows"]
    assert [row["action"] for row in rows] == ["add", *["left out"] * 3]
    assert [coating.id for coating in stored(tmp_path, Coating)] == ["ESDD 0.1"]


def test_rows_that_contradict_each_other_are_never_left_out(tmp_path):
    files = listed(archive(tmp_path, ["0.1_a.csv", "0.2_a.csv"]), coating="K1")
    assert "one ESDD" in preview_files(None, files, skip_bad=True).problems[0]


def test_leaving_out_every_file_makes_no_campaign(tmp_path):
    files = listed(archive(tmp_path / "old", ["0.1_a.csv"]), shunt_ohm="")
    with pytest.raises(CreepageError, match="shunt"), destination(tmp_path / "new") as campaign:
        import_files(campaign, files, skip_bad=True)
    assert not (tmp_path / "new").exists()


def test_a_wav_files_scale_and_the_unit_of_the_others_stay_apart(tmp_path):
    archive(tmp_path, ["0.1_a.csv"])
    np.save(tmp_path / "0.2_a.npy", SINE / 2)
    wavfile.write(tmp_path / "0.3_a.wav", 2000, (SINE / 5).astype("f4"))
    plan = preview_files(None, listed(tmp_path, unit="10 V", rate_hz="2000"))
    assert [row.reading.split()[1:2] for row in plan.rows] == [["1"], ["0.5"], ["2"]]
    (problem,) = preview_files(None, listed(tmp_path, unit="V", rate_hz="2000")).problems
    assert "0.3_a.wav: A WAV file has no scale" in problem


def test_each_problem_is_said_once_in_the_words_of_an_import(tmp_path):
    archive(tmp_path, [f"A/0.1_{number}.csv" for number in range(12)])
    np.save(tmp_path / "A/0.2_a.npy", SINE)
    plan = preview_files(None, listed(tmp_path, "A/{esdd}_{}", shunt_ohm=""))
    with pytest.raises(CreepageError) as refusal:
        plan.require_sound()
    message = str(refusal.value)
    assert message.count("in volts") == message.count("0.2_a.npy") == 1
    assert "`rate_hz`" in message
    assert "--interval" not in message


def test_a_copy_names_its_original(tmp_path):
    shutil.copy(archive(tmp_path, ["0.1_a.csv"]) / "0.1_a.csv", tmp_path / "0.1_b.csv")
    assert "same as 0.1_a.csv" in preview_files(None, listed(tmp_path)).rows[1].text


def test_a_single_record_is_known_again_with_or_without_all(tmp_path):
    archive(tmp_path, ["1.csv"])
    header = "file,specimen,coating,voltage_kv,shunt_ohm,channel"
    load(tmp_path, ["1.csv,A,K1,10,1000,all"], header)
    with pytest.raises(CreepageError, match="already stored"):
        load(tmp_path, ["1.csv,A,K2,10,1000,"], header)
    assert len(stored(tmp_path, Capture)) == 1


def test_files_with_no_date_among_dated_ones_are_counted(tmp_path):
    archive(tmp_path, ["0.1_20190301.csv", "0.2_a.csv"])
    files = listed(tmp_path, "{esdd}_{date}.csv", "{esdd}_{}")
    assert "no date: 1" in preview_files(None, files).summary


@pytest.mark.parametrize("pattern", ["{esdd}_{}", "old/{}/{}/{esdd}_{}"])
def test_a_pattern_at_the_wrong_depth_is_put_right(tmp_path, pattern):
    with pytest.raises(CreepageError, match=r"Try \{\}/\{\}/\{esdd\}_\{\}"):
        read_folder(archive(tmp_path / "old", ["A/day 1/0.1_a.csv"]), [pattern])


@pytest.mark.parametrize(
    ("pattern", "name"),
    [("E{esdd}_{}", "E0_05_a"), ("E{esdd}-{}", "E0-1-a"), ("E{esdd}_{}", "E0_05mg")],
)
def test_half_of_an_esdd_is_not_taken_for_the_whole(tmp_path, pattern, name):
    with pytest.raises(CreepageError, match=r"Write it like 0\.05"):
        row_of(pattern, name, tmp_path)


def test_half_of_a_voltage_is_not_taken_for_the_whole(tmp_path):
    with pytest.raises(CreepageError, match=r"may be 12\.5 kV, or 5 kV"):
        row_of("E{esdd}_{}_{kv}kV", "E0.1_12_5kV", tmp_path)
    assert row_of("E{esdd}_{note}_{kv}kV", "E0.1_12_5kV", tmp_path).voltage_kv == 5


def test_an_esdd_of_zero_may_stand_before_another_number(tmp_path):
    assert row_of("E{esdd}_{kv}kV", "E0_10kV", tmp_path).esdd_mg_cm2 == 0


@pytest.mark.parametrize("timing", [{"rate_hz": "4000"}, {"interval_s": "250 us"}])
def test_a_setting_yields_to_a_files_own_times_and_unit(tmp_path, timing):
    archive(tmp_path, ["0.1_a.csv"])
    np.save(tmp_path / "0.2_a.npy", 3 * SINE)
    files = listed(tmp_path, unit="mA", **timing)
    readings = [row.reading.split(", ")[:2] for row in preview_files(None, files).rows]
    assert readings == [["peak 1 mA", "0.25 s"], ["peak 3 mA", "0.125 s"]]
    stated = replace(files, rows=(files.rows[0].edited("unit", "mA"),))
    assert "in V, not in mA" in preview_files(None, stated).problems[0]


@pytest.mark.parametrize("header", ["Voltage (V),I (mA)", "CH1 (V),Shunt (V)"])
def test_all_does_not_take_the_test_voltage_for_a_current(tmp_path, header):
    scope_file(tmp_path / "0.1_a.csv", [14, 1], header)
    (row,) = preview_files(None, listed(tmp_path, channel="all")).rows
    assert row.reading.startswith("peak 1 mA")
