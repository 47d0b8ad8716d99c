"""One pass over a sample's events."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from scattergate.files.sample import Parent, Sample, parent_mask

if TYPE_CHECKING:
    from scattergate.model.predictor import Model

_KEPT_EVENTS = 5_000


@dataclass(frozen=True)
class Measurement:
    """Counts cover the whole parent. `events` (raw) and `p_live` are an evenly spaced few thousand of its events."""

    parent_events: int
    not_finite: int
    class_counts: np.ndarray
    mean_p: float
    events: np.ndarray
    p_live: np.ndarray


def measure(model: "Model", sample: Sample, parent: Parent | None, predict: bool = True) -> Measurement:
    columns = sample.model_columns(model.channels)
    mask = parent_mask(parent, sample)
    stride = max(1, int(np.count_nonzero(mask)) // _KEPT_EVENTS) | 1
    counts, total, seen, not_finite = np.zeros(len(model.classes), int), 0.0, 0, 0
    kept_events, kept_p = [np.empty((0, len(columns)), np.float32)], [np.empty(0, np.float32)]
    for span, block in sample.blocks(columns):
        inside = mask[span]
        if not (finite := np.isfinite(block)).all():
            not_finite += int(np.count_nonzero(inside & ~finite.all(axis=1)))
            inside = inside & finite.all(axis=1)
        rows = np.flatnonzero(inside)
        kept = rows[-seen % stride :: stride]
        seen += len(rows)
        kept_events.append(block[kept])
        if predict:
            if len(counts) > 2:
                p_class = model.predict_classes(block)
                p_live = p_class[:, 0]
                counts += np.bincount(model.calls(p_class[rows]), minlength=len(counts))
            else:
                p_live = model.predict(block)
                live = np.count_nonzero(inside & (p_live >= model.threshold))
                counts += live, len(rows) - live
            total += float(p_live[rows].sum())
            kept_p.append(p_live[kept])
    return Measurement(
        seen, not_finite, counts, total / max(seen, 1), np.concatenate(kept_events), np.concatenate(kept_p)
    )
