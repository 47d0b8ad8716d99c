import pickle
import shutil

import numpy as np
import pytest

from benchmarks.workspaces import entry, fcs, population, rectangle, workspace
from scattergate import InputError
from scattergate.model.parent import Parent
from scattergate_flowkit import drawn_gate
from scattergate_flowkit.drawn import choose_gates


@pytest.mark.parametrize(
    ("parent", "live_gate", "has_model", "expected"),
    [
        (None, None, True, ["Singlets", None]),
        ("Cells", "Singlets", True, ["Cells", "Singlets"]),
        (None, "Singlets", False, ["Cells", "Singlets"]),
    ],
)
def test_the_parent_is_the_one_named_then_the_models_then_the_live_gates(
    gates, singlet_result, parent, live_gate, has_model, expected
):
    chosen = choose_gates(gates, parent, live_gate, singlet_result.model if has_model else None)
    assert [gate and gate.path[-1] for gate in (chosen.parent, chosen.live_gate)] == expected


def test_a_name_needs_a_file_and_a_file_needs_a_name(cli, gates, singlet_model, stained, tmp_path):
    assert "name gates in a file" in cli("apply", singlet_model, *stained, "--parent", "Cells", "--out", tmp_path)[1]
    with pytest.raises(InputError, match="It has Cells, Cells/Singlets"):
        choose_gates(gates, None, None, None)


def test_identity_follows_the_content_and_the_population_but_not_the_files_name(gates, tmp_path):
    cells = drawn_gate(gates, "Cells")
    (tmp_path / "edited.xml").write_text(gates.read_text().replace("FL1-A", "FL2-A"))
    assert isinstance(cells, Parent)
    assert cells.identity == drawn_gate(shutil.copy(gates, tmp_path / "copy.xml"), "Cells").identity
    assert cells.identity != drawn_gate(gates, "Singlets").identity
    assert cells.identity != drawn_gate(tmp_path / "edited.xml", "Cells").identity


def test_a_worker_refuses_a_workspace_that_changed_under_it(tmp_path):
    samples = [fcs(tmp_path / name, {"A": np.arange(10.0)}) for name in ("a.fcs", "b.fcs")]

    def save(level):
        gate = population("G", rectangle(("A", level)))
        return workspace(tmp_path / "w.wsp", *(entry(sample, gate) for sample in samples))

    sent = pickle.dumps(drawn_gate(save(3), "G"))
    save(4)
    with pytest.raises(InputError, match="changed while it was in use"):
        pickle.loads(sent)
