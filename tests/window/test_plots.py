import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QFontMetrics, QPaintEvent, QRegion
from PySide6.QtTest import QTest

from app.window.pages.bench.live_plots import SPANS
from app.window.pages.bench.live_record import View, place_record
from app.window.plots.axes import value_ticks
from app.window.plots.pictures import BLANK
from app.window.plots.traces import PlotTrace, TracePlot
from creepage.analysis.metrics import measure
from creepage.waveform import CURRENT, VOLTAGE, Channel, Waveform
from protocols.bench.status import Activity, Measurement
from tests.window_driver import click, wait_until

RATE = 50_000


def record(amperes=1e-3, lead_deg=0.0, surge_at_s=None, seconds=1.0, start=1.0, voltage=True):
    """A mains current with a third harmonic a tenth its size, and noise."""
    angle = start + 2 * np.pi * 50 * np.arange(round(seconds * RATE)) / RATE
    current = amperes * (np.sin(angle + np.radians(lead_deg)) + 0.1 * np.sin(3 * angle))
    current += np.random.default_rng(round(100 * start)).normal(0, 1e-5, len(angle))
    if surge_at_s is not None:
        current[min(round(surge_at_s * RATE), len(angle) - 1) :][:5] += 0.054
    channels = (Channel(CURRENT, "A", current), Channel(VOLTAGE, "V", 1.4e4 * np.sin(angle)))
    waveform = Waveform(channels[: 1 + voltage], 1 / RATE)
    return Measurement(waveform, waveform, measure(waveform), 4e9, live=True)


@pytest.fixture
def plots(demo):
    """The Bench page's plots, with the scope's own records held back."""
    acquisition = demo.workspace.connection.controller.acquisition
    acquisition.close()
    acquisition.join(10)
    return demo.page("Bench").plots


def show(plots, measurement):
    plots.window().workspace.connection.controller.acquisition.latest = measurement
    wait_until(lambda: plots.shown is measurement and not plots.signal.busy)
    return plots.signal.spectrogram.picture


def test_every_span_holds_the_peak_of_the_record(plots):
    for span, surge_at_s in zip(SPANS, (0.9995, 0.0, 0.71, 0.3), strict=True):
        plots.span.choose(span)
        picture = show(plots, record(surge_at_s=surge_at_s))
        _, drawn = plots.signal.waveform.traces[0].outline(*plots.signal.span_s, 500)
        assert drawn.max() > 50
        assert picture.span_s == pytest.approx(plots.signal.span_s)
        assert (
            picture.value_at(
                picture.span_s[0]
                + np.ptp(picture.span_s)
                * (picture.shades[-1].argmax() + 0.5)
                / picture.shades.shape[1],
                2_500,
            )
            > 5
        )


@given(surge_at_s=st.floats(0, 0.2), left_s=st.floats(-1, 1), width_s=st.floats(1e-3, 0.2))
def test_any_zoom_holds_the_peak_and_stays_within_the_record(surge_at_s, left_s, width_s):
    span_s = (left_s, left_s + width_s)
    (trace,) = place_record(
        record(surge_at_s=surge_at_s, seconds=0.2), span_s, View.STOCKWELL, None
    ).traces
    peak_s = trace.start_s + trace.values.argmax() / RATE
    assert trace.start_s - 1e-9 <= left_s <= peak_s + 1e-9
    assert peak_s - 1e-9 <= span_s[1] <= trace.start_s + 0.2 + 1e-9


def test_the_trace_stands_still_whatever_the_phase_of_the_record(plots):
    for start in (0.3, 2.0, 4.5):
        show(plots, record(start=start))
        voltage = plots.signal.waveform.voltage
        assert (voltage.at(0), voltage.at(0.005)) == pytest.approx((0, 14), abs=0.1)


def test_colours_are_locked_until_they_are_let_go(plots):
    loud, quiet = show(plots, record()), show(plots, record(amperes=1e-6))
    assert quiet.levels == loud.levels and quiet.shades.max() < 50 < 200 < loud.shades.max()
    assert loud.value_at(0.05, 50) == pytest.approx(0, abs=0.3)
    assert loud.value_at(0.05, 150) == pytest.approx(-20, abs=0.5)
    click(plots.signal.lock)
    assert show(plots, record(amperes=1e-6)).levels[1] < -30


def test_frequency_is_logarithmic_and_zooms_and_stays_zoomed(plots):
    plot, picture = plots.signal.spectrogram, show(plots, record())
    assert np.mean((picture.frequencies >= 50) & (picture.frequencies <= 350)) > 0.4
    QTest.keyClick(plot, Qt.Key.Key_PageUp)
    QTest.keyClick(plot, Qt.Key.Key_Plus)
    zoomed = show(plots, record())
    assert zoomed.frequencies[[0, -1]] == pytest.approx([79, 790], rel=0.01)
    assert np.ptp(zoomed.span_s) == pytest.approx(0.05) and plots.span.text() == "Zoomed"
    plots.signal.spacing.choose("Linear frequency")
    np.testing.assert_allclose(show(plots, record()).frequencies[:6], [10, 20, 30, 40, 50, 60])


def test_phase_is_shown_only_where_both_records_have_a_signal(plots):
    controller = plots.window().workspace.connection.controller
    click(plots.views[View.PHASE])
    assert show(plots, record(lead_deg=70)).value_at(0.05, 50) == pytest.approx(70, abs=2)
    controller.activity = Activity("A1", reference=record(lead_deg=85, start=2.6).waveform)
    picture = show(plots, record(lead_deg=40))
    assert picture.value_at(0.05, 50) == pytest.approx(-45, abs=2)
    assert picture.value_at(0.05, 150) == pytest.approx(0, abs=3)
    assert np.mean(picture.shades[picture.frequencies > 400] != BLANK) < 0.001
    assert show(plots, record(voltage=False)) is None
    assert "voltage channel" in plots.signal.spectrogram.hint
    controller.activity = None


def test_cursors_measure_and_a_panel_is_maximised(plots):
    signal = plots.signal
    show(plots, record())
    click(signal.use_cursors)
    signal.cursors.lines[0].setValue(0.005)
    signal.cursors.lines[1].setValue(0.015)
    words = signal.waveform_panel.note.text()
    assert words.startswith("Δt 10 ms · 1/Δt 100 Hz") and words.endswith("−14 kV")

    before = signal.spectrogram.height()
    click(signal.spectrogram_panel.maximise)
    wait_until(lambda: signal.spectrogram.height() > 2 * before)
    assert not signal.waveform.isVisible() and not plots.harmonics.isVisible()
    click(signal.spectrogram_panel.maximise)
    wait_until(lambda: signal.spectrogram.height() == before)


class PaintedArea(QObject):
    """`grab` paints everything, so only the events show what reaches the screen."""

    def __init__(self, plot):
        super().__init__()
        self.region = QRegion()
        plot.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if isinstance(event, QPaintEvent):
            self.region += event.region()
        return False


def test_a_new_record_repaints_the_whole_trace_after_the_axes_have_moved(plots):
    plot = plots.signal.waveform
    show(plots, record(amperes=1e-4))
    plots.span.setText("Whole record")
    show(plots, record(amperes=5e-2))
    QTest.qWait(50)
    painted = PaintedArea(plot)
    show(plots, record(amperes=5e-2, start=2.0))
    inside = plot.view.sceneBoundingRect().toRect().adjusted(2, 2, -2, -2)
    wait_until(lambda: QRegion(inside).subtracted(painted.region).isEmpty(), 3)


def test_home_shows_the_whole_record(plots):
    show(plots, record())
    plots.signal.waveform.show_all()
    assert plots.span.text() == "Whole record"


def test_long_tick_labels_leave_room_for_the_axis_title(qt):
    plot = TracePlot()
    plot.resize(500, 200)
    plot.show_traces([PlotTrace("small", 3e-5 * np.sin(np.arange(1000) / 50), 1000)])
    plot.grab()
    widths = map(
        QFontMetrics(plot.left.style["tickFont"]).horizontalAdvance, plot.left.ticks().values()
    )
    assert plot.left.width() >= max(widths) + plot.left.label.boundingRect().height() - 5


@pytest.mark.parametrize("top", [0.21, 0.45, 0.9, 1.9, 4.9])
def test_a_low_axis_still_gives_a_scale(top):
    assert len(value_ticks(-top, top, 60)) >= 3
