"""The report of apply. It needs the [report] extra."""

from collections.abc import Sequence

from scattergate.errors import InputError
from scattergate.files.sample import Sample
from scattergate.model.measure import spread_of_events
from scattergate.model.parent import AllEvents
from scattergate.model.predictor import Predictor
from scattergate.model.result import Status
from scattergate.report.findings import Cloud, Findings, ShownSample
from scattergate.report.page import render
from scattergate.report.sample_notes import shared_notes
from scattergate.report.summary import SummaryRow
from scattergate.report.wording.answer import run_answer
from scattergate.report.wording.model import describe
from scattergate.workflows.gating import AppliedSample
from scattergate.workflows.run import Task


def apply_report(model: Predictor, samples: Sequence[AppliedSample], verdict: list[str], notes: list[str]) -> bytes:
    rows = [sample.row for sample in samples]
    findings = Findings(
        title="Results",
        model=model,
        verdict=[run_answer([row.result for row in rows]), *verdict],
        details=describe(model),
        notes=notes + _remarks(rows),
        samples=shown_samples(samples),
        clouds=_read_again(samples),
        rows=rows,
        is_scored=False,
    )
    return render(findings)


def shown_samples(samples: Sequence[AppliedSample]) -> list[ShownSample]:
    return [ShownSample.of(sample.row, sample.task.entry, sample.well) for sample in samples]


def _remarks(rows: Sequence[SummaryRow]) -> list[str]:
    return [note.line(len(rows)) for note in shared_notes(rows) if not note.withholds]


def _read_again(samples: Sequence[AppliedSample]) -> list[Cloud]:
    """The workers keep no events. A plate file's samples share a task, and it is opened once."""
    readable = [applied for applied in samples if applied.row.status is not Status.ERROR]
    gated = {applied.row.result.name for applied in readable if applied.row.result.is_gated}
    tasks = {id(applied.task): applied.task for applied in readable}
    clouds = []
    for task in tasks.values():
        for sample in task.entry.open():
            clouds += cloud_of(task, sample, sample.name in gated)
    return clouds


def cloud_of(task: Task, sample: Sample, is_gated: bool) -> list[Cloud]:
    """None for a sample that lacks the channels or its gates. One that was not gated shows all its events."""
    try:
        events = spread_of_events(sample, task.model.channels, task.parent if is_gated else AllEvents())
    except InputError:
        return []
    return [Cloud.of(sample.name, events, task.model, is_gated)]
