"""Asking for a report, from a menu or a page. The PDF libraries are loaded only then."""

from app.window.workspace import Workspace


def save_report(
    workspace: Workspace, coating: str | None = None, *, test: str = "", series: str = ""
) -> None:
    """Offer the report of a coating, a wetting test's run, a series, or else the campaign."""
    from app.report.content.reports import Kind, Subject
    from app.window.report_dialog import open_report_dialog

    ids = {Kind.TEST: test, Kind.SERIES: series, Kind.COATING: coating}
    subjects = (Subject(kind, id) for kind, id in ids.items() if id)
    open_report_dialog(workspace, next(subjects, Subject()))
