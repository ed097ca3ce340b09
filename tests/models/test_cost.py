import torch

from wavelens.models.cost import Cost, cost_of
from wavelens.models.spt import Attention


def test_attention_costs_what_its_products_do():
    attention, points, width = Attention(8, heads=2, qk_norm=True), 100, 8
    multiply_adds = 4 * points * width**2 + 2 * points**2 * width
    cost = cost_of(lambda: attention(torch.ones(1, points, width)))
    assert cost == Cost(4 * width**2, 2 * multiply_adds)
