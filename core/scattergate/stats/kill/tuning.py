"""The numbers behind a kill curve's intervals. Survival is fitted as the square root of a share."""

from msgspec import Struct


class Noise(Struct, frozen=True):
    """What is assumed of a point, before the scatter around the curve corrects it."""

    # This share is added under the root. Without it, a plate with no colonies would pull the curve far too steep.
    offset: float = 0.01
    # Diluting and spreading move a count by this much, on top of chance.
    plating: float = 0.1
    # No plate counts for more than one of a series with this many untreated colonies. Otherwise the far tail of a log
    # kill, which no simple curve follows, would decide where half of the cells die.
    most_colonies: int = 100
    # A stain's interval can shrink to nothing at 0 and 100%.
    least_of_estimate: float = 0.01
    # The assumption weighs as much as this many points' scatter.
    assumed_points: int = 2
    # The shares of an estimate's variance that belong to the model, and to the run. The rest is the tube's own, and
    # that of the plate which its interval allows for. They were chosen for coverage on simulated experiments.
    model_share: float = 0.1
    run_share: float = 0.25


class Leaning(Struct, frozen=True):
    """Weak priors, which only settle what the points leave open."""

    slope: float = 2.0
    log_slope_spread: float = 1.5
    # A curve that levels off above this has no LD50 to speak of.
    highest_plateau: float = 0.45
    plateau_spread: float = 0.5
    # In natural logs, beyond the span of the doses.
    log_ld50_spread: float = 5.0


NOISE = Noise()
LEANING = Leaning()
# An interval that has not closed this far beyond the doses never does.
OPEN_BEYOND_FACTOR = 10.0
# Between these shares of untreated survival, a missing point would have moved the curve.
STEEP_PART = (0.1, 0.9)
# Points that scatter this many times more than was assumed do not lie on a curve of our shape.
POOR_FIT = 2.5
MOST_CURVES = 400
MOST_BATCHES = 100
# Above this many groups, each is compared with the first alone.
MOST_GROUPS_IN_PAIRS = 6
