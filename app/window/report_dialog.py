"""A report's details beside a preview of its pages."""

import io
import re
from dataclasses import dataclass, replace
from functools import partial

import shiboken6
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit

from app.report.content.reports import Report, Subject, compose, subjects_of
from app.report.details import (
    LOGO_LIMITS,
    ReportDetails,
    issued_reports,
    offered_details,
    read_logo,
)
from app.window.file_dialogs import file_to_open, file_to_save
from app.window.jobs import BackgroundWorker, describe_failure
from app.window.page_preview import PagePreview
from app.window.widgets import Text, button, choice_box, column, named, pane, row
from app.window.workspace import Workspace
from creepage.campaign.products import Product
from creepage.errors import CreepageError
from creepage.progress import Cancelled, Progress

#: The preview follows this long after the last key.
TYPING_MS = 600


@dataclass(frozen=True)
class Offer:
    """What the dialog starts with. It is read off the window's thread."""

    details: ReportDetails
    #: With the specimen of each.
    subjects: dict[Subject, str]
    issued: dict[str, Product]


def open_report_dialog(workspace: Workspace, subject: Subject) -> None:
    """It replaces an open one, and keeps what was typed there."""
    campaign = workspace.campaign

    def read(progress: Progress) -> Offer:
        return Offer(offered_details(campaign), subjects_of(campaign), issued_reports(campaign))

    def show(offer: Offer) -> None:
        if workspace.reader is not campaign:
            return
        for earlier in workspace.jobs.window().findChildren(ReportDialog):
            if earlier.isVisible() and earlier.save.isEnabled():
                offer = replace(offer, details=earlier.typed())
                earlier.reject()
        ReportDialog(workspace, subject, offer)

    workspace.jobs.start("Report", read, show)


class ReportDialog(QDialog):
    def __init__(self, workspace: Workspace, subject: Subject, offer: Offer) -> None:
        super().__init__(workspace.jobs.window())
        self.setWindowTitle("Report")
        self._workspace, self._campaign, self._issued = workspace, workspace.campaign, offer.issued
        self._logo = offer.details.logo
        self._subjects = list(offer.subjects)
        #: Kept while only the details change, because a large campaign is slow to read.
        self._composed: dict[Subject, Report] = {}
        #: Counts the changes, so that a preview that is out of date stops.
        self._edition = 0
        self._worker, self._logo_reader = BackgroundWorker(self), BackgroundWorker(self)
        self._typing = QTimer(self, singleShot=True, interval=TYPING_MS)
        names = (f"{each} · {on}" if on else str(each) for each, on in offer.subjects.items())
        self.subject = choice_box("Report on", names)
        self.subject.setCurrentIndex(self._subjects.index(subject))
        self.number = named(QLineEdit(offer.details.number), "Report number")
        self.customer = _lines("Customer", offer.details.customer)
        self.lab = named(QLineEdit(offer.details.lab), "Lab's name")
        self.address = _lines("Lab's address", offer.details.address)
        self.choose_logo = button("Choose a logo…", self._choose_logo)
        self.remove_logo = button("Remove", partial(self._set_logo, b""))
        self.error, self.preview = Text(look="caution"), PagePreview()
        self.save = button("Save…", self._save, "primary")
        self._lay_out()
        self.number.textChanged.connect(self._edited)
        self.lab.textChanged.connect(self._edited)
        self.customer.textChanged.connect(self._edited)
        self.address.textChanged.connect(self._edited)
        self.subject.currentIndexChanged.connect(self._edited)
        self._typing.timeout.connect(self._make_preview)
        self._worker.failed.connect(self.preview.show_message)
        self._logo_reader.failed.connect(self.error.say)
        workspace.closing.connect(self.reject)
        self.finished.connect(self._dispose)
        self.show()
        self._edited()
        if self._typing.isActive():  # Details that were carried over may be at fault.
            self._make_preview()

    def _lay_out(self) -> None:
        form = column()
        for entry in (self.subject, self.number, self.customer, self.lab, self.address):
            form.addWidget(Text(entry.accessibleName(), "muted"))
            form.addWidget(entry)
        logo = row(self.choose_logo, self.remove_logo, None)
        limits = Text(f"The logo is {LOGO_LIMITS}.", "muted")
        buttons = row(None, button("Close", self.reject), self.save)
        left = pane(column(form, logo, limits, self.error, None, buttons))
        left.setFixedWidth(330)
        self.setLayout(row(left, self.preview))
        self.setContentsMargins(14, 14, 14, 14)
        self.save.setDefault(True)
        self.resize(1080, 660)

    def typed(self) -> ReportDetails:
        lab = self.lab.text(), self.address.toPlainText(), self._logo
        return ReportDetails(*lab, self.customer.toPlainText(), self.number.text())

    def _chosen(self) -> tuple[Subject, ReportDetails]:
        return self._subjects[self.subject.currentIndex()], self.typed().checked()

    def _edited(self) -> None:
        self._stop_preview()
        self.remove_logo.setEnabled(bool(self._logo))
        try:
            earlier = self._issued.get(self._chosen()[1].number)
        except CreepageError as error:
            self.error.say(str(error))
            self.preview.show_message("Correct the details to see the pages.")
        else:
            self.error.say(f"{earlier.path} has this number already." if earlier else "")
            self.preview.show_waiting()
            self._typing.start()

    def _stop_preview(self) -> None:
        self._edition += 1
        self._typing.stop()
        self._worker.forget()

    def _make_preview(self) -> None:
        self._typing.stop()
        work = partial(self._draw, *self._chosen(), self._edition)
        self._worker.submit(work, self.preview.show_pdf)

    def _draw(self, subject: Subject, details: ReportDetails, edition: int) -> bytes:
        from app.report.document import draw  # reportlab and matplotlib are slow to load.

        def progress(fraction: float, doing: str) -> None:
            if edition != self._edition:
                raise Cancelled("The preview is out of date.")

        if subject not in self._composed:
            self._composed = {subject: compose(self._campaign, subject, progress)}
        draw(self._composed[subject], details, pdf := io.BytesIO(), progress)
        return pdf.getvalue()

    def _choose_logo(self) -> None:
        path = file_to_open(self._workspace.jobs, "Logo", "Pictures (*.png *.jpg *.jpeg)")
        if path and self._is_open():
            self._logo_reader.submit(partial(read_logo, path), self._set_logo)

    def _is_open(self) -> bool:
        """During a run, a file dialog leaves the window free, so this one may have been closed."""
        return shiboken6.isValid(self) and self.isVisible()

    def _set_logo(self, logo: bytes) -> None:
        self._logo = logo
        self._edited()

    def _save(self) -> None:
        workspace = self._workspace
        try:
            subject, details = self._chosen()
            name = re.sub(r"[^\w-]+", "-", f"report {details.number}") + ".pdf"
            path = file_to_save(workspace.jobs, "Save the report", name, "PDF (*.pdf)")
        except (CreepageError, OSError) as error:
            return self.error.say(describe_failure(error))
        if path is None or not self._is_open():
            return
        campaign = self._campaign if workspace.read_only else workspace.writer

        def write(progress: Progress) -> str:
            from app.report.issuing import write_report

            return write_report(campaign, path, subject, details, replace=True, progress=progress)

        self._stop_preview()
        self.save.setEnabled(False)
        workspace.do("Report", write, self._saved, self._refuse)

    def _saved(self) -> None:
        self.save.setEnabled(True)
        self.accept()

    def _refuse(self, message: str) -> None:
        """It stays open, or comes back, with all that was typed."""
        self.save.setEnabled(True)
        self.show()
        self._edited()
        self.error.say(message)

    def _dispose(self) -> None:
        self._stop_preview()
        if self.save.isEnabled():  # While it is being saved, it may have to come back.
            self.deleteLater()


def _lines(name: str, text: str) -> QPlainTextEdit:
    entry = named(QPlainTextEdit(tabChangesFocus=True), name)
    entry.setPlainText(text)
    entry.setFixedHeight(4 * entry.fontMetrics().lineSpacing() + 16)
    entry.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return entry
