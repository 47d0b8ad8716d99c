"""Instrument settings that change scatter."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from scattergate.files.fcs.read import number_in
from scattergate.files.sample import Sample

# Daily quality control moves a setting by a few percent. Within this, the distribution decides.
DAILY_ADJUSTMENT = 0.05
_TRIGGER_KEYWORDS = ("tr", "threshold", "#tr1", "@discriminator")
_AREA_KEYWORDS = ("fsc asf", "laser1asf", "#laser1asf")
_NUMBER = re.compile(r"\d+\.?\d*")


@dataclass(frozen=True)
class Settings:
    """An empty text, or a channel left out, means that the file does not say."""

    cytometer: str
    serial: str
    trigger: str
    area_scaling: str
    voltages: dict[str, float]
    gains: dict[str, float]

    @classmethod
    def of(cls, sample: Sample, channels: Sequence[str]) -> Self:
        def first(*keys: str) -> str:
            values = (sample.keywords.get(key, "").strip() for key in keys)
            return next((value for value in values if value.upper() not in ("", "NA")), "")

        def by_channel(letter: str) -> dict[str, float]:
            columns = zip(channels, sample.model_columns(channels), strict=True)
            values = {name: number_in(sample.keywords.get(f"p{column + 1}{letter}"), 0) for name, column in columns}
            return {name: value for name, value in values.items() if value > 0}

        texts = first("cyt"), first("cytsn"), first(*_TRIGGER_KEYWORDS), first(*_AREA_KEYWORDS)
        return cls(*texts, by_channel("v"), by_channel("g"))

    def differences(self, expected: "Settings", origin: str) -> tuple[list[str], list[str]]:
        """Those that rule a sample out, and those that are only worth a note."""
        grave: list[str] = []
        slight: list[str] = []
        for kind, own, other in ("voltage", self.voltages, expected.voltages), ("gain", self.gains, expected.gains):
            changes: dict[tuple[float, float], list[str]] = {}
            for channel, value in own.items():
                if other.get(channel, value) != value:
                    changes.setdefault((value, other[channel]), []).append(channel)
            for (value, usual), channels in changes.items():
                found = slight if _close(value, usual) else grave
                found.append(f"{'/'.join(channels)} {kind} is {value:g}, against {usual:g} {origin}")
        # $CYT often holds a software version too, so the serial number decides where both files give one.
        if self.serial and expected.serial:
            another = self.serial != expected.serial or _words(self.cytometer) != _words(expected.cytometer)
        else:
            another = bool(self.cytometer and expected.cytometer) and self.cytometer != expected.cytometer
        if another:
            names = (f"{settings.cytometer} {settings.serial}".strip() for settings in (self, expected))
            grave.append("the cytometer is {}, against {} {}".format(*names, origin))
        for kind, text, before in (
            ("trigger threshold", self.trigger, expected.trigger),
            ("area scaling", self.area_scaling, expected.area_scaling),
        ):
            if text and before and text != before:
                slight.append(f"the {kind} is {text}, against {before} {origin}")
        return grave, slight


def _close(value: float, usual: float) -> bool:
    return abs(value - usual) <= DAILY_ADJUSTMENT * abs(usual)


def _words(text: str) -> str:
    return _NUMBER.sub("", text).casefold()


def compare(own: Settings, known: Sequence[Settings], origin: str) -> tuple[list[str], list[str]]:
    """The differences from the nearest of the known settings."""
    found = (own.differences(expected, origin) for expected in known)
    return min(found, key=lambda pair: (len(pair[0]), len(pair[1])), default=([], []))
