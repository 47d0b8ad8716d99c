"""The verdict of evaluate."""

from collections.abc import Mapping, Sequence

from scattergate.errors import listed
from scattergate.model.validation import EventScores
from scattergate.report.wording.dropping import OPENINGS
from scattergate.report.wording.model import scores_text
from scattergate.stats.counts import Comparison, against_counts
from scattergate.stats.evaluated import EvaluatedSample
from scattergate.stats.gated import Novelty


def verdict(samples: Sequence[EvaluatedSample], scores: Mapping[Novelty, EventScores], labels: str) -> list[str]:
    """`labels` says what the events were scored against."""
    lines = []
    for novelty in Novelty.NEW, Novelty.IN_TRAINING:
        opening = OPENINGS[novelty]
        in_training = novelty is Novelty.IN_TRAINING
        if novelty in scores:
            figures = scores_text(scores[novelty], "F1", scores[novelty].f1)
            lines.append(f"{opening}, event by event against {labels}: {figures}.")
        group = [sample for sample in samples if sample.in_training == in_training]
        treated = [sample for sample in group if not sample.entry.control]
        controls = [sample for sample in group if sample.entry.control]
        lines += _against_counts(treated, f"{opening}, treated samples")
        lines += _against_counts(controls, f"{opening}, controls")
    left_out = [sample.result.name for sample in samples if not sample.result.is_gated]
    if left_out:
        lines.append(
            f"{len(left_out)} of {len(samples)} samples failed the checks and are not scored: {listed(left_out, 5)}."
        )
    return lines


def _against_counts(samples: Sequence[EvaluatedSample], opening: str) -> list[str]:
    agreement = against_counts(
        Comparison(sample.entry.cfu, sample.result.live_percent, sample.result.viability) for sample in samples
    )
    if agreement.live.error is None:
        return []
    viability = agreement.viability
    if viability.error is None:
        return [
            f"{opening}: none got a viability. The share in the gate is {agreement.live.error:g} points "
            f"from the plate count on average."
        ]
    line = (
        f"{opening}: viability is {viability.error:g} points from the plate count on average, and its interval holds "
        f"the count in {viability.covered} of {viability.samples}."
    )
    withheld = agreement.live.samples - viability.samples
    if withheld:
        line += f" That leaves out {withheld} whose viability was withheld, which may be the hardest."
    return [line]
