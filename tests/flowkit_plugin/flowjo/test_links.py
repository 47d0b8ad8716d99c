import flowkit
import pytest

from benchmarks.workspaces import entry, population, rectangle, workspace
from helpers import tube
from scattergate import InputError
from scattergate.files.inputs import open_sample
from scattergate_flowkit import transfer_gate


@pytest.fixture
def two_days(tmp_path):
    """A workspace with an A1.fcs of each day."""
    entries = []
    for day, name in enumerate(["mon", "tue"], 1):
        sample = open_sample(tube(tmp_path / name / "A1.fcs", seed=day, day=day, events=1000 * day))
        cells = population("Cells", rectangle(("FSC-A", 0)))
        entries.append(entry(sample, cells, folder=f"/{name}").replace('name="A1.fcs"', f'name="{name}"'))
    return workspace(tmp_path / "w.wsp", *entries)


def events_behind(path):
    """The size of each sample's file, as found from the workspace's own folder."""
    links = [line.partition('"')[0] for line in path.read_text().split('uri="file:')[1:]]
    return [flowkit.Sample(path.parent / link).event_count for link in links]


@pytest.mark.parametrize("second", ["tuesday", "elsewhere/tuesday"])
def test_mondays_sample_keeps_its_events_when_tuesday_is_added_to_the_export(model, two_days, tmp_path, second):
    transfer_gate(model, two_days, tmp_path / "mon", parent="Cells", out=tmp_path / "monday")
    transfer_gate(model, tmp_path / "monday/w.wsp", tmp_path / "tue", parent="Cells", out=tmp_path / second)
    assert events_behind(tmp_path / second / "w.wsp") == [1000, 2000]


def test_a_file_that_the_workspace_still_needs_is_not_replaced(model, two_days, tmp_path):
    transfer_gate(model, two_days, tmp_path / "mon", parent="Cells", out=tmp_path / "monday")
    transfer_gate(model, tmp_path / "monday/w.wsp", tmp_path / "tue", parent="Cells", out=tmp_path / "tuesday")
    options = {"parent": "Cells", "name": "Again", "out": tmp_path / "monday", "force": True}
    with pytest.raises(InputError, match="is an input"):
        transfer_gate(model, tmp_path / "tuesday/w.wsp", tmp_path / "tue", **options)


def test_counts_are_not_saved_beside_other_events(model, two_days, tmp_path):
    transfer = transfer_gate(model, two_days, tmp_path / "mon", parent="Cells")
    tube(tmp_path / "mon" / "A1.fcs", 0, seed=7, events=1000)
    with pytest.raises(InputError, match="has changed since it was counted"):
        transfer.save(tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_accent_matches_however_the_computer_stores_it(model, tmp_path):
    sample = open_sample(tube(tmp_path / "Müller.fcs", keywords={}))
    from_a_mac = entry(sample, population("Cells", rectangle(("FSC-A", 0)))).replace("ü", "u\N{COMBINING DIAERESIS}")
    transfer = transfer_gate(model, workspace(tmp_path / "w.wsp", from_a_mac), sample.path, parent="Cells")
    assert transfer.samples[0]["status"] == "ok"


def test_an_archive_given_as_gates_is_called_one(model, tmp_path):
    (tmp_path / "experiment.acs").write_bytes(b"PK")
    with pytest.raises(InputError, match="zip archive"):
        transfer_gate(model, tmp_path / "experiment.acs", tube(tmp_path / "a.fcs"), parent="Cells")


def test_a_population_in_doubt_is_named_with_its_counts(model, tmp_path):
    sample = open_sample(tube(tmp_path / "a.fcs"))
    everything = rectangle(("FSC-A", 0))
    drawn = workspace(tmp_path / "w.wsp", entry(sample, population("All", everything, count=7)))
    _, note = transfer_gate(model, drawn, sample.path, parent="root").notes
    assert note.startswith("All cannot be reproduced for a.fcs. It holds 3,000 events here and 7 in the workspace")
