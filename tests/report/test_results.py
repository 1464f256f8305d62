"""Reading result folders, and what is worked out from them for drawing."""

import shutil

import pandas as pd
import pytest

from folders import ROOT, write_csv, write_run
from report import quality, timing, units
from report.pictures import Album
from report.results import BadInput, read_runs


def test_names_stay_text_and_lose_exactly_one_guard(tmp_path):
    names = ["NA", "1", "=A1", "'quoted", "-", "null", 'a,b\n"c"', "树"]
    [run] = read_runs([write_run(tmp_path / "run", names)])
    assert run.variants == [*names, "control"]
    assert list(run.table("frames")["variant"].unique()) == run.variants


def test_shards_join_in_case_order_and_a_missing_one_is_named(tmp_path):
    counts = (10, 20, 30, 40_000)
    shards = [write_run(tmp_path / str(k), counts=counts, shard=[k, 3]) for k in (3, 1, 2)]
    [run] = read_runs(shards)
    assert run.case_labels == {0: "count = 10", 1: "count = 20", 2: "count = 30", 3: "count = 40,000"}
    assert run.warnings() == []
    assert read_runs(shards[:2])[0].warnings() == ["Of 3 shards, this report has only 1, 3."]


def test_repeats_and_other_experiments_stay_apart(tmp_path):
    first = write_run(tmp_path / "first", counts=(1, 2), shard=[1, 2])
    again = write_run(tmp_path / "again", counts=(1, 2), shard=[1, 2])
    other = write_run(tmp_path / "other", counts=(1, 2), shard=[2, 2], experiment_hash="5678")
    assert [run.name for run in read_runs([first, again, other, first])] == ["first", "again", "other"]


def test_shards_that_read_different_files_of_one_name_stay_apart(tmp_path):
    def shard(k, path, digest):
        return write_run(tmp_path / str(k), counts=(1, 2, 3), shard=[k, 3], assets={path: digest})

    runs = read_runs(
        [shard(1, "a/tree.glb", "aa"), shard(2, "b/tree.glb", "bb"), shard(3, "../tree.glb", "aa")]
    )
    assert [run.name for run in runs] == ["1 + 3", "2"]
    assert "not joined, since they read different contents for tree.glb" in runs[0].warnings()[-1]


def test_a_sorted_and_respelled_summary_reads_the_same(tmp_path):
    saved = shutil.copytree(ROOT / "tests/fixtures/0.1.0/signs", tmp_path / "saved")
    header, *rows = (saved / "summary.csv").read_text().replace(",0.0,", ",0,").splitlines()
    (saved / "summary.csv").write_text(
        "\n".join([header, *sorted(rows, reverse=True)[::2], *sorted(rows, reverse=True)[1::2]])
    )
    clean, other = read_runs([ROOT / "tests/fixtures/0.1.0/signs", saved])
    pd.testing.assert_frame_equal(clean.summary, other.summary)
    assert other.case_labels[0] == "count = 300, edits = 0.0"


def test_a_row_cut_short_by_a_crash_is_left_out(tmp_path):
    folder = write_run(tmp_path / "run", complete=False)
    with (folder / "frames.csv").open("a") as frames:
        frames.write("0,plain,1,4,1")
    [run] = read_runs([folder])
    assert len(run.table("frames")) == 3 * 4
    assert "incomplete" in run.warnings()[0]


def test_files_saved_again_on_windows_read_the_same(tmp_path):
    clean, saved = write_run(tmp_path / "clean"), write_run(tmp_path / "résultat 1")
    for file in saved.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    one, other = read_runs([clean, saved])
    pd.testing.assert_frame_equal(one.summary, other.summary)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("run.json", '"format": 1', '"format": 2', "not in result format 1"),
        ("run.json", "}", "", "line 1"),
        ("run.json", '"device"', '"gpu"', "no `device`"),
        ("summary.csv", ",", ";", "no column `case`"),
        ("summary.csv", "10.0", "fast", "fast"),
    ],
)
def test_a_damaged_file_is_named_with_the_cause(tmp_path, file, old, new, cause):
    damaged = write_run(tmp_path / "run") / file
    damaged.write_text(damaged.read_text().replace(old, new))
    with pytest.raises(BadInput, match=f"{file}.*{cause}"):
        read_runs([damaged.parent])


def test_a_pass_is_summed_in_a_frame_and_averaged_over_all_frames(tmp_path):
    folder = write_run(tmp_path / "run")
    rows = [(0, "draw", 1), (0, "draw", 2), (0, "rebuild", 8), (1, "draw", 5)]
    write_csv(
        folder / "passes.csv", "case variant round frame pass gpu_ms", ([0, "plain", 0, *r] for r in rows)
    )
    means = timing.time_by_pass(read_runs([folder])[0])
    assert dict(zip(means["pass"], means["gpu_ms"], strict=True)) == {"draw": 4, "rebuild": 4}


def test_the_pareto_front_leaves_out_beaten_and_wrong_variants():
    rows = pd.DataFrame(
        [
            ("exact", 9, 0.0, "baseline"),
            ("beaten", 5, 0.3, "faster"),
            ("tied", 6, 0.2, "faster"),
            ("quick", 2, 0.2, "faster"),
            ("broken", 1, 0.1, "wrong-image"),
        ],
        columns=["variant", "frame_ms", "flip", "verdict"],
    )
    assert list(quality.pareto_front(rows)["variant"]) == ["quick", "exact"]


def test_a_tight_budget_keeps_the_worst_view_of_each_case(tmp_path):
    folder = write_run(tmp_path / "run", counts=(1, 2), pictures=True)
    one_view = sum(len(content) for content in {f.read_bytes() for f in folder.glob("images/0/*-5.*")})
    gallery = Album().gallery(read_runs([folder])[0], one_view)
    assert [(view["case"], view["number"]) for view in gallery["views"]] == [(0, 5), (1, 5)]
    assert gallery["saved"] == 12


@pytest.mark.parametrize(
    ("column", "value", "text"),
    [
        ("frame_ms", 0.012345, "0.0123"),
        ("frame_ms", 1234.5678, "1,235"),
        ("atlas_bytes", 3 * 2**20, "3.00 MiB"),
        ("upload_bytes", 0.0, "0 B"),
        ("changed_pixels", 0.001, "0.100%"),
        ("draws", 1e6, "1,000,000"),
        ("flip", float("nan"), ""),
    ],
)
def test_cells_carry_their_units(column, value, text):
    assert units.cell(column, value) == text


def test_a_swept_key_makes_a_harmless_file_name():
    assert timing.file_name("variant.../$树.work") == "variant---%2F%24树-work"
