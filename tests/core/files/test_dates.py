import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import fcs_bytes
from scattergate.files.dates import canonical_date
from scattergate.files.inputs import open_sample

SPELLINGS = ["%d-%b-%Y", "%d-%b-%y", "%d %b %Y ", "%Y-%b-%d", "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%B %d, %Y", "%d%b%Y"]
TIMES = ["", "T23:59:00+02:00", " 9:05:00"]


@given(
    st.dates(datetime.date(1985, 1, 1), datetime.date(2060, 1, 1)), st.sampled_from(SPELLINGS), st.sampled_from(TIMES)
)
def test_each_spelling_of_a_day_gives_the_standards_form(day, spelling, time):
    assert canonical_date(day.strftime(spelling).strip() + time) == day.strftime("%d-%b-%Y").upper()


@pytest.mark.parametrize("text", ["14/02/2024", "2/14/2024", "14.2.2024"])
def test_a_date_in_numbers_is_read_where_only_one_order_fits(text):
    assert canonical_date(text) == "14-FEB-2024"


@pytest.mark.parametrize("text", ["01/02/2024", "14-02-24", "31-Feb-2024", "day 3", "3 marker 12", ""])
def test_an_ambiguous_or_unknown_date_stays_as_it_is(text):
    assert canonical_date(text) == text.upper()


@pytest.mark.parametrize(
    ("keywords", "date"),
    [
        ({"$BEGINDATETIME": "2000-01-09T10:00:00Z"}, "09-JAN-2000"),
        ({"$DATE": "NA", "$BEGINDATETIME": "2000-01-09T10:00:00"}, "09-JAN-2000"),
        ({"$DATE": "2013-Jul-19"}, "19-JUL-2013"),
        ({"$DATE": "NA"}, ""),
    ],
)
def test_a_samples_date_comes_from_either_keyword(tmp_path, keywords, date):
    (tmp_path / "a.fcs").write_bytes(fcs_bytes(bytes(4), [16, 16], text=keywords))
    assert open_sample(tmp_path / "a.fcs").date == date
