"""One function a command. Each imports what it needs, so that the others start fast and run without it."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import scattergate
from scattergate.errors import InputError
from scattergate.extras import require
from scattergate.files.inputs import Inputs, Unread, read_inputs
from scattergate.interface import Interface
from scattergate.model.parent import ROOT_NAME, AllEvents, Parent
from scattergate.model.result import Status
from scattergate.report.summary import SummaryRow
from scattergate_cli import terminal
from scattergate_cli.terminal import say
from scattergate_cli.workers import executor_for


def sheet(arguments: Namespace) -> int:
    result = scattergate.sheet(arguments.folders, join=arguments.join, out=arguments.out, force=arguments.force)
    say(*map(Interface.COMMAND_LINE.spell, result.notes), f"Wrote {arguments.out}")
    return 0


def train(arguments: Namespace) -> int:
    result = scattergate.train(**_training_options(arguments))
    say(*result.findings.verdict, *result.findings.details, *result.notes)
    terminal.wrote(result.files, arguments.out)
    return 0


def propose(arguments: Namespace) -> int:
    parent, _ = _gates(arguments.gates, arguments.parent, None, None)
    result = scattergate.propose(
        _inputs(arguments, strict=True),
        seed=arguments.seed,
        channels=_channel_names(arguments.channels),
        parent=parent,
        threshold=arguments.threshold,
        **_workflow_options(arguments),
    )
    say(*result.findings.verdict, *result.findings.details, *result.notes)
    terminal.wrote(result.files, arguments.out)
    return 0


def screen(arguments: Namespace) -> int:
    result = scattergate.screen(
        full_grid=arguments.full_grid,
        min_accuracy=arguments.min_accuracy,
        max_deviation=arguments.max_deviation,
        min_precision=arguments.min_precision,
        min_recall=arguments.min_recall,
        **_training_options(arguments),
    )
    terminal.family_leaders(result.findings.family_leaders)
    say(*result.findings.verdict, *result.findings.details, *result.notes)
    terminal.wrote(result.files, arguments.out)
    return 0


def apply(arguments: Namespace) -> int:
    model = scattergate.load(arguments.model)
    inputs = _inputs(arguments, strict=False)
    parent, _ = _gates(arguments.gates, arguments.parent, None, model)
    with executor_for(len(inputs.entries), arguments.scheduler) as executor:
        rows = model.apply(
            inputs,
            parent=parent,
            fcs=arguments.fcs,
            clr=arguments.clr,
            report=arguments.report,
            executor=executor,
            **_population_options(arguments),
            **_model_options(arguments),
        )
    terminal.samples(rows)
    say(*rows.notes, *rows.verdict)
    terminal.wrote(rows.files, arguments.out)
    return _exit_code(rows)


def curves(arguments: Namespace) -> int:
    result = scattergate.curves(
        arguments.table,
        dose=arguments.dose,
        by=arguments.by,
        time=arguments.time,
        batch=arguments.batch,
        ignore=arguments.ignore,
        source=arguments.source,
        **_workflow_options(arguments),
    )
    say(*result.verdict, *result.notes)
    terminal.wrote(result.files, arguments.out)
    return 0


def evaluate(arguments: Namespace) -> int:
    require("report", "evaluate")
    model = scattergate.load(arguments.model)
    inputs = _inputs(arguments, strict=True)
    result = scattergate.evaluate(model, inputs, **_parent_and_labels(arguments, model), **_model_options(arguments))
    terminal.samples(result.samples)
    say(*result.findings.verdict, *result.findings.notes)
    terminal.wrote(result.files, arguments.out)
    return _exit_code(result.samples)


def add_gate(arguments: Namespace) -> int:
    require("flowkit", "add-gate")
    from scattergate_flowkit import transfer_gate

    result = transfer_gate(
        arguments.model,
        arguments.gates,
        _inputs(arguments, strict=False),
        parent=arguments.parent,
        name=arguments.name,
        group=arguments.group,
        portable=arguments.portable,
        polygons=arguments.polygons,
        **_population_options(arguments),
        **_model_options(arguments),
    )
    terminal.samples(result.samples)
    say(*result.notes, *result.verdict)
    terminal.wrote(result.files, arguments.out)
    return _exit_code(result.samples)


def app(arguments: Namespace) -> int:
    require("app", "app")
    from scattergate_app.server import serve

    def announce(address: str) -> None:
        print(address, flush=True)
        say("Keep this window open while you work. Press Ctrl-C here to stop.", file=sys.stderr)

    serve(arguments.folder, announce, opens_browser=not arguments.no_browser)
    return 0


def demo(arguments: Namespace) -> int:
    require("all", "demo")
    from scattergate.report.wording.model import describe
    from scattergate_flowkit.demo import run_demo

    result = run_demo(arguments.out, arguments.force, terminal.progress)
    say(*describe(result.model))
    say("", "Events in a FlowKit Session, on a new simulated day, after 1 h of ethanol:", "")
    rows: list[list[object]] = [["", *result.samples]]
    for population, counts in zip(result.hierarchy, result.counts, strict=True):
        rows.append([population, *counts])
    terminal.table(rows)
    say("", f"Open {arguments.out / 'report.html'}")
    return 0


def inspect(arguments: Namespace) -> int:
    from scattergate.report.wording.model import describe
    from scattergate.workflows.inspect import inspect_samples
    from scattergate_cli import inspection

    path: Path = arguments.file
    is_model = path.suffix.lower() == ".onnx"
    if is_model and arguments.json:
        inspection.print_model_json(scattergate.load(path))
    elif is_model:
        say(*describe(scattergate.load(path)))
    elif arguments.json:
        inspection.print_samples_json(str(path), inspect_samples(path))
    else:
        inspection.print_samples(inspect_samples(path))
    return 0


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "sheet": sheet,
    "train": train,
    "propose": propose,
    "screen": screen,
    "apply": apply,
    "curves": curves,
    "evaluate": evaluate,
    "add-gate": add_gate,
    "app": app,
    "demo": demo,
    "inspect": inspect,
}


def _inputs(arguments: Namespace, strict: bool) -> Inputs:
    return read_inputs(arguments.inputs, strict=strict, scale_values=arguments.scale_values)


def _gates(
    file: Path | None, parent: str | None, live_gate: str | None, model: scattergate.Model | None
) -> tuple[Parent | None, Parent | None]:
    """The parent and the live gate. FlowKit is loaded only if there is a gate to evaluate."""
    if file is not None:
        require("flowkit", "--gates")
        from scattergate_flowkit.drawn import choose_gates

        chosen = choose_gates(file, parent, live_gate, model)
        return chosen.parent, chosen.live_gate
    if parent == ROOT_NAME and not live_gate:
        return AllEvents(), None
    if parent or live_gate:
        raise InputError("--parent and --live-gate name gates in a file. Give that file as --gates.")
    if model is not None and model.card.parent and not model.card.parent.shapes:
        require("flowkit", f"This model's parent, {model.card.parent},")
        from scattergate_flowkit.drawn import stored_parent

        return stored_parent(model), None
    return None, None


def _parent_and_labels(arguments: Namespace, model: scattergate.Model | None) -> dict[str, Any]:
    parent, live_gate = _gates(arguments.gates, arguments.parent, arguments.live_gate, model)
    return {
        "parent": parent,
        "dye": arguments.dye,
        "label": arguments.label,
        "live": arguments.live,
        "live_gate": live_gate,
    }


def _workflow_options(arguments: Namespace) -> dict[str, Any]:
    return {
        "out": arguments.out,
        "force": arguments.force,
        "progress": terminal.progress,
        "interface": Interface.COMMAND_LINE,
    }


def _model_options(arguments: Namespace) -> dict[str, Any]:
    return {
        "reference": arguments.reference,
        "allow_unfamiliar": arguments.allow_unfamiliar,
        **_workflow_options(arguments),
    }


def _population_options(arguments: Namespace) -> dict[str, Any]:
    return {
        "adopt_children": arguments.adopt_children,
        "replace": arguments.replace,
        "medians": _channel_names(arguments.medians),
    }


def _channel_names(words: list[str] | None) -> list[str]:
    """People part channels with spaces, commas or both."""
    names = ",".join(words or []).split(",")
    return [name.strip() for name in names if name.strip()]


def _training_options(arguments: Namespace) -> dict[str, Any]:
    return {
        "samples": Unread(arguments.inputs, arguments.scale_values),
        "seed": arguments.seed,
        "channels": _channel_names(arguments.channels),
        "extra_channels": _channel_names(arguments.extra_channels),
        "precision": arguments.precision,
        "recall": arguments.recall,
        "threshold": arguments.threshold,
        **_parent_and_labels(arguments, None),
        **_workflow_options(arguments),
    }


def _exit_code(rows: Sequence[SummaryRow]) -> int:
    has_errors = any(row.status is Status.ERROR for row in rows)
    return 1 if has_errors else 0
