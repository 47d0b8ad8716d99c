from hypothesis import given
from hypothesis import strategies as st

from scattergate.files.fcs.text import Text


@given(
    st.dictionaries(st.from_regex(r"[A-Z$]{1,6}", fullmatch=True), st.text(min_size=1), max_size=5),
    st.sampled_from("/|\\\f"),
)
def test_keywords_survive_any_delimiter_in_their_values(values, delimiter):
    values = {key.replace("$", "") + str(number): value for number, (key, value) in enumerate(values.items())}
    written = bytes(Text(delimiter.encode()).with_values(values))
    assert Text.parse(written).keywords() == {key.lower(): value for key, value in values.items()}
