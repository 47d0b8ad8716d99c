"""Each kind of gate has the members that FlowJo gives it. The expected ones come from numpy."""

import flowkit
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from benchmarks.workspaces import (
    axis,
    biex,
    boolean,
    dimension,
    ellipse,
    entry,
    fcs,
    matrix,
    polygon,
    population,
    rectangle,
    workspace,
)
from scattergate import InputError
from scattergate.files.inputs import open_sample
from scattergate_flowkit import drawn_gate

_RNG = np.random.default_rng(0)
X, Y = _RNG.uniform(-30_000, 300_000, (2, 4000)).astype(np.float32).astype(float)
TICKS = np.arange(4000.0)
SPILL = {"A": {"A": 1, "B": 0.5}, "B": {"A": 0, "B": 1}}
TRIANGLE = [(20_000, 20_000), (220_000, 20_000), (20_000, 220_000)]
IN_TRIANGLE = (X >= 20_000) & (Y >= 20_000) & (X + Y < 240_000)


@pytest.fixture
def members(tmp_path):
    """The members of a population called G."""

    def evaluate(*populations, keywords=None, **options):
        sample = fcs(tmp_path / "a.fcs", {"A": X, "B": Y, "Time": TICKS}, **keywords or {})
        return drawn_gate(workspace(tmp_path / "w.wsp", entry(sample, *populations, **options)), "G")(sample)

    return evaluate


@pytest.mark.parametrize(("parameter", "values"), [("B", Y), ("Comp-B", Y - X / 2)])
def test_only_a_parameter_with_the_prefix_is_compensated(members, parameter, values):
    gate = population("G", rectangle((parameter, 50_000)))
    assert np.array_equal(members(gate, compensation=matrix(SPILL)), values >= 50_000)


def test_one_gate_can_pair_a_channel_with_its_compensated_form(members):
    gate = population("G", rectangle(("B", 100_000), ("Comp-B", None, 80_000)))
    assert np.array_equal(members(gate, compensation=matrix(SPILL)), (Y >= 100_000) & (Y - X / 2 < 80_000))


def test_a_matrix_goes_by_its_names_and_may_mark_parameters_with_a_suffix(members):
    shuffled = matrix({"B": {"A": 0, "B": 1}, "A": {"B": 0.5, "A": 1}}, 'prefix="(" suffix=")+"')
    gate = population("G", rectangle(("(B)+", 50_000)))
    assert np.array_equal(members(gate, compensation=shuffled), Y - X / 2 >= 50_000)


def test_plain_unmixing_is_least_squares(members):
    spectrum = matrix({"A": {"A": 1, "B": 0.5}}, 'prefix="Comp-" spectral="1" weightOptAlgorithmType="OLS"')
    gate = population("G", rectangle(("Comp-A", 50_000)))
    assert np.array_equal(members(gate, compensation=spectrum), (X + Y / 2) / 1.25 >= 50_000)


@pytest.mark.parametrize(("gain", "seconds_a_tick"), [(0.00127, 0.00127), (1, 0.01)])
def test_time_runs_at_its_axis_gain_or_else_at_the_timestep(members, gain, seconds_a_tick):
    gate = population("G", rectangle(("Time", 1.005, 3.005)))
    inside = members(gate, keywords={"TIMESTEP": 0.01, "P3G": 0.01}, axes=[axis("Time", gain=gain, maxRange=100)])
    seconds = TICKS * seconds_a_tick
    assert np.array_equal(inside, (seconds >= 1.005) & (seconds < 3.005))


def test_gates_and_compensation_work_on_stored_values_whatever_the_gain(members):
    gains = {"P1G": 2, "P2G": 8}
    assert np.array_equal(members(population("G", polygon("A", "B", TRIANGLE)), keywords=gains), IN_TRIANGLE)
    compensated = population("G", rectangle(("Comp-B", 50_000)))
    assert np.array_equal(members(compensated, keywords=gains, compensation=matrix(SPILL)), Y - X / 2 >= 50_000)


@pytest.mark.parametrize(
    "scale",
    [
        biex("B"),
        axis("B", "log", offset=10, decades=5),
        axis("B", "logicle", T=262144, W=1, M=4.5, A=0),
        axis("B", "fasinh", T=262144, M=4, A=0.5),
    ],
    ids=["biex", "log", "logicle", "fasinh"],
)
def test_a_polygon_on_any_scale_has_flowkits_members_without_a_gain_and_keeps_them_with_one(members, scale, tmp_path):
    gate = population("G", polygon("A", "B", TRIANGLE))
    plain = members(gate, axes=[scale])
    stock = flowkit.Workspace(str(tmp_path / "w.wsp"), [flowkit.Sample(tmp_path / "a.fcs", sample_id="a.fcs")])
    stock.analyze_samples(use_mp=False)
    assert np.array_equal(plain, stock.get_gate_membership("a.fcs", "G")) and plain.sum() < IN_TRIANGLE.sum()
    assert np.array_equal(members(gate, axes=[scale], keywords={"P2G": 4}), plain)


def test_the_axis_of_a_compensated_parameter_is_its_own(members):
    gate = population("G", polygon("A", "Comp-B", TRIANGLE))
    identity = matrix({"B": {"B": 1}})
    assert np.array_equal(members(gate, compensation=identity, axes=[biex("B"), axis("Comp-B")]), IN_TRIANGLE)


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    return fcs(tmp_path_factory.mktemp("cloud") / "a.fcs", {"A": X, "B": Y})


@given(
    tilt=st.sampled_from([0, 30, 45, 90, 135]), short=st.sampled_from([10, 30, 50]), start=st.integers(-20000, 20000)
)
def test_an_ellipse_lies_where_the_plot_shows_it(cloud, tilt, short, start):
    centre = np.array([120, 100])
    along = np.array([np.cos(np.radians(tilt)), np.sin(np.radians(tilt))])
    across = np.array([-along[1], along[0]])
    to_focus = along * np.sqrt(50**2 - short**2)
    edge = [centre - 50 * along, centre + 50 * along, centre - short * across, centre + short * across]
    gate = population("G", ellipse("A", "B", [centre - to_focus, centre + to_focus], edge))
    path = workspace(cloud.path.with_name("w.wsp"), entry(cloud, gate, axes=[axis("A", minRange=start)]))

    on_plot = np.column_stack([(X - start) / (262144 - start), Y / 262144]) * 256 - centre
    radius = np.hypot(on_plot @ along / 50, on_plot @ across / short)
    clear_of_the_edge = np.abs(radius - 1) > 1e-4
    assert np.array_equal(drawn_gate(path, "G")(cloud)[clear_of_the_edge], radius[clear_of_the_edge] < 1)


def test_a_gate_that_reaches_an_axis_end_takes_the_events_piled_there(members):
    assert np.array_equal(members(population("G", rectangle(("A", 0, 9e4), ("B", 9e4, 27e4)))), (X < 9e4) & (Y >= 9e4))
    corner = [(-500, 100_000), (100_000, 100_000), (100_000, 263_000), (-500, 263_000)]
    assert np.array_equal(members(population("G", polygon("A", "B", corner))), (X < 100_000) & (Y >= 100_000))


@pytest.mark.parametrize("scale", [axis("B", "miltenyi", maxRange=1000), biex("B", width=0), axis("B", maxRange=0)])
def test_a_rectangle_needs_no_scale(members, scale):
    gate = population("G", rectangle(("B", 5000, 90_000), inside=0))
    assert np.array_equal(members(gate, axes=[scale]), (Y < 5000) | (Y >= 90_000))


def test_the_length_of_a_biex_axis_does_not_move_a_polygon(members):
    gate = population("G", polygon("A", "B", TRIANGLE))
    assert np.array_equal(members(gate, axes=[biex("B", length=4096)]), members(gate, axes=[biex("B")]))


@pytest.mark.parametrize(("name", "operand"), [("L/D+", "Top/L/D+"), ("L/D+", "../L/D+"), ("root", "Top/root")])
def test_any_name_can_have_children_and_be_an_operand(members, name, operand):
    inner = population(name, rectangle(("B", 100_000)), population("Child", rectangle(("Time", 2000))))
    negation = boolean("Not", "Not", [operand])
    either = boolean("G", "Or", ["Top/Not", f"Top/{name}/Child"])
    inside = members(population("Top", rectangle(("A", 50_000)), either, inner, negation))
    assert np.array_equal(inside, (X >= 50_000) & ((Y < 100_000) | (TICKS >= 2000)))


WEIGHTED = matrix(SPILL, 'prefix="Comp-" spectral="1" weightOptAlgorithmType="WLS"')
SINGULAR = matrix({"A": {"A": 1, "B": 1}, "B": {"A": 1, "B": 1}})
UNREADABLE = {
    "curly quadrant": (population("{}", rectangle(("A", 1), ("B", 1), kind="CurlyQuad")), {}, "CurlyQuad"),
    "plugin": ('<ExternalPopNode name="{}"/>', {}, "ExternalPopNode"),
    "no gate": ('<Population name="{}"/>', {}, "incomplete"),
    "no number": (population("{}", rectangle(("A", "NaN"))), {}, "incomplete"),
    "no operand": (boolean("{}", "And", []), {}, "incomplete"),
    "one axis twice": (population("{}", rectangle(("A", 1), ("A", 2))), {}, "incomplete"),
    "no axis": (population("{}", rectangle()), {}, "incomplete"),
    "a polygon on one axis": (
        population("{}", polygon("A", "B", TRIANGLE).replace(dimension("B"), "")),
        {},
        "incomplete",
    ),
    "no foci": (
        population("{}", ellipse("A", "B", [], []).replace("<gating:foci></gating:foci>", "")),
        {},
        "incomplete",
    ),
    "foci outside": (
        population("{}", ellipse("A", "B", [(0, 9), (200, 9)], [(90, 9), (110, 9), (100, 4), (100, 14)])),
        {},
        "incomplete",
    ),
    "two vertices": (population("{}", polygon("A", "B", TRIANGLE[:2])), {}, "incomplete"),
    "vendor's axis": (population("{}", polygon("A", "B", TRIANGLE)), {"axes": [axis("B", "miltenyi")]}, "miltenyi"),
    "no biex width": (population("{}", polygon("A", "B", TRIANGLE)), {"axes": [biex("B", width=0)]}, "scale of B"),
    "weighted": (population("{}", rectangle(("Comp-B", 1))), {"compensation": WEIGHTED}, "Comp-B, whose"),
    "singular": (population("{}", rectangle(("Comp-B", 1))), {"compensation": SINGULAR}, "Comp-B, whose"),
    "derived parameter": (population("{}", rectangle(("tSNE_1", 1))), {}, "no channel tSNE_1"),
    "lost operand": (boolean("{}", "Not", ["Gone"]), {}, "made from Gone"),
    "own operand": (boolean("{0}", "Not", ["{0}"]), {}, "made from G"),
    "repeated name": (population("{0}", rectangle(("A", 1))) * 2, {}, "Two gates"),
}


@pytest.mark.parametrize(("odd", "options", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_what_cannot_be_read_stops_only_the_job_that_needs_it(members, odd, options, cause):
    ordinary = population("G", rectangle(("A", 50_000)))
    assert np.array_equal(members(odd.format("Odd"), ordinary, **options), X >= 50_000)
    with pytest.raises(InputError, match=f"G of w.wsp cannot be reproduced.*{cause}"):
        members(odd.format("G"), **options)


def test_a_workspace_with_little_more_than_its_gates_is_read(tmp_path, cloud):
    gate = population("G", polygon("A", "B", TRIANGLE)).replace(' owningGroup=""', "")
    bare = f'<Sample><SampleNode name="a.fcs"><Subpopulations>{gate}</Subpopulations></SampleNode></Sample>'
    assert np.array_equal(
        drawn_gate(workspace(tmp_path / "w.wsp", bare, groups={"Gone": [7]}), "G")(cloud), IN_TRIANGLE
    )


@pytest.mark.parametrize(
    "name", ["aurora-days/CytoML.wsp", "dye-panels/fortessa-pbmc/gates.wsp", "workspaces/flowsom/gating.wsp"]
)
def test_real_workspaces_give_flowjos_counts(data, name):
    compared = 0
    for node in etree.parse(data / name).findall("SampleList/Sample/SampleNode")[:4]:
        sample = open_sample((data / name).with_name(node.get("name")))
        for element in node.iter("Population"):
            count = drawn_gate(data / name, element.get("name"))(sample).sum()
            assert count == pytest.approx(int(element.get("count")), rel=0.002, abs=1)
            compared += 1
    assert compared >= 4
