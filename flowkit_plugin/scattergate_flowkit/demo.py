"""The whole job on simulated data: train, gate in a FlowKit Session, export."""

from dataclasses import dataclass
from pathlib import Path

import flowkit

import scattergate
from scattergate import Model
from scattergate.errors import InputError
from scattergate.progress import Progress
from scattergate.simulate import DYE_LEVEL, simulate_experiment
from scattergate_flowkit.add import add_gate
from scattergate_flowkit.drawn import drawn_gate
from scattergate_flowkit.exchange import export_gatingml

_SHOWN_DOSES = (0, 14, 18, 70)
_MARKER = "SIMULATED.txt"


@dataclass(frozen=True)
class Demo:
    """`counts` has, for each line of `hierarchy`, that population's count in each of `samples`."""

    model: Model
    samples: list[str]
    hierarchy: list[str]
    counts: list[list[int]]


def drawn_gates() -> flowkit.GatingStrategy:
    """What an analyst would draw on the simulated events."""

    def polygon(name: str, y: str, vertices: list[tuple[float, float]]) -> flowkit.gates.PolygonGate:
        return flowkit.gates.PolygonGate(name, [flowkit.Dimension("FSC-A"), flowkit.Dimension(y)], vertices)

    strategy = flowkit.GatingStrategy()
    strategy.add_gate(polygon("Cells", "SSC-A", [(22e3, 5e3), (2e5, 15e3), (25e4, 2e5), (22e3, 1e5)]), ("root",))
    strategy.add_gate(
        polygon("Singlets", "FSC-H", [(15e3, 10e3), (25e4, 167e3), (2e5, 23e4), (15e3, 2e4)]), ("root", "Cells")
    )
    dye = flowkit.gates.RectangleGate("Dye-positive", [flowkit.Dimension("FL1-A", range_min=DYE_LEVEL)])
    strategy.add_gate(dye, ("root", "Cells", "Singlets"))
    return strategy


def run_demo(out: Path, progress: Progress) -> Demo:
    """Running it again replaces its own files, and nothing else."""
    taken = [
        name for name in ("data", "gate.onnx", "gates.xml", "validation.csv", "report.html") if (out / name).exists()
    ]
    if taken and not (out / "data" / _MARKER).exists():
        raise InputError(f"{out / taken[0]} is not from the demo, which would replace it. Choose another --out.")
    if (out / "gate.onnx").exists() and not scattergate.load(out / "gate.onnx").card.provenance.simulated:
        raise InputError(
            f"{out / 'gate.onnx'} is a model of real data, which the demo would replace. Choose another --out."
        )
    (out / "data").mkdir(parents=True, exist_ok=True)
    (out / "data" / _MARKER).write_text("Everything in this folder is simulated, by scattergate demo.\n")
    sheet = simulate_experiment(out / "data")
    export_gatingml(drawn_gates(), out / "data" / "drawn.xml")
    result = scattergate.train(sheet, parent=drawn_gate(out / "data" / "drawn.xml", "Singlets"), progress=progress)
    result.save(out, force=True)

    simulate_experiment(out / "data" / "new-day", seed=1, days=[4], doses=_SHOWN_DOSES, hours=[1])
    samples = [
        flowkit.Sample(out / "data" / "new-day" / f"simulated_day4_{dose}pct_1h.fcs", sample_id=f"{dose}%")
        for dose in _SHOWN_DOSES
    ]
    session = flowkit.Session(drawn_gates(), samples)
    add_gate(session, result.model, parent="Singlets", adopt_children=True)
    session.analyze_samples(use_mp=False)
    export_gatingml(session, out / "gates.xml")
    results = [session.get_gating_results(sample.id) for sample in samples]
    counts = [[sample.event_count for sample in samples]]
    counts += [[int(found.get_gate_count(name)) for found in results] for name, _ in session.get_gate_ids()]
    return Demo(result.model, [sample.id for sample in samples], session.get_gate_hierarchy().splitlines(), counts)
