"""The report of apply. It needs the [report] extra."""

from collections.abc import Sequence

from scattergate.model.measure import measure
from scattergate.model.predictor import Predictor
from scattergate.model.spacing import spread_over
from scattergate.report.findings import MOST_CLOUDS, Cloud, Findings, ShownSample, shown_clouds
from scattergate.report.page import render
from scattergate.report.wording.model import describe
from scattergate.workflows.gating import AppliedSample


def apply_report(model: Predictor, samples: Sequence[AppliedSample], verdict: list[str], notes: list[str]) -> bytes:
    gated = [sample for sample in samples if sample.row.result.is_gated]
    gated.sort(key=lambda sample: sample.row.live_percent or 0)
    clouds = []
    for sample in spread_over(gated, MOST_CLOUDS):
        clouds += _read_again(sample)
    findings = Findings(
        title="Results",
        model=model,
        verdict=verdict,
        about_model=describe(model),
        notes=notes,
        samples=[ShownSample.of(sample.row, sample.task.entry, sample.well) for sample in samples],
        clouds=shown_clouds(clouds),
    )
    return render(findings)


def _read_again(applied: AppliedSample) -> list[Cloud]:
    """The workers keep no events, so those of the few samples that are plotted are read here."""
    task = applied.task
    clouds = []
    for sample in task.entry.open():
        if sample.name == applied.row.result.name:
            measurement = measure(task.model, sample, task.parent)
            clouds.append(Cloud(sample.name, measurement.events, measurement.p_live))
    return clouds
