import numpy as np
import pytest

from scattergate import InputError
from scattergate.files.inputs import open_sample, read_inputs


@pytest.mark.parametrize(
    "content",
    [
        "FSC-A,SSC-A,note\n1200.5,3000,x\n80000,,y\n",
        "Exported events\nFSC-A :: size;ssc.a;note\n1.200,5;3.000;x\n\n80000;NA;y\n",
    ],
)
def test_event_tables_are_read_as_people_save_them(tmp_path, content):
    (tmp_path / "events.csv").write_text(content)
    found = open_sample(tmp_path / "events.csv").events(["FSC-A", "SSC-A"])
    assert np.array_equal(found, [[1200.5, 3000], [80000, np.nan]], equal_nan=True)


def test_an_event_table_names_the_cell_that_is_not_a_number(tmp_path):
    (tmp_path / "events.csv").write_text("FSC-A,SSC-A\n1200.5,3000\nMean,12\n")
    with pytest.raises(InputError, match='row 3: FSC-A is "Mean"'):
        open_sample(tmp_path / "events.csv")


def test_flowjos_channel_values_get_a_question(data):
    path = data / "instruments" / "flowjo_plugin_channel_values.csv"
    with pytest.raises(InputError, match="Is this a FlowJo export in channel values"):
        open_sample(path)
    assert open_sample(read_inputs(path, scale_values=True)).events(["FSC-A"])[0] == 468
