"""The plots of time: speed-ups, scaling, passes, single frames and clocks."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from . import units
from .canvas import COLOURS, GREY, Plot, by_case, by_keys, label, log_scale, looks, name_rows
from .results import CONTROL, TIMES, Run

SPEEDUP = ["speedup", "speedup_low", "speedup_high"]
# Verdicts whose speed-up must not be read as a plain gain.
AT_A_COST = ("wrong-image", "trade-off")
HATCHES = ["", "////", "....", "xxxx"]
MAX_DOTS = 400


def list_height(rows: int) -> float:
    return 0.9 + 0.27 * rows


def file_name(key: str) -> str:
    """A key may hold a variant's name, and so any character."""
    return re.sub(r"\W", lambda match: "-" if match[0] == "." else f"%{ord(match[0]):02X}", key)


def is_too_wide(low: float, high: float) -> bool:
    """An interval that spans a factor of a hundred, as two copies often give, says nothing."""
    return high > 100 * low


def draw_interval(axes: Axes, row: dict[Any, Any], y: float, style: dict[str, Any]) -> None:
    ends = [row["speedup_low"], row["speedup_high"]]
    if not is_too_wide(*ends):
        axes.plot(ends, [y, y], color=style["color"], linewidth=2)
    face = "white" if row["verdict"] in AT_A_COST else style["color"]
    axes.plot(row["speedup"], y, **style, markersize=6, markerfacecolor=face)


def finish_speedups(axes: Axes, names: Sequence[str]) -> None:
    axes.axvline(1, color=GREY, linewidth=1, zorder=1)
    axes.set_xlabel("speed-up (right is faster)")
    name_rows(axes, names)
    log_scale(axes, axes.xaxis, "×")


def speedups(run: Run) -> Iterator[Plot]:
    rows = run.measured("speedup")
    if rows.empty:
        return
    caption = (
        "Bars are 95% intervals. The control is the baseline again, so it shows what noise alone can do. "
        "A hollow marker has a wrong or a worse picture."
    )
    in_time = f", in {TIMES[run.judged]} time" if run.judged in ("gpu", "cpu") else ""
    plot = Plot("speedup", f"Speed-up over {run.baseline}{in_time}", caption, run.devices)
    styles = looks(run.variants)
    for axes, case in plot.panels(by_case(run, rows), list_height(len(styles))):
        for row in case.to_dict("records"):
            y = run.variants.index(row["variant"])
            draw_interval(axes, row, y, styles[row["variant"]])
            words = f"{units.ratio(row['speedup'])}× {row['verdict']}"
            words += f" (same as {row['same_as']})" if row.get("same_as") else ""
            axes.text(1.02, y, words, transform=axes.get_yaxis_transform(), va="center")
        finish_speedups(axes, run.variants)
    yield plot


def speedups_across(runs: Sequence[Run]) -> Iterator[Plot]:
    """For the cases that several runs measured against one baseline."""
    names = [f"{number}: {run.name}" for number, run in enumerate(runs, 1)]
    parts = []
    for name, run in zip(names, runs, strict=True):
        own = run.measured("speedup")
        own = own[~own["variant"].isin([run.baseline, CONTROL])]
        titles = {
            c: ", ".join(filter(None, [text, f"over {run.baseline}"])) for c, text in run.case_labels.items()
        }
        parts.append(own[["variant", "verdict", *SPEEDUP]].assign(run=name, title=own["case"].map(titles)))
    rows = pd.concat(parts, ignore_index=True)
    rows = rows[rows.groupby(["title", "variant"])["run"].transform("nunique") > 1]
    if rows.empty:
        return
    caption = "Each run against its own baseline, with 95% intervals. vklab compare tests the differences."
    devices = list(dict.fromkeys(device for run in runs for device in run.devices))
    plot = Plot("runs", "Speed-up in each run", caption, devices)
    styles, variants = looks(names), list(rows["variant"].unique())
    panels = [(str(title), group) for title, group in rows.groupby("title", sort=False)]
    for axes, case in plot.panels(panels, list_height(len(variants) * (len(runs) + 1) // 2)):
        for row in case.to_dict("records"):
            nudge = 0.7 * ((names.index(row["run"]) + 0.5) / len(names) - 0.5)
            y = variants.index(row["variant"]) + nudge
            draw_interval(axes, row, y, styles[row["run"]])
            if row["verdict"] in AT_A_COST:
                axes.text(1.02, y, row["verdict"], transform=axes.get_yaxis_transform(), va="center")
        finish_speedups(axes, variants)
    plot.legend_of(styles, rows, "run")
    yield plot


def scaling(run: Run) -> Iterator[Plot]:
    """Against each swept key whose values are numbers."""
    styles = looks(run.variants)
    for key in run.swept_keys:
        for column, what, stem in (
            ("frame_ms", "Frame time", "scaling"),
            ("cpu_ms", "CPU time", "scaling-cpu"),
        ):
            rows = run.measured(column)
            rows = rows[
                (rows["variant"] != CONTROL) & (rows["verdict"] != "wrong-image") & (rows[column] > 0)
            ]
            rows = rows.assign(x=pd.to_numeric(rows[key], errors="coerce"))
            if rows["x"].isna().any() or rows["x"].nunique() < 2:
                continue
            name = f"{stem}-{file_name(key)}"
            plot = Plot(
                name, f"{what} against {key}", "Lower is faster. Wrong images are left out.", run.devices
            )
            for axes, panel in plot.panels(
                by_keys(rows, [other for other in run.swept_keys if other != key])
            ):
                for variant, line in panel.sort_values("x").groupby("variant", sort=False):
                    axes.plot(line["x"], line[column], **styles[str(variant)], markersize=5)
                axes.set(xlabel=label(key), ylabel=f"{what} (ms)")
                log_scale(axes, axes.yaxis)
                if 0 < 8 * rows["x"].min() <= rows["x"].max():
                    log_scale(axes, axes.xaxis)
            plot.legend_of(styles, rows)
            yield plot


def time_by_pass(run: Run) -> pd.DataFrame:
    """The mean over a variant's frames. A frame may run a pass several times, or not at all."""
    rows = run.table("passes").dropna(subset="gpu_ms")
    frames = rows.drop_duplicates(["case", "variant", "round", "frame"]).groupby(["case", "variant"]).size()
    totals = rows.groupby(["case", "variant", "pass"], sort=False)[["gpu_ms"]].sum().reset_index()
    totals = totals.merge(frames.reset_index(name="frames"), on=["case", "variant"])
    return totals.assign(gpu_ms=totals["gpu_ms"] / totals["frames"])


def passes(run: Run) -> Iterator[Plot]:
    rows = time_by_pass(run)
    rows = rows[rows["variant"].isin(run.variants)]
    panels = by_case(run, rows)
    if not panels:
        return
    caption = "The mean GPU time of each pass. The whole frame takes longer where the CPU is the bound."
    plot = Plot("passes", "Time by pass", caption, run.devices)

    fills: dict[str, dict[str, Any]] = {
        name: {"facecolor": COLOURS[n % len(COLOURS)], "hatch": HATCHES[n // len(COLOURS) % len(HATCHES)]}
        for n, name in enumerate(rows["pass"].unique())
    }
    mark: dict[str, Any] = {"color": "black", "marker": "|", "markersize": 12, "linestyle": ""}
    for axes, case in plot.panels(panels, list_height(len(run.variants))):
        starts = case.groupby("variant")["gpu_ms"].cumsum() - case["gpu_ms"]
        for row, start in zip(case.to_dict("records"), starts, strict=True):
            y = run.variants.index(row["variant"])
            axes.barh(y, row["gpu_ms"], 0.7, start, **fills[row["pass"]], edgecolor="white", linewidth=0.5)
        whole = run.summary[run.summary["case"] == case["case"].iloc[0]]
        axes.plot(whole["frame_ms"], whole["variant"].map(run.variants.index), **mark)
        axes.set_xlabel("time (ms)")
        name_rows(axes, run.variants)
    entries: dict[str, Artist] = {name: Patch(**fill, edgecolor="white") for name, fill in fills.items()}
    plot.legend(entries | {"(whole frame)": Line2D([], [], **mark)})
    yield plot


def distributions(run: Run) -> Iterator[Plot]:
    rows = run.table("frames")
    panels = by_case(run, rows[(rows["frame_ms"] > 0) & rows["variant"].isin(run.variants)])
    if not panels:
        return
    caption = (
        f"A dot is a frame, and the tick is the median. Beyond {MAX_DOTS} frames, the dots are evenly spaced "
        "by rank, from the fastest frame to the slowest."
    )
    plot = Plot("frames", "Distribution of frame times", caption, run.devices)
    styles, jitter = looks(run.variants), np.random.default_rng(1)
    for axes, case in plot.panels(panels, list_height(len(styles))):
        for variant, frames in case.groupby("variant"):
            y, times = run.variants.index(str(variant)), frames["frame_ms"].to_numpy()
            dots = np.quantile(times, np.linspace(0, 1, min(len(times), MAX_DOTS)), method="nearest")
            heights = y + jitter.uniform(-0.28, 0.28, len(dots))
            colour = styles[str(variant)]["color"]
            size = 8 if len(dots) < 50 else 5
            axes.plot(dots, heights, ".", color=colour, markersize=size, alpha=0.6, mew=0, rasterized=True)
            axes.vlines(np.median(times), y - 0.38, y + 0.38, color="black", linewidth=1, zorder=3)
        axes.set_xlabel("frame time (ms)")
        name_rows(axes, run.variants)
        log_scale(axes, axes.xaxis)
    yield plot


def clocks(run: Run) -> Iterator[Plot]:
    panels = by_case(run, run.table("clocks").dropna(subset="graphics_mhz"))
    if not panels:
        return
    plot = Plot("clocks", "GPU clock by round", "A cross marks a round that was throttled.", run.devices)
    for axes, case in plot.panels(panels, 2.2):
        axes.plot(case["round"], case["graphics_mhz"], ".-", color=COLOURS[0])
        if "throttled" in case:
            slowed = case[case["throttled"].str.lower().isin(["true", "1"])]
            axes.plot(slowed["round"], slowed["graphics_mhz"], "X", color=COLOURS[3], markersize=8)
        axes.set(
            xlabel="round", ylabel="graphics clock (MHz)", ylim=(0, 1.1 * case["graphics_mhz"].max() + 1)
        )
    yield plot
