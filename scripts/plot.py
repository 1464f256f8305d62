#!/usr/bin/env python3
"""Draws plots and report.html from vklab result folders: scripts/plot.py RUN..."""

import os
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
ENVIRONMENT = SCRIPTS.parent / ".tools" / "python"

if __name__ == "__main__":
    python = ENVIRONMENT / "bin" / "python"
    if python.exists() and Path(sys.prefix).resolve() != ENVIRONMENT.resolve():
        os.execv(python, [str(python), __file__, *sys.argv[1:]])

    sys.dont_write_bytecode = True  # The binary embeds this folder.
    try:
        from report.cli import main
    except ModuleNotFoundError as missing:
        print(f"error: Python has no module `{missing.name}`", file=sys.stderr)
        print(f"  help: {sys.executable} -m pip install -r {SCRIPTS / 'requirements.txt'}", file=sys.stderr)
        sys.exit(2)
    sys.exit(main())
