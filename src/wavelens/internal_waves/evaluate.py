"""Scoring a model on labelled scenes."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from PIL.Image import Image

from wavelens.errors import WavelensError
from wavelens.evaluation.promotion import Measure, Scores
from wavelens.internal_waves.builtin import load_builtin
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.detector import Detector
from wavelens.internal_waves.metrics import count_pixels, scores
from wavelens.internal_waves.pictures import comparison, write_gallery
from wavelens.internal_waves.splits import side_of
from wavelens.internal_waves.validation import COUNTS, Validator
from wavelens.models.storage import StoredModel

ERROR = "1 - wave IoU"
GALLERY_COLUMNS = 4
# By whether a scene has waves.
METRICS = {True: "wave_iou", False: "false_alarm_share"}


@dataclass(frozen=True)
class Scored:
    counts: Counter[str]
    has_waves: bool
    panel: Image | None


def _scored(
    model: StoredModel, scenes: pd.DataFrame, store: SceneStore, drawn: Collection[str]
) -> Iterator[Scored]:
    """Each scene, with a panel for those that are to be `drawn`."""
    detector = Detector.restore(model)
    for example in store.examples(scenes, model.card["pixel_size_m"]):
        marked, panel = detector.detect(example.contrast).mask, None
        counts, has_waves = count_pixels(marked, example.waves, example.judged), example.waves.any()
        if example.name in drawn:
            metric = METRICS[bool(has_waves)]
            caption = f"{metric} {scores(counts).get(metric, 0):.4f}  {example.name}"
            panel = comparison(example.contrast, marked & example.judged, example.waves, caption)
        yield Scored(counts, bool(has_waves), panel)


def comparison_scores(
    model: StoredModel, scenes: pd.DataFrame, store: SceneStore, picture: Path | None
) -> tuple[dict[str, float], Measure]:
    """The columns of the paper's tables, and the error. The picture's scenes are fixed."""
    if not scenes.wave_share.any():
        raise WavelensError("No test scene has a wave. Name some in internal_waves.test_scenes.")
    drawn = set(scenes.nlargest(GALLERY_COLUMNS, "wave_share").scene) if picture else set()
    scored = list(_scored(model, scenes, store, drawn))
    if picture:
        write_gallery(picture, {"Test scenes": [each.panel for each in scored if each.panel]})
    total = scores(sum((each.counts for each in scored), Counter()))
    others = "crest_f1", "false_alarm_share", *(name for name in total if "paper" in name)
    columns = {"iou": total["wave_iou"]} | {name: total.get(name, math.nan) for name in others}
    pixels = pd.DataFrame([dict(each.counts) for each in scored], scenes.index, COUNTS).fillna(0)
    return columns, _scores(pixels, scenes, model.card["simulated"]).error


def evaluate(
    model: StoredModel, scenes: pd.DataFrame, store: SceneStore, figures: Path | None
) -> dict[str, float]:
    """Scores over all pixels of these rows of the index; and gallery.png, in `figures`."""
    scored = list(_scored(model, scenes, store, set(scenes.scene) if figures else ()))

    def ranked(has_waves: bool) -> list[Image]:
        own = [each for each in scored if each.has_waves == has_waves]
        own.sort(key=lambda each: -scores(each.counts).get(METRICS[has_waves], 0))
        return [each.panel for each in own if each.panel]

    if figures is not None and len(scenes):
        by_iou, by_alarms = ranked(has_waves=True), ranked(has_waves=False)
        kind = "simulated scenes" if scenes["simulated"].all() else "scenes"
        best = min(GALLERY_COLUMNS, (len(by_iou) + 1) // 2)
        rows = {
            f"Best {kind}": by_iou[:best],
            f"Worst {kind}": by_iou[best:][::-1][:GALLERY_COLUMNS],
            f"Worst wave-free {kind}": by_alarms[:GALLERY_COLUMNS],
        }
        write_gallery(figures / "gallery.png", rows)
    return scores(sum((each.counts for each in scored), Counter()))


def unlearnt_tests(model: StoredModel, scenes: pd.DataFrame) -> pd.DataFrame:
    """The test scenes, but for any that the model has learnt."""
    tests = scenes[
        (scenes.split == "test") & ~scenes.digest.isin(model.card.get("learnt_tests", []))
    ]
    # Models of format 1 were split by each scene's own name.
    return tests[tests.scene.map(side_of) == "test"] if model.format_version == 1 else tests


def score(model: StoredModel, scenes: pd.DataFrame, store: SceneStore) -> Scores:
    """The errors that promotion goes by, of a model and of the built-in one.

    They are measured on the test scenes, and on those that training cross-validated.
    """
    validator = Validator.of(scenes, store)

    def counts_of(model: StoredModel, rows: pd.DataFrame) -> pd.DataFrame:
        return validator.counts(Detector.restore(model), rows, model.card["pixel_size_m"])

    out_of_fold = model.card.get("out_of_fold", {})
    validated = scenes.digest[scenes.digest.isin(out_of_fold)]
    tests = unlearnt_tests(model, scenes.drop(validated.index))
    recalled = pd.DataFrame(map(out_of_fold.get, validated), validated.index, COUNTS, float)
    counts = pd.concat([recalled, counts_of(model, tests)])
    judged = scenes.loc[counts.index]
    builtin = _scores(counts_of(load_builtin(), judged), judged, simulated=True)
    return replace(_scores(counts, judged, model.card["simulated"]), builtin=builtin)


def _scores(pixels: pd.DataFrame, scenes: pd.DataFrame, simulated: bool) -> Scores:
    """An acquisition is a block."""

    def measure(name: str, loss: pd.Series, weight: pd.Series) -> Measure:
        parts = pd.DataFrame({"block": scenes.acquisition, "loss": loss, "weight": weight})
        return Measure(name, parts.dropna().rename(scenes.scene))

    waves, calm = pixels.tp + pixels.fn, pixels[pixels.wave_free > 0]
    return Scores(
        error=measure(ERROR, pixels.fp + pixels.fn, waves + pixels.fp),
        baseline=measure("marking nothing", waves, waves),
        guarded=measure("false alarms", calm.false_alarms, calm.wave_free),
        simulated=simulated,
    )
