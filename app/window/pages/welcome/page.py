"""The first page: three ways in, and the campaigns used lately."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QSizePolicy, QWidget

from app.window.widgets import Text, button, card, column, pane, row

EXPLANATIONS = {
    "Try the simulated bench": "Watch a coated arrester under voltage, and run a whole test.",
    "Connect my instruments": "See their signal live. The first time, describe your bench.",
    "Open files": "See the waveform and spectrogram of a file saved by an oscilloscope.",
}


class WelcomePage(QWidget):
    def __init__(
        self,
        ways_in: Mapping[str, Callable[[], object]],
        recent: list[str],
        open_campaign: Callable[[Path | None], object],
    ) -> None:
        super().__init__()
        self.buttons = {name: button(name, go, "large") for name, go in ways_in.items()}
        cards = [card(go, Text(EXPLANATIONS[name]), None) for name, go in self.buttons.items()]
        for each in cards:
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        campaigns = [
            button(folder.replace("&", "&&"), partial(open_campaign, Path(folder)))
            for folder in recent[:5]
            if Path(folder).is_dir()
        ]
        content = column(
            Text("Creepage", "figure"),
            Text(
                "From a coated specimen to its leakage current, its ESDD and a labelled dataset.",
                "large",
            ),
            row(*cards),
            Text("Campaigns", "heading"),
            *campaigns,
            row(button("Open or create a campaign…", lambda: open_campaign(None)), None),
            Text("Press F1 for the Guide.", "muted"),
        )
        content.setSpacing(12)
        middle = pane(content)
        middle.setFixedWidth(900)
        self.setLayout(column(None, row(None, middle, None), None, None))
