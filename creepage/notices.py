"""What the user should hear although the work goes on. The terminal and the window show it."""

import logging

NOTICES = logging.getLogger(__name__)


def notify(text: str) -> None:
    NOTICES.warning("%s", text)
