"""plot.py as a user runs it."""

import shutil
import subprocess
import sys

from folders import ROOT, plot, words_in, write_csv, write_run


def plots_in(folder):
    return {file.stem for file in (folder / "plots").glob("*.png") if file.with_suffix(".svg").exists()}


def test_a_sweep_with_pictures_gets_every_plot(tmp_path):
    folder = write_run(tmp_path / "run", counts=(1000, 100_000), pictures=True)
    clocks = [[0, 0, 1900, "false"], [0, 1, 1400, "true"]]
    write_csv(folder / "clocks.csv", "case round graphics_mhz throttled", clocks)
    done = plot(folder)
    assert (done.returncode, done.stderr) == (0, "")
    assert str(folder / "report.html") in done.stdout
    scaling = {"scaling-scene-count", "scaling-cpu-scene-count"}
    assert (
        plots_in(folder)
        == {"speedup", "pareto", "bytes", "directions", "passes", "frames", "clocks"} | scaling
    )
    assert {"2.00× faster", "count = 100,000", "Test GPU"} <= set(words_in(folder / "plots/speedup.svg"))
    assert {"Frame time (ms)", "10k", "tuned"} <= set(words_in(folder / "plots/scaling-scene-count.svg"))


def test_separate_runs_are_drawn_apart_and_together(tmp_path):
    old, new = (write_run(tmp_path / name, counts=(10, 20)) for name in ("old", "new"))
    done = plot(old, new, "--cases", "1", "--out", tmp_path / "both")
    assert (done.returncode, done.stderr) == (0, "")
    assert {"speedup", "run2-speedup", "runs"} <= plots_in(tmp_path / "both")
    words = words_in(tmp_path / "both/plots/runs.svg")
    assert {"1: old", "2: new", "count = 20, over plain"} <= set(words)
    assert "count = 10, over plain" not in words


def test_a_run_that_stopped_before_its_first_round_still_gets_a_page(tmp_path):
    folder = write_run(tmp_path / "run", complete=False)
    for table in folder.glob("*.csv"):
        table.unlink()
    done = plot(folder)
    assert (done.returncode, done.stderr) == (0, "")
    assert "No case has been measured" in (folder / "report.html").read_text()


def test_a_folder_without_a_run_exits_2(tmp_path):
    done = plot(tmp_path)
    assert (done.returncode, done.stderr) == (
        2,
        f"error: {tmp_path} is not a result folder: it has no run.json\n",
    )


def test_without_its_libraries_it_says_what_to_install(tmp_path):
    scripts = shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    done = subprocess.run([sys.executable, "-S", scripts / "plot.py", "run"], capture_output=True, text=True)
    assert done.returncode == 2
    assert f"pip install -r {scripts / 'requirements.txt'}" in done.stderr
