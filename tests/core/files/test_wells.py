import pickle

import pytest

from scattergate import InputError
from scattergate.files import wells
from scattergate.files.inputs import open_sample, read_inputs


def value_of(sample):
    return sample.events(["FSC-A"]).item()


def test_a_plate_file_is_one_sample_a_well(folder):
    plate = folder.plate("plate.FCS", {"A01": (1, 5), "B02": (1, 7)})
    (entry,) = read_inputs(plate).entries
    assert [sample.name for sample in entry.open()] == ["plate.FCS#A01", "plate.FCS#B02"]
    assert value_of(open_sample(folder.write("sheet.csv", "file,well\nplate.fcs,b2\n"))) == 7


@pytest.mark.parametrize("strict", [False, True])
def test_a_sheet_of_384_wells_reads_each_wells_keywords_twice_at_most(folder, data_sets_read, strict):
    names = [f"{chr(ord('A') + index // 24)}{index % 24 + 1}" for index in range(384)]
    folder.plate("plate.fcs", {name: (1, index) for index, name in enumerate(names)})
    sheet = folder.write("sheet.csv", "file,well\n" + "".join(f"plate.fcs,{name}\n" for name in names))
    # A worker process gets each entry by itself, as a pickle.
    sent = [pickle.loads(pickle.dumps(entry)) for entry in read_inputs(sheet, strict=strict).entries]
    assert [value_of(entry.open_one()) for entry in sent] == list(range(384))
    assert len(data_sets_read) <= 2 * 384


@pytest.mark.parametrize("has_coarse_times", [False, True])
def test_a_plate_file_that_changes_is_read_as_it_is_now(folder, monkeypatch, has_coarse_times):
    if has_coarse_times:
        monkeypatch.setattr(wells, "file_stamp", lambda path: wells.FileStamp(0, 0, 0))
    folder.plate("plate.fcs", {"A1": (1, 1), "A2": (1, 2)})
    first, second = read_inputs(folder.write("sheet.csv", "file,well\nplate.fcs,A1\nplate.fcs,A2\n")).entries
    folder.plate("plate.fcs", {"A2": (1, 20), "A1": (1, 10)})
    assert (value_of(first.open_one()), value_of(second.open_one())) == (10, 20)
    folder.plate("plate.fcs", {"A1": (1, 100)})
    with pytest.raises(InputError, match="has no well A2"):
        second.open()


def test_one_sample_is_not_reported_as_several_wells(folder):
    folder.fcs("a.fcs")
    with pytest.raises(InputError, match="holds one sample, but is listed for 2 wells"):
        read_inputs(folder.write("sheet.csv", "file,well\na.fcs,A1\na.fcs,A2\n"))
