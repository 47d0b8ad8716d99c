import csv
import dataclasses
import re

import flowkit
import msgspec
import numpy as np
import pandas as pd
from flowkit._resources import gml_schema
from lxml import etree, html

from scattergate.files.fcs.write import write_fcs
from scattergate.files.inputs import open_sample
from scattergate.model.curve import Curve
from scattergate.model.viability import Scope, Target
from scattergate.simulate import CHANNELS, DYE_LEVEL, simulated_events, write_simulated


def events(share, count=3000, seed=0, gains=(1, 1)):
    return simulated_events(np.random.default_rng([seed, 99]), count, share, gains)


def frame(share, count=3000, seed=0):
    return pd.DataFrame(events(share, count, seed), columns=CHANNELS)


def tube(path, share=0.5, *, seed=0, day=1, gains=(1, 1), keywords=None, **size):
    values = events(share, size.get("events", 3000), seed, gains)
    if keywords is None:
        write_simulated(path, values, day)
    else:
        write_fcs(path, values, CHANNELS, keywords)
    return path


def read_csv(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def fcs_bytes(data, bits, *, count=None, kind="I", order="1,2,3,4", text=(), header=(0, 0), base="3.0", gap=0):
    """An FCS data set, built without our writer. `header` shifts HEADER's data offsets; `text` overrides keywords."""
    size = sum(bits) // 8
    keywords = {"$PAR": len(bits), "$TOT": len(data) // size if count is None else count, "$MODE": "L"}
    keywords |= {"$DATATYPE": kind, "$BYTEORD": order, "$NEXTDATA": 0}
    for number, width in enumerate(bits, 1):
        name = ["FSC-A", "SSC-A"][number - 1] if number < 3 else f"FL{number}-A"
        keywords |= {f"$P{number}N": name, f"$P{number}B": width, f"$P{number}R": 2**width, f"$P{number}E": "0,0"}
    start = 2048 + gap
    keywords |= {"$BEGINDATA": start, "$ENDDATA": start + len(data) - 1, **dict(text)}
    body = "/" + "".join(f"{key}/{str(value).replace('/', '//')}/" for key, value in keywords.items())
    offsets = (58, 2047, start + header[0], start + len(data) - 1 + header[1], 0, 0)
    return (f"FCS{base}    " + "%8d" * 6 % offsets).encode() + body.encode().ljust(1990 + gap) + data


def text_pairs(path):
    """The first TEXT segment, split on the bytes with nothing unescaped."""
    raw = path.read_bytes()
    text = raw[int(raw[10:18]) : int(raw[18:26]) + 1]
    parts = text[1:].split(text[:1])
    return set(zip(parts[::2], parts[1::2], strict=False))


def is_layout(key):
    return re.fullmatch(rb"\$(BEGIN\w+|END\w+|NEXTDATA|PAR|TOT|SPILLOVER)|SPILL", key.upper())


def valid_gatingml(path):
    return gml_schema.validate(etree.parse(str(path)))


def stock_members(strategy, sample):
    """Each population's mask by name and path, from FlowKit's own results."""
    found = {}
    for (name, _), result in strategy.gate_sample(sample)._raw_results.items():
        for quadrant, part in {"": result}.items() if "events" in result else result.items():
            found[(*part["gate_path"], name, quadrant)[: None if quadrant else -1]] = np.asarray(part["events"])
    return found


def by_original_name(path, members):
    """Members that stock FlowKit read from an export, under the names that its custom_info gives."""
    names = {}
    for own in etree.parse(str(path)).iter("scattergate"):
        gate = own.getparent().getparent()
        names[next(value for key, value in gate.attrib.items() if key.endswith("}id"))] = own.get("name")
        names |= {quadrant.get("id"): quadrant.get("name") for quadrant in own.iter("quadrant")}
    return {tuple(names.get(step, step) for step in key): mask for key, mask in members.items()}


def pseudo_controls(source, folder, dead):
    """A sheet of two controls, cut from one file's own events with its keywords kept."""
    sample = open_sample(source)
    values = sample.events(sample.channels)
    kept = {
        f"${key.upper()}": value for key, value in sample.keywords.items() if re.fullmatch(r"p\d+v|fil|cyt|date", key)
    }
    for name, rows in ("live", ~dead(sample)), ("dead", dead(sample)):
        write_fcs(folder / f"{name}.fcs", values[rows], sample.channels, kept)
    (folder / "samples.csv").write_text("file,control\nlive.fcs,live\ndead.fcs,dead\n")
    return folder / "samples.csv"


def simulated_for(strategy, count=20_000):
    """Events spread over the axes of a hierarchy whose FCS files are not at hand."""
    names = [name for name in strategy.transformations if not name.startswith("Comp-")]
    rng = np.random.default_rng(0)
    columns = {name: np.sinh(rng.uniform(-2, 7.5, count)) * 100 for name in names}
    size = rng.uniform(2e4, 2e5, count)
    columns |= {name: size * rng.normal(0.9, 0.1, count) for name in names if name[:3] in ("FSC", "SSC")}
    return flowkit.Sample(pd.DataFrame(columns | {"Time": rng.uniform(0, 70, count)}), sample_id="simulated")


def with_card(model, **changes):
    """The same graph under other metadata."""
    return dataclasses.replace(model, card=msgspec.structs.replace(model.card, **changes))


def with_count_curve(model, cliff_at=None):
    """As format 1 stored plate counts: a line between the controls' mean probabilities, or a cliff."""
    ends = [model.predict(frame(share)) for share in (0, 1)]
    anchors = np.array([[p.mean(), *(p[:, None] <= np.arange(1, 10) / 10).mean(axis=0)] for p in ends])
    means = np.linspace(0, 1, 201)
    value = np.interp(means, anchors[:, 0], [0, 1]) if cliff_at is None else 1.0 * (means > cliff_at)
    curve = Curve(Target.PLATE_COUNT, Scope.ANY_DAY, value, (value - 0.02).clip(0), (value + 0.02).clip(0, 1), anchors)
    return with_card(model, viability=curve)


def run_sheet(folder, *tubes, day=9, **options):
    """A sheet of one day's tubes, each given as its live share, its control and perhaps its count."""
    rows = []
    for number, (share, control, *count) in enumerate(tubes):
        path = tube(folder / f"{number}.fcs", share, seed=number, day=day, **options)
        rows.append({"file": str(path), "control": control, "cfu_percent": count[0] if count else None})
    return pd.DataFrame(rows)


def codes(row):
    return [reason.code for reason in row.reasons]


def files_in(folder):
    """Every file's content by its name from the folder, hidden ones too."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def page_text(path):
    """What a reader of a report sees, without its pictures."""
    return " ".join(html.fromstring(path.read_bytes()).body.text_content().split())


def labelled(share=0.5, count=3000, seed=0):
    table = frame(share, count, seed)
    return table.assign(state=np.where(table["FL1-A"] > DYE_LEVEL, "Dead", "Alive"))
