"""The user's own folder: preferences, the logs, and the demo campaign."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    folder = Path(os.environ.get("CREEPAGE_HOME") or user_data_path("Creepage", appauthor=False))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def demo_campaign() -> Path:
    return home() / "demo"


def bench_logs() -> Path:
    return home() / "benches"
