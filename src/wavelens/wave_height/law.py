"""The linear law under SPT: a ridge regression of log height on a recording's context.

Height goes as a power of what the radar sees, so this law carries on into storms beyond the
labels, where a network alone would level off.
"""

import torch
from torch import Tensor

from wavelens.wave_height.network import MOST_ZONES, HeightNetwork
from wavelens.wave_height.tokens import ABSENT, Tokens

PENALTIES = (0.1, 0.3, 1, 3, 10, 30, 100, 300)
STANDARD_ERRORS = 2
LEVERAGE_PENALTY = 10.0


def subsets(recordings: Tensor, count: int) -> Tensor:
    """Runs of `count` neighbouring zones, from each recording that has as many."""
    zones = (recordings != ABSENT).sum(dim=1)
    turns = torch.arange(recordings.shape[1], device=recordings.device)
    places = (turns[:, None] + turns[:count]) % zones[:, None, None]
    wanted = turns < torch.where(zones == count, 1, zones * (zones > count))[:, None]
    return recordings.gather(1, places.flatten(1)).view_as(places)[wanted]


def fit_law(
    network: HeightNetwork,
    tokens: Tokens,
    recordings: Tensor,
    hs: Tensor,
    fold: Tensor,
    pretrained: HeightNetwork | None = None,
) -> None:
    """Each member's law leaves out its fold. The folds left out choose the penalty, and whether
    it pulls the weights toward a pretrained law's or toward zero."""
    members = torch.arange(len(network.members), device=hs.device)[:, None]
    for count in range(1, min(recordings.shape[1], MOST_ZONES) + 1):
        rows = subsets(recordings, count)
        x = network.terms(tokens.context[rows], rows != ABSENT).flatten(0, 1).double()
        rows = rows.flatten()
        y, held_out = hs[rows].double().log(), fold[rows] == members
        once = len(rows.unique()) / len(rows)  # a sequence is in several subsets
        priors = [x.new_zeros(x.shape[1])]
        if pretrained:
            priors.append(_rescaled(pretrained, network, count).double())
        # By height, so that the few storms are not traded for the many calms.
        law = _ridge(x, y, once * hs[rows] / hs.mean(), held_out, priors)
        network.law[:, count - 1 :] = law[:, None]
        network.leverage[:, count - 1 :] = _leverage(x, once / count * ~held_out)[:, None]


def _rescaled(pretrained: HeightNetwork, network: HeightNetwork, count: int) -> Tensor:
    """Its weights for the other network's terms. The constant is always fitted afresh."""
    ratio = (network.spread / pretrained.spread)[network.own :]
    ratios = [ratio] * (1 + network.settings.across_zones) + [ratio.new_zeros(1)]
    return pretrained.law[:, count - 1].mean(dim=0) * torch.cat(ratios)


def _grams(x: Tensor, weights: Tensor, right: Tensor) -> Tensor:
    return torch.stack([(x.T * weight) @ right for weight in weights])


def _ridge(x: Tensor, y: Tensor, weight: Tensor, held_out: Tensor, priors: list[Tensor]) -> Tensor:
    """(member, term) weights. The last term is the constant, which goes unpenalised."""
    grams, pulls = (_grams(x, weight * ~held_out, right) for right in (x, y))
    penalised = torch.eye(x.shape[1], device=x.device)
    penalised[-1, -1] = 1e-6
    laws: list[Tensor] = [
        prior + torch.linalg.solve(grams + penalty * penalised, pulls - grams @ prior)
        for prior in reversed(priors)
        for penalty in reversed(PENALTIES)
    ]
    errors = [float(((law @ x.T - y).abs() * weight * held_out).sum()) for law in laws]
    allowed = min(errors)
    if len(priors) > 1:  # few labels cannot judge storms: keep as near the prior as they allow
        allowed *= 1 + STANDARD_ERRORS / float((weight * held_out).sum() + 1) ** 0.5
    return next(law for law, error in zip(laws, errors, strict=True) if not error > allowed)


def _leverage(x: Tensor, weights: Tensor) -> Tensor:
    """For each member, the quadratic form of how far terms lie from those that it learnt."""
    prior = LEVERAGE_PENALTY * torch.eye(x.shape[1], device=x.device)
    forms: Tensor = torch.linalg.inv(_grams(x, weights, x) + prior)
    return forms / (x @ forms.mean(dim=0) * x).sum(dim=1).median()
