"""The findings of apply."""

from collections import Counter
from contextlib import suppress

from scattergate.errors import ScattergateError
from scattergate.files.entry import Entry
from scattergate.files.inputs import Inputs
from scattergate.files.output import Row
from scattergate.files.sample import Sample
from scattergate.model.measure import measure
from scattergate.report.findings import Findings, clouds_of, spread_over
from scattergate.report.wording.inputs import input_note
from scattergate.report.words import describe
from scattergate.workflows.batch import Job, jobs_by_entry


def tally(rows: list[Row]) -> str:
    statuses = Counter(row["status"] for row in rows)
    given = sum(row["viability_percent"] is not None for row in rows)
    counts = ", ".join(f"{statuses[s]} {s}" for s in ("ok", "unfamiliar", "refused", "error") if statuses[s])
    return f"{len(rows)} sample{'s' * (len(rows) != 1)}: {counts}. {given} with a viability."


def applied_findings(job: Job, inputs: Inputs, rows: list[Row]) -> Findings:
    """Opens the files again for their wells, and reads the events of the few that are plotted."""
    entries = {}
    opened: dict[str, tuple[Entry, Sample, Job | str]] = {}
    for entry, own in zip(inputs.entries, jobs_by_entry(job, inputs.entries), strict=True):
        entries[entry.name] = entry
        with suppress(ScattergateError):  # Its row already says so.
            opened |= {sample.name: (entry, sample, own) for sample in entry.open()}
    gated = sorted((row for row in rows if row["live_percent"] is not None), key=lambda row: row["live_percent"])
    clouds = []
    for row in spread_over(gated):
        _, sample, own = opened[row["file"]]
        if isinstance(own, Job):
            found = measure(own.model, sample, job.parent)
            clouds.append((sample.name, found.events, found.p_live))
    origins = [
        (opened[name][0], opened[name][1].well) if (name := row["file"]) in opened else (entries[name], "")
        for row in rows
    ]
    shown = [row | {"cfu_percent": e.cfu, "control": e.control} for row, (e, _) in zip(rows, origins, strict=True)]
    verdict = [tally(rows), *describe(job.model)]
    return Findings(
        "Results", job.model, verdict, list(map(input_note, inputs.notes)), shown, origins, clouds_of(clouds)
    )
