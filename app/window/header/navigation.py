"""The top line: the pages, the menus, the campaign and the operator."""

from PySide6.QtWidgets import QFrame, QLineEdit, QMenuBar, QSizePolicy, QTabBar

from app.window.widgets import MARGIN_PX, Line, Text, named, row
from app.window.workspace import Workspace
from creepage.campaign.records import login_name


class Navigation(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setProperty("look", "navigation")
        self._workspace = workspace
        self.tabs = named(QTabBar(expanding=False, drawBase=False), "Pages")
        self.tabs.setProperty("look", "pages")
        self.menus = QMenuBar()
        self.menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.campaign = Line(look="muted", right=True)
        self.badge = Text(look="simulated", wrap=False)
        self.badge.setFixedHeight(21)
        self.operator = named(QLineEdit(workspace.operator, maxLength=60), "Operator")
        self.operator.setFixedHeight(25)
        self.operator.setToolTip("The operator. Type over it when the shift changes.")
        self.operator.setFixedWidth(120)
        self.operator.textEdited.connect(self._change_operator)
        self.operator.editingFinished.connect(workspace.preferences.save)
        # What comes and goes stands beside the free space, so that no control moves.
        parts = (self.campaign, self.badge, self.operator, self.menus)
        self.setLayout(layout := row(self.tabs, *parts))
        layout.setSpacing(10)
        layout.setContentsMargins(MARGIN_PX + 2, 0, 4, 0)
        workspace.changed.connect(self.refresh)
        workspace.connection.ticked.connect(self._show_badge)
        self.refresh()

    def refresh(self) -> None:
        workspace = self._workspace
        name = workspace.reader.folder.name if workspace.reader else "No campaign"
        self.campaign.setText(name + " (read-only)" * workspace.read_only)
        self._show_badge()

    def _show_badge(self) -> None:
        workspace = self._workspace
        holds = "HOLDS SIMULATED DATA" if workspace.holds_simulated_data else ""
        self.badge.say("SIMULATED" if workspace.simulated else holds)

    def _change_operator(self, name: str) -> None:
        self._workspace.runner.name = name.strip() or login_name()
        self._workspace.preferences.operator = name.strip()
