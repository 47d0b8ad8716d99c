"""The report of train, apply and evaluate: what stands in it, and in which order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from scattergate.errors import listed
from scattergate.files.channels import plot_pair
from scattergate.files.output import Row
from scattergate.model.viability import Target
from scattergate.report import dye_plots, event_plots, sample_plots
from scattergate.report.against_dye import AgainstDye
from scattergate.report.condition_plots import over_conditions
from scattergate.report.document import Document, Section, html_of
from scattergate.report.figures import STYLE, drawing
from scattergate.report.findings import Findings, ShownSample
from scattergate.report.gallery import gallery
from scattergate.report.plate_map import plate_maps
from scattergate.report.population_tables import population_rows
from scattergate.report.sample_notes import shared_notes
from scattergate.report.sample_plots import LIVE, PLATE_COUNT, STAGE_1, STAIN, VIABILITY, Series
from scattergate.report.tables import simpler_gate_rows, trade_off_rows
from scattergate.report.wording.answer import STAGES, TERMS
from scattergate.report.wording.dropping import OPENINGS, short_names
from scattergate.report.wording.model import methods
from scattergate.report.wording.numbers import interval, viability_cell
from scattergate.stats.metrics import Scored
from scattergate.stats.simpler_gates import clusterings

_POPULATION_HEADINGS = {
    "verdict": "verdict",
    "events_under_dye_gate": "live cells",
    "live_lost_percent": "live lost percent",
    "dead_let_in_percent": "dead let in percent",
    "percent_of_parent_under_dye_gate": "percent of the gate above, with the dye",
    "percent_of_parent_under_our_gate": "percent of the gate above, without",
}
# With more samples than this, a plate map says more at a glance than their lines do.
_LARGE_PLATE = 96
_NO_HELD_OUT_VIABILITY = (
    "No viability when held out. Either the sample had to stay in training, or the model that did not see it was too "
    "unsure of it."
)


def render(findings: Findings) -> bytes:
    series = sample_plots.main_series(findings.samples)
    document = Document(
        title=findings.title,
        is_simulated=findings.model.card.provenance.simulated,
        answer=findings.verdict,
        notes=findings.notes,
        results=list(_results(findings, series)),
        method=list(_method(findings, series)),
    )
    return html_of(document)


def _results(findings: Findings, series: Series) -> Iterator[Section]:
    """All of these show one figure for a sample, that of `series`."""
    samples = findings.samples
    channels = findings.model.channels
    estimator = findings.model.card.viability
    target = estimator.target if estimator else None
    held_out = "Every figure here is from a model that never saw that sample." if findings.is_held_out else ""
    against_truth = Section("Predicted against measured", held_out, sample_plots.against_truth(samples, series, target))
    if findings.against_dye:
        yield from _sections_on_populations(findings.against_dye)
    if findings.is_scored:
        yield against_truth
    if findings.against_dye:
        yield from _section_on_simpler_gates(findings.against_dye, findings.scored)
    yield from _overviews(samples, series, STAIN if target is Target.STAIN else PLATE_COUNT)
    if not findings.is_scored:
        yield against_truth
    yield Section("What was withheld, and why", terms=_withheld(findings))
    parent = findings.model.card.parent
    if parent and parent.was_found and findings.all_events is not None:
        yield Section("The gates that were found", plots=event_plots.found_gates(parent, findings.all_events, channels))
    forward, _ = plot_pair(channels)
    yield Section("The stain", plots=dye_plots.dye_against_size(findings.stains, channels[forward]))
    yield gallery(findings)
    yield Section("Samples", held_out, rows=[_sample_row(sample, series) for sample in samples])


def _overviews(samples: Sequence[ShownSample], series: Series, truth: Series) -> list[Section]:
    with drawing(STYLE):
        conditions = list(over_conditions(samples, [series, truth]))
        plates = list(plate_maps(samples))
    sections = [Section("Over the conditions", plots=conditions), Section("Plate map", plots=plates)]
    if len(samples) > _LARGE_PLATE:
        sections.reverse()
    if not conditions and not (plates and len(samples) > _LARGE_PLATE / 2):
        sections.insert(0, Section("Sample by sample", plots=sample_plots.sample_by_sample(samples, series)))
    return sections


def _method(findings: Findings, series: Series) -> Iterator[Section]:
    samples = findings.samples
    has_stages = bool(STAGE_1.having(samples))
    yield Section("Words", terms=[*TERMS, STAGES] if has_stages else TERMS)
    caution = (
        "" if findings.is_scored else "These figures are from the model's training. They are no measure of this run."
    )
    yield Section("About the model", caution, paragraphs=findings.details)
    yield Section(
        "The best of each family",
        "Ranked by the filters passed, then by cross-validated accuracy. leaderboard.csv has every candidate.",
        rows=findings.family_leaders,
    )
    if has_stages:
        stage_2 = replace(LIVE, label="Stage 2 (the gate)")
        yield Section("The two stages", plots=over_conditions(samples, [stage_2, STAGE_1, PLATE_COUNT]))
    if series is VIABILITY:
        kept = [{"file": sample.name, "live_percent": sample.live_percent} for sample in LIVE.having(samples)]
        plots = sample_plots.against_truth(samples, LIVE, None)
        yield Section("Cells in the gate", "This is not viability.", plots, kept, is_folded=True)
    if findings.scored and findings.against_dye:
        yield from _sections_on_labels(findings.scored, findings.against_dye, findings.model.channels)
    yield Section("Event by event", rows=findings.metrics)
    yield Section(
        "Conditions",
        "Aliquots share a row. The gate's figures come from the unstained ones, if there are any.",
        rows=findings.conditions,
    )
    yield Section("Methods", paragraphs=[methods(findings.model)])


def _sections_on_populations(against_dye: AgainstDye) -> Iterator[Section]:
    effects = [effect for effect in against_dye.effects if effect.novelty is against_dye.novelty]
    rows = []
    names = short_names(effects)
    for row in population_rows(effects):
        figures = {heading: row[column] for column, heading in _POPULATION_HEADINGS.items()}
        rows.append({"population": names[row["population"]], **figures})
    yield Section(
        "What dropping the dye does to each population",
        f"{OPENINGS[against_dye.novelty]}. The table sums all samples, and populations_by_sample.csv has each one.",
        dye_plots.harm_by_population(effects),
        rows,
    )


def _section_on_simpler_gates(against_dye: AgainstDye, scored: Scored | None) -> Iterator[Section]:
    opening = f"{OPENINGS[against_dye.novelty]}."
    simpler = against_dye.simpler
    if simpler and scored:
        yield Section(
            "What the gate gains over simpler ones",
            f"{opening} The polygon is fitted to the labels, and is scored only on events that did not fit it.",
            dye_plots.outline_and_mistakes(against_dye.tubes, simpler.polygon, against_dye.pair),
            simpler_gate_rows(simpler, against_dye.pair, clusterings(scored)),
        )


def _sections_on_labels(scored: Scored, against_dye: AgainstDye, channels: list[str]) -> Iterator[Section]:
    opening = f"{OPENINGS[against_dye.novelty]}."
    yield Section(
        "The gate against the labels",
        f"{opening} For a purer gate, or one that loses fewer live cells, train with the precision or the recall that "
        "you need.",
        event_plots.curves_and_confusion(scored),
        trade_off_rows(scored) if against_dye.simpler else (),
    )
    yield Section("The classes in scatter", plots=event_plots.classes_in_scatter(scored, channels))


def _sample_row(sample: ShownSample, series: Series) -> Row:
    viability = sample.viability
    return {
        "file": sample.name,
        "status": sample.status,
        "batch": sample.entry.batch,
        "control": sample.entry.control,
        "parent_events": sample.parent_events,
        "cfu_percent": sample.entry.cfu,
        "stain_percent": sample.stain_percent,
        "live_percent": sample.live_percent if series is LIVE else None,
        "viability_percent": viability_cell(viability, sample.is_below_resolution),
        "90% interval": interval(viability.low, viability.high) if viability else None,
        "event_fold": sample.event_fold,
        "in_training": sample.in_training,
    }


def _withheld(findings: Findings) -> list[tuple[str, str]]:
    """Each cause once, with the samples that it is about."""
    notes = [note for note in shared_notes(findings.rows) if note.withholds]
    card = findings.model.card
    if not notes and card.viability is None:
        return [("Viability, for every sample", card.withheld)]
    unanswered = [sample.name for sample in findings.samples if sample.viability is None]
    if not findings.rows and unanswered:
        return [(listed(unanswered), _NO_HELD_OUT_VIABILITY)]
    return [(note.subject(len(findings.rows)), note.text) for note in notes]
