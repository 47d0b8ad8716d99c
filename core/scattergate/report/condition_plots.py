"""Samples over the doses or times of their experiment, with a line for each group."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from scattergate.files.design import Design
from scattergate.model.spacing import spread_over
from scattergate.report.figures import GREY, Plot, panels, set_fitting_title, short
from scattergate.report.findings import ShownSample
from scattergate.report.layout import Line, Panel, Styled, arrange
from scattergate.report.sample_plots import Series

_ByAmount = dict[float, list[ShownSample]]
_FEW_PANELS = 6


def over_conditions(samples: Sequence[ShownSample], series: Sequence[Series]) -> Iterator[Plot]:
    """The first of `series` is drawn filled, with each sample. The others stand beside it."""
    design = Design.of([sample.entry for sample in samples])
    lines = _lines(samples, design)
    shown = [one for one in series if one.having(samples)]
    amounts = sorted(set().union(*(line.content for line in lines)))
    if design.along is None or not shown or len(amounts) < 2:
        return
    for figure_panels in arrange(lines, design):
        count = len(figure_panels)
        columns = 3 if count <= _FEW_PANELS else 4
        figure, axes = panels(count, columns, _panel_inches(count))
        figure.set_figwidth(max(figure.get_figwidth(), 6.5))
        for position, (ax, panel) in enumerate(zip(axes, figure_panels, strict=True)):
            for line in panel.lines:
                _draw_line(ax, line, shown, amounts, is_coloured_by_series=not line.label)
            ticks = spread_over(range(len(amounts)), 10 if count < 3 else 5)
            ax.set_xticks(ticks, [f"{amounts[tick]:.4g}" for tick in ticks])
            ax.set(ylim=(-4, 112), xlim=(-0.4, len(amounts) - 0.6), yticks=[0, 50, 100])
            set_fitting_title(ax, panel.title, min(columns, count))
            if position % columns == 0:
                ax.set_ylabel(f"{shown[0].label} (%)" if len(shown) == 1 else "Percent")
            if position + columns >= count:
                ax.set_xlabel(short(design.along.title))
        handles = _legend_handles(figure_panels, shown)
        if len(handles) > 1:
            labels = [str(handle.get_label()) for handle in handles]
            figure.legend(handles, labels, loc="outside upper center", ncols=3 if count == 1 else 4)
        caption = (
            "Lines join each condition's mean over its batches, and levels are evenly spaced. For a fitted curve and "
            "an LD50, run scattergate curves."
        )
        yield Plot(figure, caption)


def _panel_inches(count: int) -> float:
    if count == 1:
        return 3.4
    if count == 2:
        return 3.0
    return 2.4 if count <= _FEW_PANELS else 1.8


def _lines(samples: Sequence[ShownSample], design: Design) -> list[Line[_ByAmount]]:
    lines: dict[Hashable, Line[_ByAmount]] = {}
    for sample in samples:
        place = design.place_of(sample.entry)
        if place:
            new: Line[_ByAmount] = Line(design.group_name(sample.entry), place.held, defaultdict(list))
            line = lines.setdefault((design.group_of(sample.entry), place.held), new)
            line.content[place.amount].append(sample)
    return list(lines.values())


def _draw_line(
    ax: Axes, line: Styled[_ByAmount], series: Sequence[Series], amounts: list[float], is_coloured_by_series: bool
) -> None:
    for one in series:
        is_first = one is series[0]
        colour = one.colour if is_coloured_by_series else line.colour
        means = {}
        dots: list[tuple[int, float]] = []
        for amount, samples in sorted(line.content.items()):
            having = one.having(samples)
            # The first line breaks at a level whose figure was withheld, since passing through would give it one.
            if having or is_first:
                means[amounts.index(amount)] = _mean_over_batches(one, having)
            dots += [(amounts.index(amount), min(value, 110)) for value in one.values(having)]
        if is_first and dots:
            ax.plot(*zip(*dots, strict=True), one.marker, color=colour, alpha=0.3, markersize=3)
        ax.plot(
            list(means),
            list(means.values()),
            one.marker + one.line,
            color=colour,
            markerfacecolor=colour if is_first else "white",
            label=" ".join(filter(None, [line.label, one.label])),
            markersize=5,
            linewidth=1.2,
        )


def _mean_over_batches(series: Series, samples: Sequence[ShownSample]) -> float:
    by_batch = defaultdict(list)
    for sample in samples:
        by_batch[sample.entry.batch].append(sample)
    if not by_batch:
        return np.nan
    return min(float(np.mean([series.values(own).mean() for own in by_batch.values()])), 110)


def _legend_handles(figure_panels: Sequence[Panel[_ByAmount]], series: Sequence[Series]) -> list[Line2D]:
    colours: dict[str, str] = {}
    for panel in figure_panels:
        colours |= {line.label: line.colour for line in panel.lines if line.label}
    handles = [Line2D([], [], color=colour, linewidth=3, label=short(label, 24)) for label, colour in colours.items()]
    for one in series:
        colour = GREY if colours else one.colour
        face = colour if one is series[0] else "white"
        handles.append(Line2D([], [], color=colour, marker=one.marker, ls=one.line, mfc=face, label=one.label))
    return handles
