"""Printing what inspect finds."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from scattergate.model.outline import read_outline
from scattergate.model.predictor import Predictor
from scattergate.workflows.inspect import SampleFacts
from scattergate_cli.terminal import say


def print_model_json(model: Predictor) -> None:
    metadata = json.loads(read_outline(model.onnx, "The model").metadata)
    say(json.dumps(metadata, indent=1))


def print_samples_json(file: str, samples: Sequence[SampleFacts]) -> None:
    """A plate file has the keys of an ordinary one, from its first well, and all wells under `samples`."""
    content = _by_key(samples[0])
    if len(samples) > 1:
        content["file"] = file
        content["events"] = sum(sample.events for sample in samples)
        content["samples"] = [_by_key(sample) for sample in samples]
    say(json.dumps(content, indent=1))


def print_samples(samples: Sequence[SampleFacts]) -> None:
    for sample in samples:
        facts = _by_key(sample)
        facts["scatter_channels"] = sample.scatter_channels or "none found"
        for key, value in facts.items():
            text = _text(value)
            if text:
                say(f"{key.replace('_', ' ')}: {text}")


def _by_key(sample: SampleFacts) -> dict[str, Any]:
    return {
        "file": sample.name,
        "events": sample.events,
        "scatter_channels": sample.scatter_channels,
        "channels": sample.channels,
        "date": sample.date,
        "well": sample.well,
        **msgspec.structs.asdict(sample.settings),
    }


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{channel} {level:g}" for channel, level in value.items())
    if isinstance(value, list):
        return ", ".join(value)
    return str(value)
