"""What all plots share."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

# Okabe and Ito's palette, and cividis, stay distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#777777"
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


class Picture(NamedTuple):
    png: str
    caption: str


def panels(count: int, columns: int, height: float = 2.8, shared: bool = False) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((min(9.0, 4.5 * columns), height * rows + 0.3), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, sharex=shared, sharey=shared).ravel()
    for unused in axes[count:]:
        unused.set_visible(False)
    return figure, list(axes[:count])


def picture(figure: Figure, caption: str) -> Picture:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, pil_kwargs={"compress_level": 3})
    return Picture(base64.b64encode(image.getvalue()).decode(), caption)


def short(name: str, most: int = 30) -> str:
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return name if len(name) <= most else "…" + name[1 - most :]


def draw_events(axes: Axes, x: np.ndarray, y: np.ndarray, p_live: np.ndarray, names: Sequence[str]) -> PathCollection:
    axes.set(xlabel=names[0], ylabel=names[1])
    axes.ticklabel_format(scilimits=(-3, 4))
    return axes.scatter(x, y, c=p_live, s=3, cmap=SCALE, vmin=0, vmax=1, linewidths=0)
