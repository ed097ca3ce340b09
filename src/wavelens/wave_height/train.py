"""Fit SPT to labelled records, and calibrate its intervals."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import torch

from wavelens.arrays import Array
from wavelens.evaluation.intervals import conformal_width
from wavelens.models.storage import StoredModel
from wavelens.radar.extraction import Record
from wavelens.radar.formats.source import Station
from wavelens.radar.sequence import Grid
from wavelens.radar.settings import ExtractSettings
from wavelens.training.devices import pick_device
from wavelens.training.loop import UNWATCHED, Epoch, Watch, fit
from wavelens.training.splits import folds_of
from wavelens.wave_height.law import subsets
from wavelens.wave_height.model import WATCHED, watched_values
from wavelens.wave_height.network import MOST_ZONES, HeightNetwork
from wavelens.wave_height.objective import HeightObjective
from wavelens.wave_height.pretraining import RECORDINGS, simulated_records
from wavelens.wave_height.settings import Settings
from wavelens.wave_height.snr import calibrate_snr
from wavelens.wave_height.tokens import Tokens, recordings_of


def objective_of(records: Sequence[Record], settings: Settings, depth_m: float) -> HeightObjective:
    device = pick_device()
    block, split = (np.array([record[name] for record in records]) for name in ("block", "split"))
    return HeightObjective(
        Tokens.of(records, settings, depth_m).to(device),
        recordings_of(records).to(device),
        torch.tensor([record["hs"] for record in records], dtype=torch.float32, device=device),
        torch.tensor(folds_of(block, split, settings.members), device=device),
        settings,
    )


def train(
    records: Sequence[Record],
    settings: Settings,
    station: Station,
    extract: ExtractSettings,
    watch: Watch = UNWATCHED,
) -> tuple[StoredModel, list[Epoch]]:
    """Each record has its label under `hs`, its `block`, and a `split` of train or validation."""
    objective = objective_of(records, settings, station.site.depth_m)
    if settings.linear_law and len(objective.recordings) < settings.pretrain_below:
        objective = replace(objective, pretrained=_pretrained(records, settings, station, extract))
    network, history = fit(objective.build, objective, settings, objective.hs.device, watch)
    assert isinstance(network, HeightNetwork)

    hs = [record["hs"] for record in records]
    blocks = np.array([record["block"] for record in records])
    watched = np.array([watched_values(record) for record in records])
    places = {(round(each["east_m"]), round(each["north_m"])): each for each in records}
    card = {
        "task": "wave_height",
        "simulated": any(record["simulated"] for record in records),
        "settings": asdict(settings),
        "pretrained": objective.pretrained is not None,
        **asdict(station),
        "extract": asdict(extract),
        "grids": [asdict(Grid.of(record)) for record in places.values()],
        "hs_range": [min(hs), max(hs)],
        "hs_mean": float(np.mean(hs)),
        "snr": calibrate_snr(records, station.site.depth_m),
        "interval_widths": _interval_widths(network, objective, blocks),
        "watched_ranges": {
            name: [values.min(), values.max()]
            for name, values in zip(WATCHED, watched.T, strict=True)
        },
    }
    return StoredModel(card, network.state_dict()), history


def _pretrained(
    records: Sequence[Record], settings: Settings, station: Station, extract: ExtractSettings
) -> HeightNetwork | None:
    """A network whose law is that of the simulated site, if enough of its seas can be seen."""
    simulated = simulated_records(records, station.site, extract)
    if len({record["time_ms"] for record in simulated}) < RECORDINGS / 3:
        return None
    blocks = [record | {"block": record["time_ms"], "split": "train"} for record in simulated]
    return objective_of(blocks, settings, station.site.depth_m).build()


def _interval_widths(
    network: HeightNetwork, objective: HeightObjective, block: Array
) -> dict[str, list[float]]:
    """For a zone's height and for a recording's, by how many zones were seen, from one up."""
    widths: dict[str, list[float]] = {"zone": [], "recording": []}
    for count in range(1, min(objective.recordings.shape[1], MOST_ZONES) + 1):
        rows, heights, difficulty = objective.held_out(
            network, subsets(objective.recordings, count)
        )
        if not len(rows):
            break
        blocks = len(np.unique(block[rows.cpu().numpy()]))
        zones = [each.cpu().numpy() for each in (heights, objective.hs[rows], difficulty)]
        for kind, (estimated, measured, scale) in {
            "zone": zones,
            "recording": [each.mean(axis=1) for each in zones],
        }.items():
            widths[kind].append(conformal_width(estimated, measured, scale, blocks))
    # Fewer zones never give a narrower interval, whatever chance made of the sample.
    return {kind: [max(each[i:]) for i in range(len(each))] for kind, each in widths.items()}
