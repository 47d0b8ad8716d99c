import csv
import errno
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import files_in
from scattergate import InputError
from scattergate.files import output


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_files_appear_whole_or_not_at_all(tmp_path, failure):
    class Failing(dict):
        def items(self):
            yield from super().items()
            raise failure

    (tmp_path / "old").write_text("kept")
    with pytest.raises(type(failure)):
        output.write_files(Failing({tmp_path / "old": b"new", tmp_path / "other": b"new"}), force=True)
    assert files_in(tmp_path) == {"old": b"kept"}


def test_a_file_is_replaced_only_by_force(tmp_path):
    output.write_files({tmp_path / "a": b"first"})
    with pytest.raises(InputError, match=r"already exists.*force=True"):
        output.write_files({tmp_path / "b": b"second", tmp_path / "a": b"second"})
    assert files_in(tmp_path) == {"a": b"first"}
    output.write_files({tmp_path / "a": b"second"}, force=True)
    assert files_in(tmp_path) == {"a": b"second"}


@given(st.lists(st.text('abµΔβ é,"', min_size=1), min_size=1))
def test_excel_reads_our_csv_as_it_was_written(names):
    content = output.csv_bytes([{"strain": name} for name in names])
    # Excel takes a file for UTF-8 only after the mark, and otherwise for its own code page.
    text = content[3:].decode() if content.startswith(b"\xef\xbb\xbf") else content.decode("cp1252")
    assert [row["strain"] for row in csv.DictReader(io.StringIO(text))] == names


def test_plain_ascii_starts_with_its_first_heading():
    assert output.csv_bytes([{"file": "a.fcs", "dose": None}]) == b"file,dose\r\na.fcs,\r\n"
