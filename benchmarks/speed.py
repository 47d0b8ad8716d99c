"""Each job beside what a competent user would do otherwise, on the same cores."""

import itertools
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import flowkit
import joblib
import onnxruntime
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline

import scattergate
from benchmarks.baselines import mlp_16_6, published_recipe
from benchmarks.data import SCATTER, data, events, sheet
from benchmarks.timing import SCATTERGATE, peak_megabytes, process, ratio_line, seconds, side_by_side
from benchmarks.workloads import plate, wide_file
from scattergate.labels.source import LabelSource
from scattergate.model.parent import AllEvents
from scattergate.progress import quiet
from scattergate.simulate import DYE_LEVEL, simulate_experiment
from scattergate.training.candidates import grid
from scattergate.training.experiment import Experiment, gather
from scattergate.training.ranking import Family
from scattergate.training.screen import cross_validate, screened_events
from scattergate.training.two_stage import fit_two_stage
from scattergate_flowkit import add_gate
from scattergate_flowkit.demo import drawn_gates

_APPLY_SCRIPT = f"""
import sys, pathlib, flowkit, joblib
model = joblib.load(sys.argv[1])
for path in sorted(pathlib.Path(sys.argv[2]).glob("*.fcs")):
    print(path.name, model.predict(flowkit.Sample(path).get_events("raw", col_order={SCATTER})).mean())
"""
_PARENT_SCRIPT = f"""
import sys, pathlib, flowkit, joblib
model, gates = joblib.load(sys.argv[1]), flowkit.parse_gating_xml(sys.argv[3])
for path in sorted(pathlib.Path(sys.argv[2]).glob("*.fcs")):
    sample = flowkit.Sample(path)
    in_parent = gates.gate_sample(sample).get_gate_membership("Singlets")
    print(path.name, model.predict(sample.get_events("raw", col_order={SCATTER})[in_parent]).mean())
"""
_READING_SCRIPT = """
import sys, pathlib, numpy
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.fcs")):
    numpy.fromfile(path, numpy.uint8)
"""
_EXPORT_SCRIPT = """
import sys, flowkit, scattergate
sample = flowkit.Sample(sys.argv[2])
table = sample.as_dataframe(source="raw", col_multi_index=False)
table["P_live"] = scattergate.load(sys.argv[1]).predict(sample)
flowkit.Sample(table, sample_id="annotated").export(sys.argv[3], source="raw")
"""
_ANNOTATE_SCRIPT = "import sys, scattergate; scattergate.annotate_fcs(scattergate.load(sys.argv[1]), *sys.argv[2:])"


def _experiment(samples: object, labels: LabelSource) -> Experiment:
    return gather(scattergate.read_inputs(samples, strict=True).entries, None, AllEvents(), labels, quiet)


def training(folder: Path) -> Iterator[str]:
    rows = sheet("yeast-glabrata")
    tubes = list(map(events, rows.file))
    theirs = [seconds(lambda: published_recipe(rows, tubes))]
    experiment = _experiment(rows, LabelSource())
    fits = [seconds(lambda: fit_two_stage(experiment.tubes, experiment.channels, 0)) for _ in range(5)]
    yield ratio_line("One fit of both stages, against the published recipe", fits, theirs, 50)
    command = process(*SCATTERGATE, "train", data("yeast-glabrata", "samples.csv"), "--out", folder / "run", "--force")
    yield ratio_line(
        "The whole `train` command, against that one fit", [seconds(command) for _ in range(3)], theirs, 30
    )


def gating(folder: Path) -> Iterator[str]:
    simulate_experiment(folder / "simulated")
    path = scattergate.train(folder / "simulated" / "samples.csv", parent="root").save(folder / "model")[0]
    model = scattergate.load(path)
    large = wide_file(folder / "large.fcs", 1_000_000)
    scatter = events(large)
    mlp = mlp_16_6(scatter[:5000], events(large, ["FL1-A"])[:5000, 0] < DYE_LEVEL)
    session = onnxruntime.InferenceSession(path)
    for name, theirs, target in (
        ("scikit-learn's scaler and MLP 16-6", lambda: mlp.predict_proba(scatter), 3),
        ("one default ONNX Runtime call", lambda: session.run(None, {"events": scatter}), 1.3),
    ):
        yield ratio_line(
            f"`predict`, 1M events, against {name}", *side_by_side(lambda: model.predict(scatter), theirs, 15), target
        )

    joblib.dump(mlp, folder / "mlp.joblib")
    apply = (*SCATTERGATE, "apply", path, "--out", folder / "out", "--force")
    files = plate(folder / "plate", 96, 50_000)
    script = process(sys.executable, "-c", _APPLY_SCRIPT, folder / "mlp.joblib", files)
    yield ratio_line(
        "`apply`, 96 files of 50,000 events, against a FlowKit script",
        *side_by_side(process(*apply, files), script, 5),
        6,
    )
    found = folder / "found"
    scattergate.train(folder / "simulated" / "samples.csv", out=found)
    in_parent = process(*SCATTERGATE, "apply", found / "gate.onnx", files, "--out", folder / "out", "--force")
    script = process(sys.executable, "-c", _PARENT_SCRIPT, folder / "mlp.joblib", files, found / "gates.xml")
    yield ratio_line(
        "The same inside Cells and Singlets, which the script reads too", *side_by_side(in_parent, script, 5), 6
    )
    reading = process(sys.executable, "-c", _READING_SCRIPT, files)
    yield ratio_line("The same, against a script that only reads the bytes", *side_by_side(in_parent, reading, 5), None)
    small = process(*apply, wide_file(folder / "small.fcs", 10_000))
    importing = process(sys.executable, "-c", "import flowkit")
    yield ratio_line("`apply`, one small file, against `import flowkit`", *side_by_side(small, importing, 7), 3)

    sample = flowkit.Sample(large)
    ours = flowkit.GatingStrategy()
    drawn = flowkit.GatingStrategy()
    add_gate(ours, model)
    drawn.add_gate(drawn_gates().get_gate("Cells"), ("root",))
    times = side_by_side(lambda: ours.gate_sample(sample), lambda: drawn.gate_sample(sample), 15)
    yield ratio_line("Gating 1M events in FlowKit, against one polygon", *times, 1 / 1.5)

    table = sample.as_dataframe(source="raw", col_multi_index=False).assign(P_live=model.predict(sample))
    names = (folder / f"annotated{number}.fcs" for number in itertools.count())
    times = side_by_side(
        lambda: scattergate.annotate_fcs(model, large, next(names)),
        lambda: flowkit.Sample(table, sample_id="annotated").export(str(next(names)), source="raw"),
        5,
    )
    yield ratio_line("An annotated FCS, 1M events by 20, against `Sample(DataFrame).export`", *times, 10)
    peaks = (
        [peak_megabytes(sys.executable, "-c", code, path, large, next(names))]
        for code in (_ANNOTATE_SCRIPT, _EXPORT_SCRIPT)
    )
    yield ratio_line("The same, peak memory of the process", *peaks, 4, "MB")


def screening(folder: Path) -> Iterator[str]:
    experiment = _experiment(data("hct116", "train.csv"), LabelSource(column="STATE", live=0))
    table = screened_events(experiment, 0)
    groups = [group for group in grid(False, len(table.labels)) if group[0].family is not Family.NETWORK]
    estimators = [candidate.estimator(0) for group in groups for candidate in group]
    search = GridSearchCV(
        Pipeline([("model", estimators[0])]),
        {"model": estimators},
        cv=PredefinedSplit(table.folds),
        n_jobs=-1,
        refit=False,
    )
    with warnings.catch_warnings(action="ignore"):
        theirs = [seconds(lambda: search.fit(table.events.astype(float), table.labels))]
    ours = [seconds(lambda: cross_validate(groups, table, 0)) for _ in range(3)]
    yield ratio_line(f"`screen`'s {len(estimators)} scikit-learn candidates, against `GridSearchCV`", ours, theirs, 3)
