"""On a GPU, text is parsed and printed by kernels and small frames share their launches. Every
byte and every message must be the CPU's."""

import gzip

import numpy as np
import pytest
from jobs import contents, strain
from sheared import ShearRun

import amorpha

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("input")
    glass = ShearRun(np.linspace(0, 2, 150), side=9)
    glass.rows[70] = glass.rows[70][5:]
    glass.columns = {"diameter": np.where(glass.ids == 9, 4.0, 1.0), "q": 1e-3 * glass.ids}
    text = glass.write(folder / "run.dump").read_bytes()
    (folder / "run.dump.gz").write_bytes(gzip.compress(text, 1))
    strain(folder / "run.dump", "--digits", 17, "-o", folder / "run.xyz")
    return folder


def outcome(path, flags, folder, device, status=0):
    (folder / device).mkdir()
    result = strain(path, *flags, "--quiet", device=device, cwd=folder / device, status=status)
    return contents(folder / device), result.stderr


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("run.dump", "-o out.dump --profile y --clusters 0.01"),
        ("run.dump", "-o out.gsd --lag 1 --threads 1"),
        ("run.dump", "-o out.csv --lag 7 --types 1 --columns id,q,position0,R,U,E,nonaffine"),
        ("run.dump", "-o out.txt.zst --frames ::-3 --report-types 2 --diameter-rule scale"),
        ("run.dump.gz", "-o out.xyz --reference 75 --neighbors-from current --digits 17"),
        ("run.xyz", "--lag 2 --threads 3 --remove-cell-strain"),
    ],
)
def test_the_same_bytes(inputs, name, flags, tmp_path):
    job = (inputs / name, (*flags.split(), "--summary", "summary.csv"), tmp_path)
    assert outcome(*job, "cuda") == outcome(*job, "cpu")


@pytest.mark.parametrize("row", ["5 1 2 oops 1 1 1", "5 1 2 3 1 1", "5 nan 2 3 1 1 1", "", "twin"])
def test_the_same_error_after_the_same_frames(inputs, row, tmp_path):
    lines = (inputs / "run.dump").read_text().splitlines()
    lines[30_000] = lines[29_999] if row == "twin" else row
    (path := tmp_path / "run.dump").write_text("\n".join(lines) + "\n")
    job = (path, ("-o", "out.csv"), tmp_path)
    (found, message), (expected, expected_message) = (outcome(*job, d, 1) for d in ("cuda", "cpu"))
    assert message == expected_message
    assert found["out.csv.partial"] == expected["out.csv.partial"]


def test_a_stack_in_memory_gives_the_same_summary():
    glass = ShearRun(np.zeros(100))
    options = {"cell": glass.cells[0], "cutoff": 1.7, "lag": 1, "returns": "summary"}
    found, expected = (
        amorpha.analyze(glass.positions, "strain", device=device, **options)["summary"]
        for device in ("cuda", "cpu")
    )
    np.testing.assert_equal(dict(found), dict(expected))
