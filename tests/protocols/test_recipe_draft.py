import re
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage.errors import CreepageError
from creepage.units import in_unit
from protocols.recipes.draft import KEYS, TABLES, check_draft, draft_of, starting_texts
from protocols.recipes.keys import tables_of
from protocols.recipes.labels import LABELS
from protocols.recipes.recipe import SHIPPED, Recipe, Washing, load_recipe, save_recipe
from protocols.recipes.repair import salvage_recipe

ARRESTER, TROUGH = (draft_of(load_recipe(name)) for name in ("arrester", "trough"))


@pytest.mark.parametrize("name", SHIPPED)
def test_a_recipe_survives_the_form_and_the_file(name, tmp_path):
    recipe = load_recipe(name).model_copy(update={"name": 'Ω "1,5" # \\'})
    save_recipe(check_draft(draft_of(recipe)).recipe, tmp_path / "ours.toml")
    assert load_recipe(tmp_path / "ours.toml") == recipe
    with pytest.raises(CreepageError, match="shipped"):
        save_recipe(recipe, SHIPPED[name], replace=True)


def test_a_new_key_gets_a_field_by_itself_and_no_label_is_left_over():
    class Rinsing(Washing):
        rinse_time: Annotated[float, in_unit("minute")] = 2

    class Later(Recipe):
        wash: Rinsing | None = None

    field = next(table for table in tables_of(Later) if table.name == "wash").keys[-1].field
    assert (field.label, field.default, field.unit) == ("Rinse time", "2 min", "min")
    assert LABELS.keys() <= {*KEYS, *(table.name for table in TABLES)}


@pytest.mark.parametrize(
    "typed",
    ["9; 10,5; 11 kV", "9, 10.5, 11 kV", "9 10.5 11kV", "9 kV, 10500 V, 11 kV", "9;10.5;11;"],
)
def test_lists_as_people_type_them(typed):
    recipe = check_draft(ARRESTER | {"voltage.levels_kv": typed}).recipe
    assert recipe.voltage.levels_kv == [9, 10.5, 11]


@pytest.mark.parametrize(
    ("draft", "path", "typed", "place", "words"),
    [
        (ARRESTER, "voltage.levels_kv", "10,5 kV", "", "ambiguous"),
        (ARRESTER, "voltage.levels_kv", "11 500 V", "", "11500 for one value, or 11; 500"),
        (ARRESTER, "voltage.levels_kv", "9\u202f500, 11\u202f000 V", "", "ambiguous"),
        (ARRESTER, "voltage.levels_kv", "9.5 11 500 kV", "", "ambiguous"),
        (ARRESTER, "voltage.levels_kv", "10; 10 kV", "", "“Records at each condition”"),
        (ARRESTER, "climate.humidity_pct", "60; 170 %", "", "Value 2: It must be at most 100 %."),
        (ARRESTER, "climate.soak_min", "4 h", "climate.max_wait_min", "longer than “Soak time”"),
        (ARRESTER, "record.segments", "2,5", "", "whole number"),
        (ARRESTER, "slurry.nacl_g", "3 ml", "", "not a unit of the right kind"),
        (ARRESTER, "name", " ", "", "Give a value."),
        (ARRESTER, "voltage.overvoltage_limit_s", "5 s", "", "at least 32 s"),
        (TROUGH, "voltage.levels_kv", "230; 240 V", "", "one voltage"),
        (TROUGH, "record.duration_s", "2 s", "", "at most 1 s"),
    ],
)
def test_a_fault_stands_beside_its_field_in_the_forms_words(draft, path, typed, place, words):
    checked = check_draft(draft | {path: typed})
    assert checked.recipe is None
    assert list(checked.faults) == [place or path]
    assert words in checked.faults[place or path]


@pytest.mark.parametrize(
    ("typed", "percents"),
    [("80 90 100 %", [80, 90, 100]), ("60; 70; %", [60, 70]), ("60,25; %", [60.25])],
)
def test_lists_of_humidities_that_can_mean_one_thing(typed, percents):
    recipe = check_draft(ARRESTER | {"climate.humidity_pct": typed}).recipe
    assert [percent for _, percent in recipe.climate.targets] == percents


@pytest.mark.parametrize("typed", ["60,70", "60,70 %RH", "60, 70", "60; 70", "60 70"])
def test_a_list_in_quotes_in_a_file_is_not_taken_for_one_value(typed, tmp_path):
    path, text = tmp_path / "ours.toml", SHIPPED["arrester"].read_text(encoding="utf-8")
    path.write_text(text.replace("pct = 70", f'pct = "{typed}"'), encoding="utf-8")
    with pytest.raises(CreepageError, match=r"\[60, 70\]"):
        load_recipe(str(path))
    path.write_text(text.replace("pct = 70", 'pct = "60,5 %"'), encoding="utf-8")
    assert load_recipe(str(path)).climate.humidity_pct == 60.5


def test_a_section_that_is_needed_is_named_and_each_starts_with_usable_values():
    unwashed = {path: text for path, text in ARRESTER.items() if not path.startswith("wash.")}
    assert list(check_draft(unwashed).faults) == ["wash"]
    other_tests = ("steady.", "long_test.")
    the_rest = {p: t for p, t in starting_texts().items() if not p.startswith(other_tests)}
    assert check_draft(the_rest | TROUGH).faults == {}


@given(st.sampled_from(sorted(ARRESTER)), st.text("0123456789.,;-e kVsmin%°C", max_size=12))
def test_any_text_gives_a_recipe_or_a_fault_that_has_a_place(path, typed):
    checked = check_draft(ARRESTER | {path: typed})
    assert (checked.recipe is None) == bool(checked.faults)
    assert checked.faults.keys() <= KEYS.keys()


@pytest.mark.parametrize("name", SHIPPED)
def test_salvaging_a_sound_recipe_changes_nothing(name):
    found = salvage_recipe(SHIPPED[name])
    assert (check_draft(found.draft).recipe, found.left_out) == (load_recipe(name), ())


@pytest.mark.parametrize(
    ("line", "text", "is_faulty", "left_out"),
    [
        ("levels_kv = [10,5]", "10,5 kV", True, ()),
        ("levels_kv = 230 V  # mains", "230 V", False, ()),
        ("Levels_kV = [-9, 10]", "-9 kV; 10 kV", True, ()),
        ("level_kv = [9]", "", True, ("voltage.level_kv = [9]",)),
    ],
)
def test_a_refused_recipe_is_salvaged_with_its_fault_in_place(
    tmp_path, line, text, is_faulty, left_out
):
    broken = re.sub("(?m)^levels_kv.*", line, SHIPPED["arrester"].read_text(encoding="utf-8"))
    (path := tmp_path / "ours.toml").write_text(broken, encoding="utf-8")
    found = salvage_recipe(path)
    assert (found.draft["voltage.levels_kv"], found.left_out) == (text, left_out)
    assert list(check_draft(found.draft).faults) == ["voltage.levels_kv"] * is_faulty
