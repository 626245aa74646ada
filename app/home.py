"""The user's own folder: preferences, the logs, and the demo campaign."""

from pathlib import Path

from creepage.home import home

__all__ = ["bench_logs", "demo_campaign", "home"]


def demo_campaign() -> Path:
    return home() / "demo"


def bench_logs() -> Path:
    return home() / "benches"
