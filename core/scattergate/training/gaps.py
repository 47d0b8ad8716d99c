"""The ranges of viability in which nothing was counted, and the conditions that would fill them."""

from collections.abc import Sequence
from itertools import pairwise

from scattergate.files.conditions import amounts, is_time, level
from scattergate.files.entry import Entry
from scattergate.labels.tubes import Tube
from scattergate.model.controls import expected_percent
from scattergate.training.cultures import untreated_share
from scattergate.training.notes import ConditionRange, CountsMissing
from scattergate.training.tuning import VALIDATION


def missing_counts(tubes: Sequence[Tube]) -> list[CountsMissing]:
    top = untreated_share(tubes)
    known = []
    for tube in tubes:
        percent = expected_percent(tube.entry.control, tube.entry.cfu, top)
        if percent is not None:
            known.append((percent, tube.entry))
    # Among equal counts, a treated sample is nearer to a gap than a control.
    known.sort(key=lambda pair: (pair[0], ("dead", "", "live").index(pair[1].control)))
    gaps = []
    for (low, deader), (high, healthier) in pairwise(known):
        if high - low > VALIDATION.widest_gap * top:
            gaps.append(CountsMissing(low, high, _condition_between(healthier, deader)))
    return gaps


def _condition_between(healthier: Entry, deader: Entry) -> ConditionRange | None:
    """The dose in which two samples differ, or else the time."""
    for column in sorted(healthier.condition, key=is_time):
        cells = [healthier.condition[column], deader.condition.get(column, "")]
        if all(cells) and amounts(cells) and level(cells[0]) != level(cells[1]):
            milder, harsher = (cell.removesuffix(".0") for cell in cells)
            return ConditionRange(column, milder, harsher)
    return None
