import json
import re

from pypdf import PdfReader

from app.report.content.reports import Kind, Subject, compose
from protocols.engine.exposure_requests import AddNote, Interrupt
from tests.exposures.rigs import Currents, at_times, long_recipe


def test_outcomes_and_reports_give_each_result_with_its_interruptions(open_lab, creepage, tmp_path):
    lab = open_lab(kind="plate", positions=2)
    currents, runs = Currents(lab), lab.expose(long_recipe(8), {1: "P1", 2: "<b>P2"})
    asked = {
        1: lambda: lab.requests.submit(Interrupt("to refill the tank")),
        3: lambda: lab.requests.submit(AddNote("a track of 5 mm")),
        4: lambda: currents.ma.update({2: 70}),
    }
    lab.work(runs[0], listener=at_times(runs[0], asked))
    where, pdf = ("--campaign", lab.campaign.folder), tmp_path / "report.pdf"
    tests = json.loads(creepage("outcomes", "--json", *where).stdout)["tests"]
    assert {test["specimen"]: test["outcome"]["withstood"] for test in tests} == {
        "P1": True,
        "<b>P2": False,
    }

    def text_of(*subject):
        creepage("report", pdf, "--replace", *subject, *where)
        return " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())

    whole = text_of("--exposure", "x0001")
    for fact in ("1 withstood, 1 failed", "<b>P2", "to refill the tank", "60 mA rms for 2 s"):
        assert fact in whole
    assert "a track of 5 mm (simulated operator)" in whole
    one = text_of("--test", runs[1].id)
    for fact in ("FAILED at 4.5 kV", "over the limit", "to refill the tank", "SIMULATED"):
        assert fact in one
    assert re.search(r"Waveform W\d+ at 4.5 kV: over the limit, \d{4}-", one)
    assert "coating C" not in one + whole and "100 % of the time" not in one + whole
    assert "Not washed" not in one and "ESDD by" not in one + whole


def test_the_report_of_a_stepped_test_gives_the_level_that_all_stood(open_lab):
    lab = open_lab(kind="plate", positions=2, source="keysight-ac6800")
    currents = Currents(lab)
    runs = lab.expose(long_recipe(4, levels_kv=[2.5, 2.75]), {1: "P1", 2: "P2"})

    def fail_at_the_top(logged):
        if "next voltage" in logged.event.text:
            currents.ma[2] = 70

    lab.work(runs[0], listener=fail_at_the_top)
    first_page = str(compose(lab.campaign, Subject(Kind.EXPOSURE, "X0001")).summary)
    for fact in ("'Highest level that all stood', '2.5 kV'", "at 2.75 kV, failed"):
        assert fact in first_page


def test_a_long_test_has_no_beaker_and_gets_stickers_only_by_name(open_lab, creepage, tmp_path):
    lab = open_lab(kind="plate")
    Currents(lab)
    lab.work(*lab.expose(long_recipe(2), {1: "P1"}))
    labels = "labels", tmp_path / "stickers.pdf", "--campaign", lab.campaign.folder
    assert "No coating is waiting" in creepage(*labels, ok=False).stderr
    assert "for 1 coating" in creepage(*labels, "--coating", "C0001").stdout
