"""curves: what dose kills half, and whether groups differ in it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import Any

import msgspec

from scattergate.errors import InputError
from scattergate.files.design import Design
from scattergate.files.inputs import Inputs
from scattergate.files.output import PathLike, Row
from scattergate.files.record import Origin
from scattergate.files.survival import Columns, read_survival
from scattergate.interface import Interface, Option
from scattergate.progress import Progress, cancellable, quiet
from scattergate.report import curve_tables
from scattergate.report.curve_files import ALWAYS_WRITTEN, curve_files
from scattergate.report.wording.curves import answer, remarks
from scattergate.stats.kill.analysis import Analysis, analyse
from scattergate.stats.kill.cultures import Source
from scattergate.workflows.saving import Sources, save_run


@dataclass(frozen=True)
class Curves:
    """Each table is a list of rows. `verdict` has the answer in words. Read `notes`: they hold the warnings.

    `files` is what was written, if `curves` was given `out`.
    """

    verdict: list[str]
    notes: list[str]
    analysis: Analysis = field(repr=False)
    origin: Origin = field(repr=False)
    files: Sequence[Path] = ()

    @property
    def design(self) -> Design:
        """The dose, the time, the groups and the replicates, as the table was read."""
        return self.analysis.design

    @property
    def ld50(self) -> list[Row]:
        return curve_tables.ld50_rows(self.analysis)

    @property
    def comparisons(self) -> list[Row]:
        return curve_tables.comparison_rows(self.analysis)

    def save(self, folder: PathLike, *, force: bool = False) -> list[Path]:
        """Writes the tables, the figures and the report, and returns the files written.

        Args:
            folder: The output folder.
            force: Whether an earlier run in the folder may be replaced.
        """
        return save_run(folder, curve_files(self.analysis, self.verdict, self.notes), self.origin, force)


def curves(
    table: Any,
    *,
    dose: str | None = None,
    by: str | Sequence[str] = (),
    time: str | None = None,
    batch: str | None = None,
    ignore: str | Sequence[str] = (),
    source: str | None = None,
    out: PathLike | None = None,
    force: bool = False,
    progress: Progress = quiet,
    cancel: Event | None = None,
    interface: Interface = Interface.PYTHON,
) -> Curves:
    """Fits a kill curve to each group, and compares the groups within their batches.

    Args:
        table: A summary.csv, or any table with `cfu_percent` or `colonies`. A path, a DataFrame, or rows of `apply`.
        dose: The column of doses.
        by: The columns that set groups apart. Any other that does so is added.
        time: The column of times. Each time gets its own curve over the doses. Without `dose`, curves run over time.
        batch: The column that tells the replicates apart, if it is not headed `batch`.
        ignore: Columns that only tell repeats apart, and name no group.
        source: "plates" or "estimates", for a table that has both. The default is the one with more figures.
        out: A folder to save the result in. It is checked before the work starts.
        force: Whether an earlier run in `out` may be replaced.
        progress: With `cancel` and `interface`, as for `apply`.
    """
    if source not in (None, *Source):
        raise InputError(f'{Option.SOURCE} is "{source}". Give plates or estimates.')
    columns = Columns(dose, time, batch, _names(by), _names(ignore))
    survival = read_survival(table, columns)
    sources = Sources(Inputs((), (), ()), [Path(table)] if isinstance(table, str | os.PathLike) else [])
    if out is not None:
        sources.checked_folder(out, force, ALWAYS_WRITTEN)
    analysis = analyse(survival, Source(source) if source else None, cancellable(progress, cancel))
    result = Curves(
        verdict=answer(analysis),
        notes=[interface.spell(note) for note in remarks(analysis)],
        analysis=analysis,
        origin=sources.origin("curves", msgspec.to_builtins(columns) | {"source": analysis.source.value}),
    )
    if out is None:
        return result
    return replace(result, files=result.save(out, force=force))


def _names(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
