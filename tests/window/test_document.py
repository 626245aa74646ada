import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextTable
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QDialog

from app.report.content.blocks import Chapter, Text
from app.window import document
from app.window.answers import verification_blocks
from app.window.document import DocumentView, show_document
from app.window.theme import apply_theme, colours
from creepage.campaign.verify import Verification
from creepage.text_table import TextTable
from tests.window_driver import choose_menu, idle, shown


def cells(view):
    """The text of the last table, as it is laid out."""
    frames = view.document().rootFrame().childFrames()
    table = [frame for frame in frames if isinstance(frame, QTextTable)][-1]
    return [
        [
            table.cellAt(row, at).firstCursorPosition().block().text()
            for at in range(table.columns())
        ]
        for row in range(table.rows())
    ]


def test_users_text_stays_text(window):
    typed = '</td><img src="x"> &amp; <b>'
    blocks = [Chapter(typed), Text(typed), Text(typed, warning=True), TextTable([typed], [[typed]])]
    show_document(window, "Typed", blocks)
    view = shown(window, DocumentView)
    assert view.toPlainText().count(typed) == 5
    assert cells(view) == [[typed], [typed]]


def test_every_problem_is_listed_and_the_keyboard_reaches_them(window):
    problems = [f"captures/W{number:06}.h5 is missing." for number in range(80)]
    show_document(window, "Verify", verification_blocks(Verification([], problems, [])))
    view, dialog = shown(window, DocumentView), shown(window, QDialog)
    assert view.toPlainText().startswith("80 problems found")
    assert [text for _, text in cells(view)[1:]] == problems
    assert dialog.height() < window.screen().availableSize().height()
    assert not view.horizontalScrollBar().maximum()
    QTest.keyClick(view, Qt.Key.Key_End)
    assert view.verticalScrollBar().value() == view.verticalScrollBar().maximum() > 0
    QTest.keyClick(view, Qt.Key.Key_Escape)
    assert not dialog.isVisible()


def test_a_table_that_is_cut_short_says_so(window, monkeypatch):
    monkeypatch.setattr(document, "MOST_ROWS", 2)
    show_document(window, "Long", [TextTable(["Name"], [["a"], ["b"], ["c"]])])
    view = shown(window, DocumentView)
    assert "first 2 of 3 rows" in view.toPlainText()
    assert cells(view) == [["Name"], ["a"], ["b"]]


def test_the_self_test_is_a_table(window):
    choose_menu(window, "ESDD self-test")
    idle(window)
    assert [row[0] for row in cells(shown(window, DocumentView))] == ["Result", *["pass"] * 12]


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_a_ticked_box_keeps_its_outline(qt, theme):
    apply_theme(theme)
    box = QCheckBox()
    box.setChecked(True)
    image = box.grab().toImage()
    across = [image.pixelColor(x, image.height() // 2).name() for x in range(image.width())]
    assert colours().muted in across
