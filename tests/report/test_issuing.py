import io

import pytest
from PIL import Image
from pypdf import PdfReader
from typer.testing import CliRunner

from app.main import cli
from app.report.content.blocks import Chart, as_text
from app.report.content.reports import Kind, Subject, compose
from app.report.details import ReportDetails, number_after, offered_details, read_logo
from app.report.issuing import write_report
from calibration.register import add_equipment, equipment_at
from creepage import CreepageError, open_campaign
from creepage.campaign.backup import backup
from creepage.campaign.photos import add_photo
from creepage.campaign.products import products, staleness
from creepage.campaign.records import Coating, Entry, Purpose, Run, Specimen, Status
from tests.calibration.lab import MONDAY, capture
from tests.report.test_report import AWKWARD, pages


@pytest.fixture
def folder(tmp_path):
    with open_campaign(tmp_path / "lab", write=True) as campaign:
        campaign.add(Specimen(id="A1", maker="Volta", serial_number="X-17"))
        campaign.add(Coating(specimen="A1"))
    return campaign.folder


def report(folder, name, *options):
    path = folder.parent / name
    arguments = ["report", path, "--campaign", folder, *options]
    return CliRunner().invoke(cli, list(map(str, arguments))), path


def test_details_are_remembered_and_travel_with_the_campaign(folder, tmp_path):
    Image.new("CMYK", (2000, 500)).save(logo := tmp_path / "logo.jpg")
    lab = "--lab", AWKWARD, "--address", "1 Mill Road", "--address", "Leeds", "--logo", logo
    report(folder, "1.pdf", *lab, "--customer", "<i>Grid</i>", "--number", "<b>HV-099")
    logo.unlink()
    backup(folder, copy := tmp_path / "elsewhere")
    _, path = report(copy, "2.pdf")
    found = pages(path)
    for number, page in enumerate(found, 1):
        assert "report <b>HV-100" in page and f"Page {number} of {len(found)}" in page
    assert "".join(AWKWARD.split()) in found[0].replace(" ", "")
    for fact in ("1 Mill Road Leeds", "<i>Grid</i>", "RESULT", "Tested by", "Approved by"):
        assert fact in found[0]
    assert PdfReader(path).pages[0].images[0].image.size == (720, 180)

    said, path = report(copy, "3.pdf", "--customer", "", "--logo", "", "--number", "<b>HV-099")
    assert "1.pdf has the same number" in said.output
    assert "Grid" not in pages(path)[0] and not PdfReader(path).pages[0].images
    with open_campaign(copy) as campaign:
        assert offered_details(campaign).number == "<b>HV-101"
        assert [each.number[3:] for each in products(campaign)] == ["HV-099", "HV-100", "HV-099"]
        assert campaign.revision == 0


def test_a_report_is_written_while_a_run_has_the_campaign(folder):
    with open_campaign(folder, write=True):
        said, path = report(folder, "1.pdf", "--customer", "Grid")
        assert "not remembered" in said.output and "Grid" in pages(path)[0]
        said, _ = report(folder, "2.pdf")
        assert "lab-002" in said.output and "Warning" not in said.output


@pytest.mark.parametrize(
    ("last", "following"),
    [("9", "10"), ("2027-009", "2027-010"), ("12/2027", "13/2027"), ("R7a", "R8a"), ("A", "A-2")],
)
def test_the_next_number(last, following):
    assert number_after(last) == following


def test_bad_logos_are_refused_with_the_limits(tmp_path):
    whole = io.BytesIO()
    Image.effect_noise((99, 99), 50).save(whole, "PNG")
    Image.new("1", (6000, 5000)).save(tmp_path / "vast.png")
    Image.new("RGB", (9, 9)).save(tmp_path / "gif.png", "GIF")
    for name, content in {"cut": whole.getvalue()[:999], "empty": b"", "big": bytes(6**9)}.items():
        (tmp_path / f"{name}.png").write_bytes(content)
    for name in ("vast", "gif", "cut", "empty", "big", "absent"):
        with pytest.raises(CreepageError, match=rf"{name}\.png.*PNG or JPEG of at most 5 MB"):
            read_logo(tmp_path / f"{name}.png")


@pytest.mark.parametrize(
    ("mode", "colour", "grey"), [("RGBA", 0, 255), ("I;16", 0x8000, 128), ("1", 0, 0)]
)
def test_a_logo_looks_as_it_does_on_paper(tmp_path, mode, colour, grey):
    Image.new(mode, (4, 4), colour).save(path := tmp_path / "logo.png")
    assert Image.open(io.BytesIO(read_logo(path))).getpixel((0, 0)) == (grey,) * 3


def test_a_refused_report_uses_no_number_and_remembers_nothing(folder, tmp_path):
    with open_campaign(folder, write=True) as campaign:
        for subject, details, why in (
            (Subject(), ReportDetails(lab="HV", number=" "), "needs a number"),
            (Subject(), ReportDetails(address="a\n" * 7, number="1"), "6 lines"),
            (Subject(Kind.SERIES, "1"), ReportDetails(lab="HV", number="1"), "no withstand"),
            (Subject(Kind.TEST, "R1"), ReportDetails(lab="HV", number="1"), "no wetting test"),
        ):
            with pytest.raises(CreepageError, match=why):
                write_report(campaign, tmp_path / "r.pdf", subject, details)
        assert offered_details(campaign) == ReportDetails(number="lab-001")


def test_climates_stand_apart_and_changed_steps_have_their_reasons(folder):
    with open_campaign(folder, write=True) as campaign:
        run = campaign.add(Run(specimen="A1", recipe={}, bench={})).id

        def taken(coating, stay, humidity, peak_v, **more):
            air = {"nominal_temperature_c": 28, "nominal_humidity_pct": humidity}
            step = f"test/{stay}/0.23kV"
            capture(campaign, "A1", coating, 0.23, peak_v, run=run, step=step, **air, **more)

        taken(None, "a", 60, 1), taken(None, "b", 90, 2)
        taken("C0001", "a", 60, 9, status=Status.RETAKEN, status_reason="A loose lead")
        taken("C0001", "a", 60, 2), taken("C0001", "b", 90, 8), taken("C0001", "c", 60, 4)
        skip = {"change": "skip", "steps": ["x"], "text": "Skipped: x. Reason: No water"}
        campaign.log(Entry(run, "x", "changed", MONDAY, "night shift", skip))
        made = compose(campaign, Subject(Kind.COATING, "C0001"))
    summary, evidence = (
        " ".join(" ".join(as_text(b)).split()) for b in (made.summary, made.evidence)
    )
    assert (
        "Climate 230 V 28 °C, 60 %RH 0.1428 (0.07141) 28 °C, 90 %RH 0.5713 (0.1428)"
        " 28 °C, 60 %RH, again 0.2857 (0.07141)"
    ) in summary
    assert "No water" in summary and "Volta, serial number X-17" in summary
    for fact in (
        "night shift Skipped: x",
        "not used. Reason: A loose lead",
        "Captures at 28 °C, 90",
    ):
        assert fact in evidence
    (chart,) = (block for block in made.evidence if isinstance(block, Chart))
    assert [humidity for humidity, _ in chart.series["230 V, 28 °C"]] == [60, 90, 60]


def test_photos_are_shown_and_one_that_is_lost_is_named(folder, tmp_path):
    with open_campaign(folder, write=True) as campaign:
        for colour in ("red", "green", "blue"):
            Image.new("RGB", (40, 30), colour).save(path := tmp_path / "photo.jpg")
            photo = add_photo(campaign, campaign.get(Specimen, "A1"), path, f"<{colour}> shed")
        campaign.amend(photo, "Wrong one", withdrawn="Wrong one")
    (folder / "photos" / "F0001.jpg").unlink()
    _, path = report(folder, "1.pdf", "--coating", "C0001")
    with open_campaign(folder, write=True) as campaign:
        campaign.amend(campaign.get(Specimen, "A1"), "Misread", serial_number="X-71")
        assert "Misread" in staleness(campaign, products(campaign)[0])
    text = " ".join(pages(path))
    assert "F0001 of A1 is missing" in text and "<green> shed" in text and "blue" not in text
    assert sum(len(page.images) for page in PdfReader(path).pages) == 1


def test_a_wetting_test_names_its_equipment(folder):
    with open_campaign(folder, write=True) as campaign:
        add_equipment(campaign, "shunt", "Shunt 7", since=0)
        used = equipment_at(campaign, MONDAY)
        capture(campaign, "A1", "C0001", purpose=Purpose.MONITOR, equipment=used)
        made = compose(campaign, Subject(Kind.COATING, "C0001"))
    assert "Shunt 7" in " ".join(as_text(made.evidence))
