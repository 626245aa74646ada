"""Fonts and text for PDF files. Users' text is never read as markup, and no character is lost."""

from functools import cache
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

import matplotlib
from reportlab.lib.colors import HexColor
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph

PLAIN, BOLD = "DejaVuSans", "DejaVuSans-Bold"
INK, MUTED, ACCENT, ALERT = map(HexColor, ("#1c2430", "#5b6675", "#1f4e79", "#a8321e"))
RULE, TINT = HexColor("#cfd6de"), HexColor("#f1f4f8")

#: Fonts that PDF viewers supply themselves, and the character set that each covers.
_EAST_ASIAN = {"HeiseiKakuGo-W5": "shift_jis", "STSong-Light": "gbk", "HYGothic-Medium": "euc_kr"}

# matplotlib ships DejaVu on every platform.
for _name in (PLAIN, BOLD):
    _file = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{_name}.ttf")
    pdfmetrics.registerFont(TTFont(_name, _file))


def style(size: float, font: str = PLAIN, **more: object) -> ParagraphStyle:
    look = {"fontName": font, "fontSize": size, "leading": 1.3 * size, "textColor": INK} | more
    return ParagraphStyle(f"{font} {size}", **look)


HEADING = style(10, BOLD, textColor=ACCENT, spaceBefore=9, spaceAfter=4)


def paragraph(text: str, look: ParagraphStyle) -> Paragraph:
    """A character that no font has is written as its code, such as [U+0915]."""
    lines = []
    for line in text.expandtabs(2).splitlines():
        runs = groupby(line, lambda character: _font_for(character, look.fontName))
        lines.append("".join(_run(font, "".join(run), look) for font, run in runs))
    return Paragraph("<br/>".join(lines), look)


def is_plain(text: str, font: str) -> bool:
    """Whether it can be drawn as it is, on one line in this font."""
    return all(_font_for(character, font) == font for character in set(text))


def width_of(text: str, look: ParagraphStyle) -> float:
    return pdfmetrics.stringWidth(text, look.fontName, look.fontSize)


def _run(font: str | None, text: str, look: ParagraphStyle) -> str:
    if font is None:
        return "".join(f"[U+{ord(character):04X}]" for character in text)
    return escape(text) if font == look.fontName else f'<font name="{font}">{escape(text)}</font>'


@cache
def _font_for(character: str, wanted: str) -> str | None:
    if ord(character) < 32 or ord(character) > 0xFFFF:
        return None
    for font in (wanted, PLAIN):
        if ord(character) in pdfmetrics.getFont(font).face.charToGlyph:
            return font
    for font, characters in _EAST_ASIAN.items():
        if character.encode(characters, errors="ignore"):
            pdfmetrics.registerFont(UnicodeCIDFont(font))
            return font
    return None
