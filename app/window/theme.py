"""Light and dark looks. Wherever colour carries a meaning, words carry it too."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

Role = QPalette.ColorRole

ACCENT = "#1f6feb"
#: Line colours that colour-blind readers can tell apart, on either background.
SERIES = ("#2f81f7", "#e8871e", "#1aa179", "#c061cb", "#b09500", "#e0524d", "#56b4e9", "#8b949e")

_LIGHT = ("#f3f5f8", "#ffffff", "#f6f8fa", "#1c2128", "#5b6673", "#cfd6de", "#aab4bf")
_DARK = ("#1b2027", "#12161c", "#191e26", "#e6edf3", "#9aa6b2", "#39424e", "#55606e")

_STYLE = """
QLabel[look="title"] {{ font-size: 14pt; font-weight: 600; }}
QLabel[look="heading"] {{ font-weight: 600; }}
QLabel[look="large"] {{ font-size: 11pt; }}
QLabel[look="muted"] {{ color: {muted}; }}
QLabel[look="danger"], QLabel[look="caution"], QLabel[look="calm"], QLabel[look="simulated"] {{
    padding: 4px 9px; border-radius: 4px; font-weight: 600; }}
QLabel[look="danger"] {{ background: #c62828; color: white; }}
QLabel[look="caution"] {{ background: #f5c542; color: #231b00; }}
QLabel[look="calm"] {{ background: {line}; }}
QLabel[look="simulated"] {{ background: #6f42c1; color: white; }}
QLineEdit {{ border: 1px solid {edge}; border-radius: 3px; padding: 2px; }}
QLineEdit:focus {{ border-color: {accent}; }}
QComboBox QLineEdit {{ border: none; padding: 0; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {muted}; border-radius: 2px; }}
QCheckBox::indicator:unchecked:focus {{ border: 2px solid {accent}; }}
QFrame[look="card"] {{ background: {base}; border: 1px solid {line}; border-radius: 6px; }}
QFrame[look="status"] {{ background: {base}; border-bottom: 1px solid {line}; }}
QPushButton[look="primary"], QPushButton[look="large"] {{
    background: {accent}; color: white; border: 2px solid {accent}; border-radius: 5px;
    padding: 4px 14px; font-weight: 600; }}
QPushButton[look="large"] {{ padding: 11px; font-size: 12pt; }}
QPushButton[look="primary"]:focus, QPushButton[look="large"]:focus {{ border-color: {text}; }}
QPushButton[look="primary"]:disabled, QPushButton[look="large"]:disabled {{
    background: {line}; border-color: {line}; color: {muted}; }}
QTabBar[look="pages"]::tab {{ padding: 9px 14px; border: none; background: transparent;
    border-bottom: 3px solid transparent; color: {muted}; font-weight: 600; }}
QTabBar[look="pages"]::tab:selected {{ border-bottom-color: {accent}; color: {text}; }}
"""


def apply_theme(name: str) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = name == "dark" or (name == "system" and system_dark)
    window, base, stripe, text, muted, line, edge = _DARK if dark else _LIGHT
    palette = QPalette(QColor(window), QColor(window))
    colours = {
        Role.Base: base,
        Role.AlternateBase: stripe,
        Role.Text: text,
        Role.WindowText: text,
        Role.ButtonText: text,
        Role.PlaceholderText: muted,
        Role.Highlight: ACCENT,
        Role.Accent: ACCENT,
        Role.HighlightedText: "white",
        Role.ToolTipBase: base,
        Role.ToolTipText: text,
    }
    for role, colour in colours.items():
        palette.setColor(role, QColor(colour))
    for role in (Role.Text, Role.WindowText, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#808a95"))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(
        _STYLE.format(base=base, text=text, muted=muted, line=line, edge=edge, accent=ACCENT)
    )
