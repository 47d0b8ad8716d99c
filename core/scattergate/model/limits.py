"""The limits that samples and runs are held to."""

from msgspec import Struct


class Limits(Struct, frozen=True):
    # Below this, chance alone moves a share by ten points.
    fewest_events: int = 100
    # Burst cells leave the parent. Ordinary tubes keep well over this part of the smallest share seen in training.
    least_of_parent_share: float = 0.5
    # Factors correct a run's position, not its shape. Where even its untreated tube keeps a gap to training, its
    # other tubes are allowed this multiple of that gap as well, for the gate alone.
    allowance_for_reference_gap: float = 3.0
    # No allowance makes a sample familiar that has this little in common with training.
    largest_gap: float = 0.7
    # An untreated tube within this part of the limit is an ordinary one. Beyond it, viability does not carry over.
    ordinary_part_of_limit: float = 0.5
    # Chance alone gives a misfit of 1, and goes past this about once in a thousand samples.
    largest_misfit: float = 2.0
    # Against a stain, a smaller misfit than this only widens the interval. Ordinary donors reach 3.
    largest_stain_misfit: float = 5.0
    # No training tube had half this share of its events above an empty detector's ceiling.
    most_above_ceiling: float = 0.06
    # A gate that was drawn again for new gains differs from the old one, moved, by less than this share of its cells.
    most_missed_by_drawn_parent: float = 0.1
    # An interval wider than this many points cannot tell a healthy culture from a dying one.
    widest_interval: float = 60.0
    # A tenth of counts lie outside a 90% interval, but few lie this many points outside it.
    points_outside_interval: float = 10.0
    # One such sample contradicts the model in a small run. In a large one it takes this share.
    share_of_failed_trials: float = 0.1


LIMITS = Limits()
