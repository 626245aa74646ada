"""A matplotlib figure as an image in the window's colours."""

import io
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage

from app.window.theme import Colours

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def picture(figure: "Figure", room: tuple[int, int], pixel_ratio: float, theme: Colours) -> QImage:
    """As large as fits. A tall sheet stays legible, and scrolls."""
    _recolour(figure, theme)
    width, height = figure.get_size_inches()
    dpi = min(room[0] / width, max(room[1] / height, 70))
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=dpi * pixel_ratio)
    image = QImage.fromData(png.getvalue())
    image.setDevicePixelRatio(pixel_ratio)
    return image


def _recolour(figure: "Figure", theme: Colours) -> None:
    """Not by a matplotlib style, which would also reach figures that other threads are saving."""
    from matplotlib.colors import same_color  # matplotlib is slow to load.

    figure.set_facecolor(theme.card)
    texts = list(figure.texts)
    for axes in figure.axes:
        axes.set_facecolor(theme.card)
        axes.tick_params(colors=theme.muted, which="both")
        axes.spines[:].set_color(theme.edge)
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label]
        for line in axes.lines:
            if same_color(line.get_color(), "black"):
                line.set_color(theme.text)
        if legend := axes.get_legend():
            legend.get_frame().set(facecolor=theme.card, edgecolor=theme.edge)
            texts += legend.get_texts()
    for text in texts:
        text.set_color(theme.text)
