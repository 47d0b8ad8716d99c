"""Simulated inputs of any size. Speed does not depend on what the events mean."""

from pathlib import Path

import flowkit
import numpy as np

from benchmarks import workspaces as xml
from scattergate.files.fcs.write import write_fcs
from scattergate.files.inputs import open_sample
from scattergate.simulate import CHANNELS, DYE_LEVEL, simulate_experiment, simulated_events
from scattergate_flowkit.demo import drawn_gates

DYE = f"FL1-A>{DYE_LEVEL}"
MARKERS = [f"FL{number}-A" for number in range(2, 14)]


def wide_file(path: Path, count: int, seed: int = 0, least_live: float = 0.2) -> Path:
    """A file of 20 channels."""
    rng = np.random.default_rng([seed, count])
    cells = simulated_events(rng, count, rng.uniform(least_live, 0.9))
    markers = 1000 * rng.random((count, len(MARKERS)), np.float32)
    write_fcs(path, np.hstack([cells, markers]), [*CHANNELS, *MARKERS], {"$CYT": "Simulated cytometer"})
    return path


def plate(folder: Path, files: int, count: int, least_live: float = 0.2) -> Path:
    for seed in range(files):
        wide_file(folder / f"{seed:05d}.fcs", count, seed, least_live)
    return folder


def experiment(folder: Path, days: int) -> Path:
    """The sheet of eight tubes a day, each of 30,000 events."""
    return simulate_experiment(
        folder, seed=11, days=range(1, days + 1), doses=(0, 12, 18, 70), hours=(1, 3), events=30_000
    )


def hierarchy(gates: int) -> flowkit.GatingStrategy:
    """Cells and Singlets, with this many gates under them."""
    strategy = drawn_gates()
    for number in range(gates - 1):
        gate = flowkit.gates.RectangleGate(
            f"G{number}", [flowkit.Dimension(f"FL{2 + number % 12}-A", range_min=number)]
        )
        strategy.add_gate(gate, ("root", "Cells", "Singlets"))
    return strategy


def flowjo_workspace(path: Path, files: Path) -> Path:
    """Every file of a folder, compensated, with 13 gates: Cells, Singlets, the dye's, and ten on biex scales."""
    spills = {}
    for source in MARKERS:
        spills[source] = dict.fromkeys(MARKERS, 0.02) | {source: 1.0}
    axes = [xml.biex(name) for marker in MARKERS for name in (marker, f"Comp-{marker}")]
    entries = []
    for file in sorted(files.iterdir()):
        sample = open_sample(file)
        entries.append(xml.entry(sample, _populations(), axes=axes, compensation=xml.matrix(spills), folder=files))
    return xml.workspace(path, *entries)


def _populations() -> str:
    x, y, *others = (f"Comp-{marker}" for marker in MARKERS)
    lineages = []
    for name, markers, low, high in ("A", others[:4], 20, 400), ("B", others[4:8], 400, 950):
        subsets = [xml.population(f"{marker}+", xml.rectangle((marker, 500, 2_000))) for marker in markers]
        outline = [(low, 30), (high, 20), (high, 800), ((low + high) / 2, 950), (low, 700)]
        lineages.append(xml.population(name, xml.polygon(x, y, outline), *subsets))
    nested = xml.population("Dye-negative", xml.rectangle(("FL1-A", -1_000, DYE_LEVEL)), *lineages)
    for name in "Singlets", "Cells":
        gate = drawn_gates().get_gate(name)
        nested = xml.population(name, xml.polygon(*gate.get_dimension_ids(), gate.vertices), nested)
    return nested
