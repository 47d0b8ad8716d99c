"""What there is to know about an LD50 or a ratio. Each kind is worded in `report/wording/curves.py`."""

from scattergate.reason import Reason


class CurveNote(Reason, frozen=True):
    """Amounts are doses or times, in the unit of the design."""


class TooFewAmounts(CurveNote, frozen=True):
    """No batch has figures at two amounts above zero, so there is no curve."""


class BatchesTooSparse(CurveNote, frozen=True):
    batches: tuple[str, ...]


class BatchesBeside(CurveNote, frozen=True):
    """Their amounts all lie on one side of the LD50, while other batches' lie on both."""

    batches: tuple[str, ...]


class OneBatch(CurveNote, frozen=True):
    """`within` is the interval that the measurements alone give."""

    within: tuple[float, float] | None


class MissingWhereItBends(CurveNote, frozen=True):
    amounts: tuple[float, ...]
    cultures: int


class UntreatedAssumed(CurveNote, frozen=True):
    batches: tuple[str, ...]


class NoPointOnTheFall(CurveNote, frozen=True):
    """Survival falls between these two amounts, so the slope is unknown."""

    between: tuple[float, float]


class PoorFit(CurveNote, frozen=True):
    pass


class NoSharedBatch(CurveNote, frozen=True):
    pass


class OneSharedBatch(CurveNote, frozen=True):
    pass


class NoRatio(CurveNote, frozen=True):
    """A group has no curve, or both LD50s lie beyond the same end of the amounts."""
