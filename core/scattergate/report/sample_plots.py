"""Plots with a point for each sample."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from scattergate.files.conditions import amounts, is_time
from scattergate.files.output import columns_of
from scattergate.model.spacing import spread_over
from scattergate.model.viability import Target
from scattergate.report.figures import BLUE, GREEN, GREY, LIGHT_GREY, MOST_PANELS, ORANGE, PINK, Plot, panels, short
from scattergate.report.findings import ShownSample


@dataclass(frozen=True)
class Series:
    """One of a sample's figures, in percent, and the way it is drawn."""

    label: str
    colour: str
    marker: str
    line: str
    of: Callable[[ShownSample], float | None]

    def having(self, samples: Sequence[ShownSample]) -> list[ShownSample]:
        return [sample for sample in samples if self.of(sample) is not None]

    def values(self, samples: Sequence[ShownSample]) -> np.ndarray:
        return np.array([self.of(sample) for sample in samples], float)


def _viability_percent(sample: ShownSample) -> float | None:
    return sample.viability.percent if sample.viability else None


STAGE_1 = Series("Stage 1", GREY, "v", ":", lambda sample: sample.stage1_percent)
LIVE = Series("Live percent", ORANGE, "s", "--", lambda sample: sample.live_percent)
VIABILITY = Series("Viability", BLUE, "o", "-", _viability_percent)
STAIN = Series("Stain", PINK, "D", "-.", lambda sample: sample.stain_percent)
PLATE_COUNT = Series("Plate count", GREEN, "X", "-", lambda sample: sample.entry.cfu)


def against_truth(samples: Sequence[ShownSample], viability_target: Target | None) -> Iterator[Plot]:
    """Viability is set only against the measurement that it stands for."""
    for target, truth in (Target.PLATE_COUNT, PLATE_COUNT), (Target.STAIN, STAIN):
        measured = truth.having(samples)
        candidates = [VIABILITY, LIVE] if target is viability_target else [LIVE]
        predictions = [series for series in candidates if len(series.having(measured)) > 1]
        if not predictions:
            continue
        figure, axes = panels(len(predictions), 2, 3.4)
        for ax, prediction in zip(axes, predictions, strict=True):
            _draw_against_truth(ax, prediction.having(measured), truth, prediction)
        yield Plot(
            figure,
            "A point a sample; on the grey line the two agree. Bars are 90% intervals. Counts above 100 stand at 100.",
        )


def _draw_against_truth(ax: Axes, samples: list[ShownSample], truth: Series, prediction: Series) -> None:
    ax.plot([0, 100], [0, 100], color=LIGHT_GREY, zorder=0)
    treated = [sample for sample in samples if not sample.entry.control]
    controls = [sample for sample in samples if sample.entry.control]
    for group, label, colour, marker in (treated, "Treated", BLUE, "o"), (controls, "Control", ORANGE, "s"):
        if not group:
            continue
        measured = np.minimum(truth.values(group), 100)
        if prediction is VIABILITY:
            intervals = [sample.viability for sample in group if sample.viability]
            lows = [interval.low for interval in intervals]
            highs = [interval.high for interval in intervals]
            ax.vlines(measured, lows, highs, color=colour, alpha=0.4)
        ax.plot(measured, prediction.values(group), marker, color=colour, label=label, markersize=5)
    ax.set(xlabel=f"{truth.label} (%)", ylabel=f"{prediction.label} (%)", xlim=(-4, 104), ylim=(-4, 104))
    if controls:
        ax.legend(loc="lower right")


@dataclass(frozen=True)
class _Factor:
    """A column of the sheet that varies as an amount. Its levels rise, and are labelled as the sheet writes them."""

    column: str
    labels: list[str]
    level_of_cell: dict[str, int]

    def level(self, sample: ShownSample) -> int | None:
        return self.level_of_cell.get(sample.entry.condition.get(self.column, ""))


def _factor(column: str, samples: Sequence[ShownSample]) -> _Factor | None:
    all_cells = [sample.entry.condition.get(column, "") for sample in samples]
    cells = list(dict.fromkeys(filter(None, all_cells)))
    values = amounts(cells)
    if values is None or len(set(values)) < 2:
        return None
    label_of_value: dict[float, str] = {}
    for value, cell in sorted(zip(values, cells, strict=True)):
        label_of_value.setdefault(value, cell.removesuffix(".0"))
    level_of_value = {value: level for level, value in enumerate(label_of_value)}
    level_of_cell = {cell: level_of_value[value] for cell, value in zip(cells, values, strict=True)}
    return _Factor(column, list(label_of_value.values()), level_of_cell)


def _factors(samples: Sequence[ShownSample]) -> list[_Factor]:
    """The dose with the most levels, then times, then other doses."""
    doses: list[_Factor] = []
    times: list[_Factor] = []
    for column in columns_of(sample.entry.condition for sample in samples):
        factor = _factor(column, samples)
        if factor and is_time(column):
            times.append(factor)
        elif factor:
            doses.append(factor)
    doses.sort(key=lambda factor: -len(factor.labels))
    return doses[:1] + times + doses[1:]


def over_conditions(samples: Sequence[ShownSample]) -> Iterator[Plot]:
    factors = _factors(samples)
    if not factors:
        return
    along = factors[0]
    placed = [sample for sample in samples if along.level(sample) is not None]
    groups = _by_level(placed, factors[1]) if len(factors) > 1 else {"": placed}
    titles = spread_over(list(groups), MOST_PANELS)
    columns = 3 if len(titles) < 7 else 4
    height = 3.2 if len(titles) == 1 else 2.4
    figure, axes = panels(len(titles), columns, height, shared=True)
    figure.set_figwidth(max(figure.get_figwidth(), 6.5))
    legend: dict[str, Artist] = {}
    for ax, title in zip(axes, titles, strict=True):
        _draw_series(ax, groups[title], along)
        ax.set(xlabel=short(along.column), ylabel="%", ylim=(-4, 112), title=title)
        ax.label_outer()
        handles, labels = ax.get_legend_handles_labels()
        legend.update(zip(labels, handles, strict=True))
    figure.legend(list(legend.values()), list(legend), loc="outside upper center", ncols=5)
    yield Plot(figure, "Lines join each condition's mean over its samples and batches. Levels are evenly spaced.")


def _by_level(samples: list[ShownSample], factor: _Factor) -> dict[str, list[ShownSample]]:
    """By each panel's title, in rising order. Samples without a level come first, in a panel without a title."""
    by_level: dict[int, list[ShownSample]] = {}
    without_level = []
    for sample in samples:
        level = factor.level(sample)
        if level is None:
            without_level.append(sample)
        else:
            by_level.setdefault(level, []).append(sample)
    groups = {"": without_level} if without_level else {}
    for level in sorted(by_level):
        groups[f"{short(factor.column)} = {short(factor.labels[level])}"] = by_level[level]
    return groups


def _draw_series(ax: Axes, samples: list[ShownSample], along: _Factor) -> None:
    for series in STAGE_1, LIVE, VIABILITY, STAIN, PLATE_COUNT:
        having = series.having(samples)
        if not having:
            continue
        levels = np.array([along.level(sample) for sample in having])
        values = np.minimum(series.values(having), 110)
        distinct_levels = np.unique(levels)
        means = np.array([values[levels == level].mean() for level in distinct_levels])
        if series is VIABILITY:
            # A line through a level whose viability was withheld would give it one.
            line = dict.fromkeys(sorted({along.level(sample) or 0 for sample in samples}), np.nan)
            line.update(zip(distinct_levels, means, strict=True))
            distinct_levels = np.array(list(line))
            means = np.array(list(line.values()))
        label = series.label
        if series is LIVE and STAGE_1.having(samples):
            label = "Stage 2 (live percent)"
        ax.plot(levels, values, series.marker, color=series.colour, alpha=0.3, markersize=3)
        style = series.marker + series.line
        ax.plot(distinct_levels, means, style, color=series.colour, label=label, markersize=5, linewidth=1.2)
    ticks = spread_over(range(len(along.labels)), 8)
    ax.set_xticks(ticks, [short(along.labels[tick], 10) for tick in ticks])
