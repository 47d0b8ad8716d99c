"""The tuned constants of the portable form. They were chosen on other data than the published benchmark's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sampling:
    """Which events the form is fitted to and scored on."""

    # With fewer, the tree starts to learn them by heart, so a smaller set is filled out to this many.
    fit_events: int = 80_000
    # A chain has far fewer numbers to settle.
    chain_events: int = 30_000
    # For each sample. This measures a shift of its live percent to about a tenth of a point.
    scored_events: int = 20_000
    # Half of them are kept back, and fewer than a hundred say too little about where events lie.
    fewest_events: int = 200
    # How far a made-up event lies from its real one, as a share of the usual bandwidth of a kernel density.
    fill_spread: float = 0.75
    # The log axes span these percentiles, widened by these factors, so that stray events do not stretch them.
    axis_percentiles: tuple[float, float] = (0.02, 99.98)
    axis_widening: tuple[float, float] = (0.8, 1.25)


@dataclass(frozen=True)
class Growth:
    """How the tree is grown and pruned."""

    # Each split is a polygon in the user's hierarchy.
    most_splits: int = 24
    # Early splits lose their use as later ones are made, so the tree is grown this far and pruned back.
    overgrown_splits: int = 52
    # More polygons are not worth the last percent.
    enough_agreement: float = 0.99
    # Refitting is the slow step, so between refits the tree grows by this share, or is pruned this many times.
    growth_per_round: float = 0.25
    prunings_per_round: int = 4
    # A large branch can look cheap for each split that it saves, and still be missed.
    most_splits_per_pruning: int = 3


@dataclass(frozen=True)
class Refitting:
    """How lines are placed and moved."""

    # A line has three numbers, which this many events settle.
    line_events: int = 4_000
    # With fewer, a line is left where it is.
    fewest_events: int = 10
    # In each round. Twice as many passes gained nothing.
    soft_passes: int = 16
    soft_pass_events: int = 5_000
    # Logits for each standard deviation from a line, in the first pass and the last. Blurred lines feel distant
    # events and can move far. Sharp ones act as the polygons will.
    sharpness: tuple[float, float] = (6, 36)
    # The finished tree gets longer and sharper passes, whose noise no later round would mend.
    final_passes: int = 20
    final_pass_events: int = 40_000
    final_sharpness: tuple[float, float] = (12, 80)
    # The logits by which a deciding event asks a line to move in one pass.
    pull: float = 3
    # All of a split's events together weigh this much in favour of leaving its line alone. Without that, a line
    # that few events are near can be thrown far off.
    inertia: float = 0.1
    # An event with a smaller share in a branch is not sent down it, which saves most of the time.
    least_share: float = 1e-3


SAMPLING = Sampling()
GROWTH = Growth()
REFITTING = Refitting()
