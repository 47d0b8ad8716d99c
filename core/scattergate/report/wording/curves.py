"""Kill curves: the answer, what to know about it, and the method."""

import math
from collections.abc import Sequence

from scattergate.errors import listed
from scattergate.files.conditions import is_time
from scattergate.files.factors import Factor
from scattergate.interface import Option
from scattergate.report.wording.numbers import counted
from scattergate.stats.kill import notes
from scattergate.stats.kill.analysis import Analysis, Comparison, GroupCurves
from scattergate.stats.kill.cultures import Group, Source
from scattergate.stats.kill.ld50 import Curve, Figure
from scattergate.version import VERSION

SOURCE_NAMES = {Source.PLATES: "plate counts", Source.ESTIMATES: "estimates from scatter"}
_MOST_LINES = 6


def three_digits(number: float) -> str:
    """Without an exponent, which a biologist would have to work out."""
    decimals = max(0, 2 - math.floor(math.log10(number))) if number > 0 else 0
    return f"{float(f'{number:.3g}'):.{decimals}f}"


def bound_text(figure: Figure) -> str:
    if figure.value is None and figure.low is not None:
        return f"above {three_digits(figure.low)}"
    if figure.value is None and figure.high is not None:
        return f"below {three_digits(figure.high)}"
    return ""


def value_text(figure: Figure) -> str:
    return bound_text(figure) if figure.value is None else three_digits(figure.value)


def interval_text(figure: Figure) -> str:
    if figure.low is None or figure.high is None:
        return ""
    return f"{three_digits(figure.low)} to {three_digits(figure.high)}"


def _is_over_time(analysis: Analysis) -> bool:
    return analysis.along is analysis.design.time or is_time(analysis.along.unit)


def measure_name(analysis: Analysis) -> str:
    return "LT50" if _is_over_time(analysis) else "LD50"


def group_title(analysis: Analysis, group: Group) -> str:
    held = analysis.design.held
    at_level = held.describe(group.held) if held and group.held is not None else ""
    return ", ".join(filter(None, [group.name, at_level]))


def answer(analysis: Analysis) -> list[str]:
    lines = [_overview(analysis)] if len(analysis.groups) > 1 else []
    if len(analysis.groups) <= _MOST_LINES:
        lines += [_group_line(analysis, curves) for curves in analysis.groups]
    if len(analysis.comparisons) > _MOST_LINES:
        lines.append(_overview_of_comparisons(analysis))
    else:
        lines += [_comparison_line(analysis, comparison) for comparison in analysis.comparisons]
    basis = f"These figures rest on {SOURCE_NAMES[analysis.source]}"
    if analysis.table.is_simulated:
        basis += ", and the data are simulated"
    return [*lines, f"{basis}."]


def _group_line(analysis: Analysis, curves: GroupCurves) -> str:
    title = group_title(analysis, curves.group)
    sentence = _ld50_sentence(analysis, curves.by_source[analysis.source])
    return f"{title}: {sentence}" if title else _capitalised(sentence)


def _what_kills_half(analysis: Analysis) -> str:
    name = measure_name(analysis)
    if _is_over_time(analysis):
        return f"the time that kills half ({name})"
    agent = analysis.along.name
    is_generic = agent.casefold() in ("", "dose", "conc", "concentration")
    return f"the dose{'' if is_generic else f' of {agent}'} that kills half ({name})"


def _ld50_sentence(analysis: Analysis, curve: Curve) -> str:
    subject = _what_kills_half(analysis) if len(analysis.groups) == 1 else f"the {measure_name(analysis)}"
    ld50 = curve.ld50
    if ld50.value is None and not ld50.is_bound:
        return f"{subject} is unknown, as too little of the curve was measured."
    batches = counted(len(curve.batches), "batch", "batches")
    opening = f"{subject} is {analysis.along.with_unit(value_text(ld50))}"
    if ld50.is_bound:
        return f"{opening}, from {batches}. That is only a bound: widen the range that is measured."
    if interval_text(ld50):
        return f"{opening}, with a 90% interval of {interval_text(ld50)} from {batches}."
    return f"{opening} in {batches}, without an interval."


def _overview(analysis: Analysis) -> str:
    valued = []
    for curves in analysis.groups:
        ld50 = curves.by_source[analysis.source].ld50
        if ld50.value:
            valued.append((ld50.value, group_title(analysis, curves.group)))
    subject = _capitalised(_what_kills_half(analysis))
    if len(valued) < 2:
        return f"{subject} lies within the measured range for {len(valued)} of {len(analysis.groups)} groups."
    ends = []
    for value, title in min(valued), max(valued):
        ends.append(f"{analysis.along.with_unit(three_digits(value))} ({title})")
    text = f"{subject} ranges from {ends[0]} to {ends[1]}."
    if len(valued) < len(analysis.groups):
        text += f" Of {len(analysis.groups)} groups, that leaves out those with only a bound or no curve."
    return text


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def _comparison_line(analysis: Analysis, comparison: Comparison) -> str:
    ratio = comparison.ratio
    opening = f"{group_title(analysis, comparison.group)} against {comparison.against.name}"
    name = measure_name(analysis)
    if ratio.figure.value is None and not ratio.figure.is_bound:
        return f"{opening}: not compared. {curve_note(ratio.note or notes.NoRatio(), analysis)}"
    text = f"{opening}: the ratio of {name}s is {value_text(ratio.figure)}"
    if interval_text(ratio.figure):
        text += f" ({interval_text(ratio.figure)})"
    if ratio.note:
        return f"{text}. {curve_note(ratio.note, analysis)}"
    return f"{text}, within {ratio.batches} batches. {_meaning(comparison)}"


def _meaning(comparison: Comparison) -> str:
    ratio = comparison.ratio
    if not ratio.differs:
        return "That shows no difference."
    return "It survives better." if (ratio.figure.low or 0) > 1 else "It survives worse."


def _overview_of_comparisons(analysis: Analysis) -> str:
    comparisons = analysis.comparisons
    tested = [comparison for comparison in comparisons if comparison.ratio.differs is not None]
    if not tested:
        reason = comparisons[0].ratio.note or notes.NoRatio()
        return f"No two groups could be tested for a difference. {curve_note(reason, analysis)}"
    different = sum(bool(comparison.ratio.differs) for comparison in tested)
    return f"Of {len(comparisons)} comparisons, {len(tested)} could be tested, and {different} show a difference."


def curve_note(note: notes.CurveNote, analysis: Analysis) -> str:
    along = analysis.along
    name = measure_name(analysis)
    levels = "times" if _is_over_time(analysis) else "doses"
    match note:
        case notes.TooFewAmounts():
            return f"No batch has figures at two {levels} above 0, so no curve is fitted."
        case notes.BatchesTooSparse():
            return f"Left out, with figures at fewer than two {levels} above 0: {listed(note.batches, 5)}."
        case notes.BatchesBeside():
            return f"Left out, with all their {levels} on one side of the {name}: {listed(note.batches, 5)}."
        case notes.OneBatch():
            return _one_batch(note, along)
        case notes.MissingWhereItBends():
            missing = counted(note.cultures, "culture", "cultures")
            cause = "withheld or missing" if analysis.source is Source.ESTIMATES else "missing"
            return (
                f"Warning: the figure is {cause} for {missing} at {_amounts(note.amounts, along)}, where it would bend "
                f"the curve. The {name} may be off. Plate those {levels}."
            )
        case notes.UntreatedAssumed():
            return f"Without an untreated sample, survival is taken to start at 100%{_in_batches(note.batches)}."
        case notes.NoPointOnTheFall():
            return (
                f"Survival falls between {along.with_unit(' and '.join(map(three_digits, note.between)))}, with no "
                f"point on the way, so there is no slope. Add {levels} in between."
            )
        case notes.PoorFit():
            return "The points lie far from any such curve, which widens the interval. Look at the figure for outliers."
        case notes.NoSharedBatch():
            return (
                "They never shared a batch, so a difference between them cannot be told from one between days. "
                "Run them side by side."
            )
        case notes.OneSharedBatch():
            return "One shared batch cannot show whether groups differ. Repeat it on other days."
        case notes.NoRatio():
            return f"The batches that they share do not place both {name}s. Widen the range of {levels}."
    raise TypeError(f"{note.code} has no wording.")


def _one_batch(note: notes.OneBatch, along: Factor) -> str:
    text = "One batch shows nothing of other days, so there is no interval. Repeat it, and give each day its own batch."
    if note.within:
        within = along.with_unit(interval_text(Figure(None, *note.within)))
        text += f" Measurement alone leaves {within} open."
    return text


def _amounts(amounts: Sequence[float], along: Factor) -> str:
    return along.with_unit(listed((f"{amount:g}" for amount in amounts), 8))


def _in_batches(batches: Sequence[str]) -> str:
    return f" in {listed(batches, 5)}" if any(batches) else ""


def remarks(analysis: Analysis) -> list[str]:
    """Each kind of note once, and then how the table was read."""
    by_kind: dict[str, list[tuple[str, str]]] = {}
    for curves in analysis.groups:
        for note in curves.by_source[analysis.source].notes:
            found = (group_title(analysis, curves.group), curve_note(note, analysis))
            by_kind.setdefault(note.code, []).append(found)
    lines = [_once(found) for found in by_kind.values()]
    tested = sum(comparison.ratio.differs is not None for comparison in analysis.comparisons)
    if tested > 1:
        lines.append(f"There are {tested} tests, and chance alone makes up to one in ten of equal groups differ.")
    return lines + _on_the_table(analysis)


def _once(found: Sequence[tuple[str, str]]) -> str:
    title, text = found[0]
    if len(found) == 1:
        return f"{title}: {text}" if title else text
    subject = f"{len(found)} groups"
    if any(other != text for _, other in found):
        return f"{subject}, such as {title}: {text}"
    return f"{subject}: {text}"


def _on_the_table(analysis: Analysis) -> list[str]:
    table = analysis.table
    lines = []
    if table.found_groups:
        lines.append(
            f"Each {listed(table.found_groups)} has its own curve. A column that only tells repeats apart can be "
            f"pooled with {Option.IGNORE}."
        )
    if not table.batch_column and table.repeat_columns:
        lines.append(
            f"The table has no batch column. If {table.repeat_columns[0]} numbers independent experiments, give it to "
            f"{Option.BATCH}."
        )
    withheld = [tube.entry.name for tube in table.tubes if tube.estimate is None]
    if Source.ESTIMATES in analysis.sources and withheld:
        lines.append(
            f"No viability for {len(withheld)} of {len(table.tubes)} samples: {listed(withheld, 3)}. A culture "
            "without any is shown as missing."
        )
    if analysis.unplaced:
        lines.append(
            f"Left out, as they have no dose or time, or were killed otherwise: {listed(analysis.unplaced, 5)}."
        )
    if analysis.uncompared:
        lines.append(
            f"The colonies of {listed(analysis.uncompared, 5)} are not used: no untreated plate of that batch and "
            "group has colonies and a dilution to compare with."
        )
    for other in analysis.sources[1:]:
        lines.append(
            f"The {SOURCE_NAMES[other]} stand beside them in the figure. {Option.SOURCE} chooses between the two."
        )
    return lines


def methods(analysis: Analysis) -> str:
    """A paragraph for a paper."""
    name = measure_name(analysis)
    sentences = [
        f"Survival ({SOURCE_NAMES[analysis.source]}) was fitted against {analysis.along.title} with scattergate "
        f"{VERSION}, as a log-logistic curve with a plateau, by weighted least squares on square roots (SciPy).",
        f"Tubes of one culture were averaged. Each batch had its own {name} and its own untreated survival, and a "
        f"group's batches shared the curve's shape. The {name} is where survival is half of the untreated, and is "
        "given as the geometric mean over batches.",
        "Its 90% interval is Student's over batches, never narrower than the measurements' own error, and widened "
        "for the uncertainty of the shape.",
    ]
    if analysis.source is Source.ESTIMATES:
        sentences.append("It also allows for errors that the estimates of one run, or of one model, have in common.")
    if analysis.comparisons:
        sentences.append(
            f"Groups were compared by the ratio of their {name}s within the batches that they shared, without a "
            "correction for multiple comparisons."
        )
    return " ".join(sentences)
