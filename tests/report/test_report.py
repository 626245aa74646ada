import pytest
from pypdf import PdfReader

from app.report.content.blocks import as_text
from app.report.content.campaign import campaign_report, overview
from app.report.content.coating import trace
from app.report.content.reports import WHOLE_CAMPAIGN, Kind, Subject
from app.report.content.snapshot import CampaignSnapshot
from app.report.issuing import write_report
from app.report.labels import write_labels
from calibration.amend_labels import amend_washes, choose_scheme
from calibration.register import add_equipment
from calibration.typed_surface import TypedSurface
from creepage import open_campaign
from creepage.campaign.records import Capture, Coating, Entry, Outcome, Purpose, Run, Wash
from creepage.errors import CreepageError
from creepage.monitoring.circuit import Circuit
from creepage.monitoring.monitor import Monitor
from creepage.progress import Cancelled
from creepage.severity import ClassScheme
from tests.calibration.lab import MONDAY, capture, coat
from tests.outcomes import FACTS

AWKWARD = '<b>&amp;</para><img src="x"> Łódź Привет 試験 $x^$'


@pytest.fixture
def campaign(tmp_path):
    with open_campaign(tmp_path / "Prüfung", write=True) as opened:
        yield opened


def pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def about(coating):
    return Subject(Kind.COATING, coating) if coating else WHOLE_CAMPAIGN


def reported(campaign, coating=None):
    path = campaign.folder.parent / "report.pdf"
    said, found = write_report(campaign, path, about(coating)), pages(path)
    assert f" {len(found)} page(s)" in said
    return found


def test_a_coatings_report_holds_all_that_is_behind_its_rows(campaign):
    add_equipment(campaign, "meter", "A212", certificate="CERT-7", since=0)
    id = coat(campaign, 1000)
    clean = capture(campaign, "A1", None)
    run = campaign.add(Run(specimen="A1", recipe={"drying": {"duration_h": 24}}, bench={})).id
    for hours, kind, data in (
        (0, "coated", {"coating": id, "text": "It was coated."}),
        (1, "climate", {"temperature_c": 27, "humidity_pct": 74}),
        (27, "climate", {"temperature_c": 29, "humidity_pct": 76}),
        (28, "monitor", {"text": "one of thousands"}),
    ):
        campaign.log(Entry(run, "dry", kind, MONDAY + hours * 3600, "night shift", data))
    amend_washes(campaign, [id], [TypedSurface(volume="200 ml")], "two rinses")

    text = " ".join(reported(campaign, id))
    rms_ma = 5 * 1.01e-4 / 2**0.5 * 1e3
    for fact in (
        "0.224 ± 0.020",
        "(5.7·σ20)^1.03",
        "Wash recovery",
        f"{rms_ma:.3f}",
        "28.0 °C (27.0 to 29.0), 75.0 %RH",
        "CERT-7",
        "Wash water: 100 ml → 200 ml",
        "two rinses",
        "It was coated.",
        "Drying time: 24 h",
        campaign.get(Capture, "W000001").sha256,
        f"{clean.id} at 10 kV: clean reference",
    ):
        assert fact in text
    assert "SIMULATED" not in text and "one of thousands" not in text


def test_a_campaign_report_marks_every_page_and_outlives_a_damaged_file(campaign):
    ids = [coat(campaign, 500, simulated=True), coat(campaign, None, simulated=True)]
    campaign.add(Wash(coating=coat(campaign, None), esdd_mg_cm2=0.4))
    campaign.capture_path("W000002").write_bytes(b"cut")
    found = reported(campaign)
    assert "1 coating measured: ESDD 0.4 mg/cm²" in found[0]
    assert all("PARTLY SIMULATED" in page for page in found)
    for fact in (*ids, "checksum differs", "Not washed yet", "without its readings", "EE"):
        assert fact in " ".join(found)
    assert " ".join(found).count("No equipment") == 1


def test_users_text_stays_text_however_odd_or_long(campaign):
    add_equipment(campaign, "meter", AWKWARD + " 😀\0", since=0)
    id = coat(campaign, None, specimen=AWKWARD)
    for each in campaign.all(Capture):
        campaign.capture_path(each.id).unlink()
    campaign.amend(campaign.get(Coating, id), AWKWARD, note="long " * 4000 + "x" * 500 + " end.")
    text = " ".join(reported(campaign))
    assert "".join(AWKWARD.split()) in text.replace(" ", "")
    assert "[U+1F600][U+0000]" in text and "end." in text


def test_a_wetting_test_shows_its_outcome_totals_and_trend(campaign):
    id = coat(campaign, None)
    run = campaign.add(Run(specimen="A1", recipe={}, bench={})).id
    monitor = Monitor(Circuit(10e3, 190e3))
    for second in range(9):
        kept = capture(campaign, "A1", id, peak_v=1 + second**2, purpose=Purpose.MONITOR, run=run)
        result = monitor.add(second, campaign.waveform(kept))
        campaign.log(Entry(run, "wet", "monitor", MONDAY + second, "x", result.to_data()))
    test = {"coating": id, "voltage_kv": 10}
    campaign.add(Outcome(**test, run=run, at=MONDAY + 9, **FACTS[0], summary=monitor.totals()))
    unrecorded = campaign.add(Run(specimen="A1", recipe={}, bench={})).id
    campaign.add(Outcome(**test, run=unrecorded, at=MONDAY + 99, **FACTS[None]))
    text = " ".join(reported(campaign, id))
    for fact in ("no arc", "Surges of 1 to 5 mA", "Current during wetting test R0001", "cut short"):
        assert fact in text
    assert "Current during wetting test R0002" not in text
    assert f"Waveform {kept.id}" in text and text.count("Waveform W") <= 8


def test_an_empty_campaign_has_a_report(campaign):
    assert "No result yet" in reported(campaign)[0]


def test_a_refused_or_cancelled_report_leaves_nothing(campaign, tmp_path):
    (out := tmp_path / "out").mkdir()

    def cancel(fraction, doing):
        if fraction > 0.6:
            raise Cancelled

    with pytest.raises(Cancelled):
        write_report(campaign, out / "a.pdf", progress=cancel)
    for name, coating in (("a.pdf", "C9"), ("a.docx", None), ("gone/a.pdf", None)):
        with pytest.raises(CreepageError):
            write_report(campaign, out / name, about(coating))
    assert list(out.iterdir()) == []


def test_labels_for_the_unwashed_coatings(campaign, tmp_path):
    coat(campaign, 1000)
    waiting = [coat(campaign, None, specimen=AWKWARD * 3, simulated=True) for _ in range(2)]
    waiting.append(campaign.add(Coating(id="試験 Ω" * 30, specimen="A1")).id)
    assert write_labels(campaign, tmp_path / "l.pdf", skip_rows=6) == 3
    first, second = pages(tmp_path / "l.pdf")
    assert first.count(waiting[0]) == second.count(waiting[1]) == first.count("SIMULATED") == 2


def test_the_commands_on_a_demo_campaign(creepage, tmp_path):
    where = "--campaign", tmp_path / "demo"
    creepage("demo", "--headless", "--coatings", 1, *where)
    creepage("report", tmp_path / "r.pdf", *where)
    found = pages(tmp_path / "r.pdf")
    assert all("SIMULATED" in page for page in found)
    assert "h to the first capture" in " ".join(found)
    assert "already exists" in creepage("report", tmp_path / "r.pdf", *where, ok=False).stderr
    assert "Journal of run R0001" in creepage("trace", "W000001", *where).stdout
    creepage("labels", tmp_path / "l.pdf", "--coating", "C0001", *where)
    assert "BEAKER" in pages(tmp_path / "l.pdf")[0]


def test_an_open_lead_has_no_phase_and_an_undated_import_no_date(campaign):
    id = coat(campaign, 1000)
    doubtful = capture(campaign, "A1", id, flags=["open lead: only hum"], dated=False)
    snapshot = CampaignSnapshot(campaign)
    sound = snapshot.captures["W000001"]
    assert snapshot.examined(sound).metrics.phase_deg == pytest.approx(60, 1e-3)
    assert snapshot.examined(doubtful).metrics.phase_deg is None
    # The coating has the time of that import too.
    lines = as_text(trace(snapshot, doubtful.id))
    dated = [line for line in lines if line.startswith(("Taken", "Coated"))]
    assert len(dated) == 2 and all("date not known; imported 2026-01-0" in line for line in dated)
    assert "Period" not in dict(overview(snapshot).rows)


def test_a_coating_between_two_classes_is_counted(campaign):
    coat(campaign, 1000)
    classes = [{"name": "light", "low": 0, "high": 0.05}, {"name": "heavy", "low": 0.2}]
    choose_scheme(campaign, ClassScheme(name="Gaps", classes=classes), "The customer's")
    snapshot = CampaignSnapshot(campaign)
    assert dict(overview(snapshot).rows)["Classes"] == "1 in between light and heavy"
    lines = [" ".join(line.split()) for line in as_text(campaign_report(snapshot))]
    assert "between light and heavy – 1" in lines
