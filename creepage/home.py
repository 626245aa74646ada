"""The user's own folder, for what belongs to this computer and not to a campaign."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    folder = Path(os.environ.get("CREEPAGE_HOME") or user_data_path("Creepage", appauthor=False))
    folder.mkdir(parents=True, exist_ok=True)
    return folder
