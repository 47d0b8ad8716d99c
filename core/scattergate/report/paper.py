"""Figures for a paper: at a journal's column width, with text that stays editable."""

import io
import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from scattergate.report.figures import GREY, STYLE, Plot

_MILLIMETRES_AN_INCH = 25.4
# Nature's widths, which fit most journals' columns.
ONE_COLUMN = 89
TWO_COLUMNS = 183
PAPER_STYLE = STYLE | {
    "font.size": 7,
    "axes.titlesize": 7,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.minor.width": 0.4,
    "ytick.minor.width": 0.4,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.2,
    "lines.markeredgewidth": 0.6,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    # With a fixed salt and no dates, the same table gives the same bytes.
    "svg.hashsalt": "scattergate",
}
_UNDATED: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def paper_figure(width: float, height: float, is_simulated: bool) -> Figure:
    """Sizes are in millimetres."""
    figure = Figure((width / _MILLIMETRES_AN_INCH, height / _MILLIMETRES_AN_INCH), layout="constrained")
    if is_simulated:
        figure.suptitle("Simulated data", color=GREY, size="medium")
    return figure


def paper_files(name: str, plot: Plot) -> dict[str, bytes]:
    """By file name. Call it inside `drawing(PAPER_STYLE)`."""
    files = {}
    for suffix, metadata in _UNDATED.items():
        content = io.BytesIO()
        plot.figure.savefig(content, format=suffix, metadata=metadata)
        files[f"{name}.{suffix}"] = content.getvalue()
        # Laying the panels out is half of the work, and once is enough.
        plot.figure.set_layout_engine(None)
    return files


def plain_number(number: float, _position: object = None) -> str:
    if number >= 1:
        return f"{number:,.10g}" if number >= 10_000 else f"{number:.6g}"
    return f"{number:.12f}".rstrip("0").rstrip(".")


def log_ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers within a range, as finely spaced as the room allows."""
    decades = math.log10(high / low)
    if decades < 0.6:
        ticks = MaxNLocator(most - 1, steps=[1, 2, 5, 10]).tick_values(low, high)
    else:
        ticks = LogLocator(subs=(1, 2, 5) if 3 * decades < most else (1,), numticks=99).tick_values(low, high)
    inside = [float(tick) for tick in ticks if low <= tick <= high]
    return inside[:: math.ceil(len(inside) / most) or 1]


def label_log_axis(axis: Axis, ticks: list[float]) -> None:
    axis.set_ticks(ticks, [plain_number(tick) for tick in ticks])
    axis.set_minor_formatter(NullFormatter())


def mark_break(ax: Axes, place: float) -> None:
    """Zero has no place on a log axis, so it stands beyond a break."""
    on_axis: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False, "zorder": 5}
    ax.plot([place], [0], "s", color="white", markersize=4, **on_axis)
    ax.text(place, 0, "//", ha="center", va="center", **on_axis)
