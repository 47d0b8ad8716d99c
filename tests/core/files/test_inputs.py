import pytest

from scattergate import InputError
from scattergate.files.inputs import open_sample, read_inputs
from scattergate.files.notes import InputNote, ListedTwice, SubfoldersPassedOver
from scattergate.report.wording.inputs import input_note


def test_a_pattern_that_no_shell_expanded_finds_its_files(folder):
    for name in ("b.FCS", "a.fcs", "._a.fcs", "c.txt"):
        folder.fcs(f"plate [1]/{name}")
    inputs = read_inputs(str(folder.root / "plate [1]" / "*.fcs"))
    assert [entry.name for entry in inputs.entries] == ["a.fcs", "b.FCS"]
    with pytest.raises(InputError, match="No file matches"):
        read_inputs(folder.root / "*.lmd")


def test_subfolders_with_samples_are_named_when_they_are_passed_over(folder):
    for name in ("run/a.fcs", "run/day2/specimen/b.fcs", "run/day3/c.fcs", "run/plots/d.png"):
        folder.fcs(name)
    run = folder.root / "run"
    assert read_inputs(run).notes == (SubfoldersPassedOver("run", ("day2", "day3")),)
    assert read_inputs([run, run / "day3"]).notes == (SubfoldersPassedOver("run", ("day2",)),)
    with pytest.raises(InputError, match=r"Subfolders are not searched.*specimen"):
        read_inputs(run / "day2")


def test_a_sheets_row_is_kept_when_its_folder_is_named_too(folder):
    folder.fcs("a.fcs")
    inputs = read_inputs([folder.root, folder.write("s.csv", "file,control\na.fcs,live\n")])
    assert [entry.control for entry in inputs.entries] == ["live"]
    assert inputs.notes == (ListedTwice("a.fcs"),)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("run.zip", b"PK\3\4", "run.zip is a compressed archive"),
        ("gates.wsp", "<Workspace/>", "gates.wsp is a FlowJo workspace"),
        ("gate.onnx", b"\x08", "gate.onnx is a model"),
        ("notes.txt", "Nothing here", "notes.txt is neither a sheet nor an event table"),
        ("empty.csv", "", "empty.csv is empty"),
        ("gone.fcs", None, "gone.fcs was not found"),
    ],
)
def test_what_is_no_sample_is_named_for_what_it_is_without_its_path(folder, name, content, cause):
    path = folder.root / "Jane Doe" / name
    if content is not None:
        folder.write(path, content)
    with pytest.raises(InputError, match=f"^{cause}") as caught:
        open_sample(path)
    assert "Jane Doe" not in str(caught.value)


def test_a_folder_or_sheet_is_named_where_one_sample_is_needed(folder):
    folder.fcs("day4/a.fcs")
    folder.fcs("day4/b.fcs")
    with pytest.raises(InputError, match=r"^day4 is a folder of 2 samples.*such as a\.fcs"):
        open_sample(read_inputs(folder.root / "day4"))
    with pytest.raises(InputError, match=r"^s\.csv is a sheet of 2 samples"):
        open_sample(folder.write("s.csv", "file\nday4/a.fcs\nday4/b.fcs\n"))


def test_a_sheet_that_is_opened_as_a_sample_is_called_a_sheet(folder):
    (entry,) = read_inputs(folder.write("s.csv", "file\ns.csv\n")).entries
    with pytest.raises(InputError, match=r"s\.csv is a sheet, which lists samples"):
        entry.open()


@pytest.mark.parametrize("kind", InputNote.__subclasses__())
def test_each_notes_wording_holds_all_of_its_facts(kind):
    facts = dict(zip(kind.__struct_fields__, "αβδ", strict=False))
    wording = input_note(kind(**facts))
    assert all(fact in wording for fact in facts.values())
