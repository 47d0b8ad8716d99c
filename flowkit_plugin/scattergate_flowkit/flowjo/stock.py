"""Gates that FlowKit's own reading of a workspace may have got wrong.

A `flowkit.Workspace` keeps neither its XML nor FlowJo's counts, so these can be suspected, but not corrected.
"""

import flowkit
from flowkit import gates, transforms

from scattergate.files.sample import Sample
from scattergate_flowkit.flowjo.axes import channel_gains, is_time
from scattergate_flowkit.hierarchy import private
from scattergate_flowkit.hierarchy.private import Gate, GatePath
from scattergate_flowkit.hierarchy.tree import Tree

# FlowKit turns each ellipse into a polygon with this many vertices.
_ELLIPSE_VERTICES = 128


def suspect_gates(workspace: flowkit.Workspace, sample_id: str, tree: Tree, sample: Sample) -> list[GatePath]:
    """The gates of one sample that are of a kind that FlowKit misreads.

    Args:
        workspace: As FlowKit read it.
        sample_id: The sample's id there.
        tree: Its hierarchy there.
        sample: Its events and keywords.
    """
    gains = channel_gains(sample.keywords)
    as_in_flowjo = private.group_gates(workspace, sample_id)
    suspects = []
    for path, gate, _ in tree.nodes:
        # FlowKit makes every shape of a workspace into one of these.
        if not isinstance(gate, gates.RectangleGate | gates.PolygonGate):
            continue
        in_other_units = any(is_time(axis.id) or gains.get(axis.id, 1) != 1 for axis in gate.dimensions)
        compensated_wrongly = _is_compensated_wrongly(gate, as_in_flowjo.get(path))
        if in_other_units or compensated_wrongly or _is_ellipse_on_shifted_axis(gate, tree):
            suspects.append(path)
    return suspects


def _is_ellipse_on_shifted_axis(gate: Gate, tree: Tree) -> bool:
    if not isinstance(gate, gates.PolygonGate) or len(gate.vertices) != _ELLIPSE_VERTICES:
        return False
    scales = [tree.transforms.get(dimension.transformation_ref) for dimension in gate.dimensions]
    return any(isinstance(scale, transforms.LinearTransform) and scale.param_a != 0 for scale in scales)


def _is_compensated_wrongly(gate: Gate, as_in_flowjo: Gate | None) -> bool:
    """FlowKit compensates every channel that the matrix covers, whether or not FlowJo's name for it says Comp-."""
    if as_in_flowjo is None:
        return False
    flowjo_names = {dimension.id for dimension in as_in_flowjo.dimensions}
    return any(dimension.compensation_ref and dimension.id in flowjo_names for dimension in gate.dimensions)
