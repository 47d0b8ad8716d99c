"""The numbers of the search for polygons, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PolygonSearch:
    # Enough to follow a curved edge, and few enough to draw again by hand.
    most_corners: int = 12
    # A corner must earn this share of all that there is to gain or lose.
    least_worth_of_corner: float = 2e-4

    # A sketch has this many rays, and its corners have settled after this many rounds, on this many events.
    rays: int = 24
    sketch_rounds: int = 3
    sketch_events: int = 6_000
    # In standard deviations. Rays from beside the middle can reach around a patch of dead cells.
    centre_distances: tuple[float, ...] = (0.7, 1.4)
    centres_on_a_ring: int = 6
    # Where the corners start. Each start finds some polygons that the other misses.
    starts: tuple[float, ...] = (2.0, 50.0)
    nearest_corner: float = 0.05

    # Each round of polishing tries this many places for each corner, at distances that shrink over this range.
    polish_rounds: int = 10
    polish_tries: int = 16
    polish_steps: tuple[float, float] = (1.0, 0.05)
    polish_events: int = 16_000
    # Corners may lie this share of a channel's range beyond its events, so that those piled on its top are inside.
    margin: float = 0.02

    # In a chain, a polygon is tried on the few pairs of channels whose histograms, of this many bands, promise most.
    pairs_tried: int = 4
    bands: int = 24
    # Each polygon is fitted again this many times, to the events that the others keep.
    chain_rounds: int = 2


SEARCH = PolygonSearch()
