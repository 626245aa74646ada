"""The Equipment page: the bench and its connection test, and the equipment register."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer

from app.home import home
from app.report.content import blocks
from app.report.content.history import register
from app.window import corrections
from app.window.answers import correction_blocks
from app.window.document import Answer
from app.window.file_dialogs import file_to_open, file_to_save
from app.window.forms import Task, Values
from app.window.pages.equipment.bench_form import BenchForm
from app.window.pages.equipment.checkup_view import CheckupView
from app.window.pages.equipment.device_dialog import offer_devices
from app.window.pages.equipment.register_view import RegisterView
from app.window.pages.page import Page
from app.window.plots.panels import stacked
from app.window.stopping import ask_to_stop_watching
from app.window.widgets import Text, button, card, menu_button, row
from app.window.workspace import Workspace
from calibration.meter_check import affected_washes, check_meter, describe_check
from calibration.readings import typed_reading
from calibration.register import ROLES, add_equipment, parse_day, period
from creepage.errors import CreepageError
from creepage.progress import Progress
from creepage.units import parse_quantity
from instruments.bench import Bench, load_bench, save_bench
from instruments.devices import plugged_in
from instruments.doctor import Checkup, examine
from instruments.transcript import Transcript
from protocols.prompts import READING, Field

BENCH_FILES = "Bench files (*.toml)"
NOT_SAVED = "Not saved yet. Type the address, and check the values under Circuit."
CHANGED = "Your changes are not in use. Press Save and use."


class EquipmentPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._shown: Bench | None = None
        self._tested: Bench | None = None
        self._verdict = ("", "calm")
        self._shows_demo = False
        self._transcript = Transcript()
        self.form, self.where, self.verdict = (
            BenchForm(),
            Text(look="muted"),
            Text(look="calm", wrap=False),
        )
        self.checkup = CheckupView()
        self.register = RegisterView()
        self.test = button("Test the connections", self._test, "primary")
        self.save = button("Save and use", self._save)
        self._save_transcript = button("Save the transcript…", self._write_transcript)
        self._save_transcript.setEnabled(False)
        self.verdict.hide()
        self.unsaved = Text(look="caution")
        self.unsaved.hide()
        # Showing a bench edits every field, so they are compared once that is over.
        comparing = QTimer(self, singleShot=True, interval=0)
        comparing.timeout.connect(self._compare)
        self.form.edited.connect(comparing.start)
        files = (button("Open…", self._open), button("Save as…", self._save_as), self.save)
        where = row(self.where, button("USB and serial…", self._find_devices))
        where.setStretch(0, 1)
        bench = card(row(Text("Bench", "title"), None, *files), where, self.form, self.unsaved)
        tests = card(row(self.test, self.verdict, None, self._save_transcript), self.checkup)
        fixes = {
            "The shunt…": partial(corrections.correct_shunt, workspace),
            "The divider…": partial(corrections.correct_divider, workspace),
            "A specimen's overvoltage curve…": partial(
                corrections.correct_overvoltage_curve, workspace
            ),
            "A meter check…": partial(corrections.withdraw_meter_check, workspace),
        }
        actions = (
            button("Add…", self._add),
            button("Check the meter…", self._check_meter),
            menu_button("Correct", fixes),
        )
        kept = card(row(Text("Register", "title"), None, *actions), self.register)
        self.setLayout(layout := row(stacked({bench: 68, kept: 32}), tests))
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)

    def refresh(self) -> None:
        workspace = self.workspace
        demo = workspace.demo is not None
        self.where.setText(workspace.preferences.bench or NOT_SAVED)
        if demo:
            self.where.setText(
                "The simulated bench. You can change its mains frequency, under Circuit."
                " To use your own bench, open another campaign."
            )
        elif self._shows_demo:  # Its addresses and its circuit must not pass for the lab's.
            self._shown = None
            self.form.clear_bench()
        self._shows_demo = demo
        with suppress(CreepageError):  # Opening or using a bad file says what is wrong with it.
            if (bench := workspace.bench()) != self._shown:
                self._shown = bench
                self.form.show_bench(bench)
        if campaign := workspace.reader:
            self.loader.submit(lambda: list(register(campaign)), self.register.show_blocks)
        else:
            self.register.show_note(
                "The register belongs to a campaign. Open one from the File menu."
            )

    def _compare(self) -> None:
        """The form, the bench in use and the bench that was tested can all differ."""
        self.unsaved.say(CHANGED if self._shown and self.form.is_changed else "")
        if self._tested:
            is_current = self.form.holds(self._tested)
            self.verdict.say(*(self._verdict if is_current else ("Changed: test again", "caution")))

    def _find_devices(self) -> None:
        offer = partial(offer_devices, self.workspace, self.form)
        self.workspace.jobs.start("USB and serial devices", lambda _: plugged_in(), offer)

    def _test(self) -> None:
        bench, self._transcript = self.form.bench(), Transcript()
        self.workspace.lend_bench()
        self._tested = None
        self.test.setEnabled(False)
        self.verdict.say("Testing…", "calm")
        self.checkup.clear("")
        self.workspace.jobs.start(
            "Connection test",
            partial(examine, bench, self._transcript),
            partial(self._show_checkup, bench),
            self._show_failure,
        )

    def _show_checkup(self, bench: Bench, checkup: Checkup) -> None:
        self._end_test()
        self.checkup.show_checkup(checkup)
        look = "calm" if checkup.ok and checkup.wiring.checked else "caution"
        self._tested, self._verdict = bench, (checkup.verdict, look)
        self._compare()

    def _show_failure(self, message: str) -> None:
        self._end_test()
        self.checkup.clear(message)
        self.verdict.say("Not tested", "caution")

    def _end_test(self) -> None:
        self.workspace.take_bench_back()
        self.test.setEnabled(True)
        self._save_transcript.setEnabled(True)

    def _write_transcript(self) -> None:
        if path := file_to_save(self, "Save the transcript", "transcript.jsonl"):
            self._transcript.save(path, replace=True)

    def _open(self) -> None:
        def use(path: Path) -> None:
            self.form.show_bench(load_bench(path))
            self._use(path)

        if path := file_to_open(self, "Open a bench file", BENCH_FILES):
            ask_to_stop_watching(self.workspace, "Change the bench", partial(use, path))

    def _save(self) -> None:
        if self.workspace.demo:
            self._change_demo()
        else:
            self._write(Path(self.workspace.preferences.bench or home() / "bench.toml"))

    def _change_demo(self) -> None:
        workspace, typed = self.workspace, self.form.bench()
        self.form.show_bench(workspace.bench())
        if typed != self.form.bench().model_copy(update={"mains_hz": typed.mains_hz}):
            raise CreepageError("Only the mains frequency of the simulated bench can be changed.")
        self._shown = None
        workspace.change_demo_mains(typed.mains_hz)
        workspace.said.emit(f"The simulated bench runs at {typed.mains_hz:g} Hz.")

    def _save_as(self) -> None:
        if path := file_to_save(self, "Save the bench file", "bench.toml", BENCH_FILES):
            self._write(path)

    def _write(self, path: Path) -> None:
        if self.workspace.demo is not None:
            raise CreepageError(
                "The simulated bench is made anew at each start, so it is not saved."
            )
        save_bench(path, self.form.bench(), replace=True)
        self.form.mark_saved()
        self._use(path)

    def _use(self, path: Path) -> None:
        workspace = self.workspace
        workspace.use_bench_file(path)
        if workspace.demo:
            workspace.said.emit(f"{path} is used once you open another campaign.")
        else:
            workspace.said.emit(f"New runs use {path}. The Bench page shows the signal.")

    def _add(self) -> None:
        campaign = self.workspace.writer

        def work(typed: Values, progress: Progress) -> str:
            entry = add_equipment(
                campaign,
                typed["role"],
                typed["name"],
                certificate=typed["certificate"],
                due=parse_day(typed["due"], "The due date") if typed["due"] else None,
                since=period(typed["since"], None)[0] if typed["since"] else None,
                operator=self.workspace.operator,
            )
            return f"Registered as {entry.id}."

        fields = (
            Field("role", "Role", choices=ROLES),
            Field("name", "Model and serial number"),
            Field("certificate", "Certificate"),
            Field("due", "Due", hint="2027-12-31"),
            Field("since", "In service since", hint="empty for now"),
        )
        Task(self.workspace, "Add to the register", fields, work)

    def _check_meter(self) -> None:
        workspace, campaign = self.workspace, self.workspace.writer

        def work(typed: Values, progress: Progress) -> Answer:
            check, correction = check_meter(
                campaign,
                typed_reading(
                    typed["conductivity"], typed["temperature"], typed["compensation"], "standard"
                ),
                parse_quantity(typed["standard"], "S/m", "standard"),
                parse_quantity(typed["tolerance"], "percent", "tolerance"),
                operator=workspace.operator,
                at=workspace.now(),
                simulated=workspace.simulated,
            )
            said = f"Check {check.id} {describe_check(check)}."
            if check.passed:
                return said
            doubted = ", ".join(wash.coating for wash in affected_washes(campaign, check))
            said += f" Coatings in doubt: {doubted}." * bool(doubted)
            return [blocks.Text(said, warning=True), *correction_blocks(correction)]

        standard = (
            Field("standard", "KCl standard, at 25 °C", "1413 µS/cm", unit="µS/cm"),
            Field("tolerance", "Tolerance", "2 %", unit="%"),
        )
        Task(workspace, "Check the meter", (*standard, *READING), work)
