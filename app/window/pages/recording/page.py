"""A long recording, or a log of its current, from another recorder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from app.window.file_dialogs import file_to_open
from app.window.forms import FormDialog, Values
from app.window.pages.page import Page
from app.window.pages.recording import content
from app.window.pages.recording.content import FileContent
from app.window.plots.panels import GAP_PX
from app.window.wetting.view import WettingView
from app.window.widgets import Line, Text, button, choice_box, column, row
from app.window.workspace import Workspace
from creepage.progress import Progress

NOTHING_YET = "Press Analyse a recording… for waveforms, or Replay a log… for RMS or peak values."
NOTE = "Leave empty whatever the file says by itself."


class RecordingPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._content = FileContent((), ())
        self.title, self.warnings = Line(look="title"), Text(look="caution")
        self.finding = Line(right=True)
        self.channel = choice_box("Channel", width=16)
        self.channel.currentIndexChanged.connect(self._draw)
        self.view = WettingView(workspace, self.loader, waveforms=False)
        self.view.elapsed.title = "Length"
        analyse = button("Analyse a recording…", partial(self.ask, False))
        replay = button("Replay a log…", partial(self.ask, True))
        top = row(self.title, self.finding, self.channel, analyse, replay)
        self.setLayout(layout := column(top, self.warnings, self.view))
        layout.setSpacing(GAP_PX)
        layout.setStretch(2, 1)
        for widget in (self.warnings, self.channel):
            widget.hide()
        self.view.clear(NOTHING_YET)

    def refresh(self) -> None:
        """A file does not depend on the campaign."""

    def ask(self, is_log: bool) -> None:
        what = "a log of RMS or peak current" if is_log else "a recording of leakage current"
        if not (path := file_to_open(self, f"Open {what}")):
            return
        read: Callable[[Path, Values, Progress], FileContent]
        title, fields, read = (
            ("Replay", content.LOG_FIELDS, content.replayed)
            if is_log
            else ("Analyse", content.RECORDING_FIELDS, content.analysed)
        )

        def submit(typed: Values) -> None:
            dialog.hide()  # The progress bar and Cancel are in the window behind it.
            work = partial(read, path, typed)
            self.workspace.jobs.start(path.name, work, partial(done, typed), refuse)

        def refuse(message: str) -> None:
            dialog.refuse(content.naming_fields(message, fields))

        def done(typed: Values, found: FileContent) -> None:
            dialog.accept()
            chosen = f", column {typed['column']}" if typed.get("column") else ""
            self._show(path.name + chosen, found)
            self.warnings.say(content.naming_fields(" ".join(found.warnings), fields))

        dialog = FormDialog(self.workspace, title, fields, submit, f"{path.name}\n{NOTE}")

    def _show(self, name: str, found: FileContent) -> None:
        self._content = found
        self.title.setText(name)
        self.channel.clear()
        self.channel.addItems([channel.label for channel in found.channels])
        gravities = [channel.gravity for channel in found.channels]
        self.channel.setCurrentIndex(gravities.index(max(gravities)))
        self.channel.setVisible(bool(found.channels[0].name))
        self.workspace.said.emit(f"The Recording page shows {name}.")

    def _draw(self, index: int) -> None:
        if index >= 0:
            self.finding.setText(self._content.channels[index].finding)
            self.view.clear("")
            self.view.show_figures(self._content.channels[index].figures)
            self.view.show_timeline(self._content.channels[index].timeline)
