"""Viability against plate counts."""

from collections.abc import Sequence

import numpy as np

from scattergate.files.output import Row


def against_counts(rows: Sequence[Row], figure: str = "viability_percent", truth: str = "cfu_percent") -> Row:
    """The mean error in points, with the intervals' coverage and width. A count above 100 is scored as 100."""
    rows = [row for row in rows if row.get(figure) is not None and row.get(truth) is not None]
    if not rows:
        return {"samples": 0}
    counts = np.minimum([row[truth] for row in rows], 100)
    result = {"samples": len(rows), "error": round(float(np.abs([row[figure] for row in rows] - counts).mean()), 1)}
    if figure == "viability_percent":
        low, high = (np.array([row[key] for row in rows]) for key in ("viability_low", "viability_high"))
        result["covered"] = int(((low <= counts) & (counts <= high)).sum())
        result["width"] = round(float((high - low).mean()), 1)
    return result
