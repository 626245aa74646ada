import pytest

from creepage import CreepageError
from protocols.recipes.recipe import SHIPPED, load_recipe

TEXT = SHIPPED["arrester"].read_text(encoding="utf-8")


def edited(tmp_path, old, new):
    assert old in TEXT
    path = tmp_path / "recipe.toml"
    path.write_text("\ufeff" + TEXT.replace(old, new), encoding="utf-8", newline="\r\n")
    return path


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[drying]\nduration_h = 24", '[Drying]\n\nDURATION_H = "1440 min"'),
        ("tolerance_k = 1.5", 'tolerance_k = "1,5 K"'),
        ("[10, 11]", '["10000 V", "11,0 kV"]'),
        ("temperature_c = 28", 'temperature_c = "82.4 F"'),
        ('kind = "arrester"', 'kind = "Arrester"'),
    ],
)
def test_other_spellings_give_the_same_recipe(tmp_path, old, new):
    assert load_recipe(edited(tmp_path, old, new)) == load_recipe("arrester")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("tolerance_k = 1.5", "tolerance_k = 1,5", "decimal point"),
        ("[10, 11]", "[10,5, 11]", "decimal"),
        ("[10, 11]", "[10, 10]", "twice"),
        ("[10, 11]", "[10000]", "levels_kv"),
        ("stand_min", "stand_mins", "stand_min"),
        ("humidity_pct = 70", "humidity_pct = 170", "humidity_pct"),
        ("humidity_pct = 70", "humidity_pct = 0.7", "humidity_pct"),
        ("cooling_min = 10", "overvoltage_limit_s = 20", "overvoltage_limit_s"),
        ("volume_ml = 100", 'volume_ml = "100 g"', "volume_ml"),
    ],
)
def test_a_bad_recipe_names_its_cause(tmp_path, old, new, cause):
    with pytest.raises(CreepageError, match=cause):
        load_recipe(edited(tmp_path, old, new))
