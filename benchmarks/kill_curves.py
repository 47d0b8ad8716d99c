"""LD50s: their intervals on simulated experiments, and real plates against independent fits."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import scattergate
from benchmarks.data import sheet
from scattergate.simulate import Strain, simulate_experiment

Figures = dict[str, Any]
TRUE_LD50 = 16
DOSES = (0, 8, 12, 15, 18, 22, 30, 70)
# The second survives as the first does. The third has larger cells too, and only the last survives better.
STRAINS = (Strain("wt"), Strain("same"), Strain("larger", size=0.08), Strain("tougher", tolerance=1.25))


def experiments(count: int, each_model: int, day_effect: float) -> Iterator[tuple[pd.DataFrame, list[Any]]]:
    """Simulated: three new days' plate counts, and their estimates from a model of three other days."""
    for seed in range(count):
        with tempfile.TemporaryDirectory() as folder:
            if seed % each_model == 0:
                training = simulate_experiment(Path(folder, "training"), seed=seed, hours=(1, 3), events=2000)
                model = scattergate.train(training).model
            new = simulate_experiment(
                Path(folder, "new"),
                seed=10_000 + seed,
                days=(4, 5, 6),
                doses=DOSES,
                hours=(1,),
                events=2000,
                day_effect=day_effect,
                strains=STRAINS,
            )
            rows = pd.read_csv(new)
            uncounted = rows.drop(columns=["colonies", "dilution"]).assign(
                file=[new.parent / name for name in rows.file]
            )
            yield rows, model.apply(uncounted)


def scored(tables: Iterable[Any]) -> Figures:
    """An experiment in which everything was withheld has no curve, and counts only against `answered`."""
    found = []
    for table in tables:
        try:
            result = scattergate.curves(table, dose="ethanol_percent", by="strain")
        except scattergate.InputError:
            found.append({"answered": False})
            continue
        figures: Figures = {"answered": True}
        for row, strain in zip(result.ld50, STRAINS, strict=True):
            truth = TRUE_LD50 * strain.tolerance
            if row["ld50_low"] or row["ld50_high"]:
                figures[f"{strain.name}_covered"] = (row["ld50_low"] or 0) <= truth <= (row["ld50_high"] or np.inf)
        for row in result.comparisons:
            if row["against"] == "wt" and row["verdict"] != "not tested":
                figures[f"{row['group']}_called_different"] = row["verdict"] == "different"
        found.append(figures)
    shares = pd.DataFrame(found).astype(float)
    return {"covered": shares.filter(like="_covered").stack().mean(), **shares.mean().to_dict()}


def simulated_coverage(count: int = 200, each_model: int = 1, day_effect: float = 0.03) -> Figures:
    plates, estimates = zip(*experiments(count, each_model, day_effect), strict=True)
    return {"plates": scored(plates), "estimates": scored(estimates)}


def glabrata_plates() -> Figures:
    """Beside a plain Hill curve through all plates, which shares no code with ours."""
    rows = sheet("yeast-glabrata")
    plates = rows.drop_duplicates(["batch", "h2o2_mM"])
    (independent, slope), _ = curve_fit(
        lambda dose, ld50, slope: 100 / (1 + (dose / ld50) ** slope), plates.h2o2_mM, plates.cfu_percent, (30, 1)
    )
    (ours,) = scattergate.curves(rows, dose="h2o2_mM").ld50
    return {**_ld50(ours), "independent_ld50": independent, "independent_slope": slope}


def glabrata_estimates() -> Figures:
    """Each day is read by a model that never saw it, and is given its controls but not its counts."""
    rows = sheet("yeast-glabrata")
    summary = []
    for day, unseen in rows.groupby("batch"):
        model = scattergate.train(rows[rows.batch != day]).model
        summary += model.apply(unseen[["file", "batch", "h2o2_mM", "control"]])
    return _ld50(scattergate.curves(summary, dose="h2o2_mM").ld50[0])


def _ld50(row: dict[str, Any]) -> Figures:
    return {column: row[column] for column in ("ld50", "ld50_low", "ld50_high", "slope")}
