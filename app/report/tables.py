"""Tables that fit the page, whatever their cells hold."""

from collections.abc import Iterator, Sequence

from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Flowable, Table

from app.report.typeset import BOLD, INK, MUTED, RULE, TINT, is_plain, paragraph, style, width_of

CELL, HEAD, NAME = style(7.2), style(6.8, BOLD), style(7.2, textColor=MUTED)
PADDING = 3.5
#: So that the values of one table of names stand under those of the next.
NAMES_WIDTH = 110
#: reportlab measures all the remaining rows at each page break, so long tables go in pieces.
PIECE_ROWS = 200


def table(header: Sequence[str], rows: Sequence[Sequence[str]], width: float) -> Iterator[Flowable]:
    """Without a header, the first column holds names."""
    columns = list(zip(*rows, strict=True))
    needs = [max(_need(text, CELL) for text in set(column)) for column in columns]
    if header:
        needs = [max(need, _need(text, HEAD)) for need, text in zip(needs, header, strict=True)]
    widths = _shared_out(needs, width)
    looks = [CELL if header else NAME, *[CELL] * (len(columns) - 1)]
    top = [[_cell(text, HEAD, room) for text, room in zip(header, widths, strict=False)]]
    rules = [("LINEBELOW", (0, 0), (-1, -1), 0.3, RULE), *_font(CELL, -1, -1)]
    rules += (
        [("BACKGROUND", (0, 0), (-1, 0), TINT), *_font(HEAD, -1, 0)]
        if header
        else _font(NAME, 0, -1)
    )
    rules += [*padding(PADDING, 2.5), ("VALIGN", (0, 0), (-1, -1), "TOP")]
    for start in range(0, len(rows), PIECE_ROWS):
        piece = rows[start : start + PIECE_ROWS]
        body = [list(map(_cell, row, looks, widths)) for row in piece]
        # Rows stay whole, unless one may be taller than a page.
        is_tall = any(len(text) > 400 or text.count("\n") > 15 for row in piece for text in row)
        splitting = {"repeatRows": int(bool(header)), "splitInRow": int(is_tall)}
        yield Table((top if header else []) + body, widths, style=rules, spaceAfter=5, **splitting)


def padding(beside: float, above: float) -> list[tuple]:
    spacing = {"LEFT": beside, "RIGHT": beside, "TOP": above, "BOTTOM": above}
    return [(f"{side}PADDING", (0, 0), (-1, -1), size) for side, size in spacing.items()]


def _font(look: ParagraphStyle, column: int, row: int) -> list[tuple]:
    """The table style that sets the font of plain strings, from the first cell to this one."""
    return [
        ("FONT", (0, 0), (column, row), look.fontName, look.fontSize, look.leading),
        ("TEXTCOLOR", (0, 0), (column, row), look.textColor or INK),
    ]


def _cell(text: str, look: ParagraphStyle, room: float) -> str | Flowable:
    """Use a plain string where possible: it is laid out many times faster than a paragraph."""
    if is_plain(text, look.fontName) and _need(text, look) <= room:
        return text
    return paragraph(text, look)


def _need(text: str, look: ParagraphStyle) -> float:
    return max(width_of(line, look) for line in text.split("\n")) + 2 * PADDING


def _shared_out(needs: list[float], width: float) -> list[float]:
    """Column widths. Narrow columns get what they need, and the widest share the rest."""
    if len(needs) == 2 and needs[0] < width / 2:
        first = max(needs[0], NAMES_WIDTH)
        return [first, width - first]
    if (spare := width - sum(needs)) >= 0:
        return [need + spare / len(needs) for need in needs]
    for settled, need in enumerate(sorted(needs)):
        if (cap := width / (len(needs) - settled)) < need:
            break
        width -= need
    return [min(need, cap) for need in needs]
