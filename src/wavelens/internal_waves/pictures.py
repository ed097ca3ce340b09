"""Pictures for people: a scene's overlay, and the gallery of an evaluation."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from wavelens.common.arrays import Flags, Floats

Colour = tuple[int, int, int]

# From the Okabe-Ito palette, which colour-blind readers can tell apart.
ORANGE, GREEN, BLUE, VERMILION = (230, 159, 0), (0, 158, 115), (86, 180, 233), (213, 94, 0)
UNSEEN = (25, 35, 60)
OPACITY = 0.6
OVERLAY_PX = 4096
PANEL_PX = 320
CAPTION_PX = 22
SIMULATED_NOTE = "Model trained on simulated scenes"
NOTE_WIDTH_EM = 17


def paint(contrast: Floats, layers: Sequence[tuple[Flags, Colour]], largest_px: int) -> Image.Image:
    """The scene in grey, under masks in colour."""
    grey = np.clip(np.nan_to_num(contrast) * 55 + 115, 0, 255).astype(np.uint8)
    picture = Image.fromarray(grey).convert("RGB")
    picture.paste(UNSEEN, mask=Image.fromarray(np.isnan(contrast)))
    for mask, colour in layers:
        picture.paste(colour, mask=Image.fromarray(mask * np.uint8(255 * OPACITY)))
    picture.thumbnail((largest_px, largest_px))
    return picture


def write_overlay(path: Path, contrast: Floats, mask: Flags, *, simulated: bool) -> None:
    picture, notes = paint(contrast, [(mask, ORANGE)], OVERLAY_PX), PngInfo()
    notes.add_text("simulated", str(simulated).lower())
    if simulated:
        size = max(max(picture.size) // 70, 11)
        letters = len(SIMULATED_NOTE) * picture.width // (NOTE_WIDTH_EM * size + 8)
        note = textwrap.fill(SIMULATED_NOTE, max(letters, len("simulated")))
        pen = ImageDraw.Draw(picture)
        pen.text((4, 4), note, font_size=size, stroke_width=2, stroke_fill="black")
    picture.save(path, pnginfo=notes, compress_level=1)


def comparison(contrast: Floats, marked: Flags, truth: Flags, caption: str) -> Image.Image:
    """A panel of the gallery: the scene, above its hits, false alarms and misses."""
    layers = [(marked & truth, GREEN), (marked & ~truth, VERMILION), (~marked & truth, BLUE)]
    panel = Image.new("RGB", (PANEL_PX + 4, 2 * PANEL_PX + CAPTION_PX + 4), "white")
    ImageDraw.Draw(panel).text((2, 5), caption, "black", font_size=12)
    panel.paste(paint(contrast, [], PANEL_PX), (2, CAPTION_PX))
    panel.paste(paint(contrast, layers, PANEL_PX), (2, CAPTION_PX + PANEL_PX + 2))
    return panel


def write_gallery(path: Path, rows: dict[str, list[Image.Image]]) -> None:
    """Rows of panels, each under its title."""
    rows = {title: panels for title, panels in rows.items() if panels}
    width, height = next(iter(rows.values()))[0].size
    height += CAPTION_PX
    columns = max(2, *map(len, rows.values()))
    gallery = Image.new("RGB", (columns * width, len(rows) * height), "white")
    for row, (title, panels) in enumerate(rows.items()):
        heading = f"{title} (green: found; red: false alarm; blue: missed)"
        ImageDraw.Draw(gallery).text((2, row * height + 4), heading, "black", font_size=16)
        for column, panel in enumerate(panels):
            gallery.paste(panel, (column * width, row * height + CAPTION_PX))
    path.parent.mkdir(parents=True, exist_ok=True)
    gallery.save(path)
