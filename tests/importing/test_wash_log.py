import json
from datetime import datetime

import openpyxl
import pytest

from calibration.meter_check import check_meter
from calibration.readings import typed_reading
from calibration.wash import work_out
from calibration.wash_inputs import WashInputs
from calibration.wash_log import import_wash_log, preview_wash_log
from creepage import CreepageError, open_campaign
from creepage.campaign.records import Coating, Specimen, Wash

HEADER = "coating,conductivity,temperature,volume,area,blank,compensation"
ROW = "c1,702 uS/cm,29 C,100 ml,900 cm2,5 uS/cm,off"
SAMPLE, BLANK = (typed_reading(text, "29 C", "off") for text in ("702 uS/cm", "5 uS/cm"))
ESDD = work_out(WashInputs.simple(SAMPLE, 100, 900, BLANK)).esdd_mg_cm2


@pytest.fixture
def campaign(tmp_path):
    with open_campaign(tmp_path / "campaign", write=True) as opened:
        opened.add(Specimen(id="A", area_cm2=900))
        for name in ("c1", "c2"):
            opened.add(Coating(id=name, specimen="A"))
        yield opened


def log(campaign, *lines):
    path = campaign.folder.parent / "log.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "lines",
    [
        (HEADER, ROW),
        (HEADER, ROW, ROW),
        (HEADER, "C1,0.702 mS/cm,84.2 degF,0.1 l,,0.0005 S/m,OFF"),
        (
            "Wash log;;",
            "Coating;Conductivity (mS/cm);Temp. [°C];volume_ml;Area in m²;Blank µS/cm;Compensation",
            "",
            "c1;0,702;29;100;0,09;5;off",
        ),
        (HEADER.replace("blank", "blank (µS/cm)").upper(), ROW.replace("5 uS/cm", "5")),
        (HEADER.replace("conductivity", "conductivity (S/m)"), ROW),
        (
            "Sample ID,coating,conductivity_us_cm,temperature_c,volume_l,BLANK (µmho/cm),ATC",
            "7,c1,702,29,0.1,5,off",
        ),
        (
            f"{HEADER},surface",
            *(f"c1,702 uS/cm,29 C,50 ml,450 cm2,5 uS/cm,off,{part}" for part in ("top", "bottom")),
        ),
    ],
)
def test_every_layout_gives_the_same_esdd_once(campaign, lines):
    path = log(campaign, *lines)
    assert preview_wash_log(campaign, path).added["washes"] == 1
    assert not campaign.all(Wash)
    import_wash_log(campaign, path)
    assert import_wash_log(campaign, path).summary.startswith("New: nothing")
    assert [(w.coating, w.esdd_mg_cm2) for w in campaign.all(Wash)] == [("c1", pytest.approx(ESDD))]


def test_a_workbook_creates_its_campaign(tmp_path, creepage):
    book = openpyxl.Workbook()
    headers = "Conductivity (µS/cm),Temperature (°C),Volume (ml),Area (cm²),Blank (µS/cm)"
    book.active.append(["Specimen", "Coating", *headers.split(","), "Compensation", "Date"])
    day = datetime.fromisoformat("2025-02-01")
    for specimen in "AB":
        book.active.append([specimen, 1, 702, 29, 100, 900, 5, "off", day])
    book.save(tmp_path / "log.xlsx")
    done = creepage(
        "import-washes", tmp_path / "log.xlsx", "--campaign", tmp_path / "new", "--json"
    )
    assert json.loads(done.stdout)["added"] == {"specimens": 2, "coatings": 2, "washes": 2}
    with open_campaign(tmp_path / "new") as campaign:
        wash = campaign.find(Wash, coating="B/1")
        assert (wash.esdd_mg_cm2, wash.at) == (pytest.approx(ESDD), day.timestamp())
        with pytest.raises(CreepageError, match="several specimens"):
            import_wash_log(campaign, log(campaign, HEADER, ROW.replace("c1", "1")))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c2,702,29 C,100 ml,900 cm2,,off", "no unit"),
        ("c2,702 uS/cm,29 C,100 ml,900 cm2,,", "compensation is empty"),
        ("c2,702 uS/cm,29 C,100 cm2,900 cm2,,off", "right kind"),
        ("c9,702 uS/cm,29 C,100 ml,900 cm2,,off", "no coating 'c9'"),
        ("c1,800 uS/cm,29 C,100 ml,900 cm2,,off", "other readings"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(campaign, row, message):
    with pytest.raises(CreepageError, match=f"line 3: .*{message}"):
        import_wash_log(campaign, log(campaign, HEADER, ROW, row))
    assert not campaign.all(Wash)


def test_the_compensation_column_is_required(campaign):
    with pytest.raises(CreepageError, match="no column compensation"):
        import_wash_log(campaign, log(campaign, *(t.rpartition(",")[0] for t in (HEADER, ROW))))


@pytest.mark.parametrize("heading", ["Blank reading", "blank (counts)", "water blank"])
def test_a_column_that_would_change_the_esdd_is_never_passed_over(campaign, heading):
    with pytest.raises(CreepageError, match="not understood"):
        import_wash_log(campaign, log(campaign, HEADER.replace("blank", heading), ROW))


def test_a_typed_label_gets_its_readings_only_if_they_agree(campaign):
    for name, esdd in (("c1", round(ESDD, 4)), ("c2", 0.2)):
        campaign.add(Wash(coating=name, esdd_mg_cm2=esdd))
    with pytest.raises(CreepageError, match="one ESDD"):
        import_wash_log(campaign, log(campaign, HEADER, ROW.replace("c1", "c2")))
    import_wash_log(campaign, log(campaign, HEADER, ROW))
    assert campaign.find(Wash, coating="c1").uncertainty_mg_cm2 > 0
    assert campaign.amendments(field="esdd_mg_cm2")[0].old == round(ESDD, 4)


def test_readings_for_an_imported_esdd_are_flagged_if_the_meter_failed(campaign):
    campaign.add(Wash(coating="c1", esdd_mg_cm2=ESDD))
    check_meter(campaign, typed_reading("1413 uS/cm", "20 C", "off"))
    import_wash_log(campaign, log(campaign, HEADER, ROW))
    assert "The meter failed check" in campaign.find(Wash, coating="c1").flags[-1]
