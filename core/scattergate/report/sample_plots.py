"""Plots with a point for each sample."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from scattergate.model.viability import Target
from scattergate.report.figures import BLUE, GREEN, GREY, LIGHT_GREY, ORANGE, PINK, Plot, panels, short
from scattergate.report.findings import ShownSample

_MOST_NAMED = 40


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
LIVE = Series("Cells in the gate", ORANGE, "s", "-", lambda sample: sample.live_percent)
VIABILITY = Series("Viability", BLUE, "o", "-", _viability_percent)
STAIN = Series("Stain", PINK, "D", "-.", lambda sample: sample.stain_percent)
PLATE_COUNT = Series("Plate count", GREEN, "^", "--", lambda sample: sample.entry.cfu)


def main_series(samples: Sequence[ShownSample]) -> Series:
    """The one figure that a report leads with."""
    return VIABILITY if VIABILITY.having(samples) else LIVE


def against_truth(samples: Sequence[ShownSample], prediction: Series, target: Target | None) -> Iterator[Plot]:
    """Viability is set only against the measurement that it stands for, its `target`."""
    for measurement, truth in (Target.PLATE_COUNT, PLATE_COUNT), (Target.STAIN, STAIN):
        compared = prediction.having(truth.having(samples))
        if len(compared) < 2 or (prediction is VIABILITY and measurement is not target):
            continue
        figure, (ax,) = panels(1, 1, 3.6)
        _draw_against_truth(ax, compared, truth, prediction)
        bars = " Bars are 90% intervals." if prediction is VIABILITY else ""
        yield Plot(figure, f"A point a sample; on the grey line the two agree.{bars} Counts above 100 stand at 100.")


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


def sample_by_sample(samples: Sequence[ShownSample], series: Series) -> Iterator[Plot]:
    """For samples without doses or wells. A few are named, and many stand in rising order."""
    if not series.having(samples):
        return
    are_named = len(samples) <= _MOST_NAMED
    shown = list(samples) if are_named else sorted(series.having(samples), key=lambda sample: series.of(sample) or 0)
    figure, (ax,) = panels(1, 1, 0.6 + 0.22 * len(shown) if are_named else 3.4)
    figure.set_figwidth(7.5)
    ax.plot(
        series.values(shown), range(len(shown)), series.marker, color=series.colour, markersize=5 if are_named else 2
    )
    intervals = {row: sample.viability for row, sample in enumerate(shown) if sample.viability}
    lows = [interval.low for interval in intervals.values()]
    ax.hlines(list(intervals), lows, [interval.high for interval in intervals.values()], color=series.colour, alpha=0.4)
    ax.set(xlabel=f"{series.label} (%)", xlim=(-2, 102), ylim=(len(shown) - 0.5, -0.5))
    if are_named:
        ax.set_yticks(range(len(shown)), [short(sample.name, 40) for sample in shown])
    else:
        ax.set(yticks=[], ylabel=f"{len(shown)} samples")
    bars = " Bars are 90% intervals." if intervals else ""
    yield Plot(figure, f"A row a sample.{bars}")
