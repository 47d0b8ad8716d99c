"""What a run's report opens with: one figure a sample."""

from collections.abc import Sequence

from scattergate.model.result import SampleResult
from scattergate.report.wording.numbers import estimated, interval, viability_text

TERMS = (
    (
        "Viability",
        "An estimate of what a plate count would give, or the stain for a model that learnt from one. It is read from "
        "the scatter of the whole sample, and has a 90% interval. Report this figure for survival.",
    ),
    (
        "In the gate (live_percent)",
        "The share of cells that the gate keeps, one by one. It is not viability: a cell that can no longer divide may "
        "still scatter like a live one, and the gate's mistakes in the two directions do not cancel.",
    ),
    ("Parent", "The gate that this one is drawn in, such as single cells. Only its events count as cells."),
    ("P_live", "The model's probability that one cell is live. The gate keeps the cells from a threshold upwards."),
)
STAGES = (
    "Stage 1 and Stage 2",
    "The two steps of training. Stage 1 learns from the live and dead controls alone. Stage 2 also follows the plate "
    "counts, and becomes the gate.",
)


def run_answer(results: Sequence[SampleResult]) -> str:
    answered = [(result.viability, result) for result in results if result.viability]
    answered.sort(key=lambda pair: pair[0].percent)
    if answered:
        highest, of_highest = answered[-1]
        highest_text = viability_text(highest, of_highest.is_below_resolution, interval_label="90% interval ")
        if len(answered) == 1:
            return f"The viability of {of_highest.name} is {highest_text}."
        lowest, of_lowest = answered[0]
        return f"Viability ranges from {viability_text(lowest, of_lowest.is_below_resolution)} to {highest_text}."
    kept = sorted(result.live_percent for result in results if result.live_percent is not None)
    if not kept:
        return "No sample could be gated."
    share = estimated(kept[0]) if len(kept) == 1 else f"from {interval(kept[0], kept[-1])}"
    return f"No sample got a viability. The gate keeps {share}% of cells, which is no measure of survival."
