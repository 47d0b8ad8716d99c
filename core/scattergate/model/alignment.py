"""How a new run's scatter is brought to that of training."""

from msgspec import Struct

from scattergate.model.settings import Settings


class Alignment(Struct, frozen=True, omit_defaults=True):
    """
    reference: the name of the run's untreated tube.
    factors:   what each channel is multiplied by.
    settings:  the reference's, which the run's other tubes must share.
    distance:  how unlike training the reference still is, once it is aligned.
    date:      the day that the reference speaks for. It is empty if unknown, or if a sheet says what its run is.
    """

    reference: str
    factors: list[float]
    settings: Settings
    distance: float
    date: str = ""
