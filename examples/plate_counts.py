"""After Eslami et al.: learn from controls and plate counts, then estimate viability without a dye.

    python examples/plate_counts.py [SHEET]

Without a sheet, the experiment is simulated.
"""

import sys
import tempfile
from pathlib import Path

import scattergate
from scattergate.simulate import simulate_experiment

sheet = Path(sys.argv[1]) if sys.argv[1:] else simulate_experiment(Path(tempfile.mkdtemp()), hours=[1, 3])
result = scattergate.train(sheet, seed=0)
result.save("plate-count-gate")

# Each row comes from a model that never saw that sample's batch.
columns = ["file", "cfu_percent", "live_percent", "viability_percent", "viability_low", "viability_high"]
print(result.validation[columns].to_string(index=False))
