import numpy as np
import pytest

from helpers import fcs_bytes
from scattergate import InputError
from scattergate.files.inputs import open_sample

VALUES = np.arange(257, 457, dtype="<u2")
CHECKSUM = b"00000000"


def shifted(first, last, gap=0, **keywords):
    """A file whose HEADER and TEXT agree on offsets that are this far from the truth."""
    start = 2048 + gap
    stated = {"$BEGINDATA": start + first, "$ENDDATA": start + VALUES.nbytes - 1 + last}
    return fcs_bytes(VALUES.tobytes(), [16, 16], text=stated | keywords, header=(first, last), gap=gap)


def values_of(content, tmp_path):
    (tmp_path / "a.fcs").write_bytes(content)
    return open_sample(tmp_path / "a.fcs").events(["FSC-A", "SSC-A"]).ravel().tolist()


@pytest.mark.parametrize(
    "content",
    [shifted(1, 0) + CHECKSUM, shifted(-1, 0, gap=64), shifted(4, 4) + CHECKSUM, shifted(0, 1) + CHECKSUM],
    ids=["start too high", "start too low", "both too high", "end too high"],
)
def test_a_span_of_about_the_right_size_is_not_read_shifted(content, tmp_path):
    assert values_of(content, tmp_path) == VALUES.tolist()


@pytest.mark.parametrize(("last", "tail"), [(192, bytes(192)), (2, b"")])
def test_ten_bits_in_whole_bytes_are_read_under_a_wrong_end(last, tail, tmp_path):
    content = shifted(0, last, **{"$P1B": 10, "$P2B": 10, "$P1R": 1024, "$P2R": 1024}) + tail
    assert values_of(content, tmp_path) == VALUES.tolist()


def test_a_cut_file_does_not_borrow_events_from_one_that_was_joined_on(tmp_path):
    with pytest.raises(InputError, match="another file starts"):
        values_of(shifted(0, 0)[:-200] + shifted(0, 0), tmp_path)
