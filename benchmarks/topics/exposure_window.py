"""A stored test of five specimens and 1,000 hours on the Results page, at 1366 × 768.

It needs a display, such as that of `xvfb-run -s "-screen 0 1366x768x24"`.
"""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from app.window.application import destroy_window, open_window
from app.window.exposure.trend import PositionTrends
from app.window.garbage import garbage_collected_between_events
from benchmarks.measure import Row
from benchmarks.topics.exposure import HOUR_S, HOURS, POSITIONS, arcing_minute, store_position
from creepage import open_campaign
from creepage.campaign.records import Capture, Purpose, Run
from creepage.campaign.store import Campaign
from protocols.journal.events import AlertChanged, Event, Logged, Stored

SIZE = f"{POSITIONS} × {HOURS:,} h"


def store_test(folder: Path) -> None:
    """Each hour has two waveforms, without their files, and a warning."""
    minute = arcing_minute()
    with open_campaign(folder, write=True) as campaign, campaign.transaction():
        for position in range(1, POSITIONS + 1):
            store_position(campaign, position, minute)
        for run in campaign.all(Run):
            for time_s in range(0, HOURS * HOUR_S, HOUR_S // 2):
                _journal(campaign, run, time_s)


def _journal(campaign: Campaign, run: Run, time_s: int) -> None:
    kept = Capture(
        specimen=run.specimen,
        coating=None,
        purpose=Purpose.MONITOR,
        voltage_kv=4.5,
        current_gain=0.02,
        run=run.id,
    )
    events: list[Event] = [Stored(capture=campaign.add(kept).id, time_s=time_s)]
    if time_s % HOUR_S:
        events.append(AlertChanged(text="Danger.", stage="danger", time_s=time_s + 60))
    for event in events:
        campaign.log(Logged(event, run.id, "", run.at + time_s, "").to_entry())


def _until_painted(trend: PositionTrends, act: Callable[[], object]) -> float:
    loop, start = QEventLoop(), time.perf_counter()
    trend.drawn.connect(loop.quit)
    act()
    loop.exec()
    QApplication.processEvents()
    trend.drawn.disconnect(loop.quit)
    return time.perf_counter() - start


def measure(folder: Path) -> Iterator[Row]:
    QApplication.instance() or QApplication([])
    with garbage_collected_between_events():
        window = open_window(folder)
        window.showNormal()
        window.resize(1366, 768)
        QApplication.processEvents()
        trend = window.page("Results").exposure.trend
        opening_s = _until_painted(trend, partial(window.show_page, "Results"))
        yield Row("Open it on the Results page", "window", SIZE, opening_s)
        zooms_s = []
        for span_s in np.geomspace(0.9 * HOURS * HOUR_S, 1, 40):
            from_s = (HOURS * HOUR_S - span_s) / 2
            zoom = partial(trend.plot.view.setXRange, from_s, from_s + span_s, padding=0)
            zooms_s.append(_until_painted(trend, zoom))
        yield Row("Median of 40 zooms, down to 1 s", "window", SIZE, float(np.median(zooms_s)))
        yield Row("Slowest of them", "window", SIZE, max(zooms_s))
        destroy_window(window)


def rows(scratch: Path) -> Iterator[Row]:
    os.environ["CREEPAGE_HOME"] = str(scratch)
    store_test(folder := scratch / "campaign")
    yield from measure(folder)
