import pytest
from flowkit import Dimension, gates

from scattergate import InputError
from scattergate_flowkit.hierarchy.tree import Node, Tree, boolean, path_text


def tree_of(*texts):
    paths = [("root", *text.split("/")) for text in texts]
    return Tree(tuple(Node(path, gates.RectangleGate(path[-1], [Dimension("A")])) for path in paths))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Beads", "Beads/Singlets", "Cells", "Cells/Singlets"], "Cells/Singlets"),
        (["Singlets", "Time", "Time/Cells", "Time/Cells/Singlets"], "Time/Cells/Singlets"),
        (["Yeast", "Yeast/Singlets"], "Yeast/Singlets"),
    ],
)
def test_a_stored_path_is_found_whole_or_by_its_longest_end(texts, expected):
    tree = tree_of(*texts)
    assert path_text(tree.find(tree.name_for(["Cells", "Singlets"]))) == expected


def test_a_stored_path_that_fits_two_gates_equally_is_ambiguous():
    tree = tree_of("Singlets", "Beads", "Beads/Singlets")
    with pytest.raises(InputError, match="ambiguous"):
        tree.find(tree.name_for(["Cells", "Singlets"]))


def test_cutting_a_hierarchy_follows_children_and_operands():
    shapes = tree_of("A", "A/B", "C", "D")
    tree = shapes.with_nodes([*shapes.nodes, Node(("root", "C", "N"), boolean("N", "not", [("root", "A", "B")]))])
    assert [path[-1] for path in tree.without([("root", "A")]).populations()] == ["C", "D"]
    assert [path[-1] for path in tree.needed_for(("root", "C", "N")).populations()] == ["A", "C", "B", "N"]
