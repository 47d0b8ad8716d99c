"""What all plots share."""

import base64
import io
import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, and cividis, stay distinct under the common kinds of colour blindness.
BLUE = "#0072B2"
ORANGE = "#D55E00"
GREEN = "#009E73"
PINK = "#CC79A7"
GREY = "#777777"
LIGHT_GREY = "#cccccc"
CLASS_COLOURS = (BLUE, ORANGE, GREEN)
SCALE = "cividis"
STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # A file's name may hold dollar signs.
}
MOST_PANELS = 12


@dataclass(frozen=True)
class Plot:
    figure: Figure
    caption: str

    def png_base64(self) -> str:
        image = io.BytesIO()
        self.figure.savefig(image, format="png", dpi=130, pil_kwargs={"compress_level": 3})
        return base64.b64encode(image.getvalue()).decode()


def panels(count: int, columns: int, height: float = 2.8, shared: bool = False) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((min(9.0, 4.5 * columns), height * rows + 0.3), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, sharex=shared, sharey=shared).ravel()
    for unused in axes[count:]:
        unused.set_visible(False)
    return figure, list(axes[:count])


def shown_range(values: np.ndarray) -> tuple[float, float]:
    """For a linear axis of scatter, without its few largest events."""
    low, high = np.percentile(values, [0.2, 99.5])
    return min(low, 0), max(high, 0) * 1.05 + 1


def short(name: str, most: int = 30) -> str:
    """A user's name for something, cut from the front to fit a label."""
    printable = "".join(letter if letter.isprintable() else "?" for letter in name)
    if len(printable) <= most:
        return printable
    return "…" + printable[1 - most :]
