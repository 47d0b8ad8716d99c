import flowkit
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import fcs_bytes, text_pairs
from scattergate.files.fcs.write import AnnotatedCopy, Derived
from scattergate.files.inputs import open_sample

FLOATS = np.array([1500.5, -3, 70_000, 9], "<f4").tobytes()
FLOWCORE = {"transformation": "custom"} | {
    "flowCore_$P1Rmin": 0,
    "flowCore_$P1Rmax": 262_143,
    "flowCore_$P2Rmin": -111,
    "flowCore_$P2Rmax": 262_143,
}


def annotate(source, names=("P_live",), p_live=0.25, threshold=0.5):
    def compute(block):
        return np.ones((len(block), len(names)), np.float32) * np.float32(p_live).reshape(-1, 1)

    copy = AnnotatedCopy(open_sample(source), Derived(names, compute, threshold))
    path = source.with_stem(f"{source.stem}-copy")
    copy.write(path)
    return copy, path


def keywords_of(path):
    return {key.decode(): value.decode() for key, value in text_pairs(path) if key.strip()}


def stored_values(path):
    """What a reader sees that applies no keyword to the numbers."""
    content = path.read_bytes()
    keywords = keywords_of(path)
    order = "<" if keywords["$BYTEORD"] == "1,2,3,4" else ">"
    dtype = order + {"F": "f4", "D": "f8"}[keywords["$DATATYPE"]]
    data = content[int(content[26:34]) : int(content[34:42]) + 1]
    return np.frombuffer(data, dtype).reshape(-1, int(keywords["$PAR"])).astype(float)


@given(st.sampled_from([8, 16, 24, 32]), st.floats(2**-10, 1), st.sampled_from(["1,2", "4,3,2,1"]))
def test_an_integer_files_p_live_has_the_same_members_without_any_keyword(tmp_path_factory, bits, threshold, order):
    source = tmp_path_factory.mktemp("integers") / "a.fcs"
    source.write_bytes(fcs_bytes(bytes(range(bits // 8 * 8)), [bits] * 2, order=order))
    edge = np.float32(threshold)
    p_live = [0, np.nextafter(edge, np.float32(0)), edge, 1]
    _, path = annotate(source, p_live=p_live, threshold=threshold)
    stored = stored_values(path)[:, 2]
    assert (stored >= threshold).tolist() == [False, False, True, True]
    assert stored == pytest.approx(p_live, abs=1e-6)
    assert np.array_equal(flowkit.Sample(path).get_events("raw")[:, 2], stored)


@pytest.mark.parametrize(
    ("stored", "keywords", "before_gain", "raw"),
    [
        (0x8000 + 512, {"$P1R": 1024}, 512, 512),
        (512, {"$P1R": 1024, "$P1E": "4,0"}, 100, 100),
        (256, {"$P1R": 1024, "$P1E": "4,0.1"}, 1, 1),
        (1, {"$P1R": 1024, "$P1E": "4,0"}, 10 ** (4 / 1024), 10 ** (4 / 1024)),
        (100, {"$P1R": 1024, "$P1G": 8}, 100, 12.5),
        (2**32 - 1, {}, 2**32 - 1, 2**32 - 1),
        (2**24 + 1, {"$P1R": "NA"}, 2**24 + 1, 2**24 + 1),
    ],
)
def test_an_integer_channel_keeps_its_meaning_with_or_without_gain(folder, stored, keywords, before_gain, raw):
    source = folder.write("a.fcs", fcs_bytes(np.array([stored, 7], "<u4").tobytes(), [32, 32], text=keywords))
    _, path = annotate(source)
    assert stored_values(path)[0, 0] == pytest.approx(before_gain, rel=1e-14)
    assert flowkit.Sample(path).get_events("raw")[0, 0] == pytest.approx(raw, rel=1e-14)
    assert float(keywords_of(path)["$P1R"]) > before_gain
    assert keywords_of(path)["$ORIGINALITY"] == "DataModified"


@pytest.mark.parametrize("keywords", [{"$P1E": "4.5,1"}, {"$P1R": "NA"}])
def test_faulty_keywords_of_floats_are_mended_for_other_readers(folder, keywords):
    _, path = annotate(folder.write("a.fcs", fcs_bytes(FLOATS, [32, 32], kind="F", text=keywords)))
    assert flowkit.Sample(path).get_events("raw")[:, 0].tolist() == [1500.5, 70_000]
    assert float(keywords_of(path)["$P1R"]) > 70_000


def test_a_copy_of_floats_is_marked_as_appended_with_a_range_that_reaches_1(folder):
    marks = {"$ORIGINALITY": "Original", "$LAST_MODIFIED": "19-JUL-2013 13:09:13"}
    _, path = annotate(folder.write("a.fcs", fcs_bytes(FLOATS, [32, 32], kind="F", text=marks)))
    keywords = keywords_of(path)
    assert (keywords["$ORIGINALITY"], keywords["$LAST_MODIFIER"], keywords["$P3R"]) == ("Appended", "scattergate", "2")
    assert "$LAST_MODIFIED" not in keywords


def test_flowcore_has_a_range_for_each_channel_and_for_no_other(folder):
    source = folder.write("a.fcs", fcs_bytes(FLOATS, [32, 32], kind="F", text=FLOWCORE))
    _, three = annotate(source, ["P_live", "P_dead", "P_call"])
    _, one = annotate(three)
    assert keywords_of(three)["flowCore_$P5Rmax"] == "1"
    ranges = {key: value for key, value in keywords_of(one).items() if key.startswith("flowCore")}
    assert len(ranges) == 6
    assert (ranges["flowCore_$P2Rmin"], ranges["flowCore_$P3Rmin"], ranges["flowCore_$P3Rmax"]) == ("-111", "0", "1")


def test_changes_and_removed_turn_the_old_keywords_into_the_new(folder):
    keywords = {"$P1E": "4,0", "$P3G": 5, "$P3S": "CD4", "SPILL": "1,FSC-A,1", "$LAST_MODIFIED": "once"} | FLOWCORE
    source = folder.write("a.fcs", fcs_bytes(bytes(8), [16, 16], order="1,2", text=keywords))
    copy, path = annotate(source)
    kept = {key: value for key, value in keywords_of(source).items() if key not in copy.removed}
    assert kept | copy.changes == keywords_of(path)
    assert (copy.changes["$P3G"], copy.changes["$P3S"]) == ("1", "P_live")
