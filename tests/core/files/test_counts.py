import pytest

from scattergate.files.inputs import read_inputs
from scattergate.files.notes import ColoniesWithoutControl


def read(folder, header, rows):
    lines = [f"file,control,colonies,{header}"]
    for number, row in enumerate(rows):
        lines.append(f"{folder.fcs(f'{number}.fcs').name},{row}")
    return read_inputs(folder.write("sheet.csv", "\n".join(lines)))


def test_counts_are_derived_against_the_control_of_their_own_time(folder):
    rows = ["live,100,1000,,1 h", "live,200,1000,,6 h", ",500,100,,60 min", ",100,1000,,6h", ",30,,300,6 h"]
    inputs = read(folder, "dilution,cells_plated,time", [*rows, ",30,1000,,6 min"])
    assert [entry.cfu for entry in inputs.entries] == [100, 100, 50, 50, 10, None]
    assert inputs.notes == (ColoniesWithoutControl(("5.fcs",)),)


@pytest.mark.parametrize(
    ("header", "rows", "count"),
    [
        ("strain", ["live,200,WT", "live,40,hog1", ",20,hog1"], 50),
        ("dose", ["live,150,0", "live,50,", ",20,10"], 20),
        ("dye", ["live,100,PI", "live,100,none", ",20,PI"], 20),
        ("dilution", ["live,100,1000", ",20,"], None),
        ("dilution", ["live,100,1000", "live,100,", ",20,1000"], None),
    ],
)
def test_a_tube_is_compared_only_with_controls_like_it(folder, header, rows, count):
    assert read(folder, header, rows).entries[-1].cfu == count
