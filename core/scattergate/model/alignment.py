"""How a new run's scatter is brought to that of training."""

from msgspec import Struct

from scattergate.model.settings import Settings
from scattergate.model.viability import Evidence


class Alignment(Struct, frozen=True, omit_defaults=True):
    """
    reference:  the name of the run's untreated tube.
    factors:    what each channel is multiplied by.
    settings:   the reference's, which the run's other tubes must share.
    distance:   how unlike training the reference still is, once it is aligned.
    date:       the day that the reference speaks for. It is empty if unknown, or if a sheet says what its run is.
    sets_gains: whether viability against plate counts needs the factors. The gate always uses them.
    evidence:   the reference's as a live control, for a model of plate counts.
    by_own_cells: whether the run had no reference, and was aligned by the shape of its own scatter.
    """

    reference: str
    factors: list[float]
    settings: Settings
    distance: float
    date: str = ""
    sets_gains: bool = True
    evidence: Evidence | None = None
    by_own_cells: bool = False
