"""An evaluation as one self-contained HTML page."""

import base64
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

SECTIONS = "sections.json"
TEMPLATE = Path(__file__).with_name("report.html")


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    figure: str = ""  # the name of a PNG file in the evaluation's folder
    tables: list[list[list[str]]] = field(default_factory=list)  # from `cells`


def cells(table: pd.DataFrame) -> list[list[str]]:
    """A header row, then the rows with their labels first."""

    def shown(value: Any) -> str:
        if pd.isna(value):
            return "-"
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    rows = [[shown(value) for value in row] for row in table.astype(object).itertuples()]
    return [[str(table.index.name or ""), *map(str, table.columns)], *rows]


def save_sections(sections: list[Section], folder: Path) -> None:
    text = json.dumps([asdict(section) for section in sections], indent=1)
    (folder / SECTIONS).write_text(text + "\n", encoding="utf-8")


def write_report(folder: Path, title: str, card: dict[str, Any], decision: str, page: Path) -> None:
    """The sections and figures in `folder`, under the promotion decision."""
    sections = [Section(**each) for each in json.loads((folder / SECTIONS).read_bytes())]
    write_page(page, title, sections, folder, card["simulated"], card=card, decision=decision)


def write_page(
    page: Path, title: str, sections: list[Section], folder: Path, simulated: bool, **model: Any
) -> None:
    """Write sections as one HTML page, with their figures from `folder` embedded."""
    from jinja2 import Template

    def embedded(name: str) -> str:
        return "data:image/png;base64," + base64.b64encode((folder / name).read_bytes()).decode()

    html = Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True).render(
        title=title, sections=sections, simulated=simulated, embedded=embedded, **model
    )
    page.write_text(html, encoding="utf-8")
