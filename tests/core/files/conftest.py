import numpy as np
import pytest

from helpers import fcs_bytes
from scattergate.files.fcs.read import FcsSample


class Folder:
    """Writes tiny inputs. An FCS data set has one event, whose FSC-A tells it from the others."""

    def __init__(self, root):
        self.root = root

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def fcs(self, name, day=1, value=0):
        return self.write(name, self._data_set(day, value, {}))

    def plate(self, name, wells):
        """`wells` gives each well's day and value."""
        size = len(self._data_set(1, 0, {}))
        content = []
        for position, (well, (day, value)) in enumerate(wells.items(), 1):
            step = size if position < len(wells) else 0
            content.append(self._data_set(day, value, {"$WELLID": well, "$NEXTDATA": step}))
        return self.write(name, b"".join(content))

    def _data_set(self, day, value, keywords):
        if day:
            keywords = keywords | {"$DATE": f"{day:02d}-Jan-2024"}
        return fcs_bytes(np.array([value, 1], "<u2").tobytes(), [16, 16], text=keywords)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def data_sets_read(monkeypatch):
    """The offsets of the data sets whose keywords have been read."""
    bases = []
    read = FcsSample.__init__

    def counting(sample, path, name, file, base):
        bases.append(base)
        read(sample, path, name, file, base)

    monkeypatch.setattr(FcsSample, "__init__", counting)
    return bases
