"""Help and F1."""

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextDocument
from PySide6.QtTest import QTest

from app.manual import find_page
from app.window.main_window import PAGES
from app.window.pages.guide.topics import FIRST_TOPIC, TOPICS
from tests.window_driver import choose_menu, click, click_through, start, wait_until


def press_f1(window):
    window.activateWindow()
    wait_until(window.isActiveWindow)
    QTest.keyClick(window, Qt.Key.Key_F1)
    return window.page("Guide")


def test_every_page_of_the_window_has_a_topic_that_exists():
    assert {*TOPICS, "Bench", "Guide"} == set(PAGES)
    for topic in (FIRST_TOPIC, *TOPICS.values()):
        name, _, heading = topic.partition("#")
        assert not heading or f'id="{heading}"' in find_page(name).html()


def test_f1_opens_the_page_that_fits_and_goes_back(window):
    assert press_f1(window).reader.path.stem == "install"
    press_f1(window)
    assert window.welcome.isVisible()
    equipment = window.show_page("Equipment")
    guide = press_f1(window)
    assert guide.isVisible() and window.instruments.banner.isVisible()
    assert guide.contents.currentItem().text(0) == "Wire the bench"
    for name in ("one-specimen.svg", "equipment.png"):
        kind, address = QTextDocument.ResourceType.ImageResource, QUrl(f"../images/{name}")
        assert guide.reader.document().resource(kind, address).width() > 800
    choose_menu(window, "Troubleshooting")
    assert "Swapped channels" in guide.reader.toPlainText()
    QTest.keyClick(guide.reader, Qt.Key.Key_Escape)
    assert equipment.isVisible()


def test_a_link_leads_to_its_heading_and_back(window):
    window.show_guide("troubleshooting")
    guide = window.page("Guide")
    guide.reader.anchorClicked.emit(QUrl("../reference/oscilloscopes.md#trying-another-model"))
    assert guide.contents.currentItem().text(0) == "Oscilloscopes"
    wait_until(lambda: guide.reader.verticalScrollBar().value() > 0)
    click(guide.back)
    assert guide.reader.toPlainText().startswith("Troubleshooting")


@pytest.mark.parametrize(("words", "page"), [("clamping DIODES", "wiring"), ("<b>qq", "install")])
def test_a_word_is_found_on_another_page(window, words, page):
    guide = press_f1(window)
    guide.search.setText(words)
    QTest.keyClick(guide.search, Qt.Key.Key_Return)
    assert guide.reader.path.stem == page
    found = guide.reader.textCursor().selectedText().lower() == words.lower()
    assert found != ("is not in the manual" in window.statusBar().currentMessage())


def test_on_the_bench_page_it_follows_the_test(demo):
    assert press_f1(demo).reader.path.stem == "signal"
    start(demo)
    click_through(demo, until=lambda prompt: prompt.key == "arm")
    assert press_f1(demo).reader.path.stem == "test"
