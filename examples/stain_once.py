"""After Li et al.: learn from labelled events, then score once on events that were kept back.

    python examples/stain_once.py [TRAIN.csv TEST.csv]

The tables need scatter columns and STATE, in which 0 is live. Without them, the events are simulated.
"""

import sys

import numpy as np
import pandas as pd

import scattergate
from scattergate.simulate import CHANNELS, DYE_LEVEL, simulated_events


def simulated(seed: int) -> pd.DataFrame:
    events = pd.DataFrame(simulated_events(np.random.default_rng(seed), 5000, 0.5), columns=CHANNELS)
    return events.assign(STATE=(events["FL1-A"] > DYE_LEVEL).astype(int))


train, test = sys.argv[1:] or (simulated(0), simulated(1))
model = scattergate.train(train, label="STATE", live=0).model
(scores,) = scattergate.evaluate(model, test, label="STATE", live=0).metrics
print(scores if sys.argv[1:] else f"On simulated events: {scores}")
