"""A small picture of every sample. They are drawn straight into pixels, since a plate has hundreds."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgb
from PIL import Image

from scattergate.files.channels import plot_pair
from scattergate.report.document import Section, Tile
from scattergate.report.figures import BLUE, GREY, ORANGE, Picture, shown_range
from scattergate.report.findings import Cloud, Findings, ShownSample
from scattergate.report.wording.numbers import estimated, viability_text

_COLOURS = ("white", BLUE, ORANGE, GREY)
_KEPT = 1
_LEFT_OUT = 2
_NOT_GATED = 3
_PIXELS = 140
# So few samples are drawn twice as large.
_FEW = 3
_EVENTS_FOR_RANGE = 200


def gallery(findings: Findings) -> Section:
    clouds = {cloud.name: cloud for cloud in findings.clouds if len(cloud.points)}
    if not clouds:
        return Section("Every sample")
    gated = [cloud for cloud in clouds.values() if cloud.is_kept is not None] or list(clouds.values())
    pooled = np.concatenate([cloud.points[: max(_EVENTS_FOR_RANGE, 5_000 // len(gated))] for cloud in gated])
    ranges = np.array([shown_range(values) for values in pooled.T])
    zoom = 2 if len(findings.samples) <= _FEW else 1
    has_viability = any(sample.viability for sample in findings.samples)
    tiles = [_tile(sample, clouds.get(sample.name), ranges, zoom, has_viability) for sample in findings.samples]
    figures = "Under each is its viability, with the 90% interval. " if has_viability else ""
    return Section("Every sample", figures + _caption(findings.model.channels, ranges), tiles=tiles)


def _caption(channels: Sequence[str], ranges: np.ndarray) -> str:
    across, up = (channels[position] for position in plot_pair(channels))
    widest, highest = (float(f"{end:.2g}") for end in ranges[:, 1])
    return (
        f"{across} runs across, to about {widest:,.0f}, and {up} up, to about {highest:,.0f}. Larger events lie on the "
        "edge. The gate keeps the blue cells, and leaves out the orange ones. Grey samples were not gated. A dying "
        "cell can still look live, so the share of blue is not the viability."
    )


def _tile(sample: ShownSample, cloud: Cloud | None, ranges: np.ndarray, zoom: int, has_viability: bool) -> Tile:
    picture = Picture(thumbnail(cloud, ranges, zoom), f"Scatter of {sample.name}") if cloud else None
    return Tile(sample.name, _figure_of(sample, has_viability), picture)


def _figure_of(sample: ShownSample, has_viability: bool) -> str:
    """For under a sample's picture. `has_viability` says that the report's figure is viability."""
    if sample.viability:
        return viability_text(sample.viability, sample.is_below_resolution)
    if sample.live_percent is None:
        return str(sample.status or "no figure")
    return "no viability" if has_viability else f"{estimated(sample.live_percent)}% in the gate"


def thumbnail(cloud: Cloud, ranges: np.ndarray, zoom: int = 1) -> bytes:
    """A PNG with a dot for each event. `ranges` has the low and high end of each axis."""
    shares = (cloud.points - ranges[:, 0]) / (ranges[:, 1] - ranges[:, 0])
    columns, rows = (shares.clip(0, 1) * (_PIXELS - 1)).round().astype(int).T
    pixels = np.zeros((_PIXELS, _PIXELS), np.uint8)
    colours = _NOT_GATED if cloud.is_kept is None else np.where(cloud.is_kept, _KEPT, _LEFT_OUT)
    pixels[_PIXELS - 1 - rows, columns] = colours
    image = Image.fromarray(pixels.repeat(zoom, axis=0).repeat(zoom, axis=1))
    palette = 255 * np.array([to_rgb(colour) for colour in _COLOURS])
    image.putpalette(palette.round().astype(np.uint8).tobytes())
    content = io.BytesIO()
    image.save(content, "PNG")
    return content.getvalue()
