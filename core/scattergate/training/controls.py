"""Checks that a sheet's controls are what it says they are."""

from dataclasses import replace

import numpy as np

from scattergate.errors import InputError, listed
from scattergate.labels.tubes import Tube
from scattergate.stats.metrics import auc
from scattergate.training.two_stage import fit_forest

_LOWEST_AUC = 0.6
_CHECKED_EVENTS = 2_000


def checked_controls(tubes: list[Tube], seed: int, notes: list[str]) -> list[Tube]:
    """Raises where the controls cannot teach a gate. A count that contradicts its control is dropped, with a note."""
    for control in ("live", "dead"):
        if not any(tube.entry.control == control for tube in tubes):
            raise InputError(
                f'No usable sample is a {control} control. Write "{control}" under control in the sheet, '
                "or take labels from --dye, --label or --live-gate."
            )

    def contradicts(tube: Tube) -> bool:
        control, cfu = tube.entry.control, tube.entry.cfu
        # Few cells of some lines form colonies at all, so only a count near zero contradicts a live control.
        lowest = 5 if tube.entry.cells_plated else 50
        return cfu is not None and ((control == "live" and cfu < lowest) or (control == "dead" and cfu > 50))

    counted = [tube for tube in tubes if tube.entry.control and tube.entry.cfu is not None]
    if all(map(contradicts, counted)) and len({tube.entry.control for tube in counted}) == 2:
        raise InputError(
            "The controls look swapped: every live control has a low count, and every dead one a high count. "
            "Check the control column."
        )
    for tube in filter(contradicts, tubes):
        notes.append(
            f"{tube.name} is a {tube.entry.control} control, but its count is {tube.entry.cfu:g}%, which contradicts "
            "that. The count is not used. Check the row."
        )
    tubes = [replace(t, entry=replace(t.entry, cfu=None)) if contradicts(t) else t for t in tubes]
    _check_scatter(tubes, seed)
    return tubes


def _check_scatter(tubes: list[Tube], seed: int) -> None:
    """A forest on half of each control's events must tell the other halves apart, the same way in every batch."""
    forest = fit_forest([replace(tube, events=tube.events[::2]) for tube in tubes], np.random.default_rng(seed))
    p_live = {
        tube: forest.predict_proba(tube.events[1::2][:_CHECKED_EVENTS])[:, 0] for tube in tubes if tube.entry.control
    }

    def separation(some: list[Tube]) -> float | None:
        live = np.concatenate([np.full(len(p_live[tube]), tube.entry.control == "live") for tube in some])
        return auc(live, np.concatenate([p_live[tube] for tube in some]))

    for batch in dict.fromkeys(tube.entry.batch for tube in p_live):
        own = [tube for tube in p_live if tube.entry.batch == batch]
        if (score := separation(own)) is not None and score < 1 - _LOWEST_AUC:
            raise InputError(
                f"The controls of batch {batch} look swapped: its live control scatters like the other batches' dead "
                f"ones. Check the rows of {listed(tube.name for tube in own)}."
            )
    if (score := separation(list(p_live)) or 0) < _LOWEST_AUC:
        raise InputError(
            f"The live and dead controls cannot be told apart by scatter (AUC {score:.2f}, where 0.5 is chance). "
            "Check that none is swapped or mislabelled, or use a harsher kill."
        )
