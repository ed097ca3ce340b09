"""People's labels of a scene: a mask, shapes from a GIS, or an annotation tool's file."""

from pathlib import Path

from wavelens.sar.labels import annotations, masks, vectors
from wavelens.sar.labels.shapes import Labels
from wavelens.sar.scene import Scene


def read_labels(path: Path, scene: Scene, name: str) -> Labels:
    """Read labels onto the scene's grid. `name` picks the scene from a file of several."""
    if annotations.is_annotation(path):
        return annotations.read_annotation(path, scene, name)
    if vectors.is_vector(path):
        return vectors.read_vector(path, scene, name)
    return masks.read_mask(path, scene)


def scenes_labelled_in(path: Path) -> set[str]:
    """The scenes that a file of labels names; none, if only its own name tells its scene."""
    if annotations.is_annotation(path):
        return annotations.scenes_in(path)
    return vectors.scenes_in(path) if vectors.is_vector(path) else set()
