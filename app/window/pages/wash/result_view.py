"""An ESDD in large figures, with its working and its uncertainty budget."""

from collections.abc import Sequence

from PySide6.QtWidgets import QTabWidget, QWidget

from app.window.document import DocumentView
from app.window.figures import Figure, Figures
from app.window.tables import TableView, with_bars
from app.window.widgets import Text, card, column
from calibration.uncertainty import COVERAGE, budget_table, shares
from calibration.wash import WashResult, with_uncertainty
from calibration.working import working_table
from creepage.campaign.records import Wash
from creepage.text_table import NOTHING

INVITATION = "Type the readings, or choose a recorded ESDD below."
IMPORTED = "This ESDD was imported without its readings, so it has no working."


class ResultView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.figures, self.flags = Figures(), Text(look="caution")
        self.working, self.budget = DocumentView("Working"), TableView("Uncertainty budget")
        self.tabs = QTabWidget()
        self.tabs.addTab(self.working, "Working")
        self.tabs.addTab(self.budget, "Uncertainty budget")
        self.setLayout(column(card(self.figures, self.flags, self.tabs)))

    def clear(self, fault: str = "") -> None:
        self._show_figures("ESDD", NOTHING, "mg/cm²", NOTHING, None)
        self.flags.say(fault)
        self._show_no_working(INVITATION)

    def show_result(self, result: WashResult, flags: Sequence[str], coating: str = "") -> None:
        self._show_esdd(result, result.severity_class, flags, coating)
        self.working.show_blocks([working_table(result.inputs)])
        table = budget_table(result.budget)
        self.budget.show_rows(table.header, with_bars(table.rows, -1, shares(result.budget)))

    def show_imported(self, wash: Wash, severity_class: str) -> None:
        self._show_esdd(wash, severity_class, wash.flags, wash.coating)
        self._show_no_working(IMPORTED)

    def _show_esdd(
        self, found: WashResult | Wash, severity_class: str, flags: Sequence[str], coating: str
    ) -> None:
        doubt = f", expanded uncertainty (k = {COVERAGE})" if found.uncertainty_mg_cm2 else ""
        self._show_figures(
            f"ESDD of {coating}" if coating else "ESDD",
            with_uncertainty(found.esdd_mg_cm2, found.uncertainty_mg_cm2),
            f"mg/cm²{doubt}",
            severity_class,
            found.nsdd_mg_cm2,
        )
        self.flags.say(" ".join(flags))

    def _show_figures(
        self, name: str, esdd: str, detail: str, severity_class: str, nsdd: float | None
    ) -> None:
        residue = [] if nsdd is None else [Figure("NSDD", f"{nsdd:.3g}", "mg/cm²")]
        self.figures.show_figures(
            [Figure(name, esdd, detail), Figure("Class", severity_class), *residue]
        )

    def _show_no_working(self, why: str) -> None:
        self.working.if_empty = self.budget.if_empty = why
        self.working.show_blocks(())
        self.budget.show_rows((), ())
