import numpy as np
from flowkit import Dimension, gates

from benchmarks.workspaces import fcs
from scattergate_flowkit.hierarchy.gating import members
from scattergate_flowkit.hierarchy.tree import Node, Tree


def test_a_raw_channel_stays_raw_beside_one_that_the_files_matrix_compensates(tmp_path):
    a, b = np.random.default_rng(0).integers(0, 1000, (2, 70_000)).astype(float)
    sample = fcs(tmp_path / "a.fcs", {"A": a, "B": b}, SPILLOVER="2,A,B,1,0.5,0,1")
    gate = gates.RectangleGate("G", [Dimension("A", "FCS", range_min=300.5), Dimension("B", range_min=500.5)])
    inside = members(Tree((Node(("root", "G"), gate),)), sample)["root", "G"]
    assert np.array_equal(inside, (a > 300) & (b > 500))
