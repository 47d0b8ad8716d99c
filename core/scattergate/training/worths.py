"""How much each event counts in training, so that the gate keeps the rare populations of the user's hierarchy."""

import numpy as np

from scattergate.training.labelled import LabelledEvents
from scattergate.training.tuning import WORTHS


def event_worths(data: LabelledEvents) -> np.ndarray | None:
    """A live cell is worth more the rarer its rarest population. None where all events are worth the same."""
    is_live = data.labels == 0
    live_members = data.memberships & is_live[:, None]
    extra = np.zeros(len(is_live))
    for members in live_members.T:
        size = np.count_nonzero(members)
        if size:
            worth = min(WORTHS.common_share * np.count_nonzero(is_live) / size, WORTHS.most)
            extra[members] = np.maximum(extra[members], worth - 1)
    if not extra.any():
        return None
    most_extra = WORTHS.most_added * np.count_nonzero(is_live)
    return 1 + extra * min(1, most_extra / extra.sum())
