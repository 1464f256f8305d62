"""What all plots share: colours, fonts, a grid of panels, axes, and saving."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any, TypeVar

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from . import units
from .results import CONTROL, Run, describe

# Okabe and Ito's palette and three of Paul Tol's, which survive colour blindness. Shapes back them up.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#332288", "#882255", "#999933"]
MARKERS = "osD^vP<X>*"
GREY = "#808080"
CJK_FONTS = ["Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "PingFang SC", "Microsoft YaHei"]
MAX_PANELS = 24

Item = TypeVar("Item")
Panel = tuple[str, pd.DataFrame]


def use_style() -> None:
    installed = font_manager.get_font_names()
    matplotlib.rcdefaults()
    matplotlib.rc(
        "font", family=["DejaVu Sans", *(f for f in CJK_FONTS if f in installed), "sans-serif"], size=9
    )
    matplotlib.rc("text", parse_math=False)  # A `$` in a name is only a dollar.
    matplotlib.rc("svg", fonttype="none", hashsalt="vklab")
    matplotlib.rc("axes", grid=True, axisbelow=True, titlesize=9.5, edgecolor=GREY)
    matplotlib.rc("axes.spines", top=False, right=False)
    matplotlib.rc("grid", color="#e6e6e6")
    matplotlib.rc("legend", frameon=False)


def label(text: str, limit: int = 36) -> str:
    """A user's text on one line. A long one loses its middle, since names tend to differ at their ends."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def looks(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each name, as arguments of `plot`."""
    styles = zip(names, cycle(COLOURS), cycle(MARKERS))
    return {name: {"color": GREY if name == CONTROL else c, "marker": m} for name, c, m in styles}


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most `most` items, evenly spaced, with the first and the last."""
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(most, len(items)))]


def by_case(run: Run, rows: pd.DataFrame) -> list[Panel]:
    groups = dict(list(rows.groupby("case")))
    return [(title, groups[case]) for case, title in run.case_labels.items() if case in groups]


def by_keys(rows: pd.DataFrame, keys: list[str]) -> list[Panel]:
    if not keys:
        return [("", rows)] if len(rows) else []
    groups = rows.groupby(keys, sort=False)
    return [(describe(dict(zip(keys, map(str, values), strict=True))), group) for values, group in groups]


def log_scale(axes: Axes, axis: Axis, suffix: str = "") -> None:
    """A logarithmic axis with plain numbers on it, however narrow its range. Call it after drawing."""
    (axes.set_xscale if axis is axes.xaxis else axes.set_yscale)("log")
    axes.autoscale_view()
    low, high = sorted(axis.get_view_interval())
    if high / low < 6:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high / low < 150 else (1,)))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(lambda value, _: units.tick(value) + suffix)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Makes the vertical axis a list, read from the top."""
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(visible=False, axis="y")


@dataclass
class Plot:
    """A figure, with the name of its files and the words that go with it on the page."""

    name: str
    title: str
    caption: str
    devices: Sequence[str]

    def __post_init__(self) -> None:
        self.figure = Figure(layout="constrained")

    def panels(
        self, panels: Sequence[Panel], height: float = 3.4, columns: int = 2
    ) -> Iterator[tuple[Axes, pd.DataFrame]]:
        """Lays out a titled pair of axes for each panel."""
        shown = spread(panels, MAX_PANELS)
        if len(shown) < len(panels):
            self.caption += f" These are {len(shown)} of {len(panels)} panels: choose others with --cases."
        columns = min(columns, len(shown))
        rows = math.ceil(len(shown) / columns)
        self.figure.set_size_inches(
            8 if columns == 1 else 11, 0.8 + rows * height * (1.25 if len(shown) == 1 else 1)
        )
        self.figure.suptitle(f"{label(self.title, 90)}\n{label(', '.join(self.devices), 90)}", fontsize=10.5)
        for index, (title, data) in enumerate(shown):
            axes = self.figure.add_subplot(rows, columns, index + 1)
            axes.set_title(textwrap.fill(label(title, 120), 110 // columns), loc="left")
            yield axes, data

    def legend(self, entries: dict[str, Artist]) -> None:
        names = [label(name) for name in entries]
        columns = max(1, min(6, int(self.figure.get_figwidth() * 11) // (max(map(len, names)) + 7)))
        self.figure.set_figheight(self.figure.get_figheight() + 0.2 * math.ceil(len(names) / columns))
        self.figure.legend(list(entries.values()), names, loc="outside lower center", ncols=columns)

    def legend_of(
        self, styles: dict[str, dict[str, Any]], rows: pd.DataFrame, column: str = "variant"
    ) -> None:
        drawn = set(rows[column])
        self.legend({name: Line2D([], [], **style) for name, style in styles.items() if name in drawn})

    def save(self, stem: Path) -> bytes:
        """Writes `stem`.png and `stem`.svg, and returns the latter."""
        self.figure.savefig(f"{stem}.png", dpi=130)
        self.figure.set_layout_engine("none")  # Laying out is the slow part, and it is done.
        self.figure.savefig(f"{stem}.svg", dpi=130, metadata={"Date": None})
        return Path(f"{stem}.svg").read_bytes()
