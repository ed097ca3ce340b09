from copy import deepcopy

import pytest
import torch
from torch import nn

from wavelens.training.muon import Muon, orthogonalise
from wavelens.training.recipe import Recipe


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_orthogonalising_evens_out_the_singular_values(shape):
    torch.manual_seed(0)
    u, _, v = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    skewed = u @ torch.diag(torch.logspace(0, 2, 6)) @ v
    torch.testing.assert_close(u.T @ orthogonalise(skewed) @ v.T, torch.eye(6), atol=0.35, rtol=0)


def test_it_recovers_a_known_convolution():
    torch.manual_seed(0)
    truth, network = nn.Conv2d(3, 4, 3), nn.Conv2d(3, 4, 3)
    optimiser = Muon(network, Recipe(epochs=1, batch_size=1, learning_rate=0.02))
    for step in range(150):
        optimiser.param_groups[0]["lr"] = 0.03 * (1 - step / 150)
        images = torch.randn(8, 3, 8, 8)
        optimiser.zero_grad()
        (network(images) - truth(images).detach()).square().mean().backward()
        optimiser.step()
    torch.testing.assert_close(network.state_dict(), truth.state_dict(), atol=0.01, rtol=0)


def test_its_state_carries_a_training_on():
    def step(network, optimiser):
        optimiser.zero_grad()
        network(torch.ones(2, 3, 5, 5)).square().mean().backward()
        optimiser.step()

    recipe, network = Recipe(epochs=1, batch_size=1, learning_rate=0.02), nn.Conv2d(3, 4, 3)
    step(network, optimiser := Muon(network, recipe))
    twin = deepcopy(network)
    (resumed := Muon(twin, recipe)).load_state_dict(deepcopy(optimiser.state_dict()))
    step(network, optimiser)
    step(twin, resumed)
    torch.testing.assert_close(twin.state_dict(), network.state_dict(), atol=0, rtol=0)
