"""Instrument settings that change scatter."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Self

from msgspec import Struct

from scattergate.files.keywords import number_in
from scattergate.files.sample import Sample

# Daily quality control moves a setting by a few percent. Within this, the scatter decides.
DAILY_ADJUSTMENT = 0.05
_TRIGGER_KEYWORDS = ("tr", "threshold", "#tr1", "@discriminator")
_AREA_KEYWORDS = ("fsc asf", "laser1asf", "#laser1asf")


class Difference(Struct, frozen=True):
    """One setting that differs. A grave one rules the sample out, and any other is only worth a note."""

    setting: str
    channels: tuple[str, ...]
    value: str
    expected: str
    grave: bool


class Settings(Struct, frozen=True):
    """An empty text, or a channel left out, means that the file does not say."""

    cytometer: str
    serial: str
    trigger: str
    area_scaling: str
    voltages: dict[str, float]
    gains: dict[str, float]

    @classmethod
    def of(cls, sample: Sample, channels: Sequence[str]) -> Self:
        columns = dict(zip(channels, sample.model_columns(channels), strict=True))
        return cls(
            cytometer=_first_keyword(sample, ["cyt"]),
            serial=_first_keyword(sample, ["cytsn"]),
            trigger=_first_keyword(sample, _TRIGGER_KEYWORDS),
            area_scaling=_first_keyword(sample, _AREA_KEYWORDS),
            voltages=_by_channel(sample, columns, "v"),
            gains=_by_channel(sample, columns, "g"),
        )

    @property
    def instrument(self) -> str:
        return f"{self.cytometer} {self.serial}".strip()

    def differences(self, expected: "Settings") -> list[Difference]:
        """The grave ones first."""
        differences = _level_differences("voltage", self.voltages, expected.voltages)
        differences += _level_differences("gain", self.gains, expected.gains)
        if self._is_another_cytometer(expected):
            differences.append(Difference("cytometer", (), self.instrument, expected.instrument, grave=True))
        if _both_say_and_differ(self.trigger, expected.trigger):
            differences.append(Difference("trigger threshold", (), self.trigger, expected.trigger, grave=False))
        if _both_say_and_differ(self.area_scaling, expected.area_scaling):
            differences.append(Difference("area scaling", (), self.area_scaling, expected.area_scaling, grave=False))
        return sorted(differences, key=lambda difference: not difference.grave)

    def differences_from_nearest(self, known: Sequence["Settings"]) -> list[Difference]:
        candidates = [self.differences(expected) for expected in known]
        return min(candidates, key=lambda differences: (len(grave(differences)), len(differences)), default=[])

    def log_change(self, channel: str, expected: "Settings") -> float | None:
        """By how much the channel's voltage and gain differ, in natural logs. None unless both state one of them."""
        changes = []
        for levels, usual in (self.voltages, expected.voltages), (self.gains, expected.gains):
            if channel in levels and channel in usual and usual[channel] > 0:
                changes.append(abs(math.log(levels[channel] / usual[channel])))
        return sum(changes) if changes else None

    def is_another_make(self, expected: "Settings") -> bool:
        return _both_say_and_differ(_without_numbers(self.cytometer), _without_numbers(expected.cytometer))

    def _is_another_cytometer(self, expected: "Settings") -> bool:
        if not self.serial or not expected.serial:
            return _both_say_and_differ(self.cytometer, expected.cytometer)
        # $CYT often holds a software version too, so its numbers do not count where a serial number can decide.
        same_make = _without_numbers(self.cytometer) == _without_numbers(expected.cytometer)
        return self.serial != expected.serial or not same_make


def by_settings(samples: Sequence[Sample], channels: Sequence[str]) -> list[list[Sample]]:
    """Groups whose settings for these channels differ by no more than a day's adjustment from their first sample's."""
    groups: list[tuple[Settings, list[Sample]]] = []
    for sample in samples:
        settings = Settings.of(sample, channels)
        alike = [members for known, members in groups if not grave(settings.differences(known))]
        if alike:
            alike[0].append(sample)
        else:
            groups.append((settings, [sample]))
    return [members for _, members in groups]


def grave(differences: Sequence[Difference]) -> list[Difference]:
    return [difference for difference in differences if difference.grave]


def differences_text(differences: Sequence[Difference], origin: str) -> str:
    """For a message or an error. `origin` says where the expected values are from, as in "in training"."""
    parts = []
    for difference in differences:
        owner = "/".join(difference.channels) or "the"
        parts.append(f"{owner} {difference.setting} is {difference.value}, against {difference.expected} {origin}")
    return "; ".join(parts)


def _first_keyword(sample: Sample, keys: Sequence[str]) -> str:
    for key in keys:
        value = sample.keywords.get(key, "").strip()
        if value.upper() not in ("", "NA"):
            return value
    return ""


def _by_channel(sample: Sample, columns: Mapping[str, int], letter: str) -> dict[str, float]:
    values = {}
    for channel, column in columns.items():
        value = number_in(sample.keywords.get(f"p{column + 1}{letter}"), 0)
        if value > 0:
            values[channel] = value
    return values


def _level_differences(setting: str, levels: Mapping[str, float], expected: Mapping[str, float]) -> list[Difference]:
    """The channels of one detector change together, and are named together."""
    channels_by_change: dict[tuple[float, float], list[str]] = {}
    for channel, level in levels.items():
        if channel in expected and expected[channel] != level:
            channels_by_change.setdefault((level, expected[channel]), []).append(channel)
    differences = []
    for (level, usual), channels in channels_by_change.items():
        is_grave = abs(level - usual) > DAILY_ADJUSTMENT * abs(usual)
        differences.append(Difference(setting, tuple(channels), f"{level:g}", f"{usual:g}", is_grave))
    return differences


def _both_say_and_differ(text: str, expected: str) -> bool:
    return bool(text) and bool(expected) and text != expected


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+\.?\d*", "", text).casefold()
