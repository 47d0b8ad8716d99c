"""Checks that a sheet's controls are what it says they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.files.entry import Entry
from scattergate.labels.source import LABEL_OPTIONS
from scattergate.labels.tubes import Tube
from scattergate.stats.metrics import auc
from scattergate.training.notes import CountContradictsControl
from scattergate.training.tuning import VALIDATION
from scattergate.training.two_stage import fit_forest

_SCORED_EVENTS = 2_000


@dataclass(frozen=True)
class SoundControls:
    """The tubes, less each count that contradicts its control."""

    tubes: list[Tube]
    notes: list[CountContradictsControl]


def check_controls(tubes: list[Tube], seed: int) -> SoundControls:
    """Raises where the controls cannot teach a gate."""
    require_controls([tube.entry for tube in tubes])
    _check_counts_are_not_swapped([tube.entry for tube in tubes])
    _check_scatter(tubes, seed)
    sound_tubes = []
    notes = []
    for tube in tubes:
        entry = tube.entry
        if entry.cfu is not None and _contradicts_control(entry):
            notes.append(CountContradictsControl(tube.name, entry.control, entry.cfu))
            sound_tubes.append(replace(tube, entry=replace(entry, cfu=None)))
        else:
            sound_tubes.append(tube)
    return SoundControls(sound_tubes, notes)


def require_controls(entries: Sequence[Entry]) -> None:
    problems = []
    for control in ("live", "dead"):
        if not any(entry.control == control for entry in entries):
            problems.append(
                f'No usable sample is a {control} control. Write "{control}" under control in the sheet, '
                f"or take labels from {LABEL_OPTIONS}."
            )
    if problems:
        raise InputError("\n".join(problems))


def _contradicts_control(entry: Entry) -> bool:
    if entry.cfu is None:
        return False
    if entry.control == "live":
        # Few cells of some lines form colonies at all, so only a count near zero of those plated contradicts.
        return entry.cfu < (5 if entry.cells_plated else 50)
    return entry.control == "dead" and entry.cfu > 50


def _check_counts_are_not_swapped(entries: list[Entry]) -> None:
    counted = [entry for entry in entries if entry.control and entry.cfu is not None]
    has_both_controls = {entry.control for entry in counted} == {"live", "dead"}
    if has_both_controls and all(map(_contradicts_control, counted)):
        raise InputError(
            "The controls look swapped: every live control has a low count, and every dead one a high count. "
            "Check the control column."
        )


def _check_scatter(tubes: list[Tube], seed: int) -> None:
    """A forest on half of each control's events must tell the other halves apart, the same way in every batch."""
    controls = [tube for tube in tubes if tube.entry.control]
    halves = [replace(tube, events=tube.events[::2]) for tube in controls]
    forest = fit_forest(halves, np.random.default_rng(seed))
    p_live = {tube: forest.predict_proba(tube.events[1::2][:_SCORED_EVENTS])[:, 0] for tube in controls}

    def separation(some_controls: list[Tube]) -> float | None:
        is_live = [np.full(len(p_live[tube]), tube.entry.control == "live") for tube in some_controls]
        probabilities = [p_live[tube] for tube in some_controls]
        return auc(np.concatenate(is_live), np.concatenate(probabilities))

    by_batch: dict[str, list[Tube]] = {}
    for tube in controls:
        by_batch.setdefault(tube.entry.batch, []).append(tube)
    for batch, batch_controls in by_batch.items():
        score = separation(batch_controls)
        if score is not None and score < 1 - VALIDATION.lowest_control_auc:
            raise InputError(
                f"The controls of batch {batch} look swapped: its live control scatters like the other batches' dead "
                f"ones. Check the rows of {listed(tube.name for tube in batch_controls)}."
            )
    overall = separation(controls) or 0
    if overall < VALIDATION.lowest_control_auc:
        raise InputError(
            f"The live and dead controls cannot be told apart by scatter (AUC {overall:.2f}, where 0.5 is chance). "
            "Check that none is swapped or mislabelled, or use a harsher kill."
        )
