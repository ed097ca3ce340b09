import pytest
import torch

from wavelens.models.spt import Attention, SpectralPointTransformer


def test_the_papers_size_has_its_parameter_count():
    network = SpectralPointTransformer(features=5, heads=8, width=128, blocks=2)
    assert sum(each.numel() for each in network.parameters()) == 701_057


@pytest.mark.parametrize("switches", [{}, {"offset_attention": True}, {"qk_norm": False}])
def test_the_order_of_the_points_does_not_matter(switches):
    torch.manual_seed(0)
    network = SpectralPointTransformer(5, 4, 32, 2, **switches).eval()
    points = torch.randn(3, 50, 5)
    torch.testing.assert_close(network(points[:, torch.randperm(50)]), network(points))
    assert not torch.allclose(network(points.flip(-1)), network(points))


def test_attention_equals_the_papers_equations():
    torch.manual_seed(0)
    attention, points = Attention(width=12, heads=3, qk_norm=True), torch.randn(1, 7, 12)
    heads = []
    for q, k, v in zip(
        *(m.split(4, -1) for m in attention.project(points[0]).split(12, -1)), strict=True
    ):
        q, k = (each / each.square().mean(-1, keepdim=True).sqrt() for each in (q, k))
        heads.append((q @ k.T / 4**0.5).softmax(-1) @ v)
    expected = attention.merge(torch.cat(heads, -1))
    torch.testing.assert_close(attention(points)[0], expected, atol=1e-4, rtol=1e-4)
