"""The figures of kill curves."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scattergate.report.curve_tables import fitted_line, shown_cultures
from scattergate.report.figures import BLUE, GREY, Plot, set_fitting_title, short
from scattergate.report.layout import Line, Panel, Styled, arrange
from scattergate.report.paper import ONE_COLUMN, TWO_COLUMNS, label_log_axis, log_ticks, mark_break, paper_figure
from scattergate.report.wording.curves import group_title, measure_name
from scattergate.stats.kill.analysis import Analysis, GroupCurves
from scattergate.stats.kill.cultures import Culture, Source
from scattergate.stats.kill.ld50 import Curve

_LINE_STYLES = {Source.PLATES: "--", Source.ESTIMATES: "-"}
_SOURCE_LABELS = {Source.PLATES: "Plate counts", Source.ESTIMATES: "Estimates from scatter"}
# Lower than this, a linear axis hides what plates can tell.
_LOG_KILL_PERCENT = 1.0
_GROUPS_A_FIGURE = 50


@dataclass(frozen=True)
class _AmountAxis:
    """`zero` is where an untreated sample stands. A time is drawn on a linear axis, where that is 0."""

    lowest: float
    highest: float
    zero: float

    @classmethod
    def of(cls, analysis: Analysis) -> "_AmountAxis":
        amounts: set[float] = set()
        for curves in analysis.groups:
            amounts.update(culture.amount for culture in curves.group.cultures[analysis.source] if culture.amount)
        lowest = min(amounts)
        highest = max(amounts)
        if analysis.along is analysis.design.time:
            return cls(lowest, highest, 0)
        return cls(lowest, highest, lowest / (highest / lowest) ** 0.25)

    def places(self, cultures: Sequence[Culture]) -> list[float]:
        return [culture.amount or self.zero for culture in cultures]

    def dress(self, ax: Axes, most_ticks: int) -> None:
        if not self.zero:
            ax.set_xlim(-0.04 * self.highest, 1.04 * self.highest)
            ax.locator_params("x", nbins=most_ticks - 1)
            return
        margin = (self.highest / self.lowest) ** 0.05
        ax.set(xscale="log", xlim=(self.zero / margin, self.highest * margin))
        ticks = log_ticks(self.lowest / margin, self.highest * margin, most_ticks)
        label_log_axis(ax.xaxis, ticks)
        labels = [label.get_text() for label in ax.get_xticklabels()]
        ax.set_xticks([self.zero, *ticks], ["0", *labels])
        minor = [tick for tick in ax.get_xticks(minor=True) if self.lowest / margin <= tick <= self.highest * margin]
        # Each tick costs a millisecond, and small panels have no room for these.
        ax.set_xticks(minor if most_ticks > 4 else [], minor=True)
        mark_break(ax, math.sqrt(self.zero * self.lowest / margin))


def survival_figures(analysis: Analysis) -> Iterator[Plot]:
    caption = ["Each point is one batch's culture."]
    if Source.ESTIMATES in analysis.sources:
        caption.append(
            "Filled points are estimates from scatter, with their 90% intervals, and an x is a withheld one."
        )
    if Source.PLATES in analysis.sources:
        caption.append("Open points are plate counts.")
    caption.append(f"Lines are the fitted curves. A band spans the 90% interval of the {measure_name(analysis)}.")
    amounts = _AmountAxis.of(analysis)
    highest = max(culture.percent or 0 for culture in _all_cultures(analysis, analysis.sources))
    for panels in _arranged(analysis):
        figure, axes = _frame(analysis, panels, amounts, analysis.sources)
        for ax, panel in zip(axes, panels, strict=True):
            for position, line in enumerate(panel.lines):
                for source, curve in line.content.by_source.items():
                    _draw_points(ax, amounts, curve, source, line)
                    _draw_fit(ax, curve, source, line.colour, has_band=source is analysis.source)
                    _draw_missing(ax, amounts, shown_cultures(curve, source), line.colour, position)
            ax.set_ylim(-4, max(highest, 100) + 6)
            ax.locator_params("y", nbins=6 if len(panels) <= 6 else 3, steps=[1, 2, 2.5, 5, 10])
        yield Plot(figure, " ".join(caption))


def log_kill_figures(analysis: Analysis) -> Iterator[Plot]:
    """Only plates can follow a kill over decades. The fitted curve is not meant for that tail, and is not drawn."""
    counts = [culture.percent for culture in _all_cultures(analysis, [Source.PLATES]) if culture.percent]
    if not counts or min(counts) >= _LOG_KILL_PERCENT:
        return
    floor = min(counts) / 4
    amounts = _AmountAxis.of(analysis)
    for panels in _arranged(analysis):
        figure, axes = _frame(analysis, panels, amounts, [Source.PLATES])
        for ax, panel in zip(axes, panels, strict=True):
            for line in panel.lines:
                _draw_log_kill(ax, amounts, line, floor)
            ax.set(yscale="log", ylim=(floor / 1.5, 2 * max(*counts, 100)))
            label_log_axis(ax.yaxis, log_ticks(floor, 100, 6)[::-1])
            ax.set_yticks([], minor=True)
        caption = "Plate counts. Lines join their geometric means, and an arrowhead is a plate without colonies."
        yield Plot(figure, caption)


def ld50_figures(analysis: Analysis) -> Iterator[Plot]:
    name = measure_name(analysis)
    for start in range(0, len(analysis.groups), _GROUPS_A_FIGURE):
        groups = analysis.groups[start : start + _GROUPS_A_FIGURE]
        figure = paper_figure(
            ONE_COLUMN, 22 + len(groups) * (6 if len(groups) < 20 else 4), analysis.table.is_simulated
        )
        ax = figure.subplots()
        ax.set_xscale("log")
        for row, curves in enumerate(groups):
            _draw_ld50(ax, row, curves.by_source[analysis.source], analysis.source)
        titles = [short(group_title(analysis, curves.group), 26) or "All samples" for curves in groups]
        ax.set_yticks(range(len(groups)), titles)
        unit = f" ({short(analysis.along.unit)})" if analysis.along.unit else ""
        ax.set(xlabel=f"{name}{unit}, by {_SOURCE_LABELS[analysis.source].lower()}", ylim=(len(groups) - 0.4, -0.6))
        label_log_axis(ax.xaxis, log_ticks(*ax.get_xlim(), 6))
        caption = f"Each {name} with its 90% interval. Grey marks are single batches, and an arrowhead is a bound."
        yield Plot(figure, caption)


def _arranged(analysis: Analysis) -> list[list[Panel[GroupCurves]]]:
    return arrange([Line(curves.group.name, curves.group.held, curves) for curves in analysis.groups], analysis.design)


def _all_cultures(analysis: Analysis, sources: Sequence[Source]) -> Iterator[Culture]:
    for curves in analysis.groups:
        for source in sources:
            yield from curves.group.cultures[source]


def _frame(
    analysis: Analysis, panels: Sequence[Panel[GroupCurves]], amounts: _AmountAxis, sources: Sequence[Source]
) -> tuple[Figure, list[Axes]]:
    """Panels with their titles, the axis of amounts, and the legend."""
    count = len(panels)
    columns = {1: 1, 2: 2, 3: 3, 4: 2, 5: 3, 6: 3}.get(count, 4)
    rows = math.ceil(count / columns)
    height = 22 + rows * (52 if columns < 3 else 108 / columns + 6)
    figure = paper_figure(ONE_COLUMN if count == 1 else TWO_COLUMNS, height, analysis.table.is_simulated)
    axes = [figure.add_subplot(rows, columns, number) for number in range(1, count + 1)]
    for position, (ax, panel) in enumerate(zip(axes, panels, strict=True)):
        amounts.dress(ax, 7 if columns < 3 else 4)
        set_fitting_title(ax, panel.title, columns)
        if position % columns == 0:
            ax.set_ylabel("Survival (%)")
        if position + columns >= count:
            ax.set_xlabel(short(analysis.along.title, 100 // max(columns, 2)))
    handles = _legend_handles(analysis, panels, sources)
    figure.legend(
        handles,
        [str(handle.get_label()) for handle in handles],
        loc="outside lower center",
        ncols=2 if count == 1 else 5,
    )
    return figure, axes


def _legend_handles(
    analysis: Analysis, panels: Sequence[Panel[GroupCurves]], sources: Sequence[Source]
) -> list[Line2D]:
    handles = {}
    for panel in panels:
        for line in panel.lines:
            if line.label:
                face = "white" if sources[0] is Source.PLATES else line.colour
                style = {"color": line.colour, "marker": line.marker, "mfc": face, "ls": _LINE_STYLES[sources[0]]}
                handles[line.label] = Line2D([], [], label=short(line.label, 24), **style)  # type: ignore[arg-type]
    colour = GREY if handles else BLUE
    of_sources = []
    for source in sources:
        face = "white" if source is Source.PLATES else colour
        label = _SOURCE_LABELS[source]
        of_sources.append(Line2D([], [], color=colour, marker="o", mfc=face, ls=_LINE_STYLES[source], label=label))
    if Source.ESTIMATES in sources:
        estimated = _all_cultures(analysis, [Source.ESTIMATES])
        if any(culture.percent is None for culture in estimated):
            of_sources.append(Line2D([], [], color=colour, marker="x", ls="", label="Withheld"))
    return [*handles.values(), *of_sources]


def _draw_points(ax: Axes, amounts: _AmountAxis, curve: Curve, source: Source, line: Styled[GroupCurves]) -> None:
    measured = [culture for culture in curve.cultures if culture.percent is not None]
    places = amounts.places(measured)
    intervals = [culture.interval for culture in measured if culture.interval]
    if intervals:
        ax.vlines(places, *zip(*intervals, strict=True), color=line.colour, alpha=0.3, linewidth=0.6)
    face = "white" if source is Source.PLATES else line.colour
    percents = np.array([culture.percent for culture in measured], float)
    ax.plot(places, percents, line.marker, color=line.colour, markerfacecolor=face, zorder=3)


def _draw_fit(ax: Axes, curve: Curve, source: Source, colour: str, has_band: bool) -> None:
    amounts, percents, lows, highs = fitted_line(curve).T
    ax.plot(amounts, percents, _LINE_STYLES[source], color=colour)
    if has_band:
        ax.fill_between(amounts, lows, highs, color=colour, alpha=0.15, linewidth=0)


def _draw_missing(ax: Axes, amounts: _AmountAxis, cultures: Sequence[Culture], colour: str, position: int) -> None:
    """Along the top edge, where no mark can be taken for a survival."""
    places = sorted(set(amounts.places([culture for culture in cultures if culture.percent is None])))
    if places:
        heights = [1 - 0.03 * position] * len(places)
        ax.plot(places, heights, "x", color=colour, transform=ax.get_xaxis_transform(), clip_on=False)


def _draw_log_kill(ax: Axes, amounts: _AmountAxis, line: Styled[GroupCurves], floor: float) -> None:
    cultures = [culture for culture in line.content.group.cultures[Source.PLATES] if culture.percent is not None]
    by_place = defaultdict(list)
    for place, culture in zip(amounts.places(cultures), cultures, strict=True):
        by_place[place].append(culture.percent or 0)
    places = np.array(amounts.places(cultures))
    percents = np.array([culture.percent for culture in cultures], float)
    ax.plot(places[percents > 0], percents[percents > 0], line.marker, color=line.colour, mfc="white", zorder=3)
    ax.plot(places[percents == 0], percents[percents == 0] + floor, ls="", marker=7, color=line.colour)
    joined = [place for place in sorted(by_place) if all(by_place[place]) and (place != amounts.zero or not place)]
    ax.plot(joined, [np.exp(np.log(by_place[place]).mean()) for place in joined], "--", color=line.colour)


def _draw_ld50(ax: Axes, row: int, curve: Curve, source: Source) -> None:
    of_batches = [curve.ld50_in(batch).value for batch in curve.batches]
    values = [value for value in of_batches if value]
    ax.plot(values, [row] * len(values), "|", color=GREY, markersize=7)
    ld50 = curve.ld50
    if ld50.value:
        face = "white" if source is Source.PLATES else BLUE
        ax.plot([ld50.low or ld50.value, ld50.high or ld50.value], [row, row], color=BLUE)
        ax.plot(ld50.value, row, "o", color=BLUE, markerfacecolor=face, markersize=4)
    elif ld50.is_bound:
        ax.plot([ld50.low or ld50.high or 0], [row], ">" if ld50.low else "<", color=BLUE, markersize=4)
    else:
        ax.text(0.02, row, "no curve", color=GREY, va="center", transform=ax.get_yaxis_transform())
