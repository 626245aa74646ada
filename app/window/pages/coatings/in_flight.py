"""What is in flight, and how far each class is from its target."""

from functools import partial

from app.window import corrections
from app.window.file_dialogs import file_to_save
from app.window.forms import Task, Values, whole_number
from app.window.pages.coatings.new_batch import ask_for_batch
from app.window.pages.page import Page
from app.window.starting import resume_run
from app.window.tables import TableView
from app.window.widgets import Actions, Text, button, card, column, every, menu_button, row
from app.window.workspace import Workspace
from creepage.campaign.records import Run
from creepage.progress import Progress
from creepage.settings_file import save_toml
from creepage.severity import scheme_of
from protocols.engine.board import InFlight, board, hand_over
from protocols.planning import (
    CampaignPlan,
    class_table,
    class_target,
    next_coatings,
    plan,
    set_class_target,
)
from protocols.prompts import Field

HEADERS = (
    "Specimen",
    "Coating",
    "Batch",
    "State",
    "Next",
    "Due",
    "Where",
    "Operator",
    "Handover note",
    "Warnings",
)


class InFlightView(Page):
    needs_campaign = True

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._rows: dict[str, InFlight] = {}
        self.board = TableView(
            "In progress", if_empty="No run is open. Press New test or New batch."
        )
        self.classes = TableView("Classes")
        self.details, self.advice = Text(look="caution"), Text()
        self.go = button("Go on with it", self._go_on, "primary")
        self.note = button("Handover note…", self._hand_over)
        self.board.selected.connect(self._show_selection)
        self.board.activated.connect(self._go_on)
        classes: Actions = {
            "Set the target…": self._set_target,
            "Choose a shipped scheme…": partial(corrections.choose_classes, workspace),
            "Use the lab's own scheme…": partial(corrections.choose_classes, workspace, True),
            "Save this scheme to edit…": self._save_scheme,
        }
        new = button("New test", lambda: workspace.wants_page.emit("Bench"))
        batch = button("New batch…", partial(ask_for_batch, workspace))
        actions = (self.go, self.note, button("Print stickers…", self._print_labels), batch, new)
        in_flight = card(
            row(Text("Runs and coatings", "title", wrap=False), None, *actions),
            self.board,
            self.details,
        )
        heading = row(Text("Classes", "title", wrap=False), None, menu_button("Change", classes))
        self.setLayout(layout := column(in_flight, card(heading, self.classes, self.advice)))
        layout.setStretch(0, 11)
        layout.setStretch(1, 9)
        every(30_000, self, self._changed)
        workspace.closing.connect(self._clear)
        self._show_selection()

    def refresh(self) -> None:
        campaign, now = self.workspace.campaign, self.workspace.now()
        self.loader.submit(
            lambda: (board(campaign, now), plan(campaign), now), lambda found: self._show(*found)
        )

    def _clear(self) -> None:
        self._rows = {}
        for table in (self.board, self.classes):
            table.show_rows((), ())
        self.advice.clear()
        self._show_selection()

    def _show(self, rows: list[InFlight], planned: CampaignPlan, now: float) -> None:
        before = list(self._rows.values())
        self._rows = {each.run or each.coating or "": each for each in rows}
        cells = [
            (
                *(each.specimen + " (simulated)" * each.simulated, each.coating, each.batch),
                *(
                    each.state,
                    each.next_action,
                    each.due(now),
                    each.location,
                    each.operator,
                    each.handover,
                ),
                " ".join(each.warnings),
            )
            for each in rows
        ]
        self.board.show_rows(HEADERS, cells, list(self._rows))
        if rows != before:
            self.board.fit_columns()
        counts = class_table(planned)
        self.classes.show_rows(counts.header, counts.rows)
        order = ", ".join(
            f"{name} for {aim.name}" for name, aim in next_coatings(planned, 6, seed=len(rows))
        )
        self.advice.setText(
            planned.advice + f" Coat next, in this random order: {order}." * bool(order)
        )
        self._show_selection()

    @property
    def _chosen(self) -> InFlight | None:
        """The only row need not be clicked, and nor need one of the only interrupted test."""
        tests = {row.part_way and row.batch for row in self._rows.values()}
        is_alone = len(self._rows) == 1 or (len(tests) == 1 and all(tests))
        keys = self.board.chosen() or (self._rows if is_alone else ())
        return next((self._rows[key] for key in keys), None)

    def _show_selection(self) -> None:
        chosen = self._chosen
        self.go.setEnabled(chosen is not None)
        is_interrupted = chosen and chosen.part_way and not self.workspace.runner.active
        self.go.setText("Resume the test" if is_interrupted else "Go on with it")
        self.note.setEnabled(bool(chosen and chosen.run))
        notes = (chosen.handover, *chosen.warnings[-3:]) if chosen else ()
        self.details.say(" ".join(filter(None, notes)))

    def _go_on(self) -> None:
        chosen, runner = self._chosen, self.workspace.runner
        if chosen is None:
            return
        if chosen.run is None:
            self.workspace.wants_wash.emit(chosen.coating)
        elif runner.active and runner.run and self._shares_the_bench(runner.run, chosen):
            self.workspace.wants_page.emit("Bench")
        else:
            resume_run(self.workspace, chosen.run)

    @staticmethod
    def _shares_the_bench(run: Run, row: InFlight) -> bool:
        return run.id == row.run or (bool(run.exposure) and run.exposure == row.batch)

    def _hand_over(self) -> None:
        workspace, chosen = self.workspace, self._chosen
        if not (chosen and (run := chosen.run)):
            return

        def leave(typed: Values, progress: Progress) -> str:
            hand_over(workspace.writer, run, typed["note"], workspace.operator, workspace.now())
            return "The note is on the board."

        Task(workspace, "Leave the note", [Field("note", f"Note on {chosen.specimen}")], leave)

    def _print_labels(self) -> None:
        campaign, chosen = self.workspace.campaign, self._chosen if self.board.chosen() else None
        coatings = [chosen.coating] if chosen and chosen.coating else []
        if path := file_to_save(self, "Save the labels", "labels.pdf", "PDF (*.pdf)"):

            def write(progress: Progress) -> str:
                # Imported here, because reportlab is slow to load.
                from app.report.labels import write_labels

                count = write_labels(campaign, path, coatings, replace=True, progress=progress)
                return f"Wrote {path}, with labels for {count} coating(s). Print it at actual size."

            self.workspace.do("Labels", write)

    def _set_target(self) -> None:
        campaign = self.workspace.writer

        def store(typed: Values, progress: Progress) -> str:
            set_class_target(campaign, whole_number(typed["target"]), self.workspace.operator)
            return "The target is set."

        def ask(target: int) -> None:
            field = Field("target", "Coatings in each class", str(target))
            Task(self.workspace, "Set the target", [field], store)

        self.workspace.read(class_target, ask)

    def _save_scheme(self) -> None:
        if path := file_to_save(self, "Save the class scheme", "classes.toml", "TOML (*.toml)"):
            self.workspace.read(scheme_of, lambda scheme: save_toml(path, scheme, replace=True))
