"""One function a command. Each imports what it needs, so that the others start fast and run without it."""

import hashlib
import json
from argparse import Namespace
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import scattergate
from scattergate.errors import InputError, listed
from scattergate.extras import require
from scattergate.files.entry import Entry
from scattergate.files.inputs import Inputs, read_inputs
from scattergate.files.output import Row, csv_bytes, protect, protect_model, write_files
from scattergate.files.sample import Sample
from scattergate.model.predictor import Model
from scattergate.model.settings import Settings
from scattergate.report.applied import applied_findings, tally
from scattergate.report.wording.inputs import input_note
from scattergate.report.words import describe
from scattergate.workflows.batch import Job, run_job
from scattergate.workflows.journal import Journal
from scattergate_cli import terminal
from scattergate_cli.terminal import progress, say
from scattergate_cli.workers import executor_for


def _inputs(arguments: Namespace, strict: bool) -> Inputs:
    """The samples, with every other file that the command reads among the paths that no output may replace."""
    if arguments.out.exists() and not arguments.out.is_dir():
        raise InputError(f"--out {arguments.out} is a file. Give a folder.")
    found = read_inputs(arguments.inputs, strict=strict, scale_values=arguments.scale_values)
    others = filter(None, (getattr(arguments, name, None) for name in ("model", "gates", "reference")))
    return Inputs(found.entries, (*found.paths, *others), found.notes)


def _drawn(arguments: Namespace, model: Model | None = None) -> tuple[Any, Any]:
    """The parent and the live gate that the options name. Either may be None."""
    live_name, stored = getattr(arguments, "live_gate", None), model.card.parent if model else None
    if not arguments.gates and (arguments.parent or live_name):
        raise InputError("--parent and --live-gate name gates in a file. Give that file as --gates.")
    if not arguments.gates and not stored:
        return None, None
    require("flowkit", "--gates" if arguments.gates else f"This model's parent, {stored},")
    from scattergate_flowkit.drawn import DrawnGate, stored_parent
    from scattergate_flowkit.gate_file import read_gate_file

    if model and not arguments.gates:
        return stored_parent(model), None
    gates = read_gate_file(arguments.gates)
    live_gate = DrawnGate.find(gates, live_name) if live_name else None
    if arguments.parent or stored:
        return DrawnGate.find(gates, arguments.parent or (stored.path if stored else None)), live_gate
    if live_gate:
        # Outside the live gate's own parent lie debris and doublets, not dead cells.
        return live_gate.parent, live_gate
    known = listed(("/".join(path[1:]) for path in gates.hierarchies[0].tree.populations()), 30)
    raise InputError(f"--gates needs --parent: which population of {arguments.gates} is meant? It has {known}.")


def _aligned(model: Model, arguments: Namespace, parent: Any, inputs: Inputs) -> Model:
    if not arguments.reference:
        return model
    if any(entry.reference for entry in inputs.entries):
        raise InputError("The sheet marks its own references, and --reference names another. Use one or the other.")
    return model.aligned_to(read_inputs(arguments.reference, scale_values=arguments.scale_values), parent=parent)


def _labels(arguments: Namespace, live_gate: Any) -> dict[str, Any]:
    return {"dye": arguments.dye, "label": arguments.label, "live": arguments.live, "live_gate": live_gate}


def _exit_code(rows: list[Row]) -> int:
    return int(any(row["status"] == "error" for row in rows))


def _fit(arguments: Namespace, **options: Any) -> int:
    require("train", arguments.command)
    protect_model(arguments.out, arguments.force)
    inputs = _inputs(arguments, strict=True)
    parent, live_gate = _drawn(arguments)
    channels = [name.strip() for given in arguments.channels or () for name in given.split(",") if name.strip()]
    options |= {name: getattr(arguments, name) for name in ("seed", "precision", "recall")} | _labels(
        arguments, live_gate
    )
    result = getattr(scattergate, arguments.command)(
        inputs, channels=channels, parent=parent, progress=progress, **options
    )
    paths = result.save(arguments.out, force=arguments.force)
    if leaders := result.findings.leaders:
        columns = ("accuracy", "precision", "recall", "auc")
        rows = [[row["family"], *(f"{row[key] or 0:.3f}" for key in columns), row["model"]] for row in leaders]
        terminal.table([["best of each family", *columns, "model"], *rows])
    say(*result.findings.verdict, *result.notes)
    terminal.wrote(paths)
    return 0


def train(arguments: Namespace) -> int:
    return _fit(arguments)


def screen(arguments: Namespace) -> int:
    options = ("full_grid", "min_accuracy", "max_deviation", "min_precision", "min_recall")
    return _fit(arguments, **{name: getattr(arguments, name) for name in options})


def apply(arguments: Namespace) -> int:
    if arguments.report:
        require("report", "--report")
    model, inputs, out = scattergate.load(arguments.model), _inputs(arguments, strict=False), arguments.out
    outputs = [out / "summary.csv", *[out / "report.html"] * arguments.report]
    protect(inputs.paths, outputs)
    parent, _ = _drawn(arguments, model)
    kinds = tuple(kind for kind in ("fcs", "clr") if getattr(arguments, kind))
    job = Job(_aligned(model, arguments, parent, inputs), parent, arguments.allow_unfamiliar, out.absolute(), kinds)
    digests = [
        hashlib.sha256(content).hexdigest()
        for content in (model.onnx, arguments.gates.read_bytes() if arguments.gates else b"")
    ]
    journal = Journal(
        out, ascii((digests, arguments.parent, kinds, arguments.allow_unfamiliar, arguments.scale_values))
    )
    with executor_for(len(inputs.entries), arguments.scheduler) as executor:
        rows = run_job(job, inputs, executor, progress, journal)
    contents = [csv_bytes(rows)]
    if arguments.report:
        from scattergate.report.page import render

        contents.append(render(applied_findings(job, inputs, rows)))
    write_files(dict(zip(outputs, contents, strict=True)))
    journal.finish()
    terminal.samples(rows)
    say(*map(input_note, inputs.notes), tally(rows))
    terminal.wrote(outputs + [out / kind for kind in kinds if (out / kind).exists()])
    return _exit_code(rows)


def evaluate(arguments: Namespace) -> int:
    require("report", "evaluate")
    model, inputs = scattergate.load(arguments.model), _inputs(arguments, strict=True)
    parent, live_gate = _drawn(arguments, model)
    result = scattergate.evaluate(
        _aligned(model, arguments, parent, inputs),
        inputs,
        parent=parent,
        populations=partial(parent.below, live_gate=live_gate) if arguments.gates else None,
        allow_unfamiliar=arguments.allow_unfamiliar,
        progress=progress,
        **_labels(arguments, live_gate),
    )
    paths = result.save(arguments.out)
    terminal.samples(result.samples)
    say(*result.findings.verdict, *result.findings.notes)
    terminal.wrote(paths)
    return _exit_code(result.samples)


def add_gate(arguments: Namespace) -> int:
    require("flowkit", "add-gate")
    from scattergate_flowkit.transfer import Request, transfer

    model, inputs = scattergate.load(arguments.model), _inputs(arguments, strict=False)
    if arguments.reference:
        model = _aligned(model, arguments, _drawn(arguments)[0], inputs)
    options = ("gates", "out", "parent", "name", "adopt_children", "replace", "group", "portable", "allow_unfamiliar")
    outcome = transfer(Request(model, **{name: getattr(arguments, name) for name in options}), inputs, progress)
    terminal.samples(outcome.rows)
    left = [row["file"] for row in outcome.rows if row["live_percent"] is None]
    say(
        *outcome.notes, f"{arguments.name} was added to {len(outcome.rows) - len(left)} of {len(outcome.rows)} samples."
    )
    if left:
        say(f"Left as they were: {listed(left)}")
    terminal.wrote(outcome.files)
    return _exit_code(outcome.rows)


def demo(arguments: Namespace) -> int:
    require("all", "demo")
    from scattergate_flowkit.demo import run_demo

    result = run_demo(arguments.out, progress)
    say(*describe(result.model), "", "Events in a FlowKit Session, on a new simulated day, after 1 h of ethanol:", "")
    terminal.table(
        [
            ["", *result.samples],
            *([line, *counts] for line, counts in zip(result.hierarchy, result.counts, strict=True)),
        ]
    )
    say("", f"Open {arguments.out / 'report.html'}")
    return 0


def inspect(arguments: Namespace) -> int:
    path: Path = arguments.file
    if path.suffix.lower() == ".onnx":
        model = scattergate.load(path)
        say(*[json.dumps(json.loads(model.card.to_json()), indent=1)] if arguments.json else describe(model))
        return 0
    facts = [_facts(sample) for sample in Entry(str(path), path, scale_values=True).open()]
    if arguments.json:
        whole = {"file": str(path), "events": sum(found["events"] for found in facts), "samples": facts}
        say(json.dumps(facts[0] | (whole if len(facts) > 1 else {}), indent=1))
    for found in () if arguments.json else facts:
        for key, value in found.items():
            items = [f"{name} {level:g}" for name, level in value.items()] if isinstance(value, dict) else value
            if items or key in ("events", "scatter_channels"):
                say(
                    f"{key.replace('_', ' ')}: {', '.join(items) or 'none found' if isinstance(items, list) else items}"
                )
    return 0


def _facts(sample: Sample) -> Row:
    found = {"file": sample.name, "events": sample.event_count, "scatter_channels": sample.scatter}
    found |= {"channels": list(sample.channels), "date": sample.date, "well": sample.well}
    return found | asdict(Settings.of(sample, sample.scatter))
