"""Before any sample is gated, each run of a model from labels is aligned by its own cells, if it has to be."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scattergate.errors import ScattergateError
from scattergate.files.entry import Entry
from scattergate.files.sample import Sample
from scattergate.files.tables.read import is_table_file
from scattergate.model.alignment import Alignment
from scattergate.model.landscape import Landscape
from scattergate.model.own_gains import expected_spreads, is_worth_aligning, run_events
from scattergate.model.predictor import Predictor
from scattergate.model.reasons import CannotAlign
from scattergate.model.settings import Settings, grave


@dataclass
class _Run:
    """The samples of one batch or day at one set of settings. `places` are their entries'."""

    settings: Settings
    places: list[int] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)


def by_own_cells(model: Predictor, entries: Sequence[Entry]) -> dict[int, Predictor | CannotAlign]:
    """By each entry's place, its run's aligned model or why there is none. Runs that need neither are left out."""
    landscape = model.card.landscape
    if landscape is None or model.alignment:
        return {}
    outcomes: dict[int, Predictor | CannotAlign] = {}
    for run in _runs(entries, model.channels):
        try:
            outcome = _outcome(model, landscape, run)
        except ScattergateError:
            continue  # The sample that cannot be read says so when it is gated.
        if outcome:
            outcomes |= dict.fromkeys(run.places, outcome)
    return outcomes


def _runs(entries: Sequence[Entry], channels: list[str]) -> list[_Run]:
    runs: dict[tuple[str, str, str], _Run] = {}
    for place, entry in enumerate(entries):
        # A table records no settings, and would have to be read whole.
        if isinstance(entry.source, Path) and is_table_file(entry.source):
            continue
        try:
            samples = entry.open()
            settings = Settings.of(samples[0], channels)
        except ScattergateError:
            continue
        run = runs.setdefault((entry.sheet, entry.batch or samples[0].date, repr(settings)), _Run(settings))
        run.places.append(place)
        run.samples += samples
    return list(runs.values())


def _outcome(model: Predictor, landscape: Landscape, run: _Run) -> Predictor | CannotAlign | None:
    differences = run.settings.differences_from_nearest(model.card.settings)
    if any(difference.grave and not difference.channels for difference in differences):
        return None
    spreads = expected_spreads(landscape, model.channels, run.settings, model.card.settings)
    placement = landscape.place(run_events(run.samples, model.channels), model.channels, spreads)
    if not placement.is_trusted:
        return CannotAlign(tuple(differences), placement.fits) if grave(differences) else None
    if not is_worth_aligning(placement, differences):
        return None
    alignment = Alignment("", placement.factors.tolist(), run.settings, distance=0.0, by_own_cells=True)
    return replace(model, alignment=alignment)
