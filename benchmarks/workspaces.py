"""Small FlowJo workspaces, written as text without any of the plugin's code."""

from xml.sax.saxutils import quoteattr

import numpy as np

from scattergate.files.fcs.write import write_fcs
from scattergate.files.inputs import open_sample

STANDARD = "http://www.isac-net.org/std/Gating-ML/v2.0"


def fcs(path, columns, **keywords):
    """Writes channels from a dict, and opens the file. Each keyword gets a `$`."""
    events = np.column_stack(list(columns.values()))
    write_fcs(path, events, list(columns), {f"${key}": str(value) for key, value in keywords.items()})
    return open_sample(path)


def axis(parameter, kind="linear", gain=1, **settings):
    if kind == "linear":
        settings = {"minRange": 0, "maxRange": 262144} | settings
    written = " ".join(f'transforms:{name}="{value}"' for name, value in settings.items())
    inner = f'<data-type:parameter data-type:name="{parameter}"/>'
    return f'<transforms:{kind} {written} gain="{gain}">{inner}</transforms:{kind}>'


def biex(parameter, **settings):
    return axis(
        parameter, "biex", **{"length": 256, "maxRange": 262144, "neg": 0, "width": -100, "pos": 4.42} | settings
    )


def matrix(rows, attributes='prefix="Comp-" suffix="" name="Acquisition-defined"'):
    """`rows` leads from each source channel to its spill into each detector."""
    parameters = "".join(f'<data-type:parameter data-type:name="{name}"/>' for name in rows)
    body = f"<data-type:parameters>{parameters}</data-type:parameters>"
    for source, spills in rows.items():
        body += f'<transforms:spillover data-type:parameter="{source}">'
        for detector, value in spills.items():
            body += f'<transforms:coefficient data-type:parameter="{detector}" transforms:value="{value}"/>'
        body += "</transforms:spillover>"
    return f"<transforms:spilloverMatrix {attributes}>{body}</transforms:spilloverMatrix>"


def dimension(parameter, low=None, high=None):
    edges = [f'gating:{side}="{value}"' for side, value in (("min", low), ("max", high)) if value is not None]
    inner = f'<data-type:fcs-dimension data-type:name="{parameter}"/>'
    return f"<gating:dimension {' '.join(edges)}>{inner}</gating:dimension>"


def vertices(points):
    coordinate = '<gating:coordinate data-type:value="{}"/>'.format
    return "".join(f"<gating:vertex>{coordinate(x)}{coordinate(y)}</gating:vertex>" for x, y in points)


def rectangle(*ranges, kind="RectangleGate", inside=1):
    """Each range is a parameter, its minimum and perhaps its maximum."""
    sides = "".join(dimension(*side) for side in ranges)
    return f'<gating:{kind} eventsInside="{inside}">{sides}</gating:{kind}>'


def polygon(x, y, points):
    return f"<gating:PolygonGate>{dimension(x)}{dimension(y)}{vertices(points)}</gating:PolygonGate>"


def ellipse(x, y, foci, edge):
    points = f"<gating:foci>{vertices(foci)}</gating:foci><gating:edge>{vertices(edge)}</gating:edge>"
    return f"<gating:EllipsoidGate>{dimension(x)}{dimension(y)}{points}</gating:EllipsoidGate>"


def _node(tag, name, count, body, children):
    counted = "" if count is None else f'count="{count}"'
    below = f"<Subpopulations>{''.join(children)}</Subpopulations>" if children else ""
    return f'<{tag} name={quoteattr(name)} owningGroup="" {counted}>{body}{below}</{tag}>'


def population(name, shape, *children, count=None):
    return _node("Population", name, count, f"<Gate>{shape}</Gate>", children)


def boolean(name, operator, operands, *children, count=None):
    dependents = "".join(f"<Dependent name={quoteattr(operand)}/>" for operand in operands)
    return _node(f"{operator}Node", name, count, f"<Dependents>{dependents}</Dependents>", children)


def entry(sample, *populations, axes=(), compensation="", folder="/data", count=None):
    """A `Sample` for an opened file, with its keywords. Channels without an axis in `axes` get a linear one."""
    name = sample.path.name
    given = "".join(axes)
    linear = "".join(axis(channel) for channel in sample.channels if f'"{channel}"' not in given)
    keywords = "".join(
        f'<Keyword name="${key.upper()}" value={quoteattr(value)}/>' for key, value in sample.keywords.items()
    )
    events = sample.event_count if count is None else count
    return (
        f'<Sample><DataSet uri="file:{folder}/{name}" sampleID="@ID"/>{compensation}'
        f"<Transformations>{linear}{given}</Transformations><Keywords>{keywords}</Keywords>"
        f'<SampleNode name="{name}" count="{events}" sampleID="@ID">'
        f"<Subpopulations>{''.join(populations)}</Subpopulations></SampleNode></Sample>"
    )


def workspace(path, *entries, groups=None, group_gates=""):
    """Writes a workspace. `groups` leads from a name to the numbers of its samples, which count from 1."""
    samples = "".join(text.replace("@ID", str(number)) for number, text in enumerate(entries, 1))
    nodes = ""
    for name, numbers in ({"All Samples": range(1, len(entries) + 1)} | (groups or {})).items():
        references = "".join(f'<SampleRef sampleID="{number}"/>' for number in numbers)
        nodes += f'<GroupNode name="{name}"><Subpopulations>{group_gates}</Subpopulations>'
        nodes += f"<Group><SampleRefs>{references}</SampleRefs></Group></GroupNode>"
    path.write_text(
        f'<Workspace version="20.0" flowJoVersion="10.8.1" xmlns:gating="{STANDARD}/gating" '
        f'xmlns:transforms="{STANDARD}/transformations" xmlns:data-type="{STANDARD}/datatypes">'
        f"<Groups>{nodes}</Groups><SampleList>{samples}</SampleList></Workspace>",
        encoding="utf-8",
    )
    return path
