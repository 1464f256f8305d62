"""The command line of plot.py."""

import argparse
import sys
import warnings
from pathlib import Path

from .page import write_report
from .results import BadInput, read_runs


def case_numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Draws plots and report.html from vklab result folders.")
    add = parser.add_argument
    add("runs", nargs="+", type=Path, metavar="RUN", help="a result folder; shards of one run are joined")
    add("--out", type=Path, metavar="DIR", help="where to write (default: the first result folder)")
    add("--cases", type=case_numbers, metavar="N,N", help="only these cases of summary.csv")
    add("--pictures", type=float, default=48, metavar="MB", help="embed at most this much (default: 48)")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    out = arguments.out or arguments.runs[0]
    try:
        runs = read_runs(arguments.runs, arguments.cases)
        with warnings.catch_warnings(record=True) as caught:
            report = write_report(runs, out, arguments.pictures * 1e6)
    except (BadInput, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for note in dict.fromkeys(note for run in runs for note in run.unjoined()):
        print(f"warning: {note}", file=sys.stderr)
    no_font = "no installed font has some of the characters, so the PNG plots show boxes for them"
    for message in {no_font if "missing from font" in str(w.message) else str(w.message) for w in caught}:
        print(f"warning: {message}", file=sys.stderr)
    print(f"Plots:  {out / 'plots'}\nReport: {report}")
    return 0
