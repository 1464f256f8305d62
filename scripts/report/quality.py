"""The plots of image error: against time, against atlas memory, and by view."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .canvas import GREY, Plot, by_case, by_keys, log_scale, looks
from .results import CONTROL, TIMES, Run

ERROR = "image error (mean FLIP)"


def pareto_front(rows: pd.DataFrame, time: str = "frame_ms") -> pd.DataFrame:
    """The variants that no other beats on both time and error. A wrong image is never a choice."""
    rows = rows[rows["verdict"] != "wrong-image"].sort_values([time, "flip"])
    return rows[rows["flip"] < rows["flip"].cummin().shift(fill_value=np.inf)]


def error_axis(axes: Axes, rows: pd.DataFrame) -> None:
    axes.set(ylabel=ERROR, ylim=(0, 1.1 * rows["flip"].max() or 1))


def time_against_error(run: Run) -> Iterator[Plot]:
    time, name = f"{run.judged or 'frame'}_ms", TIMES.get(run.judged, "frame")
    rows = run.measured(time, "flip")
    rows = rows[rows["variant"] != CONTROL]
    if rows.empty:
        return
    caption = (
        "Lower left is better. The line is the Pareto front: no variant is both faster and truer than one "
        "on it. A hollow marker is a wrong image."
    )
    plot = Plot("pareto", f"Image error against {name} time", caption, run.devices)
    styles = looks(run.variants)
    for axes, case in plot.panels(by_case(run, rows)):
        front = pareto_front(case, time)
        axes.step(front[time], front["flip"], where="post", color=GREY, linestyle="--", linewidth=1)
        for row in case.to_dict("records"):
            fill = "none" if row["verdict"] == "wrong-image" else "full"
            axes.plot(row[time], row["flip"], **styles[row["variant"]], fillstyle=fill, clip_on=False)
        axes.set_xlabel(f"{name} time (ms)")
        error_axis(axes, case)
        log_scale(axes, axes.xaxis)
    plot.legend_of(styles, rows)
    yield plot


def sets_atlas_size(run: Run, rows: pd.DataFrame, key: str) -> bool:
    """Whether `key` is a budget, to draw a curve along, and not a subject that needs its own panel."""
    sizes = rows.groupby(["variant", *(other for other in run.swept_keys if other != key)])["atlas_bytes"]
    return bool((sizes.max() / sizes.min()).median() > 1.5)


def error_against_bytes(run: Run) -> Iterator[Plot]:
    rows = run.measured("atlas_bytes", "flip")
    rows = rows[(rows["variant"] != CONTROL) & (rows["atlas_bytes"] > 0)]
    if rows["atlas_bytes"].nunique() < 2:
        return
    plot = Plot("bytes", "Image error against atlas memory", "Lower left is better.", run.devices)
    styles = looks(run.variants)
    subjects = [key for key in run.swept_keys if not sets_atlas_size(run, rows, key)]
    for axes, panel in plot.panels(by_keys(rows, subjects)):
        for variant, line in panel.sort_values("atlas_bytes").groupby("variant", sort=False):
            axes.plot(line["atlas_bytes"] / 2**20, line["flip"], **styles[str(variant)], markersize=5)
        axes.set_xlabel("atlas memory (MiB)")
        error_axis(axes, panel)
        log_scale(axes, axes.xaxis)
    plot.legend_of(styles, rows)
    yield plot


def error_by_view(run: Run) -> Iterator[Plot]:
    """A map where the views form a grid of directions, and otherwise a curve along the camera's path."""
    rows = run.table("views").dropna(subset="flip")
    rows = rows[rows["variant"].isin(set(run.variants) - {CONTROL})]
    rows = rows[rows["case"].isin(run.case_labels)].round({"azimuth": 1, "elevation": 1})
    if rows["view"].nunique() < 2:
        return
    spans = rows.groupby("case")[["azimuth", "elevation", "view"]].nunique()
    grids = (spans["azimuth"] * spans["elevation"] == spans["view"]) & (spans["elevation"] > 1)
    on_grid = rows["case"].map(grids)
    if on_grid.any():
        yield error_by_direction(run, rows[on_grid])
    if not on_grid.all():
        yield error_along_path(run, rows[~on_grid])


def error_by_direction(run: Run, rows: pd.DataFrame) -> Plot:
    caption = "Azimuth runs from +Z towards +X, and elevation is above the horizon. Darker is truer."
    plot = Plot("directions", "Image error by view direction", caption, run.devices)
    panels = [
        (", ".join(filter(None, [str(variant), title])), views)
        for title, case in by_case(run, rows)
        for variant, views in case.groupby("variant", sort=False)
    ]
    worst = rows["flip"].max() or 1
    for axes, views in plot.panels(panels, 2.3, columns=3):
        grid = views.pivot_table(index="elevation", columns="azimuth", values="flip")
        cells = axes.imshow(grid, cmap="cividis", vmin=0, vmax=worst, origin="lower", aspect="auto")
        for axis, angles in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
            step = 1 + (len(angles) - 1) // 8
            axis.set_ticks(range(0, len(angles), step), [f"{angle:g}°" for angle in angles[::step]])
        if max(grid.shape) <= 6:
            for (y, x), error in np.ndenumerate(grid.to_numpy()):
                ink = "white" if error < 0.55 * worst else "black"
                axes.text(x, y, f"{error:.3f}", color=ink, fontsize=7, ha="center", va="center")
        axes.set(xlabel="azimuth", ylabel="elevation")
        axes.grid(visible=False)
    plot.figure.colorbar(cells, ax=plot.figure.axes, label=ERROR, aspect=40)
    return plot


def error_along_path(run: Run, rows: pd.DataFrame) -> Plot:
    plot = Plot("views", "Image error along the camera's path", "A point is a saved picture.", run.devices)
    styles = looks(run.variants)
    for axes, case in plot.panels(by_case(run, rows), 2.6):
        for variant, line in case.sort_values("frame").groupby("variant", sort=False):
            axes.plot(line["frame"], line["flip"], **styles[str(variant)], markersize=4)
        axes.set_xlabel("frame")
        error_axis(axes, case)
    plot.legend_of(styles, rows)
    return plot
