import pytest
import torch

from wavelens.errors import BadFileError
from wavelens.models.storage import CARD, WEIGHTS, StoredModel


@pytest.fixture
def folder(tmp_path):
    StoredModel({"task": "demo"}, {"bias": torch.tensor([1.5])}).save(tmp_path)
    return tmp_path


def test_a_model_comes_back_as_saved(folder):
    model = StoredModel.load(folder)
    assert (model.card, model.weights["bias"].item()) == ({"task": "demo"}, 1.5)


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / CARD).write_text('{"format_version": 99}')
    with pytest.raises(BadFileError, match="Upgrade"):
        StoredModel.load(folder)


def test_pickled_weights_are_refused(folder):
    torch.save({"bias": torch.ones(1)}, folder / WEIGHTS)
    with pytest.raises(BadFileError, match="not a whole wavelens model"):
        StoredModel.load(folder)
