"""The plots by which a cytometrist judges a dye and a gate."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.lib.stride_tricks import sliding_window_view

from scattergate.labels.level import cofactor
from scattergate.labels.stain import Stain
from scattergate.report.figures import (
    BLUE,
    GREEN,
    GREY,
    LIGHT_GREY,
    MOST_PANELS,
    ORANGE,
    SCALE,
    Plot,
    panels,
    short,
    shown_range,
)
from scattergate.report.wording.dropping import short_names
from scattergate.stats.gated import GatedEvents
from scattergate.stats.polygons.shape import Polygon
from scattergate.stats.populations import MOST_HARM, HarmKind, PopulationEffect

_BINS = 110
_DOTS = 12_000
_OUTLINE_BINS = 60
# With fewer events around a place, whether the gate keeps it is chance.
_FEWEST_FOR_OUTLINE = 8
_MOST_POPULATIONS = 30


def dye_against_size(stains: Sequence[Stain], forward_channel: str) -> Iterator[Plot]:
    shown = stains[: MOST_PANELS // 2]
    if not shown:
        return
    figure, axes = panels(2 * len(shown), 2, 3.0)
    for cloud, histogram, stain in zip(axes[::2], axes[1::2], shown, strict=True):
        width = cofactor(stain.values[stain.values <= stain.level])
        scaled = np.arcsinh(stain.values / width)
        level = np.arcsinh(stain.level / width)
        low, high = np.percentile(scaled, [0.1, 99.9])
        dye_range = (min(low, level) - 0.3, max(high, level) + 0.3)
        ranges = [shown_range(stain.forward_scatter), dye_range]
        cloud.hist2d(stain.forward_scatter, scaled, _BINS, range=ranges, cmin=1, cmap=SCALE, norm="log")
        cloud.ticklabel_format(axis="x", scilimits=(-3, 4))
        histogram.hist(
            scaled, _BINS, range=dye_range, color=GREY, histtype="stepfilled", orientation="horizontal", log=True
        )

        decades = 10 ** np.arange(10, dtype=np.int64)
        ticks = np.r_[0, decades[decades > width]]
        for ax in cloud, histogram:
            ax.axhline(level, color=ORANGE)
            ax.set_yticks(np.arcsinh(ticks / width), [f"{tick:,}" for tick in ticks])
            ax.set_ylim(dye_range)
        source = "found" if stain.level_was_found else "given"
        title = ", ".join(filter(None, [f"Level {stain.level:,g}", source, short(stain.setting)]))
        cloud.set(xlabel=short(forward_channel), ylabel=short(stain.channel), title=title)
        histogram.set(xlabel="Events")
        histogram.xaxis.set_major_formatter("{x:,.0f}")
        histogram.minorticks_off()
    caption = (
        "The compensated dye. Events above the line are labelled positive. Check that the line passes above every kind "
        "of live cell, the large ones too."
    )
    yield Plot(figure, caption)


def outline_and_mistakes(tubes: Sequence[GatedEvents], polygon: Polygon, pair: Sequence[str]) -> Iterator[Plot]:
    scatter = np.concatenate([events.scatter for events in tubes])
    is_live = np.concatenate([events.is_live for events in tubes])
    is_kept = np.concatenate([events.is_kept for events in tubes])
    ranges = [shown_range(values) for values in scatter.T]
    dots = np.random.default_rng(0).permutation(len(scatter))[:_DOTS]

    figure, (by_dye, mistakes) = panels(2, 2, 4.2, shared=True)
    _draw_dots(by_dye, scatter[dots], {"live by the dye": (is_live[dots], BLUE), "dead": (~is_live[dots], ORANGE)})
    _draw_outline(by_dye, scatter, is_kept, ranges)
    by_dye.fill(*polygon.vertices.T, fill=False, edgecolor=GREEN, linestyle="--", linewidth=1.2)
    lines = [
        Line2D([], [], color="black", label="this gate"),
        Line2D([], [], color=GREEN, ls="--", label="best polygon"),
    ]
    _legend(by_dye, lines)
    kinds = {
        "right": ((is_live == is_kept)[dots], LIGHT_GREY),
        "live, lost": ((is_live & ~is_kept)[dots], BLUE),
        "dead, let in": ((~is_live & is_kept)[dots], ORANGE),
    }
    _draw_dots(mistakes, scatter[dots], kinds)
    _legend(mistakes, [])
    for ax, title in (by_dye, "The gate"), (mistakes, "Its mistakes"):
        ax.set(xlabel=short(pair[0]), xlim=ranges[0], ylim=ranges[1], title=title)
        ax.ticklabel_format(scilimits=(-3, 4))
    by_dye.set(ylabel=short(pair[1]))
    caption = (
        "The gate reads all its channels, so on these two it has no sharp edge. The black line is where it keeps half "
        "of the events."
    )
    yield Plot(figure, caption)


def harm_by_population(effects: Sequence[PopulationEffect]) -> Iterator[Plot]:
    shown = [effect for effect in effects if effect.by_sample][:_MOST_POPULATIONS]
    if not shown:
        return
    titles = {
        HarmKind.LIVE_LOST: "Live cells lost, %",
        HarmKind.DEAD_LET_IN: "Dead among those counted, %",
        HarmKind.SHIFT: "Change in percent of parent, %",
    }
    figure, axes = panels(len(titles), 3, 0.8 + 0.28 * len(shown))
    for ax, (kind, title) in zip(axes, titles.items(), strict=True):
        for place, effect in enumerate(shown):
            ax.barh(place, kind.size_in(effect.total), 0.7, color=LIGHT_GREY)
            sizes = [kind.size_in(counts) for counts in effect.by_sample.values() if counts.is_telling]
            ax.plot(sizes, [place] * len(sizes), "o", color=BLUE, markersize=3.5, alpha=0.7)
        ax.axvline(MOST_HARM, color=ORANGE)
        ax.set(title=title, yticks=[], ylim=(len(shown) - 0.5, -0.5), xlim=(0, None))
    names = short_names(effects)
    axes[0].set_yticks(range(len(shown)), [short(names[effect.name], 26) for effect in shown])
    caption = (
        "Bars are all samples together, and dots are single samples that have enough events. Anything past the orange "
        "line is not safe. The change is relative: from 20% to 22% of the gate above (the parent) is 10%."
    )
    yield Plot(figure, caption)


def _draw_dots(ax: Axes, points: np.ndarray, kinds: dict[str, tuple[np.ndarray, str]]) -> None:
    """`kinds` has each kind's members and colour. A later kind lies on top."""
    for name, (members, colour) in kinds.items():
        ax.plot(*points[members].T, ".", color=colour, markersize=2.5, markeredgewidth=0, alpha=0.7, label=name)


def _legend(ax: Axes, more_handles: list[Line2D]) -> None:
    handles, _ = ax.get_legend_handles_labels()
    ax.legend(handles=handles + more_handles, markerscale=4, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.15))


def _draw_outline(ax: Axes, scatter: np.ndarray, is_kept: np.ndarray, ranges: list[tuple[float, float]]) -> None:
    counts, x_edges, y_edges = np.histogram2d(scatter[:, 0], scatter[:, 1], _OUTLINE_BINS, ranges)
    kept, _, _ = np.histogram2d(scatter[is_kept, 0], scatter[is_kept, 1], _OUTLINE_BINS, ranges)
    kept_share = _blurred(kept) / np.maximum(_blurred(counts), _FEWEST_FOR_OUTLINE)
    if kept_share.min() < 0.5 < kept_share.max():
        middles = [(edges[:-1] + edges[1:]) / 2 for edges in (x_edges, y_edges)]
        ax.contour(*middles, kept_share.T, [0.5], colors="black", linewidths=1.3, zorder=3)


def _blurred(counts: np.ndarray) -> np.ndarray:
    """Each cell with its eight neighbours."""
    return sliding_window_view(np.pad(counts, 1), (3, 3)).sum(axis=(2, 3))
