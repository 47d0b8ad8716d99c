"""What all plots share."""

import base64
import io
import math
import textwrap
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

# Okabe and Ito's palette, and cividis, stay distinct under the common kinds of colour blindness.
BLUE = "#0072B2"
ORANGE = "#D55E00"
GREEN = "#009E73"
PINK = "#CC79A7"
GREY = "#777777"
LIGHT_GREY = "#cccccc"
CLASS_COLOURS = (BLUE, ORANGE, GREEN)
GROUP_COLOURS = (BLUE, ORANGE, GREEN, PINK, "#E69F00", "#000000")
GROUP_MARKERS = "os^Dvp"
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
_INCHES_BESIDE_A_PANEL = 0.45
_LONGEST_TITLE_LINE = 60
_TITLE_LINES = 2
# matplotlib's style and Python's warning filters belong to the process. Two reports at once would restore each other's.
_DRAWING = threading.RLock()


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str

    @property
    def as_address(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()


@dataclass(frozen=True)
class Plot:
    figure: Figure
    caption: str

    def picture(self, dots_an_inch: int = 130) -> Picture:
        image = io.BytesIO()
        self.figure.savefig(image, format="png", dpi=dots_an_inch, pil_kwargs={"compress_level": 3})
        return Picture(image.getvalue(), self.caption)


@contextmanager
def drawing(style: Mapping[str, Any]) -> Iterator[None]:
    """Figures are made and saved inside this."""
    with _DRAWING, matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        # A glyph that the font lacks, in a file's name, is drawn as a box.
        warnings.filterwarnings("ignore", "Glyph")
        yield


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


def set_fitting_title(ax: Axes, title: str, columns: int) -> None:
    """Wraps and cuts a title so that it stays over its own panel, in a figure of this many columns."""
    room = 72 * (ax.figure.bbox.width / ax.figure.dpi / columns - _INCHES_BESIDE_A_PANEL)
    font = ax.title.get_fontproperties()
    for letters in range(min(len(title), _LONGEST_TITLE_LINE), 0, -1):
        lines = textwrap.wrap(short(title, _TITLE_LINES * letters), letters)
        widths = [text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in lines]
        if max(widths, default=0) <= room:
            ax.set_title("\n".join(lines))
            return
