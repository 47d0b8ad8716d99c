import numpy as np
from flowkit import Dimension, gates

from benchmarks.workspaces import fcs
from scattergate_flowkit.hierarchy.gating import Gating, members
from scattergate_flowkit.hierarchy.tree import Node, Tree, boolean


def test_a_raw_channel_stays_raw_beside_one_that_the_files_matrix_compensates(tmp_path):
    a, b = np.random.default_rng(0).integers(0, 1000, (2, 70_000)).astype(float)
    sample = fcs(tmp_path / "a.fcs", {"A": a, "B": b}, SPILLOVER="2,A,B,1,0.5,0,1")
    gate = gates.RectangleGate("G", [Dimension("A", "FCS", range_min=300.5), Dimension("B", range_min=500.5)])
    inside = members(Tree((Node(("root", "G"), gate),)), sample)["root", "G"]
    assert np.array_equal(inside, (a > 300) & (b > 500))


def test_moved_gates_are_not_read_again_and_follow_their_new_parent(tmp_path):
    a, b = np.random.default_rng(0).integers(0, 1000, (2, 1_001)).astype(float)
    path = tmp_path / "a.fcs"
    gating = Gating(fcs(path, {"A": a, "B": b}))
    high_a = Node(("root", "A"), gates.RectangleGate("A", [Dimension("A", range_min=300.5)]))
    high_b = Node(("root", "B"), gates.RectangleGate("B", [Dimension("B", range_min=500.5)]))
    not_b = Node(("root", "N"), boolean("N", "not", [high_b.path]))
    tree = Tree((not_b, high_a, high_b))
    assert np.array_equal(gating.members(tree)["root", "N"], b <= 500)
    path.unlink()
    masks = gating.members(tree.moved(lambda old: ("root", "A", "B") if old == high_b.path else old))
    assert np.array_equal(masks["root", "A", "B"], (a > 300) & (b > 500))
    assert np.array_equal(masks["root", "N"], (a <= 300) | (b <= 500))
