"""Each sample's figure in its well."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from scattergate.files.wells import well_position
from scattergate.report.figures import MOST_PANELS, SCALE, Plot, panels, short
from scattergate.report.findings import ShownSample
from scattergate.report.sample_plots import Series, main_series

_SMALLEST_PLATE = (8, 12)


@dataclass(frozen=True)
class _Well:
    """Rows and columns count from 0."""

    row: int
    column: int
    value: float | None


@dataclass(frozen=True)
class _Plate:
    title: str
    wells: list[_Well]

    @property
    def can_be_drawn(self) -> bool:
        """Where two samples claim one well, they are from several plates that nothing tells apart."""
        places = {(well.row, well.column) for well in self.wells}
        return len(places) == len(self.wells) > 1


def plate_maps(samples: Sequence[ShownSample]) -> Iterator[Plot]:
    series = main_series(samples)
    plates = [plate for plate in _plates(samples, series) if plate.can_be_drawn]
    for start in range(0, len(plates), MOST_PANELS):
        shown = plates[start : start + MOST_PANELS]
        figure, axes = panels(len(shown), 2, 2.9)
        if len(shown) == 1:
            figure.set_size_inches(8, 4.6)
        for ax, plate in zip(axes, shown, strict=True):
            _draw_plate(ax, plate)
        figure.colorbar(axes[0].images[0], ax=axes, label=f"{series.label} (%)", shrink=0.7)
        yield Plot(figure, "A plate for each batch. An x marks a sample without this figure.")


def _plates(samples: Sequence[ShownSample], series: Series) -> list[_Plate]:
    """One for each batch, or without batches, for each folder."""
    plates: dict[object, _Plate] = {}
    for sample in samples:
        position = well_position(sample.entry.well or sample.well)
        if position is None:
            continue
        letters, number = position
        if len(letters) > 1 or number == 0:
            continue
        source = sample.entry.source
        folder = source.parent if isinstance(source, Path) else None
        folder_in_name, _, _ = sample.name.rpartition("/")
        plate = plates.setdefault(sample.entry.batch or folder, _Plate(sample.entry.batch or folder_in_name, []))
        plate.wells.append(_Well(ord(letters) - ord("A"), number - 1, series.of(sample)))
    return list(plates.values())


def _draw_plate(ax: Axes, plate: _Plate) -> None:
    fewest_rows, fewest_columns = _SMALLEST_PLATE
    rows = max(fewest_rows, 1 + max(well.row for well in plate.wells))
    columns = max(fewest_columns, 1 + max(well.column for well in plate.wells))
    grid = np.full((rows, columns), np.nan)
    for well in plate.wells:
        grid[well.row, well.column] = well.value
        if well.value is None:
            ax.text(well.column, well.row, "x", ha="center", va="center", fontsize=7)
        elif columns == fewest_columns:  # A larger plate's wells have no room for a number.
            colour = "black" if well.value > 55 else "white"
            ax.text(well.column, well.row, f"{well.value:.0f}", ha="center", va="center", fontsize=7, color=colour)
    ax.imshow(grid, cmap=SCALE, vmin=0, vmax=100)
    ax.set_xticks(range(columns), [str(column + 1) for column in range(columns)], fontsize=6)
    ax.set_yticks(range(rows), [chr(ord("A") + row) for row in range(rows)], fontsize=6)
    ax.set_title(short(plate.title))
