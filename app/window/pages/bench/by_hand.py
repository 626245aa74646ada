"""Using the bench with no recipe: its connection, the chamber, the source and one-off captures."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from app.window.file_dialogs import file_to_save
from app.window.forms import FormDialog, Task, Values
from app.window.stopping import ask_to_stop_watching
from app.window.widgets import Text, button, column, confirm, row
from app.window.workspace import Workspace
from app.wording import clock_time
from creepage.errors import CreepageError
from creepage.progress import Progress
from protocols.bench.controller import BenchController
from protocols.bench.status import HighVoltageState, Measurement
from protocols.captures import CaptureLabels
from protocols.engine.chamber import parse_target
from protocols.manual import drying_interrupted_by
from protocols.one_off import CAPTURE_FIELDS, capture_labels, save_capture, save_capture_file
from protocols.prompts import Field
from protocols.wording import describe_climate

INTO_CAMPAIGN, INTO_FILE = "The campaign", "A CSV file"


class BenchControls(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.link = button("Connect", self._toggle_connection)
        self.chamber = button("Set the chamber…", self._ask_climate)
        self.source = button("Drive the source…", self._use_source)
        self.state = Text(look="muted")
        self.setLayout(column(row(self.link, self.chamber), self.source, self.state, None))
        self.setContentsMargins(0, 6, 0, 0)
        for control in (self.link, self.chamber, self.source):
            control.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        workspace.connection.ticked.connect(self.refresh)

    @property
    def _is_live(self) -> bool:
        status = self._workspace.connection.status
        return status is not None and status.voltage.state is HighVoltageState.LIVE

    def refresh(self) -> None:
        workspace, status = self._workspace, self._workspace.connection.status
        controller, free = workspace.connection.controller, not workspace.runner.active
        bench = controller.settings if controller else None
        self.link.setText("Disconnect" if bench else "Connect")
        self.link.setEnabled(free)
        self.chamber.setEnabled(
            bool(bench and bench.chamber) and not (workspace.runner.run and not free)
        )
        self.source.setEnabled(free and bool(bench and (bench.source or workspace.demo)))
        if workspace.demo:
            staging = (
                "Switch the simulated supply off" if self._is_live else "Energise a coated specimen"
            )
            self.source.setText(staging)
        else:
            self.source.setText("Drive the source…")
        if not (status and bench):
            self.state.setText("The instruments are not connected.")
            return
        lines = list(status.troubles)
        if status.climate and (target := status.climate.climate.target):
            lines.append(f"The chamber is set to {describe_climate(*target)}.")
        if not bench.chamber:
            lines.append("The chamber is set on its own panel.")
        if not (bench.source or workspace.demo):
            lines.append("The voltage is set on the supply's own controls.")
        self.state.setText("\n".join(lines))

    def _toggle_connection(self) -> None:
        workspace = self._workspace
        if workspace.connection.controller is None:
            workspace.connect_or_describe()
        else:
            ask_to_stop_watching(workspace, "Disconnect", workspace.disconnect_bench)

    def _use_source(self) -> None:
        if (demo := self._workspace.demo) is None:
            self._workspace.drive_by_hand()
        elif self._is_live:
            demo.switch_off()
        else:
            demo.energise()

    def _ask_climate(self) -> None:
        workspace, status = self._workspace, self._workspace.connection.status
        if not (status and (bench := workspace.connection.controller)):
            return
        campaign, now = workspace.reader, status.climate and status.climate.climate.target
        fields = (
            Field("temperature", "Temperature", f"{now[0]:g} C" if now else "", "28 C", unit="°C"),
            Field("humidity", "Humidity", f"{now[1]:g} %" if now else "", "70 %", unit="%"),
        )
        warning = ""

        def work(typed: Values, progress: Progress) -> str:
            nonlocal warning
            target = _climate(typed)
            warning = drying_interrupted_by(campaign, bench, target) if campaign else ""
            return (
                "The chamber is not set yet." if warning else _set_climate(bench, target, progress)
            )

        def ask_again() -> None:
            if warning:
                anyway = partial(_set_climate, bench, _climate(task.form.values()))
                confirm(
                    self, warning, "Interrupt the drying", partial(workspace.do, "Chamber", anyway)
                )

        task = Task(workspace, "Set the chamber", fields, work)
        task.accepted.connect(ask_again)


def ask_to_save(workspace: Workspace, record: Measurement | None) -> None:
    """The record that was on screen at the click, however long the labels take to type."""
    if not (record and (bench := workspace.connection.controller)):
        return
    operator = workspace.operator
    campaign = workspace.writer if workspace.reader and not workspace.read_only else None

    def to_file(labels: CaptureLabels) -> None:
        if path := file_to_save(workspace.jobs, "Save the capture", "capture.csv", "CSV (*.csv)"):

            def write(progress: Progress) -> str:
                save_capture_file(path, bench, record, labels, replace=True)
                return f"Wrote {path}."

            workspace.do("Saving", write, task.accept, task.refuse)
        else:
            task.refuse("No file was chosen, so nothing is saved yet.")

    def store(labels: CaptureLabels, progress: Progress) -> str:
        assert campaign is not None
        return f"Capture {save_capture(campaign, bench, record, labels).id} is stored."

    def submit(typed: Values) -> None:
        try:  # Before a file is chosen.
            labels = capture_labels(bench, record, typed, operator)
        except CreepageError as error:
            return task.refuse(str(error))
        if typed["into"] == INTO_FILE:
            to_file(labels)
        else:
            workspace.do("Saving", partial(store, labels), task.accept, task.refuse)

    into = Field(
        "into", "Save it in", choices=(INTO_CAMPAIGN, INTO_FILE) if campaign else (INTO_FILE,)
    )
    when = clock_time(record.ended_at)
    note = f"The record of {when} is kept with these details, apart from the dataset."
    task = FormDialog(workspace, "Save the capture", (*CAPTURE_FIELDS, into), submit, note)
    if activity := bench.activity:
        task.form.fill(specimen=activity.specimen, coating=activity.coating or "")


def _climate(typed: Values) -> tuple[float, float]:
    return parse_target(typed["temperature"], typed["humidity"])


def _set_climate(bench: BenchController, target: tuple[float, float], progress: Progress) -> str:
    bench.set_climate(*target).result()
    return f"The chamber is set to {describe_climate(*target)}."
