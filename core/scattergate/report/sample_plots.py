"""Plots with a point, a well or a panel for each sample."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from scattergate.files.channels import plot_pair
from scattergate.files.conditions import amount, is_time
from scattergate.files.entry import well_position
from scattergate.files.output import Row
from scattergate.report.figures import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    SCALE,
    Picture,
    draw_events,
    panels,
    picture,
    short,
)
from scattergate.report.findings import Findings, spread_over

_SERIES = {
    "stage1_percent": ("Stage 1", GREY, "v:"),
    "live_percent": ("Live percent", ORANGE, "s--"),
    "viability_percent": ("Viability", BLUE, "o-"),
    "stain_percent": ("Stain", PINK, "D-."),
    "cfu_percent": ("Plate count", GREEN, "X-"),
}
_MOST_PANELS = 12


def _with(rows: list[Row], *columns: str) -> list[Row]:
    return [row for row in rows if all(row.get(column) is not None for column in columns)]


def against_truth(findings: Findings) -> Iterator[Picture]:
    for truth in ("cfu_percent", "stain_percent"):
        figures = [name for name in ("viability_percent", "live_percent") if len(_with(findings.rows, name, truth)) > 1]
        curve = findings.model.card.viability
        if curve and not truth.startswith(curve.target):
            figures = [name for name in figures if name == "live_percent"]
        if not figures:
            continue
        figure, axes = panels(len(figures), 2, 3.4)
        for ax, name in zip(axes, figures, strict=True):
            ax.plot([0, 100], [0, 100], color="#cccccc", zorder=0)
            for label, control, colour, marker in ("Treated", False, BLUE, "o"), ("Control", True, ORANGE, "s"):
                if rows := [row for row in _with(findings.rows, name, truth) if bool(row.get("control")) == control]:
                    x, y = np.minimum([row[truth] for row in rows], 100), [row[name] for row in rows]
                    if name == "viability_percent":
                        low, high = ([row[key] for row in rows] for key in ("viability_low", "viability_high"))
                        ax.vlines(x, low, high, color=colour, alpha=0.4)
                    ax.plot(x, y, marker, color=colour, label=label, markersize=5)
            ax.set(xlabel=f"{_SERIES[truth][0]} (%)", ylabel=f"{_SERIES[name][0]} (%)", xlim=(-4, 104), ylim=(-4, 104))
            if any(row.get("control") for row in findings.rows):
                ax.legend(loc="lower right")
        caption = (
            "A point a sample; on the grey line the two agree. Bars are 90% intervals. Counts above 100 stand at 100."
        )
        yield picture(figure, caption)


def _axes_of_conditions(findings: Findings) -> list[str]:
    """The sheet's columns that vary as amounts: doses first, then times."""
    conditions = [entry.condition for entry, _ in findings.origins]
    values = {
        column: {amount(condition[column]) for condition in conditions if condition.get(column)}
        for column in dict.fromkeys(column for condition in conditions for column in condition)
    }
    varying = [column for column, found in values.items() if None not in found and len(found) > 1]
    doses, times = ([column for column in varying if is_time(column) == kind] for kind in (False, True))
    doses.sort(key=lambda column: -len(values[column]))
    return doses[:1] + times + doses[1:]


def over_conditions(findings: Findings) -> Iterator[Picture]:
    if not (columns := _axes_of_conditions(findings)):
        return
    along, across = columns[0], columns[1] if len(columns) > 1 else ""
    groups = defaultdict(list)
    for row, (entry, _) in zip(findings.rows, findings.origins, strict=True):
        if (x := amount(entry.condition.get(along, ""))) is not None:
            groups[amount(entry.condition.get(across, ""))].append((x, row))
    shown = spread_over(sorted(groups, key=lambda level: level or 0), _MOST_PANELS)
    levels = sorted({x for members in groups.values() for x, _ in members})
    figure, axes = panels(len(shown), 3 if len(shown) < 7 else 4, 3.2 if len(shown) == 1 else 2.4, shared=True)
    figure.set_figwidth(max(figure.get_figwidth(), 6.5))
    for ax, level in zip(axes, shown, strict=True):
        _draw_series(ax, groups[level], levels)
        ax.set(xlabel=short(along), ylim=(-4, 112), title="" if level is None else f"{short(across)} = {level:g}")
        ax.set_ylabel("%")
        ax.label_outer()
    handles = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    figure.legend(handles.values(), handles.keys(), loc="outside upper center", ncols=5)
    yield picture(figure, "Lines join each condition's mean over its samples and batches. Levels are evenly spaced.")


def _draw_series(ax: Axes, members: list[tuple[float, Row]], levels: list[float]) -> None:
    for column, (label, colour, style) in _SERIES.items():
        points = np.array(
            [(levels.index(x), min(row[column], 110)) for x, row in members if row.get(column) is not None]
        )
        if len(points):
            places = np.unique(points[:, 0])
            means = [points[points[:, 0] == place, 1].mean() for place in places]
            if column == "live_percent" and any(row.get("stage1_percent") is not None for _, row in members):
                label = "Stage 2 (live percent)"
            ax.plot(*points.T, style[0], color=colour, alpha=0.3, markersize=3)
            ax.plot(places, means, style, color=colour, label=label, markersize=5, linewidth=1.2)
    ticks = spread_over(range(len(levels)), 6)
    ax.set_xticks(ticks, [f"{levels[tick]:g}" for tick in ticks])


def scatter_clouds(findings: Findings) -> Iterator[Picture]:
    if not findings.clouds:
        return
    channels = findings.model.channels
    x, y = plot_pair(channels)
    figure, axes = panels(len(findings.clouds), 4, 2.2 if len(findings.clouds) > 2 else 3.2, shared=True)
    for ax, cloud in zip(axes, findings.clouds, strict=True):
        dots = draw_events(ax, cloud.events[:, x], cloud.events[:, y], cloud.p_live, (channels[x], channels[y]))
        ax.set_title(short(cloud.name.rpartition("/")[2], 34), fontsize=7, pad=12)
        ax.label_outer()
    pooled = np.concatenate([cloud.events[:, [x, y]] for cloud in findings.clouds])
    low, high = np.percentile(pooled, [0.2, 99.5], axis=0)
    axes[0].set(xlim=(min(low[0], 0), high[0] * 1.05 + 1), ylim=(min(low[1], 0), high[1] * 1.05 + 1))
    figure.colorbar(dots, ax=axes, label="P_live", shrink=0.8)
    yield picture(
        figure, "Samples from the most live to the least. The gate reads all its channels, not only these two."
    )


def plate_maps(findings: Findings) -> Iterator[Picture]:
    column = "viability_percent" if _with(findings.rows, "viability_percent") else "live_percent"
    plates = defaultdict(list)
    for row, (entry, own_well) in zip(findings.rows, findings.origins, strict=True):
        if (well := well_position(entry.well or own_well)) and len(well[0]) == 1 and well[1]:
            plates[entry.batch or row["file"].rpartition("/")[0]].append(
                (ord(well[0]) - ord("A"), well[1] - 1, row[column])
            )
    # Where two samples claim one well, they are from several plates that nothing tells apart.
    whole = [(name, wells) for name, wells in plates.items() if 1 < len(wells) == len({well[:2] for well in wells})]
    if not whole:
        return
    figure, axes = panels(len(whole[:_MOST_PANELS]), 2, 2.9)
    for ax, (name, wells) in zip(axes, whole, strict=False):
        height, width = max(8, *(well[0] + 1 for well in wells)), max(12, *(well[1] + 1 for well in wells))
        grid = np.full((height, width), np.nan)
        for row_index, column_index, value in wells:
            grid[row_index, column_index] = value
            if width == 12:
                text, colour = (
                    "x" if value is None else f"{value:.0f}",
                    "black" if value is None or value > 55 else "white",
                )
                ax.text(column_index, row_index, text, ha="center", va="center", fontsize=7, color=colour)
        image = ax.imshow(grid, cmap=SCALE, vmin=0, vmax=100)
        ax.set_xticks(range(width), map(str, range(1, width + 1)), fontsize=6)
        ax.set_yticks(range(height), [chr(ord("A") + index) for index in range(height)], fontsize=6)
        ax.set_title(short(name))
    figure.colorbar(image, ax=axes, label=f"{_SERIES[column][0]} (%)", shrink=0.7)
    yield picture(figure, "A plate for each batch. An x marks a sample without this figure.")
