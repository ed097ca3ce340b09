import pytest

from wavelens.buoy.labels import read_labels
from wavelens.buoy.settings import BuoySettings


class Reader:
    """Saves content as buoy files and reads them back."""

    def __init__(self, folder):
        self.folder = folder

    def save(self, content, name="buoy.csv"):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def __call__(self, *contents, name="buoy.csv", **settings):
        paths = [self.save(content, f"{n}{name}") for n, content in enumerate(contents)]
        return read_labels(paths, BuoySettings(**settings))

    def labels(self, *contents, **options):
        labels, faults = self(*contents, **options)
        assert faults == []
        return labels

    def times(self, content, **options):
        return self.labels(content, **options)["time"].dt.strftime("%Y-%m-%d %H:%M").tolist()

    def refusal(self, content, **options):
        labels, (fault,) = self(content, **options)
        assert labels.empty
        assert "\n" not in str(fault)
        return str(fault)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("buoy"))
