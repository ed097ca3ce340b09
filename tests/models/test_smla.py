from dataclasses import asdict

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.utils.flop_counter import FlopCounterMode

from wavelens.internal_waves.network import build_network, for_inference
from wavelens.internal_waves.settings import ARCHITECTURE, PRESETS
from wavelens.models.smla import (
    SMLA,
    STATE_TOKENS,
    ShuffledTransposed,
    StateSpaceMixer,
    linear_attention,
)


def cost(**switches):
    """Millions of parameters and billions of multiply-adds at 256 x 256."""
    with FakeTensorMode(), FlopCounterMode(display=False) as counter:
        network = SMLA(
            **{name: getattr(PRESETS["paper"], name) for name in ARCHITECTURE} | switches
        )
        network(torch.zeros(1, 1, 256, 256))
    return sum(p.numel() for p in network.parameters()) / 1e6, counter.get_total_flops() / 2e9


def attention_inputs(length):
    torch.manual_seed(0)
    x, m = torch.randn(2, length, 3, 5), torch.rand(2, length, 3)
    return x, torch.randn(2, length, 4), torch.randn(2, length, 4), m


def test_paper_preset_and_its_ablations_cost_what_table_2_says():
    whole, without_fas = cost(), cost(fas=False)
    assert whole == pytest.approx((32.10, 8.77), rel=0.03)
    assert without_fas == pytest.approx((32.00, 8.08), rel=0.03)
    assert cost(ssm_la=False)[0] == pytest.approx(26.59, rel=0.03)


def test_linear_attention_equals_its_quadratic_form():
    x, b, c, m = attention_inputs(STATE_TOKENS)
    scores = torch.einsum("bin,bjn,bjh->bhij", c, b, m)  # every token against every other
    expected = torch.einsum("bhij,bjhd->bihd", scores, x)
    torch.testing.assert_close(linear_attention(x, b, c, m), expected, atol=1e-4, rtol=1e-4)


def test_the_global_state_does_not_grow_with_the_tile():
    inputs = attention_inputs(10)
    repeated = linear_attention(*(torch.cat([part] * 4, dim=1) for part in inputs))
    torch.testing.assert_close(repeated[:, :10], linear_attention(*inputs), atol=1e-4, rtol=1e-4)


def test_the_first_token_sees_the_last():
    torch.manual_seed(0)
    features = torch.randn(1, 8, 12, 12, requires_grad=True)
    StateSpaceMixer(8, heads=2, state=4)(features)[0, 0, 0, 0].backward()
    assert features.grad[0, :, -1, -1].abs().sum() > 0


@pytest.mark.parametrize(
    "switches", [{}, {"fas": False, "ssm_la": False}, {"decoder_widths": (8, 8, 4), "dense": False}]
)
def test_every_weight_reaches_a_logit_for_each_pixel(switches):
    torch.manual_seed(0)
    network = build_network(asdict(PRESETS["default"]) | switches)
    logits = network(torch.randn(2, 1, 64, 96))
    logits.square().mean().backward()
    assert logits.shape == (2, 1, 64, 96)
    assert [name for name, weight in network.named_parameters() if weight.grad is None] == []


def test_the_fast_inference_path_gives_the_plain_ones_probabilities():
    torch.manual_seed(0)
    network, tiles = build_network(asdict(PRESETS["default"])), torch.randn(2, 1, 64, 96)
    for _ in range(20):  # so that the batch norms have something to fold
        network(3 * tiles + 1)
    plain = network.eval()(tiles).detach()
    assert (for_inference(network)(tiles) - plain).abs().mean() < 0.05 * plain.std()


def test_shuffled_filters_give_the_shuffled_output():
    layer, features = ShuffledTransposed(3, 6), torch.randn(2, 3, 4, 4)
    plain = torch.nn.functional.conv_transpose2d(features, layer.weight, layer.bias, stride=2)
    torch.testing.assert_close(layer(features), torch.nn.ChannelShuffle(2)(plain))
