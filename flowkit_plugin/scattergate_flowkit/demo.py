"""The whole job on simulated data: train, gate in a FlowKit Session, export."""

from dataclasses import dataclass
from pathlib import Path

import flowkit

import scattergate
from scattergate import Model
from scattergate.files.folder import OutputFolder
from scattergate.files.record import Origin, Record
from scattergate.progress import Progress
from scattergate.simulate import DYE_LEVEL, simulate_experiment
from scattergate.version import VERSION
from scattergate_flowkit.add import add_gate
from scattergate_flowkit.drawn import drawn_gate
from scattergate_flowkit.exchange import export_gatingml

_SHOWN_DOSES = (0, 14, 18, 70)
_ORIGIN = Origin("demo", options={}, inputs=(), paths=())
_MAIN_OUTPUTS = ("gate.onnx", "gates.xml", "validation.csv", "report.html", "data/samples.csv")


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

    cells = polygon("Cells", "SSC-A", [(22e3, 5e3), (2e5, 15e3), (25e4, 2e5), (22e3, 1e5)])
    singlets = polygon("Singlets", "FSC-H", [(15e3, 10e3), (25e4, 167e3), (2e5, 23e4), (15e3, 2e4)])
    dye = flowkit.gates.RectangleGate("Dye-positive", [flowkit.Dimension("FL1-A", range_min=DYE_LEVEL)])
    strategy = flowkit.GatingStrategy()
    strategy.add_gate(cells, ("root",))
    strategy.add_gate(singlets, ("root", "Cells"))
    strategy.add_gate(dye, ("root", "Cells", "Singlets"))
    return strategy


def run_demo(out: Path, force: bool, progress: Progress) -> Demo:
    """Makes the demo in a folder, and counts its new day. A demo that is already there, untouched, is shown again.

    Args:
        out: The output folder.
        force: Whether an earlier run in it may be replaced.
        progress: Told of training's steps.
    """
    folder = OutputFolder(out, force, inputs=[])
    if force or not _holds_this_demo(folder):
        folder.check(_MAIN_OUTPUTS)
        with folder.staging() as stage:
            stage.write(_simulate_and_train(stage.new, progress))
            export_gatingml(_gated_new_day(stage.new), stage.new / "gates.xml")
            names = [path.relative_to(stage.new).as_posix() for path in sorted(stage.new.rglob("*")) if path.is_file()]
            folder.commit(stage, names, _ORIGIN)
    return _counted(_gated_new_day(out), scattergate.load(out / "gate.onnx"))


def _holds_this_demo(folder: OutputFolder) -> bool:
    record = Record.read(folder.path)
    if record is None or record.command != _ORIGIN.command or record.scattergate != VERSION:
        return False
    return not folder.changed_since(record)


def _simulate_and_train(folder: Path, progress: Progress) -> dict[str, bytes]:
    """Writes the simulated data, and returns the files of training."""
    data = folder / "data"
    sheet = simulate_experiment(data)
    simulate_experiment(data / "new-day", seed=1, days=[4], doses=_SHOWN_DOSES, hours=[1])
    (data / "SIMULATED.txt").write_text("Everything in this folder is simulated, by scattergate demo.\n")
    (gates,) = export_gatingml(drawn_gates(), data / "drawn.xml")
    return scattergate.train(sheet, parent=drawn_gate(gates, "Singlets"), progress=progress).contents()


def _gated_new_day(folder: Path) -> flowkit.Session:
    samples = []
    for dose in _SHOWN_DOSES:
        path = folder / "data" / "new-day" / f"simulated_day4_{dose}pct_1h.fcs"
        samples.append(flowkit.Sample(path, sample_id=f"{dose}%"))
    session = flowkit.Session(drawn_gates(), samples)
    add_gate(session, folder / "gate.onnx", parent="Singlets", adopt_children=True)
    return session


def _counted(session: flowkit.Session, model: Model) -> Demo:
    session.analyze_samples(use_mp=False)
    sample_ids = [f"{dose}%" for dose in _SHOWN_DOSES]
    results = [session.get_gating_results(sample_id) for sample_id in sample_ids]
    counts = [[session.get_sample(sample_id).event_count for sample_id in sample_ids]]
    for name, _ in session.get_gate_ids():
        counts.append([int(result.get_gate_count(name)) for result in results])
    return Demo(model, sample_ids, session.get_gate_hierarchy().splitlines(), counts)
