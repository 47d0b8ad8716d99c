"""The numbers that training was tuned to, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkTuning:
    # With one cycle of the rate, a few hundred steps at this peak reach what thirty epochs at 0.001 do.
    peak_rate: float = 0.03
    rising_share: float = 0.2
    # Width is area over height on BD instruments, so the covariance is singular without a ridge.
    ridge: float = 0.03
    # Empty detectors are many and dim. Whitened as scatter is, their noise would be learnt by heart.
    noisy_ridge: float = 5.0
    noisy_floor_percentile: float = 10
    # A channel that hardly varies, in log units, would otherwise have its noise scaled up.
    least_spread: float = 0.02
    # Enough to fix a floor and a covariance.
    preprocessing_events: int = 50_000
    # What an ordinary day does to a detector's gain, in log units.
    gain_drift: float = 0.04


@dataclass(frozen=True)
class TwoStageTuning:
    # As accurate on held-out days as the paper's 361 trees on all events. The leaf size is the paper's.
    trees: int = 32
    leaf_events: int = 13
    forest_events: int = 20_000
    # Weak labels hold no detail that a larger network could use, and this one runs a quarter faster than 32-16.
    hidden: tuple[int, ...] = (16, 16)
    # The labels are fitted once, and each count weight is tried from there.
    label_steps: int = 250
    count_steps: int = 100
    # Every sample is in every step, with enough events for its mean to say something.
    pool_events: int = 100_000
    least_pool_events: int = 512
    step_events: int = 4_096
    least_step_events: int = 32
    # The first weight is used that misplaces no more than this further share of either control than Stage 1 does.
    # Where dying cells look alive, following their counts closely takes healthy cells out of the gate too.
    cfu_weights: tuple[float, ...] = (10.0, 0.5)
    most_cost_to_controls: float = 0.04
    # Pipetting and plating leave a count this many points off, however many colonies there are.
    count_floor: float = 10.0
    # What flow rate does to areas and widths on an ordinary day, in log units.
    shape_drift: float = 0.015


@dataclass(frozen=True)
class LabelledTuning:
    # The size and the least decay were chosen by cross-validation on the HCT116 training file.
    hidden: tuple[int, ...] = (32, 16)
    # A few hundred events of a class would be learnt by heart, so the decay is one over their number, within these.
    # It grows with the channels beyond the usual number.
    usual_channels: int = 6
    least_decay: float = 6e-4
    most_decay: float = 6e-3
    steps: int = 800
    step_events: int = 1_024
    # The steps see no more than about this many events of a class.
    class_events: int = 60_000
    # Two classes that are not live compete with their shares raised to this power. At 1 a rare one is seldom called,
    # and at 0 far too often.
    prior_among_not_live: float = 0.5
    # Fewer events neither teach a class nor measure a precision.
    fewest_in_class: int = 30


@dataclass(frozen=True)
class WorthTuning:
    # A population with a smaller share of the live cells than this counts as if it had that share,
    common_share: float = 0.2
    # but none of its cells counts as more than this many. Each live cell that is saved lets more dead ones in.
    most: float = 5.0
    # However many populations there are, together they add at most this share to the live cells.
    most_added: float = 0.25


@dataclass(frozen=True)
class EmptyDetectorTuning:
    # Of each tube. They are cut into bands of side scatter, each with enough for a spread.
    events: int = 20_000
    band_events: int = 200
    most_bands: int = 10
    # A stain may light all cells, or a tenth of them, or a few. Beyond the highest, rare bright cell types decide.
    percentiles: tuple[float, ...] = (50, 90, 97)
    highest_percentile: float = 99.5
    # At each, stained tubes may exceed the brightest unstained one by this share of its brightness, or of one spread.
    most_excess: float = 0.75
    # Eosinophils and macrophages are far brighter than other unstained cells, but seldom commoner than this.
    most_autofluorescent: float = 0.08
    # The model's ceiling is this multiple of this percentile of its brightest tube.
    ceiling_multiple: float = 2.0
    ceiling_percentile: float = 97


@dataclass(frozen=True)
class FoundParentTuning:
    # Of all samples together. Singlets are not sought among fewer cells than the least.
    events: int = 100_000
    least_per_sample: int = 1_000
    fewest_events: int = 100
    # With more than this share of events at or below zero, forward scatter is mostly noise.
    most_without_light: float = 0.1
    # A few huge events must not decide what a cell's size is.
    largest_percentile: float = 98
    # Typical cells lie within this share of that size. This percentile of their side scatter is that of plain cells,
    # even among granular ones.
    typical_spread: float = 0.3
    side_percentile: float = 25
    # Debris has under this share of those cells' forward scatter, and of their side scatter.
    debris_forward: float = 0.3
    debris_side: float = 0.5
    # Under this share of their forward scatter, it is debris however granular.
    least_forward: float = 0.08
    # Pulse lengths are judged in this many bands of size, by the short ones, which doublets do not reach.
    bands: int = 4
    length_percentiles: tuple[float, float] = (10, 40)
    # A doublet is this many times as long as the longer of those, and this many times their gap beyond it.
    least_stretch: float = 1.45
    spreads: float = 3.0
    # The polygons reach this many times the largest value, and this share of that below zero.
    headroom: float = 2.0
    below_zero: float = 0.02


@dataclass(frozen=True)
class LandscapeTuning:
    events: int = 100_000
    least_per_tube: int = 1_000
    fewest_in_class: int = 20
    # The map spans these percentiles of the cells, and this much more either way, in natural logs.
    percentiles: tuple[float, float] = (0.5, 99.5)
    margin: float = 0.4
    # Finer bins would hold too few cells, and coarser ones would hide a peak.
    steps: tuple[float, float] = (0.04, 0.15)
    # A new run may differ in shape by this multiple of the most that one of a few training tubes does, within these.
    # Other donors differ by up to about a fifth, and most other kinds of cell by a quarter or more.
    tubes_tried: int = 12
    gap_multiple: float = 1.3
    gaps: tuple[float, float] = (0.23, 0.33)


@dataclass(frozen=True)
class LandmarkTuning:
    # As many as `apply` reads of a large sample.
    events: int = 10_000
    # The noise of a low count's square root is assumed to be that of 70 colonies on the control's plate. Held-out
    # errors are pooled with it as if it rested on a few plates, and cannot bring it under the least.
    count_noise: float = 0.06
    plates_behind_noise: int = 4
    least_count_noise: float = 0.02
    # Half-way between two cultures, a count that falls evenly is known, and one that falls at a stroke is either end.
    # This is where between those two the doubt lies.
    doubt_between: float = 0.7
    # A culture shares most of a control's growth effect if it lies within this many standard deviations of it.
    likeness_reach: float = 2.0
    # A culture is mixed with killed cells in this many steps. Together they are this likely, beside the culture itself.
    mixture_steps: int = 20
    mixture_weight: float = 0.5
    # These keep the landmarks under the most that a model may hold.
    most_treated: int = 60
    most_controls: int = 10
    most_mixed: int = 6
    most_ways: int = 3
    most_points_a_way: int = 7


@dataclass(frozen=True)
class VariationTuning:
    # Enough cultures to span the range of killing, and enough draws for a covariance of 50 numbers.
    example_cultures: int = 8
    draws: int = 800
    draw_events: int = 200
    # Each number of a shape keeps this part of its variance to itself, so that no combination of them seems exact.
    ridge: float = 0.05
    # A band that lies wholly on a channel's floor or ceiling does not vary at all.
    least_variance: float = 1e-3
    # A drift's effect is measured at about its real size, on the same events with and without it.
    drift_step: float = 0.03
    drift_events: int = 1_000


@dataclass(frozen=True)
class ClassFloor:
    """The least by which the live or the dead cells of two samples are taken to differ, as standard deviations."""

    # All their log-odds move by this much.
    shift: float
    # This share of them scatters just as the other class does.
    disguised: float
    # In every other way they differ as two random draws of this many cells do.
    cells: int


@dataclass(frozen=True)
class ProfileTuning:
    # Below this, what sets samples apart swamps what sets the classes apart.
    least_auc: float = 0.65
    # Enough to tell the most live-looking events, and the most dead-looking, from those between.
    levels: int = 9
    # The shape of a class in a tube with fewer of its events is mostly chance.
    fewest_in_tube: int = 30
    # More events would not move a profile.
    events: int = 200_000
    # Cells die in many ways, so dead ones vary more.
    live: ClassFloor = ClassFloor(shift=0.4, disguised=0.025, cells=120)
    dead: ClassFloor = ClassFloor(shift=0.7, disguised=0.06, cells=100)
    # Even where training shows none of a class, a new sample may have some.
    stray_share: float = 0.05
    # This share of samples is taken to lie within about this much of the live share of some training sample.
    ordinary_share: float = 0.7
    ordinary_spread: float = 0.04


@dataclass(frozen=True)
class ValidationTuning:
    # Each fold is a whole fit, so more batches than this share folds.
    most_folds: int = 8
    # Within one batch, each fold must leave counts over the whole range of killing.
    control_folds: int = 6
    label_folds: int = 5
    # Fewer held-out counts of treated samples can agree with an estimate by chance.
    fewest_counts: int = 4
    # The share of the error of guessing the mean count that estimates must stay under. Shuffled counts do not.
    clearly_better: float = 0.7
    # A range of this many points without a count leaves intervals in it too wide to be given.
    widest_gap: float = 30.0
    # Controls that a forest parts less well than this are no controls.
    lowest_control_auc: float = 0.6


@dataclass(frozen=True)
class FamiliarityTuning:
    # An ordinary new day differs by up to a fifth of its events.
    least_limit: float = 0.25
    # Batches that differ more in training raise the limit to this multiple of their largest gap, but no further than
    # the most.
    batch_gap_multiple: float = 1.5
    most_limit: float = 0.35
    # These keep the model file small and the check quick.
    levels: int = 20
    events: int = 20_000
    most_reference_targets: int = 24


NETWORK = NetworkTuning()
TWO_STAGE = TwoStageTuning()
LABELLED = LabelledTuning()
WORTHS = WorthTuning()
EMPTY = EmptyDetectorTuning()
FOUND = FoundParentTuning()
LANDSCAPE = LandscapeTuning()
LANDMARKS = LandmarkTuning()
VARIATION = VariationTuning()
PROFILES = ProfileTuning()
VALIDATION = ValidationTuning()
FAMILIARITY = FamiliarityTuning()
