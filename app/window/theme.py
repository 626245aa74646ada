"""Light and dark looks. Wherever colour carries a meaning, words carry it too."""

from dataclasses import asdict, dataclass
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

Role = QPalette.ColorRole

ACCENT = "#1f6feb"
DANGER = "#c62828"
CAUTION, ON_CAUTION = "#f5c542", "#231b00"
TICK = Path(__file__).with_name("tick.svg")
#: Line colours that colour-blind readers can tell apart, on either background.
SERIES = ("#2f81f7", "#e8871e", "#1aa179", "#c061cb", "#b09500", "#e0524d", "#56b4e9", "#8b949e")
#: Those for a test's positions. Red is kept for danger, and grey for gaps.
POSITION_COLOURS = (*SERIES[:5], SERIES[6])


@dataclass(frozen=True)
class Colours:
    window: str
    card: str
    stripe: str
    text: str
    muted: str
    disabled: str
    line: str
    edge: str
    chosen: str
    current: str
    peak: str
    voltage: str
    good: str
    bad: str


LIGHT = Colours(
    window="#eceff3",
    card="#ffffff",
    stripe="#f6f8fa",
    text="#1c2128",
    muted="#57626f",
    disabled="#98a1ac",
    line="#dde2e8",
    edge="#b7c0ca",
    chosen="#dbe9fd",
    current="#0b62d6",
    peak="#8250df",
    voltage="#9a6700",
    good="#1f8a54",
    bad="#c62828",
)
DARK = Colours(
    window="#0d1014",
    card="#151a20",
    stripe="#1a2028",
    text="#e6edf3",
    muted="#9aa6b2",
    disabled="#5c6672",
    line="#272e38",
    edge="#3b4552",
    chosen="#24395a",
    current="#4da3ff",
    peak="#bc8cff",
    voltage="#e3b341",
    good="#35a06c",
    bad="#ff7b72",
)

_STYLE = """
QLabel[look="title"] {{ font-size: 19px; font-weight: 600; }}
QLabel[look="figure"] {{ font-size: 32px; font-weight: 600; }}
QLabel[look="subtitle"] {{ font-size: 15px; font-weight: 600; }}
QLabel[look="heading"] {{ font-weight: 600; }}
QLabel[look="large"] {{ font-size: 14px; }}
QLabel[look="muted"] {{ color: {muted}; }}
QLabel[look="danger"], QLabel[look="caution"], QLabel[look="calm"], QLabel[look="simulated"] {{
    padding: 3px 8px; border-radius: 4px; }}
QLabel[look="danger"] {{ background: {danger}; color: white; font-weight: 600; }}
QLabel[look="caution"] {{ background: {caution}; color: {on_caution}; }}
QLabel[look="calm"] {{ background: {line}; }}
QLabel[look="simulated"] {{ background: #6f42c1; color: white; font-size: 11px; font-weight: 600; }}
QLineEdit {{ border: 1px solid {edge}; border-radius: 4px; padding: 3px; background: {card}; }}
QLineEdit:focus {{ border-color: {accent}; }}
QLineEdit[faulty="true"] {{ border-color: {bad}; }}
QLineEdit QToolButton {{ border: none; border-left: 1px solid {edge}; background: {line};
    border-top-right-radius: 3px; border-bottom-right-radius: 3px; font-weight: 600; }}
QLineEdit QToolButton[wanted="true"] {{ background: {caution}; color: {on_caution}; }}
QLineEdit QToolButton::menu-indicator {{ image: none; }}
QLabel[look="fault"] {{ color: {bad}; }}
QCheckBox[look="heading"] {{ font-weight: 600; }}
QListWidget[look="contents"] {{ background: transparent; border: none; outline: none; }}
QListWidget[look="contents"]::item {{ padding: 6px; border-radius: 4px;
    border: 1px solid transparent; }}
QListWidget[look="contents"]::item:selected {{ background: {chosen}; color: {text}; }}
QListWidget[look="contents"]::item:focus {{ border-color: {text}; }}
QComboBox QLineEdit {{ border: none; padding: 0; }}
QCheckBox::indicator, QTableView::indicator {{
    width: 14px; height: 14px; border: 1px solid {muted}; border-radius: 3px; }}
QCheckBox::indicator:checked, QTableView::indicator:checked {{
    background: {accent}; image: url("{tick}"); }}
QCheckBox::indicator:focus {{ width: 12px; height: 12px; border: 2px solid {text}; }}
QCheckBox::indicator:disabled {{ border-color: {disabled}; }}
QCheckBox::indicator:checked:disabled {{ background: {disabled}; }}
QFrame[look="card"] {{ background: {card}; border-radius: 7px; }}
QFrame[look="navigation"] {{ border-bottom: 1px solid {line}; }}
QScrollArea[look="bare"], QScrollArea[look="bare"] > .QWidget,
QPlainTextEdit[look="bare"], QTreeView[look="bare"] {{ background: transparent; border: none; }}
QTreeView[look="bare"]::item {{ padding: 3px 0; }}
QTableView, QPlainTextEdit {{ border: 1px solid {line}; }}
QTextBrowser {{ border: 1px solid transparent; border-radius: 7px; background: {card}; }}
QTableView:focus, QPlainTextEdit:focus, QTreeView:focus, QTextBrowser:focus {{
    border: 1px solid {accent}; }}
QHeaderView::section {{ background: {card}; color: {muted}; border: none; padding: 4px;
    border-bottom: 1px solid {edge}; }}
QPushButton {{ border: 1px solid {edge}; border-radius: 5px; padding: 4px 11px;
    background: {card}; }}
QPushButton:hover, QPushButton:pressed {{ background: {line}; }}
QPushButton:checked {{ background: {chosen}; border-color: {current}; }}
QPushButton:focus {{ border-color: {text}; outline: none; }}
QPushButton:disabled {{ color: {disabled}; border-color: {line}; background: transparent; }}
QPushButton[opens="true"] {{ padding-right: 22px; }}
QPushButton::menu-indicator {{ subcontrol-position: right center; right: 6px; }}
QPushButton[look="quiet"] {{ border-color: transparent; padding: 2px 5px; color: {muted}; }}
QPushButton[look="quiet"]:focus {{ border-color: {text}; }}
QPushButton[look="alarm"] {{ background: {card}; font-weight: 600; padding: 7px 9px; }}
QPushButton[look="stop"]:enabled {{ border: 2px solid {bad}; color: {bad}; font-weight: 600; }}
QPushButton[look="primary"], QPushButton[look="large"] {{
    background: {accent}; color: white; border: 2px solid {accent};
    padding: 3px 14px; font-weight: 600; }}
QPushButton[look="large"] {{ padding: 11px 4px; font-size: 16px; border-radius: 6px; }}
QPushButton[look="primary"]:focus, QPushButton[look="large"]:focus {{ border-color: {text}; }}
QPushButton[look="primary"]:disabled, QPushButton[look="large"]:disabled {{
    background: {line}; border-color: {line}; color: {muted}; }}
QTabWidget::pane {{ border: none; }}
QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{ padding: 4px 1px; margin-right: 14px; border: none; background: transparent;
    border-bottom: 2px solid transparent; color: {muted}; }}
QTabBar[look="pages"]::tab {{ padding: 8px 1px; margin-right: 14px; font-size: 14px; }}
QTabBar::tab:selected {{ border-bottom-color: {current}; color: {text}; }}
QTabBar::tab:selected:focus {{ border-bottom-color: {text}; }}
QMenuBar {{ background: transparent; color: {muted}; }}
QMenuBar::item:selected {{ background: {line}; color: {text}; }}
QProgressBar {{ border: none; border-radius: 3px; background: {line}; }}
QProgressBar::chunk {{ border-radius: 3px; background: {current}; }}
QSplitter::handle {{ background: transparent; }}
QSplitter::handle:hover {{ background: {edge}; }}
QScrollBar {{ background: transparent; width: 10px; height: 10px; }}
QScrollBar::handle {{ background: {edge}; border-radius: 3px; margin: 2px; min-height: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
QAbstractScrollArea::corner {{ border: none; background: transparent; }}
/* Qt's own file dialog has black arrows in either theme. */
QFileDialog QToolButton#backButton, QFileDialog QToolButton#forwardButton,
QFileDialog QToolButton#toParentButton {{ background: #dde2e8; border-radius: 4px; padding: 3px; }}
QStatusBar {{ color: {muted}; }}
QStatusBar::item {{ border: none; }}
"""


def colours() -> Colours:
    """Those of the theme in use, for what is drawn by hand."""
    return DARK if QApplication.palette().color(Role.Base).lightness() < 128 else LIGHT


def position_colour(number: int) -> str:
    return POSITION_COLOURS[(number - 1) % len(POSITION_COLOURS)]


def tinted(colour: str, share: float) -> QColor:
    """A card with this share of the colour. Qt is slow with lines that are partly transparent."""
    ground, ink = QColor(colours().card), QColor(colour)
    pairs = ((ground.red(), ink.red()), (ground.green(), ink.green()), (ground.blue(), ink.blue()))
    return QColor(*(round(under + share * (over - under)) for under, over in pairs))


def apply_theme(name: str) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if name == "dark" or (name == "system" and system_dark) else LIGHT
    fixed = {"accent": ACCENT, "danger": DANGER, "caution": CAUTION, "on_caution": ON_CAUTION}
    style = _STYLE.format(**asdict(theme), **fixed, tick=TICK.as_posix())
    if style == app.styleSheet():
        return
    font = app.font()
    font.setFamilies(["Inter", *font.families()])
    font.setPixelSize(13)
    font.setFeature(QFont.Tag("calt"), 0)  # Or Inter draws the 0x2A of an address as 0×2A.
    app.setStyle("Fusion")
    app.setFont(font)
    app.setPalette(_palette(theme))
    app.setStyleSheet(style)


def _palette(theme: Colours) -> QPalette:
    palette = QPalette(QColor(theme.stripe), QColor(theme.window))
    roles = {
        Role.Base: theme.card,
        Role.AlternateBase: theme.stripe,
        Role.Text: theme.text,
        Role.WindowText: theme.text,
        Role.ButtonText: theme.text,
        Role.PlaceholderText: theme.muted,
        Role.Highlight: ACCENT,
        Role.Accent: ACCENT,
        Role.HighlightedText: "white",
        Role.ToolTipBase: theme.card,
        Role.ToolTipText: theme.text,
    }
    for role, colour in roles.items():
        palette.setColor(role, QColor(colour))
    for role in (Role.Text, Role.WindowText, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(theme.disabled))
    return palette
