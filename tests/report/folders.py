"""Writes made-up result folders, and runs plot.py on them."""

import csv
import json
import subprocess
import xml.etree.ElementTree as xml
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
REFERENCE_COLOUR = (10, 200, 30)
DIRECTIONS = list(product([0, 45], [7, 127, 247]))


def plot(*arguments):
    return subprocess.run([ROOT / "scripts/plot.py", *map(str, arguments)], capture_output=True, text=True)


def words_in(svg):
    return ["".join(text.itertext()) for text in xml.parse(svg).iterfind(".//{*}text")]


def colour_of(variant_number, view):
    return (200, 40 * variant_number, 30 * view)


def write_csv(file, header, rows):
    def guarded(cell):
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@'\t\r")) else cell

    with file.open("w", newline="", encoding="utf-8") as out:
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(header.split())
        writer.writerows(map(guarded, row) for row in rows)


def write_run(
    path,
    variants=("plain", "tuned"),
    counts=(1000,),
    frames=4,
    pictures=False,
    shard=None,
    title="Trees",
    **record,
):
    """Variant N is N + 1 times as fast as the first, and its last view is its worst."""
    path.mkdir(parents=True)
    cases = [case for case in range(len(counts)) if not shard or case % shard[1] == shard[0] - 1]
    speeds = {name: number + 1 for number, name in enumerate(variants)} | {"control": 1}
    run = {
        "format": 1,
        "complete": True,
        "started": "2027-01-02T10:00:00Z",
        "shard": shard,
        "build": {"version": "0.1.0", "commit": "abc1234", "profile": "release"},
        "device": {"name": "Test GPU", "kind": "discrete", "driver": "Test 1.0", "vulkan": "1.3.0"},
        "machine": {"cpu": "Test CPU", "cores": 8, "memory_bytes": 2**34, "os": "Linux"},
        "experiment": {"title": title, "baseline": variants[0], "reference": variants[0]},
        "experiment_hash": "1234",
        "image_names": {name: f"v{number}" for number, name in enumerate(speeds)},
    }
    (path / "run.json").write_text(json.dumps(run | record))

    cells = [
        (case, name, speed, counts[case] / 100 / speed) for case in cases for name, speed in speeds.items()
    ]
    verdicts = {variants[0]: "baseline", "control": "same"}
    write_csv(
        path / "summary.csv",
        "case scene.count variant frame_ms cpu_ms gpu_ms speedup speedup_low speedup_high verdict"
        " flip pop atlas_bytes",
        (
            [case, counts[case], name, ms, ms / 4, ms * 0.75, speed, speed * 0.99, speed * 1.01]
            + [
                verdicts.get(name, "faster"),
                0.02 * speed if pictures else "",
                "",
                counts[case] * 1024 * speed,
            ]
            for case, name, speed, ms in cells
        ),
    )
    noise = np.random.default_rng(1).lognormal(0, 0.05, frames).round(4).tolist()
    timed = [([case, name, n // 4, n], ms * noise[n]) for case, name, _, ms in cells for n in range(frames)]
    write_csv(path / "frames.csv", "case variant round frame frame_ms", ([*key, ms] for key, ms in timed))
    passes = ([*key, name, ms / 4] for key, ms in timed for name in ("cull", "draw", "draw"))
    write_csv(path / "passes.csv", "case variant round frame pass gpu_ms", passes)
    if pictures:
        views = (
            [case, name, view, view, azimuth, elevation, 0.01 * speed + 0.002 * view]
            for case, name, speed, _ in cells
            for view, (elevation, azimuth) in enumerate(DIRECTIONS)
        )
        write_csv(path / "views.csv", "case variant view frame azimuth elevation flip", views)
        for case in cases:
            write_pictures(path / "images" / str(case), len(speeds))
    return path


def write_pictures(folder, variants):
    folder.mkdir(parents=True)
    for view in range(len(DIRECTIONS)):
        colours = {f"reference-{view}": REFERENCE_COLOUR}
        for number in range(variants):
            colours |= {f"v{number}-{view}": colour_of(number, view), f"v{number}-{view}.flip": (0, 0, 99)}
        for name, colour in colours.items():
            Image.new("RGB", (64, 24), colour).save(folder / f"{name}.png")
