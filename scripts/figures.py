"""Rewrites the docs' tables and pictures from results/published/. scripts/publish calls it."""

import argparse
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pandas as pd

from report import units
from report.results import CONTROL, Run, group_digits, read_runs

TABLE = re.compile(r"(<!-- results (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
PICTURE = re.compile(r"<!-- render (.+?) -->")


def pages(root: Path) -> list[Path]:
    return [page for page in [root / "README.md", *sorted(root.glob("docs/*.md"))] if page.exists()]


def prose(page: Path) -> str:
    """A page without its code blocks, where a marker is only an example."""
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def device_folder(device: dict[str, Any]) -> str:
    name = device["driver"].partition("(")[0] if device["kind"] == "software" else device["name"]
    return re.sub(r"[^a-z0-9.]+", "-", name.lower()).strip("-")


def keep(folder: Path, root: Path) -> None:
    """Copies a run's record and summary, its plot of speed-ups, and any other plot that a page shows."""
    record = read_runs([folder])[0].folders[0].record
    kept = root / "results" / "published" / device_folder(record["device"]) / folder.name
    shown = "".join(prose(page) for page in pages(root))
    plots = [
        p
        for p in folder.glob("plots/*")
        if p.name == "speedup.svg" or (kept / "plots" / p.name).relative_to(root).as_posix() in shown
    ]
    shutil.rmtree(kept, ignore_errors=True)
    (kept / "plots").mkdir(parents=True)
    for file in [folder / "run.json", folder / "summary.csv", *plots]:
        shutil.copy(file, kept / file.relative_to(folder))


def cell(row: dict[Any, Any], column: str) -> str:
    value = row.get(column)
    if column == "speedup" and row.get("verdict") in ("baseline", "unsupported"):
        return str(row["verdict"])
    if column == "speedup" and row.get("same_as"):
        return f"same as `{row['same_as']}`"
    if value is None or pd.isna(value):
        return ""
    if column == "speedup":
        return (
            f"{units.ratio(value)}× ({units.ratio(row['speedup_low'])} to {units.ratio(row['speedup_high'])})"
        )
    return group_digits(value) if isinstance(value, str) else units.cell(column, value)


def is_software(run: Run) -> bool:
    return bool(run.folders[0].record["device"]["kind"] == "software")


def short_name(run: Run) -> str:
    return str(run.folders[0].record["device"]["name"]).partition(" (")[0].removeprefix("NVIDIA ")


def full_name(run: Run) -> str:
    device, machine = (run.folders[0].record[part] for part in ("device", "machine"))
    if is_software(run):
        return f"{device['driver']}, a software driver, on {machine['cores']} cores of an {machine['cpu']}"
    return f"{device['name']}, driver {device['driver']}"


def table(runs: list[Run], words: list[str]) -> str:
    """`words` are columns to show, and `KEY=A,B` to keep only some rows. Times are shown for every run."""
    wanted = {
        key: re.findall(r"\[.*?]|[^,]+", values)
        for key, _, values in (w.partition("=") for w in words if "=" in w)
    }
    keys = [key for key in runs[0].swept_keys if len(wanted.get(key, "  ")) > 1] + ["variant"]
    measured = [word for word in words if "=" not in word]
    timed = [c for c in measured if c.endswith("_ms") or c in ("speedup", "verdict", "picture")]
    columns = [
        *((f"`{key}`", 0, key) for key in keys),
        *(
            (f"{short_name(run)} `{c}`", at, c)
            for at, run in enumerate(runs)
            for c in timed
            if c in run.summary
        ),
        *((f"`{column}`", 0, column) for column in measured if column not in timed),
    ]
    identity = [*runs[0].swept_keys, "variant"]
    rows = [
        {tuple(row.get(key) for key in identity): row for row in r.summary.to_dict("records")} for r in runs
    ]
    shown = [
        name
        for name, row in rows[0].items()
        if all(row[key].replace(" ", "") in values for key, values in wanted.items())
        and (row["variant"] != CONTROL or "variant" in wanted)
    ]
    lines = [
        [heading for heading, _, _ in columns],
        ["---" if column in keys else "--:" for _, _, column in columns],
        *([cell(rows[at].get(name, {}), column) for _, at, column in columns] for name in shown),
    ]
    where = "; and on ".join(map(full_name, runs if timed else runs[:1]))
    return (
        "".join(f"| {' | '.join(line)} |\n" for line in lines)
        + f"\n*`vklab run {runs[0].name}` on {where}.*\n"
    )


def rewrite_tables(root: Path) -> None:
    """Fills each marked table from every device that the experiment is published for, GPUs first."""

    def filled(marker: re.Match[str]) -> str:
        name, *words = marker[2].split()
        runs = sorted(read_runs(sorted(root.glob(f"results/published/*/{name}"))), key=is_software)
        return marker[1] + table(runs, words) + marker[3] if runs else marker[0]

    for page in pages(root):
        page.write_text(TABLE.sub(filled, page.read_text()))


def render_pictures(vklab: str, experiment: str, root: Path) -> None:
    for page in pages(root):
        for arguments in map(shlex.split, PICTURE.findall(prose(page))):
            if arguments[0] == experiment:
                subprocess.run([vklab, "render", *arguments], cwd=root, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="RUN", help="publish this plotted run first")
    parser.add_argument("--render-with", metavar="VKLAB", help="draw that run's pictures again")
    arguments, root = parser.parse_args(), Path.cwd()
    if arguments.keep:
        keep(arguments.keep, root)
        if arguments.render_with:
            render_pictures(arguments.render_with, arguments.keep.name, root)
    rewrite_tables(root)


if __name__ == "__main__":
    main()
