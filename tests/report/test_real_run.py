"""A real run of vklab: its error against NVIDIA's evaluator, and its report."""

import os
import subprocess

import flip_evaluator
import numpy as np
import pytest

from folders import plot
from report.results import read_runs


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    if "VKLAB" not in os.environ:
        pytest.skip("needs the path of the vklab binary in VKLAB")
    folder = tmp_path_factory.mktemp("real") / "run"
    command = [os.environ["VKLAB"], "run", "atlas", "--quick", "--only", "hemi_oct", "--out", folder]
    command += ["--set", "technique.tile_size=32", "--set", "measure.supersample=2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return read_runs([folder])[0]


def test_flip_is_within_a_hundredth_of_nvidias_on_the_saved_pictures(run):
    [folder] = run.folders
    assert len(run.measured("flip")) >= 2
    for row in run.measured("flip").itertuples():
        stem = folder.record["image_names"][row.variant]
        errors = [
            flip_evaluator.evaluate(
                str(file), str(file.with_name(file.name.replace("reference", stem))), "LDR"
            )[1]
            for file in folder.path.glob(f"images/{row.case}/reference-*.png")
        ]
        assert row.flip > 0
        assert row.flip == pytest.approx(np.mean(errors), rel=0.01)


def test_the_report_shows_what_the_run_wrote(run, browser):
    [folder] = run.folders
    done = plot(folder.path)
    assert (done.returncode, done.stderr) == (0, "")
    drawn = {file.stem for file in folder.path.glob("plots/*.png")}
    assert {"speedup", "pareto", "directions", "passes", "frames"} <= drawn

    browser.get((folder.path / "report.html").as_uri())
    text = browser.find_element("tag name", "body").text
    assert all(words in text for words in [run.title, *run.devices, *run.variants, "worse", "in GPU time"])
    assert browser.find_element("css selector", ".wipe .right").get_property("naturalWidth") > 0
    assert browser.get_log("browser") == []
