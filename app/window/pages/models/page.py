"""The Models page."""

from PySide6.QtWidgets import QTabWidget

from app.window.pages.models.flashover import FlashoverPanel
from app.window.pages.models.severity import SeverityPanel
from app.window.pages.page import Page
from app.window.widgets import column
from app.window.workspace import Workspace


class ModelsPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.severity, self.flashover = SeverityPanel(workspace), FlashoverPanel(workspace)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.severity, "Severity")
        self.tabs.addTab(self.flashover, "Flashover")
        self.setLayout(column(self.tabs))

    def refresh(self) -> None:
        self.severity.refresh()
        self.flashover.refresh()
