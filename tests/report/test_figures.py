"""scripts/figures.py keeps small copies of runs, and writes the docs' tables from them."""

import figures
from folders import plot, write_run

PAGE = """<!-- results trees frame_ms speedup atlas_bytes scene.count=2000 -->
stale
<!-- end -->
![](../results/published/test-gpu/trees/plots/passes.svg)
"""


def test_a_table_has_every_device_and_only_linked_plots_are_kept(tmp_path):
    software = {"name": "llvmpipe (LLVM)", "kind": "software", "driver": "llvmpipe 1 (LLVM)"}
    page = tmp_path / "docs/trees.md"
    page.parent.mkdir()
    page.write_text(PAGE)
    for run in [
        write_run(tmp_path / "a/trees", counts=(1000, 2000)),
        write_run(
            tmp_path / "b/trees", counts=(1000, 2000), variants=("plain", "new", "tuned"), device=software
        ),
    ]:
        assert plot(run).returncode == 0
        figures.keep(run, tmp_path)
    figures.rewrite_tables(tmp_path)

    rows = [line.strip("| ").split(" | ") for line in page.read_text().splitlines() if line.startswith("|")]
    assert rows[0][1:5:2] == ["Test GPU `frame_ms`", "llvmpipe `frame_ms`"]
    assert rows[2:] == [
        ["plain", "20.0", "baseline", "20.0", "baseline", "1.95 MiB"],
        ["tuned", "10.0", "2.00× (1.98 to 2.02)", "6.67", "3.00× (2.97 to 3.03)", "3.91 MiB"],
    ]
    kept = sorted(path.relative_to(tmp_path).parts[2::3] for path in tmp_path.glob("results/**/*.svg"))
    assert kept == [("llvmpipe-1", "speedup.svg"), ("test-gpu", "passes.svg"), ("test-gpu", "speedup.svg")]
