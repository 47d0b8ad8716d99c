import pytest

from helpers import tube
from scattergate import InputError
from scattergate.files import notes
from scattergate.files.inputs import read_inputs
from scattergate.report.wording.inputs import input_note

COLONIES = "file,control,colonies\na.fcs,live,200\nb.fcs,,100\nc.fcs,live,40\nd.fcs,,20\n"
REFERENCES = "file,reference\na.fcs,yes\nb.fcs,\nc.fcs,\nd.fcs,\n"


def four_tubes(folder, days, sheet):
    """A day of 0 records no date, and None is a file that is absent."""
    for name, day in zip("abcd", days, strict=True):
        if day is not None:
            folder.fcs(f"{name}.fcs", day)
    return folder.write("sheet.csv", sheet)


def counts(inputs):
    return [entry.cfu for entry in inputs.entries]


def batches(inputs):
    return [entry.batch for entry in inputs.entries]


@pytest.mark.parametrize("strict", [False, True])
def test_colonies_are_divided_by_their_own_days_control(folder, strict):
    inputs = read_inputs(four_tubes(folder, [1, 1, 2, 2], COLONIES), strict=strict)
    assert counts(inputs) == [100, 50, 100, 50]
    assert batches(inputs) == ["01-JAN-2024", "01-JAN-2024", "02-JAN-2024", "02-JAN-2024"]
    assert all(entry.batch_from_date for entry in inputs.entries)
    assert inputs.notes == (notes.DatesAsBatches(2),)


def test_a_batch_column_overrules_the_dates(folder):
    sheet = "file,control,colonies,batch\na.fcs,live,200,x\nb.fcs,,100,X\nc.fcs,live,40,y\nd.fcs,,20,y\n"
    inputs = read_inputs(four_tubes(folder, [1, 2, 2, 3], sheet), strict=True)
    assert counts(inputs) == [100, 50, 100, 50]
    assert not any(entry.batch_from_date for entry in inputs.entries)


def test_one_days_reference_does_not_align_another_day(folder):
    inputs = read_inputs(four_tubes(folder, [1, 1, 2, 2], REFERENCES))
    assert batches(inputs) == ["01-JAN-2024", "01-JAN-2024", "02-JAN-2024", "02-JAN-2024"]
    assert "those of 02-JAN-2024 are not aligned" in input_note(inputs.notes[-1])


@pytest.mark.parametrize("days", [[1, 1, 1, 1], [0, 0, 0, 0]])
def test_samples_of_one_day_or_of_none_are_one_batch(folder, days):
    inputs = read_inputs(four_tubes(folder, days, COLONIES), strict=True)
    assert batches(inputs) == [""] * 4
    assert counts(inputs) == pytest.approx([200 / 1.2, 100 / 1.2, 40 / 1.2, 20 / 1.2])


@pytest.mark.parametrize(("sheet", "strict"), [(COLONIES, True), (REFERENCES, False)])
def test_an_undated_tube_among_dated_ones_gets_a_question(folder, sheet, strict):
    with pytest.raises(InputError, match=r"No date is recorded in d\.fcs.*Add a batch column"):
        read_inputs(four_tubes(folder, [1, 1, 2, 0], sheet), strict=strict)


@pytest.mark.parametrize("day", [0, None])
def test_a_control_of_unknown_date_serves_no_day(folder, day):
    inputs = read_inputs(four_tubes(folder, [1, 1, day, day], COLONIES))
    assert counts(inputs) == [100, 50, None, None]
    assert inputs.notes == (notes.ColoniesWithoutBatch(("c.fcs", "d.fcs")),)


def test_undated_tubes_are_not_held_out_as_a_day_of_their_own(folder):
    four_tubes(folder, [1, 1, 0, 0], "")
    inputs = read_inputs(folder.root, strict=True)
    assert batches(inputs) == [""] * 4
    assert inputs.notes == (notes.UndatedSamples(("c.fcs", "d.fcs")),)


def test_a_reference_that_cannot_be_read_stops_a_sheet_of_several_days(folder):
    with pytest.raises(InputError, match=r"The reference a\.fcs has no known date.*a\.fcs was not found"):
        read_inputs(four_tubes(folder, [None, 1, 2, 2], REFERENCES))


def test_each_well_of_a_plate_file_has_its_own_date(folder):
    plate = folder.plate("plate.fcs", {"A1": (1, 0), "A2": (1, 0), "B1": (2, 0), "B2": (2, 0)})
    rows = "plate.fcs,A1,live,200\nplate.fcs,A2,,100\nplate.fcs,B1,live,40\nplate.fcs,B2,,20\n"
    assert counts(read_inputs(folder.write("sheet.csv", f"file,well,control,colonies\n{rows}"))) == [100, 50, 100, 50]
    whole = read_inputs(plate, strict=True)
    assert [entry.open_one().date for entry in whole.entries] == batches(whole)


def test_a_sheets_controls_serve_only_its_own_tubes(folder):
    four_tubes(folder, [1, 1, 1, 1], "")
    first = folder.write("one.csv", "file,control,colonies\na.fcs,live,200\nb.fcs,,100\n")
    second = folder.write("two.csv", "file,control,colonies\nc.fcs,live,40\nd.fcs,,20\n")
    assert counts(read_inputs([first, second], strict=True)) == [100, 50, 100, 50]


def test_a_sheets_reference_serves_only_its_own_tubes(folder):
    four_tubes(folder, [1, 1, 1, 1], "")
    first = folder.write("one.csv", "file,reference\na.fcs,yes\nb.fcs,\n")
    second = folder.write("two.csv", "file\nc.fcs\n")
    inputs = read_inputs([first, second, folder.root / "d.fcs"])
    assert batches(inputs) == ["one.csv", "one.csv", "two.csv", ""]
    assert inputs.notes == (notes.ReferenceServesItsSheet(("a.fcs",)),)


def test_no_file_is_opened_where_batches_do_not_matter(folder, data_sets_read):
    sheet = four_tubes(folder, [1, 1, 2, 2], "file,colonies,cells_plated\na.fcs,30,300\nb.fcs,0,\n")
    assert counts(read_inputs([sheet, folder.root])) == [10, 0, None, None]
    assert not data_sets_read


def test_undated_days_in_folders_of_their_own_are_not_pooled(tmp_path):
    lines = ["file,control,colonies"]
    for name, cells in {"d1/a": "live,200", "d1/b": ",100", "d2/a": "live,40", "d2/b": ",20"}.items():
        tube(tmp_path / f"{name}.fcs", keywords={}, events=10)
        lines.append(f"{name}.fcs,{cells}")
    (tmp_path / "s.csv").write_text("\n".join(lines))
    inputs = read_inputs(tmp_path / "s.csv")
    assert [entry.cfu for entry in inputs.entries] == [None] * 4
    assert [note.code for note in inputs.notes] == ["colonies_without_batch"]
    with pytest.raises(InputError, match="Add a batch column"):
        read_inputs(tmp_path / "s.csv", strict=True)
