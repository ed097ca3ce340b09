"""Internal waves, on the demo's simulated scenes."""

from argparse import Namespace

from benchmarks import packets, ridge_filter, whole_scene
from benchmarks.timing import seconds_of
from wavelens.cache import Cache
from wavelens.internal_waves.dataset import SceneStore
from wavelens.internal_waves.settings import DEMO_SCENES, PIXEL_SIZE_M, PRESETS
from wavelens.internal_waves.train import train
from wavelens.sar.simulator import simulate_scenes


def main(options: Namespace) -> None:
    raw_sar, folder = options.scratch / "sar", options.model or options.scratch / "smla"
    if not raw_sar.exists():
        simulate_scenes(raw_sar, DEMO_SCENES, 0)
    store = SceneStore(raw_sar, options.scratch / "shards")
    scenes, _ = store.update(PIXEL_SIZE_M, Cache())

    def trained() -> None:
        model, _ = train(scenes, store, PRESETS["default"], None)
        model.card.update(task="internal_waves", simulated=True)
        model.save(folder)

    if not options.model:
        print(f"Training: {seconds_of(trained):.0f} s")
    ridge_filter.report(store, scenes, folder)
    packets.report(folder)
    whole_scene.report(folder, options.scratch)
