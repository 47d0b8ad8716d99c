"""Whether the dye can be dropped: for each population, and against simpler gates."""

from collections.abc import Sequence

from scattergate.errors import listed
from scattergate.report.wording.numbers import counted, share
from scattergate.stats.gated import Novelty
from scattergate.stats.metrics import CallScores
from scattergate.stats.populations import FEWEST_FOR_SAFE, MOST_HARM, Harm, HarmKind, PopulationEffect, Safety
from scattergate.stats.simpler_gates import SimplerGates, is_clearly_better

OPENINGS = {
    Novelty.NEW: "On new samples",
    Novelty.HELD_OUT: "On held-out events",
    Novelty.IN_TRAINING: "On samples that were in training, which flatters the model",
}
_MOST_NAMED = 12


def population_lines(effects: Sequence[PopulationEffect], novelty: Novelty) -> list[str]:
    """The verdict, and then each population that is not safe, the worst first."""
    judged = [effect for effect in effects if effect.novelty is novelty and effect.safety]
    if not judged:
        return []
    names = short_names(judged)
    with_safety = {safety: [effect for effect in judged if effect.safety is safety] for safety in Safety}
    unsafe = sorted(with_safety[Safety.NOT_SAFE], key=lambda effect: -max(harm.size for harm in effect.harms))
    total = counted(len(judged), "population", "populations")
    if unsafe:
        lines = [f"{OPENINGS[novelty]}, dropping the dye is not safe for {len(unsafe)} of {total}."]
    else:
        lines = [f"{OPENINGS[novelty]}, dropping the dye is safe for {len(with_safety[Safety.SAFE])} of {total}."]
    for effect in unsafe[:_MOST_NAMED]:
        lines.append(f"Not safe: {names[effect.name]}. {' '.join(map(_harm_text, effect.harms))}")
    if unsafe[_MOST_NAMED:]:
        lines.append(f"Not safe either: {listed(names[effect.name] for effect in unsafe[_MOST_NAMED:])}.")
    if with_safety[Safety.SAFE]:
        safe = listed((names[effect.name] for effect in with_safety[Safety.SAFE]), _MOST_NAMED)
        lines.append(
            f"Safe: {safe}. Live cells lost, dead cells let in and the relative change in percent of parent (the gate "
            f"above) are all within {MOST_HARM:g}%."
        )
    if with_safety[Safety.TOO_FEW]:
        rare = listed((names[effect.name] for effect in with_safety[Safety.TOO_FEW]), _MOST_NAMED)
        lines.append(f"Too rare to judge, with under {FEWEST_FOR_SAFE} live cells: {rare}.")
    return lines


def short_names(effects: Sequence[PopulationEffect]) -> dict[str, str]:
    """For each whole name, the last part if no other population has it."""
    last_parts = [effect.path[-1] for effect in effects]
    names = {}
    for effect, last_part in zip(effects, last_parts, strict=True):
        names[effect.name] = last_part if last_parts.count(last_part) == 1 else effect.name
    return names


def _harm_text(harm: Harm) -> str:
    where = harm.sample or "all samples together"
    if harm.kind is HarmKind.LIVE_LOST:
        return f"It loses {harm.size:.0f}% of its live cells in {where}."
    if harm.kind is HarmKind.DEAD_LET_IN:
        return f"Dead cells make up {harm.size:.0f}% of it in {where}."
    by_dye = share(harm.counts.percent_of_parent_under_dye_gate or 0)
    by_us = share(harm.counts.percent_of_parent_under_our_gate or 0)
    return f"Its percent of parent (the gate above it) goes from {by_dye} to {by_us} in {where}."


def populations_not_reproduced(effects: Sequence[PopulationEffect]) -> list[str]:
    names = dict.fromkeys(effect.name for effect in effects if effect.safety is None)
    if not names:
        return []
    return [f"These populations cannot be reproduced as the workspace has them, and are left empty: {listed(names)}."]


def comparison_lines(gates: SimplerGates | None, pair: str, novelty: Novelty) -> list[str]:
    """`pair` names the polygon's channels."""
    if gates is None:
        return []
    ours = gates.ours
    rivals = {"no gate": gates.no_gate, f"the best {pair} polygon": gates.by_polygon}
    rivals |= {f"your gate {name}": scores for name, scores in gates.drawn.items()}
    others = ", ".join(f"{_misplaced(scores)} with {name}" for name, scores in rivals.items())
    lines = [
        f"{OPENINGS[novelty]}, the gate misplaces {_misplaced(ours)} of events, against {others}. It loses "
        f"{share(ours.live_lost_percent)}% of live cells, and lets in {share(ours.dead_kept_percent)}% of dead ones."
    ]
    as_good = [name for name, scores in rivals.items() if not is_clearly_better(ours, scores)]
    if "no gate" in as_good:
        lines.append("That is no better than no gate at all. To take the dead cells out, keep the dye.")
    elif as_good:
        lines.append(f"So {as_good[-1]} is as good, and you need no network to gate these cells.")
    return lines


def _misplaced(scores: CallScores) -> str:
    return f"{scores.misplaced_percent:.1f}%"
