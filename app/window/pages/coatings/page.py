"""The Coatings page: what is in flight, and the specimen register."""

from PySide6.QtWidgets import QTabWidget

from app.window.pages.coatings.in_flight import InFlightView
from app.window.pages.coatings.specimens import SpecimensView
from app.window.pages.page import Page
from app.window.widgets import MARGIN_PX, column
from app.window.workspace import Workspace


class CoatingsPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.in_flight, self.specimens = InFlightView(workspace), SpecimensView(workspace)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.in_flight, "In progress")
        self.tabs.addTab(self.specimens, "Specimens")
        self.tabs.tabBar().setStyleSheet(
            f"QTabBar::tab:first {{ margin-left: {2 * MARGIN_PX}px; }}"
        )
        self.setContentsMargins(0, 4, 0, 0)
        self.setLayout(column(self.tabs))

    def refresh(self) -> None:
        """Each tab reads the campaign for itself."""
