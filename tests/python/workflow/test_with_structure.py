"""voronoi and order beside strain."""

import numpy as np
import pytest
from jobs import contents
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, ROOT, run

from amorpha import analyze

METAL = ROOT / "tests" / "data" / "metal" / "shear.dump.gz"


def test_each_analysis_gives_what_it_gives_alone_for_the_reference(device):
    options = {"frames": slice(3), "device": device}
    cells = analyze(METAL, "voronoi", **options)
    order = analyze(METAL, "order", nearest=12, **options)
    found = analyze(
        METAL,
        *("strain", "voronoi", "order"),
        cutoff=3.8,
        order_nearest=12,
        lag=1,
        by="voronoi_index=<0,0,12,0>,0-2-8-2-0,0-2-8",
        **options,
    )
    summary, classes = found["summary"], found["classes"]
    assert_allclose(summary["mean_q6"], order["summary"]["mean_q6"][:2])
    for k, frame in enumerate(found["fields"]):
        columns, before = frame.columns, cells["fields"][k].columns
        assert_array_equal(frame.ids, cells["fields"][k].ids)
        assert_array_equal(columns["volume"], before["volume"])
        assert_array_equal(columns["w6"], order["fields"][k].columns["w6"])
        assert (columns["order_neighbors"] == 12).all()
        assert (columns["neighbors"] != 12).any()
        index = np.column_stack([before[f"n{edges}"] for edges in range(3, 8)])
        for name in ("0-0-12-0", "0-2-8-2", "0-2-8-0"):
            members = (index == [*map(int, name.split("-")), 0]).all(axis=1)
            assert summary[f"particles_{name}"][k] == members.sum()
        row = (classes["frame"] == k + 1) & (classes["class"] == "0-2-8-2")
        members = (index == (0, 2, 8, 2, 0)).all(axis=1)
        assert_allclose(classes["mean_d2min"][row], [columns["d2min"][members].mean()])


@pytest.mark.parametrize("has_ids", [False, True])
def test_rows_are_joined_as_strain_joins_them(device, has_ids):
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 10, (200, 2))
    frames = [{"positions": points + rng.normal(0, 0.01, points.shape)} for _ in range(2)]
    for frame in frames if has_ids else []:
        frame["ids"] = rng.permutation(200)
    options = {"cell": 10, "device": device}
    match = "row" if has_ids else None
    found = analyze(frames, "strain", "voronoi", cutoff=2, lag=1, match=match, **options)
    alone = analyze(frames, "voronoi", **options)
    assert_array_equal(found["fields"][0].columns["volume"], alone["fields"][0].columns["volume"])


def test_results_replace_each_other_but_no_table_of_volumes(tmp_path):
    job = [DATA / "glass2d.main.dump", "--frames", 1, "-o", "out.csv"]
    for flags in (["--with", "voronoi,order"], [], ["--with", "order"], ["--with", "voronoi"]):
        run("strain", *job, "--cutoff", 1.5, *flags, cwd=tmp_path)
    run("voronoi", *job, cwd=tmp_path)
    (tmp_path / "out.csv").write_text("id,x,y,volume\n1,2,3,4\n")
    kept = contents(tmp_path)
    assert "--overwrite" in run("voronoi", *job, cwd=tmp_path, status=2).stderr
    assert contents(tmp_path) == kept
