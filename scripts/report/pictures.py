"""Chooses the saved pictures that go into the page, and embeds each distinct one once."""

import base64
import re
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from .results import CONTROL, Folder, Run


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class View:
    """The files of one compared view of a case."""

    case: int
    number: int
    reference: Path | None
    pictures: dict[str, Path]
    error_maps: dict[str, Path]
    errors: dict[str, float]

    def files(self) -> list[Path]:
        return [*filter(None, [self.reference]), *self.pictures.values(), *self.error_maps.values()]


def views_of_case(folder: Folder, case: int, errors: dict[int, dict[str, float]]) -> list[View]:
    """The worst view comes first."""
    # Names from run.json are looked up in the listing, so none can lead out of the folder.
    files = {file.name: file for file in (folder.path / "images" / str(case)).glob("*.png")}
    stems = {name: stem for name, stem in folder.record.get("image_names", {}).items() if name != CONTROL}

    def find(ending: str) -> dict[str, Path]:
        return {name: files[stem + ending] for name, stem in stems.items() if stem + ending in files}

    numbers = sorted({int(match[1]) for name in files if (match := re.search(r"-(\d+)\.png$", name))})
    views = [
        View(
            case,
            n,
            files.get(f"reference-{n}.png"),
            find(f"-{n}.png"),
            find(f"-{n}.flip.png"),
            errors.get(n, {}),
        )
        for n in numbers
    ]
    return sorted((view for view in views if view.pictures), key=lambda view: -sum(view.errors.values()))


def saved_views(run: Run) -> list[View]:
    """Every case's worst view, then every case's second worst, and so on."""
    errors: dict[int, dict[int, dict[str, float]]] = {case: {} for case in run.case_labels}
    for row in run.table("views").dropna(subset="flip").to_dict("records"):
        errors.setdefault(row["case"], {}).setdefault(int(row["view"]), {})[row["variant"]] = row["flip"]
    cases = [
        views_of_case(folder, case, errors[case])
        for folder in run.folders
        for case in folder.tables["summary"]["case"].unique().tolist()
    ]
    return [view for view in chain.from_iterable(zip_longest(*cases)) if view]


@dataclass
class Album:
    """The pictures of a page. They are embedded as saved, since a lossy copy would add errors of its own."""

    numbers: dict[bytes, int] = field(default_factory=dict)

    def urls(self) -> list[str]:
        return [data_url("image/png", content) for content in self.numbers]

    def add(self, file: Path) -> int:
        return self.numbers.setdefault(file.read_bytes(), len(self.numbers))

    def gallery(self, run: Run, budget_bytes: float) -> dict[str, Any]:
        """Adds as many of the run's views as fit, and returns what the page's script needs to show them."""
        views, shown = saved_views(run), []
        for view in views:
            budget_bytes -= sum(map(len, {file.read_bytes() for file in view.files()} - self.numbers.keys()))
            if budget_bytes < 0:
                break
            shown.append(self.describe(run, view))
        shown.sort(key=lambda view: view["case"])
        return {"views": shown, "saved": len(views), "baseline": run.baseline}

    def describe(self, run: Run, view: View) -> dict[str, Any]:
        return {
            "case": view.case,
            "caseLabel": run.case_labels[view.case] or f"case {view.case}",
            "number": view.number,
            "reference": view.reference and self.add(view.reference),
            "variants": [
                {
                    "name": name,
                    "picture": self.add(file),
                    "errorMap": self.add(view.error_maps[name]) if name in view.error_maps else None,
                    "flip": view.errors.get(name),
                }
                for name, file in view.pictures.items()
            ],
        }
