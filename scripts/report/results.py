"""Reads result folders, and joins the shards of one run."""

import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

FORMAT = 1
CONTROL = "control"
TABLES = ("measure.", "scene.", "camera.", "technique.", "variant.")
TIMES = {"frame": "frame", "gpu": "GPU", "cpu": "CPU"}
TEXT_COLUMNS = {"variant", "pass", "verdict", "judged", "bound", "picture", "same_as", "throttled"}
TEXT_COLUMNS |= {f"{time}_verdict" for time in TIMES}
REQUIRED_COLUMNS = {
    "summary": ["case", "variant", "frame_ms", "speedup", "speedup_low", "speedup_high", "verdict"],
    "frames": ["case", "variant", "round", "frame", "frame_ms"],
    "passes": ["case", "variant", "round", "frame", "pass", "gpu_ms"],
    "views": ["case", "variant", "view", "frame", "azimuth", "elevation", "flip"],
    "clocks": ["case", "round", "graphics_mhz"],
}


class BadInput(Exception):
    """A folder or an argument that cannot be used. The message names it."""


@dataclass(frozen=True)
class Folder:
    """One result folder: a whole run, or a shard of one."""

    path: Path
    record: dict[str, Any]
    tables: dict[str, pd.DataFrame]

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def only(self, cases: Iterable[int]) -> "Folder":
        return replace(self, tables={name: t[t["case"].isin(cases)] for name, t in self.tables.items()})

    def is_other_shard_than(self, other: "Folder") -> bool:
        """Whether the two are different shards of one sweep, going by its settings."""
        ours, theirs = self.record.get("shard"), other.record.get("shard")
        same_experiment = self.record.get("experiment_hash") == other.record.get("experiment_hash")
        return bool(same_experiment and ours and theirs and ours[1] == theirs[1] and ours[0] != theirs[0])

    def files(self) -> set[tuple[str, str]]:
        """The name and hash of each shader and model that the run read, wherever it was."""
        hashes = self.record.get("shaders", {}) | self.record.get("assets", {})
        return {(PurePosixPath(path).name, digest) for path, digest in hashes.items()}

    def reasons(self, findings: str) -> dict[tuple[int, str], str]:
        """By case and variant, from a list of run.json such as `unsupported`."""
        return {(entry["case"], entry["variant"]): entry["reason"] for entry in self.record.get(findings, [])}


@dataclass(frozen=True)
class Run:
    """The results of one experiment, from one folder or from its shards."""

    folders: list[Folder]
    # Folders that would be its shards, had they read the same files.
    strangers: Sequence[Folder] = ()

    @property
    def name(self) -> str:
        return " + ".join(folder.name for folder in self.folders)

    @property
    def experiment(self) -> dict[str, Any]:
        return dict(self.folders[0].record["experiment"])

    @property
    def title(self) -> str:
        return str(self.experiment.get("title") or self.name)

    @property
    def baseline(self) -> str:
        return str(self.experiment.get("baseline", ""))

    @property
    def devices(self) -> list[str]:
        return list(dict.fromkeys(folder.record["device"].get("name", "") for folder in self.folders))

    def table(self, name: str) -> pd.DataFrame:
        parts = [folder.tables[name] for folder in self.folders]
        joined = pd.concat([part for part in parts if len(part)] or parts[:1])
        return joined.sort_values("case", kind="stable", ignore_index=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """In the experiment's order, even if the file has been sorted."""
        order = {name: at for at, name in enumerate(self.folders[0].record.get("image_names", {}))}
        rows = self.table("summary")
        rows = rows.sort_values("variant", key=lambda names: names.map(order), kind="stable")
        return rows.sort_values("case", kind="stable", ignore_index=True)

    @cached_property
    def swept_keys(self) -> list[str]:
        return swept_keys(list(self.summary.columns))

    @cached_property
    def variants(self) -> list[str]:
        """In the experiment's order, with the control last."""
        return sorted(self.summary["variant"].unique(), key=lambda name: name == CONTROL)

    @cached_property
    def case_labels(self) -> dict[int, str]:
        """What sets each case apart, which is nothing where there is no sweep."""
        rows = self.summary.drop_duplicates("case").to_dict("records")
        return {int(row["case"]): describe({key: row[key] for key in self.swept_keys}) for row in rows}

    @cached_property
    def judged(self) -> str:
        """The key of TIMES that `speedup` is about, or "" if the cases differ in that."""
        of_baseline = self.summary[self.summary["variant"] == self.baseline]
        times = set(of_baseline["judged"]) - {""} if "judged" in of_baseline else set()
        return "" if len(times) > 1 else next(iter(times), "frame")

    def measured(self, *columns: str) -> pd.DataFrame:
        """The summary's rows that have a value in each of `columns`."""
        if not set(columns) <= set(self.summary.columns):
            return self.summary.reindex(columns=list(dict.fromkeys([*self.summary, *columns]))).iloc[:0]
        return self.summary.dropna(subset=list(columns))

    def warnings(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        notes = [note for folder in self.folders for note in folder.record.get("notes", [])]
        notes += [
            f"{folder.name} is incomplete. Finish it with --resume."
            for folder in self.folders
            if not folder.record.get("complete")
        ]
        if shard := self.folders[0].record.get("shard"):
            present = sorted(folder.record["shard"][0] for folder in self.folders)
            if len(present) < shard[1]:
                notes.append(f"Of {shard[1]} shards, this report has only {', '.join(map(str, present))}.")
        if len(self.devices) > 1:
            notes.append("The shards ran on different devices. Compare times only within a case.")
        return list(dict.fromkeys(notes + self.unjoined()))

    def unjoined(self) -> list[str]:
        notes = []
        for stranger in self.strangers:
            names = ", ".join(sorted({name for name, _ in stranger.files() ^ self.folders[0].files()}))
            pair = " and ".join(sorted([self.name, stranger.name]))
            notes.append(f"The shards {pair} are not joined, since they read different contents for {names}.")
        return notes


def describe(settings: dict[str, str]) -> str:
    """Such as `count = 10,000, path = walk`."""
    return ", ".join(f"{key.partition('.')[2] or key} = {group_digits(v)}" for key, v in settings.items())


def group_digits(text: str) -> str:
    return f"{int(text):,}" if text.isascii() and text.isdigit() and 4 < len(text) < 20 else text


def swept_keys(columns: list[str]) -> list[str]:
    return [column for column in columns if column.startswith(TABLES)]


def read_runs(paths: Sequence[Path], cases: Sequence[int] | None = None) -> list[Run]:
    """Reads the folders in order. Shards of one sweep become one run, and any other folder is its own."""
    groups: list[list[Folder]] = []
    folders = [read_folder(path) for path in {path.resolve(): path for path in paths}.values()]
    if cases is not None:
        known = {case for folder in folders for case in folder.tables["summary"]["case"]}
        if unknown := sorted(set(cases) - known):
            raise BadInput(f"--cases: no summary.csv has case {unknown[0]}")
        folders = [folder.only(cases) for folder in folders]
    for folder in folders:
        fitting = (
            g for g in groups if all(map(folder.is_other_shard_than, g)) and g[0].files() == folder.files()
        )
        if siblings := next(fitting, None):
            siblings.append(folder)
        else:
            groups.append([folder])
    return [
        Run(group, [f for f in folders if f.is_other_shard_than(group[0]) and f.files() != group[0].files()])
        for group in groups
    ]


def read_folder(path: Path) -> Folder:
    file = path / "run.json"
    if not file.is_file():
        raise BadInput(f"{path} is not a result folder: it has no run.json")
    try:
        record = json.loads(file.read_bytes())
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from error
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise BadInput(f"{file} is not in result format {FORMAT}, which is the one that this script reads")
    for section in ("experiment", "device", "machine", "build"):
        if not isinstance(record.get(section), dict):
            raise BadInput(f"{file} has no `{section}`")
    interrupted = not record.get("complete")
    if not interrupted and not (path / "summary.csv").exists():
        raise BadInput(f"{path} has no summary.csv")
    tables = {
        name: read_table(path / f"{name}.csv", columns, interrupted)
        for name, columns in REQUIRED_COLUMNS.items()
    }
    respell_sweep(tables["summary"], record["experiment"].get("sweep", {}))
    return Folder(path, record, tables)


def respell_sweep(summary: pd.DataFrame, sweep: dict[str, list[Any]]) -> None:
    """A spreadsheet saves `0.0` as `0` and `true` as `TRUE`, so numbers and booleans come from run.json."""
    stride = 1
    for key, values in reversed(sweep.items()):
        if key in summary and all(isinstance(value, int | float) for value in values):
            texts = {
                at: np.format_float_positional(v, trim="0") if isinstance(v, float) else json.dumps(v)
                for at, v in enumerate(values)
            }
            summary[key] = (summary["case"] // stride % len(values)).map(texts)
        stride *= len(values)


def read_table(file: Path, required: list[str], interrupted: bool) -> pd.DataFrame:
    """Names stay text even where they read as `NA` or `1`, and an empty number is NaN."""
    content = file.read_bytes() if file.exists() else b""
    if interrupted:
        content = content[: content.rfind(b"\n") + 1]  # The last row may have been cut short.
    content = content or ",".join(required).encode()
    try:
        columns = list(pd.read_csv(io.BytesIO(content), nrows=0).columns)
        if missing := [column for column in required if column not in columns]:
            hint = (
                "Its cells are separated by semicolons"
                if ";" in columns[0]
                else "Its cells may not be separated by commas"
            )
            raise ValueError(
                f"there is no column `{missing[0]}`. {hint}; save it with commas and decimal points."
            )
        text = TEXT_COLUMNS.union(swept_keys(columns) if file.stem == "summary" else [])
        table = pd.read_csv(
            io.BytesIO(content),
            dtype={column: str if column in text else float for column in columns},
            keep_default_na=False,
            na_values={column: [""] for column in columns if column not in text},
        )
        table = table.dropna(subset="case").astype({"case": int})
    except ValueError as error:
        raise BadInput(f"{file}: {error}") from error
    for column in text.intersection(columns):
        # vklab puts one apostrophe before text that a spreadsheet would take for a formula.
        table[column] = table[column].map({cell: cell.removeprefix("'") for cell in table[column].unique()})
    return table
