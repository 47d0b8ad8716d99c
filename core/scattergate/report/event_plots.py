"""Plots of labelled events."""

from collections.abc import Iterator

import numpy as np

from scattergate.extras import installed
from scattergate.labels.stain import cofactor
from scattergate.report.figures import BLUE, CLASS_COLOURS, GREY, ORANGE, Picture, panels, picture, short
from scattergate.report.findings import Findings
from scattergate.report.simpler_gates import standardised
from scattergate.stats.metrics import Scored, sweep

_MAP_EVENTS = 700


def stain_levels(findings: Findings) -> Iterator[Picture]:
    if not findings.stains:
        return
    figure, axes = panels(len(findings.stains), 2, 2.4)
    for ax, stain in zip(axes, findings.stains, strict=True):
        width = cofactor(stain.values)
        ax.hist(np.arcsinh(stain.values / width), 120, color=GREY, histtype="stepfilled")
        ax.axvline(np.arcsinh(stain.level / width), color=ORANGE)
        ticks = [0, *(10**power for power in range(10) if width / 2 < 10**power <= stain.values.max())]
        ax.set_xticks(np.arcsinh(np.array(ticks) / width), [f"{tick:,}" for tick in ticks])
        ax.set(
            xlabel=short(stain.channel),
            ylabel="Events",
            title=f"Level {stain.level:g}, {'found' if stain.found else 'given'}",
        )
    yield picture(
        figure,
        "The compensated stain. Events right of the line are labelled positive: check that it lies in the valley.",
    )


def curves_and_confusion(scored: Scored, classes: list[str]) -> Iterator[Picture]:
    live, called = scored.labels == 0, scored.calls == 0
    if live.all() or not live.any():
        return
    _, kept_live, kept_dead = (values[:: len(values) // 2000 + 1] for values in sweep(live, scored.p_live))
    recall = called[live].mean()
    figure, (roc, trade, matrix) = panels(3, 3, 2.7)
    roc.plot(np.r_[0, kept_dead / (~live).sum(), 1], np.r_[0, kept_live / live.sum(), 1], color=BLUE)
    roc.plot([0, 1], [0, 1], color="#cccccc")
    roc.plot(called[~live].mean(), recall, "o", color=ORANGE)
    roc.set(title="ROC", xlabel="Share of dead events kept", ylabel="Share of live events kept")
    trade.plot(kept_live / live.sum(), kept_live / (kept_live + kept_dead), color=BLUE)
    trade.plot(recall, live[called].mean() if called.any() else np.nan, "o", color=ORANGE)
    trade.set(title="Precision and recall", xlabel="Live recall", ylabel="Live precision", ylim=(0, 1.03))
    counts = scored.confusion(len(classes))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    matrix.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        matrix.text(
            column, row, f"{count:,}", ha="center", va="center", color="white" if shares[row, column] > 0.6 else "black"
        )
    names = [short(name, 10) for name in classes]
    matrix.set_xticks(range(len(names)), names)
    matrix.set_yticks(range(len(names)), names)
    matrix.set(title="Confusion matrix", xlabel="Gate", ylabel="Label")
    yield picture(figure, "The orange point is the model's threshold.")


def classes_in_scatter(scored: Scored, classes: list[str], channels: list[str]) -> Iterator[Picture]:
    rows = np.random.default_rng(0).permutation(len(scored.labels))[:20_000]
    events, labels = scored.events[rows], scored.labels[rows]
    names = [short(name, 10) for name in classes]
    figure, axes = panels(len(channels), 6, 2.1)
    for ax, values, channel in zip(axes, events.T, channels, strict=True):
        groups = [values[labels == label] for label in range(len(classes))]
        drawn = ax.boxplot(groups, showfliers=False, patch_artist=True, widths=0.6, medianprops={"color": "white"})
        for box, colour in zip(drawn["boxes"], CLASS_COLOURS, strict=False):
            box.set_facecolor(colour)
        ax.set_xticks(range(1, len(names) + 1), names, rotation=30 * (len(names) > 2))
        ax.ticklabel_format(axis="y", scilimits=(-3, 4))
        ax.set_title(short(channel), pad=12)
    yield picture(figure, "Each channel by label: median, quartiles, and whiskers to 1.5 interquartile ranges.")

    points, labels = standardised(events)[:_MAP_EVENTS], labels[:_MAP_EVENTS]
    maps = {"PCA": points @ np.linalg.svd(points, full_matrices=False)[2][:2].T}
    if installed("train") and len(points) > 50:
        from sklearn.manifold import TSNE

        maps["t-SNE"] = TSNE(max_iter=400, random_state=0).fit_transform(points)
    figure, axes = panels(len(maps), 2, 3.2)
    for ax, (title, places) in zip(axes, maps.items(), strict=True):
        for label, (name, colour, marker) in enumerate(zip(names, CLASS_COLOURS, "o^s", strict=False)):
            ax.plot(
                *places[labels == label].T, marker, color=colour, markersize=3, alpha=0.7, markeredgewidth=0, label=name
            )
        ax.set(title=title, xticks=[], yticks=[])
    axes[0].legend(markerscale=2)
    yield picture(figure, f"{len(points)} events, mapped from their standardised scatter and coloured by label.")
