"""The work of add-gate: from a model, a gate file and samples to files that need none of our software."""

from scattergate_flowkit.transfer.request import Request
from scattergate_flowkit.transfer.workflow import Outcome, Transfer, compute_transfer, transfer, write_transfer

__all__ = ["Outcome", "Request", "Transfer", "compute_transfer", "transfer", "write_transfer"]
