"""How far FlowJo's count of a population may lie from an exact one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Allowance:
    """Two counts agree if they are close, or if the events near the gates' edges can explain the difference."""

    # Real workspaces differ from exact counts by a few tenths of a percent. Within this share, the events need not
    # be read again.
    share_of_count: float = 0.01
    # FlowJo counts polygons and ellipses on a grid with this many bins an axis, so an edge is off by up to one bin.
    # Gates that ask for a finer grid get the same allowance, since their vertices may have been set on this one.
    bins: int = 256
    # FlowJo counts rectangles on the values themselves. Readers differ on a value that lies on an edge, and by one
    # step in decoding log-amplified integers, which is 0.9% at 1,024 steps for four decades.
    share_of_rectangle_edge: float = 0.01


ALLOWANCE = Allowance()
