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
        if p.name == "speedup.svg" or f"/{folder.name}/plots/{p.name}" in shown
    ]
    shutil.rmtree(kept, ignore_errors=True)
    (kept / "plots").mkdir(parents=True)
    for file in [folder / "run.json", folder / "summary.csv", *plots]:
        shutil.copy(file, kept / file.relative_to(folder))


def cell(row: dict[Any, Any], column: str) -> str:
    value = row.get(column)
    if column == "speedup" and row["verdict"] in ("baseline", "unsupported"):
        return str(row["verdict"])
    if value is None or pd.isna(value):
        return ""
    if column == "speedup":
        return (
            f"{units.ratio(value)}× ({units.ratio(row['speedup_low'])} to {units.ratio(row['speedup_high'])})"
        )
    return group_digits(value) if isinstance(value, str) else units.cell(column, value)


def table(run: Run, words: list[str]) -> str:
    """`words` are columns to show, and `KEY=A,B` to keep only some rows."""
    wanted = {key: values.split(",") for key, _, values in (w.partition("=") for w in words if "=" in w)}
    rows = run.summary if "variant" in wanted else run.summary[run.summary["variant"] != CONTROL]
    for key, values in wanted.items():
        rows = rows[rows[key].isin(values)]
    keys = [key for key in run.swept_keys if len(wanted.get(key, "  ")) > 1] + ["variant"]
    columns = keys + [word for word in words if "=" not in word]
    lines = [
        [f"`{column}`" for column in columns],
        ["---" if column in keys else "--:" for column in columns],
        *([cell(row, column) for column in columns] for row in rows.to_dict("records")),
    ]
    device, machine = (run.folders[0].record[part] for part in ("device", "machine"))
    where = f"{device['name']}, {device['driver']}"
    if device["kind"] == "software":
        where = f"{device['driver']}, a software driver, on {machine['cores']} cores of an {machine['cpu']}"
    return (
        "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n*`vklab run {run.name}` on {where}.*\n"
    )


def rewrite_tables(root: Path) -> None:
    """Fills each marked table from every device that the experiment is published for."""

    def filled(marker: re.Match[str]) -> str:
        name, *words = marker[2].split()
        folders = sorted(root.glob(f"results/published/*/{name}"))
        tables = [table(run, words) for run in read_runs(folders)]
        return marker[1] + "\n".join(tables) + marker[3] if tables else marker[0]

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
