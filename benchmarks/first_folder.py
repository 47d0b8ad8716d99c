"""What a user without gates meets: the found parent, other gains, and a proposal without any dye."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import scattergate
from benchmarks.data import HOECHST, HOECHST_LEVEL, data, sheet
from benchmarks.dye_panels import SEVERAL_BATCHES, Panel, panel
from scattergate.files.fcs.spillover import compensated
from scattergate.files.fcs.write import write_fcs
from scattergate.files.inputs import open_sample
from scattergate.files.sample import Sample
from scattergate.model.drift import Drift
from scattergate_flowkit import drawn_gate, stored_parent

Figures = dict[str, Any]
MAMMALIAN = (*SEVERAL_BATCHES, "aurora-raw", "fortessa-pbmc", "canto-diva", "t-cells")


def _panel(name: str) -> Panel:
    if name != "t-cells":
        return panel(name)
    rows = sheet("t-cells").assign(stained="")
    return Panel(
        rows.assign(batch=rows.file), drawn_gate(data("t-cells", "gates.xml"), "Singlets"), HOECHST, HOECHST_LEVEL
    )


def _is_single(sample: Sample, in_cells: np.ndarray) -> np.ndarray:
    """No set has labels for doublets. So single cells are those with an area over height under 1.3 times the median."""
    area, height = sample.events(["FSC Area", "FSC"] if "FSC" in sample.channels else ["FSC-A", "FSC-H"]).T
    length = area / np.maximum(height, 1)
    return length < 1.3 * np.median(length[in_cells])


def found_parents() -> Figures:
    """The percent of single cells above each set's debris floor that the found gates keep."""
    found: Figures = {}
    for name in MAMMALIAN:
        of = _panel(name)
        parent = stored_parent(scattergate.train(of.rows, dye=of.dye).model)
        parts = []
        for sample in map(open_sample, of.stained.file):
            above_floor = of.parent(sample)
            events = {"kept": parent(sample), "single": _is_single(sample, above_floor)}
            parts.append(pd.DataFrame(events)[above_floor].assign(live=of.is_live(sample)))
        events = pd.concat(parts)
        singles, everything = (100 * part.groupby("live").kept.mean() for part in (events[events.single], events))
        found[name] = {"dead": singles[False], "live": singles[True], "dead_with_doublets": everything[False]}
        found[name] = {key: round(float(value), 1) for key, value in found[name].items()}
    for name in "yeast-glabrata", "yeast-cerevisiae":
        rows = sheet(name)
        killed = pd.DataFrame(scattergate.train(rows).model.apply(rows.file[rows.control == "dead"].tolist()))
        found[name] = {"most_of_killed_lost": round(float(100 - 100 * (killed.parent_events / killed.events).min()), 1)}
    return found


def aurora_days() -> Figures:
    """These tubes have no dead population, so the brightest sixth in the dye stands in for one."""
    rows = sheet("aurora-days")
    found = {}
    for batch, day in rows.groupby("batch"):
        brightness = np.concatenate([compensated(open_sample(file), "Comp-Zombie NIR-A") for file in day.file])
        model = scattergate.train(day, dye=f"Comp-Zombie NIR-A>{np.percentile(brightness, 83)}").model
        others = model.apply(rows[rows.batch != batch])
        found[batch] = sum(row.status == "ok" for row in others), len(others)
    return found


def _with_gains(sample: Sample, path: Path, gains: np.ndarray, rows: np.ndarray | slice) -> str:
    """A copy whose scatter is multiplied by a gain for each detector, with the voltages changed to match."""
    factors = np.exp(np.log(gains) @ Drift.of(sample.scatter).gains)
    kept = {key: value for key, value in sample.keywords.items() if re.fullmatch(r"cyt|cytsn|date", key)}
    detectors = Drift.of(sample.scatter).gains
    for position, (name, factor) in enumerate(zip(sample.scatter, factors, strict=True), 1):
        voltage = sample.keywords.get(f"p{sample.column(name) + 1}v")
        if voltage and detectors[:, position - 1].any():
            kept[f"p{position}v"] = str(float(voltage) * factor)
    keywords = {f"${key.upper()}": value for key, value in kept.items()}
    write_fcs(path, sample.events(sample.scatter)[rows] * factors, sample.scatter, keywords)
    return str(path)


def other_gains(draws: int = 4) -> Figures:
    """Each batch is held out, and read as it is and at gains from 0.7 to 1.4. So are its dead cells alone."""
    rng = np.random.default_rng(0)
    found = {}
    for name in (*SEVERAL_BATCHES, "t-cells"):
        of = _panel(name)
        shifts = []
        dead_live_percents = []
        for batch, rows in of.stained.groupby("batch"):
            model = scattergate.train(of.rows[of.rows.batch != batch], dye=of.dye).model
            samples = list(map(open_sample, rows.file))
            as_it_is = pd.DataFrame(model.apply(rows, allow_unfamiliar=True)).live_percent.astype(float)
            for _ in range(draws):
                gains = rng.uniform(0.7, 1.4, len(Drift.of(samples[0].scatter).gains))
                with tempfile.TemporaryDirectory() as folder:
                    whole = []
                    dead = []
                    for number, sample in enumerate(samples):
                        is_dead = compensated(sample, of.channel) > of.level
                        whole.append(_with_gains(sample, Path(folder, f"{number}.fcs"), gains, slice(None)))
                        dead.append(_with_gains(sample, Path(folder, f"dead{number}.fcs"), gains, is_dead))
                    shifts += list((pd.DataFrame(model.apply(whole)).live_percent.astype(float) - as_it_is).abs())
                    dead_live_percents += list(pd.DataFrame(model.apply(dead)).live_percent.astype(float))
        shift = pd.Series(shifts)
        dead_live = pd.Series(dead_live_percents)
        found[name] = {
            "tubes": len(shift),
            "gated": int(shift.count()),
            "within_3": int((shift <= 3).sum()),
            "mean_shift": round(float(shift.mean()), 1),
            "largest_shift": round(float(shift.max()), 1),
            "dead_gated": int(dead_live.count()),
            "dead_over_30": int((dead_live >= 30).sum()),
            "dead_most_live": round(float(dead_live.max()), 1),
        }
    return found


def proposals() -> Figures:
    """Scored by the dye, which the proposal never sees, among each set's events above its debris floor."""
    found = {}
    for name in MAMMALIAN:
        of = _panel(name)
        model = scattergate.propose(of.stained.file.tolist()).model
        parts = []
        for sample in map(open_sample, of.stained.file):
            events = {
                "in_parent": stored_parent(model)(sample),
                "called_live": model.predict(sample) >= model.threshold,
            }
            parts.append(pd.DataFrame(events)[of.parent(sample)].assign(live=of.is_live(sample)))
        events = pd.concat(parts)
        whole_gate = (events.in_parent & events.called_live).groupby(events.live).mean()
        in_parent = events[events.in_parent].groupby("live").called_live.mean()
        found[name] = {
            "live_kept": 100 * whole_gate[True],
            "dead_removed": 100 - 100 * whole_gate[False],
            "live_kept_of_parent": 100 * in_parent[True],
            "dead_removed_of_parent": 100 - 100 * in_parent[False],
        }
    table = pd.DataFrame(found).T
    table.loc["median"] = table.median()
    return table.round(1).to_dict("index")
