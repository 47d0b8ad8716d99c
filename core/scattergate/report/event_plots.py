"""Plots with a point for each event."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from scattergate.extras import installed
from scattergate.model.card import StoredParent
from scattergate.model.shapes import PolygonShape
from scattergate.report.figures import (
    BLUE,
    CLASS_COLOURS,
    LIGHT_GREY,
    ORANGE,
    SCALE,
    Plot,
    panels,
    short,
    shown_range,
)
from scattergate.stats.metrics import Scored, sweep
from scattergate.stats.simpler_gates import standardised

_CURVE_POINTS = 2_000
_DENSITY_BINS = 120
_BOX_EVENTS = 20_000
# t-SNE takes about a second for this many.
_MAP_EVENTS = 700


def found_gates(parent: StoredParent, events: np.ndarray, channels: list[str]) -> Iterator[Plot]:
    figure, axes = panels(len(parent.shapes), 2, 3.4)
    for ax, name, shape in zip(axes, parent.path, parent.shapes, strict=True):
        assert isinstance(shape, PolygonShape)
        points = events[:, [channels.index(channel) for channel in shape.channels]].T.astype(float)
        ranges = [shown_range(values) for values in points]
        is_inside = shape.holds(points)
        ax.hist2d(points[0], points[1], _DENSITY_BINS, range=ranges, cmin=1, cmap=SCALE, norm="log")
        ax.fill(*shape.vertices.T, fill=False, edgecolor=ORANGE)
        ax.set(xlabel=short(shape.channels[0]), ylabel=short(shape.channels[1]), xlim=ranges[0], ylim=ranges[1])
        ax.set_title(f"{short(name)}: {is_inside.mean():.0%} of these events")
        ax.ticklabel_format(scilimits=(-3, 4))
        events = events[is_inside]
    caption = (
        "All samples together. Cells leaves out the debris in the lower left corner, and should keep the dead cells "
        "above it. Singlets leaves out the doublets on the right. If they do not fit, train with your own gates."
    )
    yield Plot(figure, caption)


def curves_and_confusion(scored: Scored) -> Iterator[Plot]:
    is_live = scored.labels == 0
    if is_live.all() or not is_live.any():
        return
    called_live = scored.calls == 0
    swept = sweep(is_live, scored.p_live)
    stride = len(swept.thresholds) // _CURVE_POINTS + 1
    kept_live = swept.kept_live[::stride]
    kept_dead = swept.kept_dead[::stride]
    recalls = kept_live / is_live.sum()
    recall = called_live[is_live].mean()

    figure, (roc, trade, matrix) = panels(3, 3, 2.7)
    roc.plot(np.r_[0, kept_dead / (~is_live).sum(), 1], np.r_[0, recalls, 1], color=BLUE)
    roc.plot([0, 1], [0, 1], color=LIGHT_GREY)
    roc.plot(called_live[~is_live].mean(), recall, "o", color=ORANGE)
    roc.set(title="ROC", xlabel="Share of dead events kept", ylabel="Share of live events kept")
    trade.plot(recalls, kept_live / (kept_live + kept_dead), color=BLUE)
    if called_live.any():
        trade.plot(recall, is_live[called_live].mean(), "o", color=ORANGE)
    trade.set(title="Purity against yield", xlabel="Yield (live recall)", ylabel="Purity (live precision)")
    trade.set_ylim(max(is_live.mean() - 0.05, 0), 1.005)
    _draw_confusion(matrix, scored)
    yield Plot(figure, "The orange point is the model's threshold.")


def _class_labels(scored: Scored) -> list[str]:
    return [short(name, 10) for name in scored.classes]


def _draw_confusion(ax: Axes, scored: Scored) -> None:
    counts = scored.confusion()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, f"{count:,}", ha="center", va="center", color=colour)
    names = _class_labels(scored)
    ax.set_xticks(range(len(names)), names)
    ax.set_yticks(range(len(names)), names)
    ax.set(title="Confusion matrix", xlabel="Gate", ylabel="Label")


def classes_in_scatter(scored: Scored, channels: list[str]) -> Iterator[Plot]:
    rows = np.random.default_rng(0).permutation(len(scored.labels))[:_BOX_EVENTS]
    events = scored.events[rows]
    labels = scored.labels[rows]
    names = _class_labels(scored)
    yield _boxes(events, labels, names, channels)
    yield _maps(standardised(events)[:_MAP_EVENTS], labels[:_MAP_EVENTS], names)


def _boxes(events: np.ndarray, labels: np.ndarray, names: list[str], channels: list[str]) -> Plot:
    figure, axes = panels(len(channels), 6, 2.1)
    rotation = 30 if len(names) > 2 else 0
    for ax, values, channel in zip(axes, events.T, channels, strict=True):
        groups = [values[labels == label] for label in range(len(names))]
        drawn = ax.boxplot(groups, showfliers=False, patch_artist=True, widths=0.6, medianprops={"color": "white"})
        for box, colour in zip(drawn["boxes"], CLASS_COLOURS, strict=False):
            box.set_facecolor(colour)
        ax.set_xticks(range(1, len(names) + 1), names, rotation=rotation)
        ax.ticklabel_format(axis="y", scilimits=(-3, 4))
        ax.set_title(short(channel), pad=12)
    return Plot(figure, "Each channel by label: median, quartiles, and whiskers to 1.5 interquartile ranges.")


def _maps(points: np.ndarray, labels: np.ndarray, names: list[str]) -> Plot:
    components = np.linalg.svd(points, full_matrices=False).Vh
    maps = {"PCA": points @ components[:2].T}
    if installed("train") and len(points) > 50:
        from sklearn.manifold import TSNE

        maps["t-SNE"] = TSNE(max_iter=400, random_state=0).fit_transform(points)
    figure, axes = panels(len(maps), 2, 3.2)
    for ax, (title, places) in zip(axes, maps.items(), strict=True):
        for label, name in enumerate(names):
            x, y = places[labels == label].T
            colour = CLASS_COLOURS[label]
            ax.plot(x, y, "o^s"[label], color=colour, markersize=3, alpha=0.7, markeredgewidth=0, label=name)
        ax.set(title=title, xticks=[], yticks=[])
    axes[0].legend(markerscale=2)
    return Plot(figure, f"{len(points)} events, mapped from their standardised scatter and coloured by label.")
