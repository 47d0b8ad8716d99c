"""The scattergate gate in FlowKit, and in Gating-ML and FlowJo files."""

from scattergate import annotate_fcs
from scattergate.extras import require

require("flowkit", "Working with drawn gates")

from scattergate_flowkit.add import add_gate, check_samples  # noqa: E402
from scattergate_flowkit.drawn import drawn_gate, stored_parent  # noqa: E402
from scattergate_flowkit.exchange import export_gatingml, load_gatingml  # noqa: E402
from scattergate_flowkit.hierarchy.gate import ScatterGate  # noqa: E402
from scattergate_flowkit.plot import plot_gate  # noqa: E402
from scattergate_flowkit.transfer.workflow import transfer_gate  # noqa: E402

__all__ = [
    "ScatterGate",
    "add_gate",
    "annotate_fcs",
    "check_samples",
    "drawn_gate",
    "export_gatingml",
    "load_gatingml",
    "plot_gate",
    "stored_parent",
    "transfer_gate",
]
