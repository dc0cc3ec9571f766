"""`amorpha solve`, and the plot of its convergence."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmread, mmwrite
from support import run
from systems import diffusion, noise, true_residual

from amorpha import amg, plot
from amorpha.plot._command import main as plot_main

A = diffusion((18, 18))
B = noise(324, 1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mmwrite("A.mtx", A, symmetry="symmetric")
    mmwrite("b.mtx", B)
    return tmp_path


def solve(words="", *, matrix="A.mtx", device="cpu", status=0):
    return run("solve", matrix, *words.split(), "--device", device, status=status)


def test_it_reports_and_writes_the_solution(device):
    result = solve("--rhs b.mtx --json -o x.mtx", device=device)
    report = json.loads(result.stdout)
    assert (report["converged"], report["status"], report["method"]) == (True, "converged", "cg")
    assert report["residual"] == pytest.approx(true_residual(A, mmread("x.mtx"), B), rel=1e-3)
    assert report["residual"] <= 1e-8
    assert len(report["columns"][0]["history"]) == report["iterations"] + 1
    assert report["levels"][0] == {"rows": 324, "stored": A.nnz, "block_size": 1}
    assert report["operator_complexity"] > report["grid_complexity"] > 1
    assert min(report["seconds"].values()) > 0
    assert "operator complexity" in result.stderr
    assert f"after {report['iterations']} iterations" in result.stderr


def test_the_right_hand_side_defaults_to_ones(folder):
    result = solve()
    assert "all ones" in result.stderr
    assert (result.stdout, len(list(folder.iterdir()))) == ("", 2)
    result = solve("--quiet -o -")
    assert result.stderr == ""
    Path("x.mtx").write_text(result.stdout)
    assert true_residual(A, mmread("x.mtx"), np.ones((324, 1))) <= 1e-8


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (A.toarray(), B.T),
        (A.astype(int), sparse.coo_array(B)),
        (A, sparse.coo_array(B.T)),
    ],
)
def test_variants_of_the_files_give_the_same_solution(device, a, b):
    mmwrite("other.mtx", a, symmetry="general")
    Path("other.mtx.gz").write_bytes(gzip.compress(Path("other.mtx").read_bytes()))
    mmwrite("b.mtx", b)
    solve("--rhs b.mtx -o x.mtx.gz", matrix="other.mtx.gz", device=device)
    assert_array_equal(mmread("x.mtx.gz"), amg.solve(A, B, device=device).x)


def test_flags_are_the_options_of_the_function(device):
    options = {
        "block_size": 2,
        "rtol": 1e-5,
        "atol": 1e-3,
        "method": "gmres",
        "restart": 3,
        "smoother": "block-jacobi",
        "sweeps": 1,
        "cycle": "w",
        "precision": "float64",
        "threshold": 0.1,
        "coarsest_rows": 10,
    }
    b, guess, near_null = noise(324, 2), np.ones((324, 2)), 1 + 0.1 * noise(324, 1)
    for name, array in (("b.mtx", b), ("x0.mtx", guess), ("null.mtx", near_null)):
        mmwrite(name, array)
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    solve(f"--rhs b.mtx --guess x0.mtx --near-null null.mtx {flags} -o x.mtx", device=device)
    expected = amg.solve(A, b, x0=guess, near_null=near_null, **options, device=device)
    assert_array_equal(mmread("x.mtx"), expected.x)


def test_coordinates_give_the_modes_and_the_block_size(device):
    a, points = sparse.kron(A, np.eye(2), "csr"), np.indices((18, 18)).reshape(2, -1).T
    mmwrite("A.mtx", a)
    mmwrite("points.mtx", points)
    solve("--coordinates points.mtx -o x.mtx", device=device)
    modes = amg.rigid_body_modes(points, device=device)
    expected = amg.solve(a, np.ones((648, 1)), near_null=modes, block_size=2, device=device)
    assert_array_equal(mmread("x.mtx"), expected.x)


@pytest.mark.parametrize(
    ("a", "words", "status", "advice"),
    [
        (A, "--max-iterations 2", "max_iterations", "--max-iterations"),
        (diffusion((18, 18), neumann=True), "", "stagnated", "no solution"),
        (A - 0.5 * sparse.eye_array(324), "--method cg", "indefinite", "--method gmres"),
    ],
)
def test_it_exits_with_1_unless_it_converged(device, a, words, status, advice):
    mmwrite("A.mtx", a)
    result = solve(f"{words} --json -q -o x.mtx", device=device, status=1)
    report = json.loads(result.stdout)
    assert (report["converged"], report["status"]) == (False, status)
    residual = true_residual(a, mmread("x.mtx"), np.ones((324, 1)))
    assert report["residual"] == pytest.approx(residual, rel=1e-3)
    assert "did not converge" in result.stderr
    assert advice in result.stderr


@pytest.mark.parametrize(
    ("flag", "content", "message"),
    [
        (None, np.ones((2, 3)), "the matrix is 2 × 3, but must be square"),
        (
            None,
            np.diag([1.0, np.nan]),
            "row 2 of the matrix holds NaN or infinity (rows count from 1)",
        ),
        (None, np.diag([1.0] * 9 + [0.0]), "row 10 of the matrix is empty"),
        ("--rhs", np.ones((5, 1)), "it is 5 × 1, but the matrix needs"),
        ("--rhs", np.where(np.arange(324) == 4, np.inf, 1)[None], "row 1, column 5 holds inf"),
        ("--guess", np.ones((324, 2)), "it has 2 columns, but the right-hand side has 1"),
        ("--near-null", np.ones((324, 65)), "the limit is 64"),
        ("--coordinates", np.ones((81, 4)), "needs 1 to 3 columns"),
    ],
)
def test_bad_input_names_its_file(folder, flag, content, message):
    mmwrite("bad.mtx", content)
    words = f"{flag} bad.mtx -o x.mtx" if flag else "-o x.mtx"
    printed = solve(words, matrix="A.mtx" if flag else "bad.mtx", status=1).stderr
    assert "error: bad.mtx: " in printed
    assert message in printed
    assert not list(folder.glob("x.*"))


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--rtol -1", 2, "--rtol is -1"),
        ("--atol nan", 2, "--atol is nan"),
        ("--threshold 2", 2, "--threshold is 2"),
        ("--block-size 0", 2, "--block-size"),
        ("--smoother sor", 2, "--smoother"),
        ("--near-null b.mtx --coordinates b.mtx", 2, "excludes"),
        ("--json -o -", 2, "standard output"),
        ("--rhs b.mtx -o ./b.mtx", 2, "is an input"),
        ("--rhs absent.mtx", 1, "absent.mtx"),
        ("--block-size 5", 1, "does not divide"),
        ("-o absent/x.mtx", 1, "absent/x.mtx"),
        ("-o .", 1, "folder"),
    ],
)
def test_bad_flags_fail_before_the_work(words, status, message):
    printed = solve(words, status=status).stderr
    assert message in printed
    assert "complexity" not in printed


def test_the_plot_draws_each_history(folder):
    b = noise(324, 2)
    mmwrite("b.mtx", b)
    Path("run.json").write_text(solve("--rhs b.mtx --json").stdout)
    result = amg.solve(A, b)
    for source in ("run.json", json.loads(Path("run.json").read_text()), result):
        (ax,) = plot.convergence(source).axes
        assert ax.get_yscale() == "log"
        assert ax.get_title("left") == f"CG: converged in {result.iterations} iterations"
        for line, column in zip(ax.lines, result.columns, strict=True):
            assert_array_equal(line.get_ydata(), column.history)
    assert plot_main(["convergence", "run.json", "--dpi", "40", "-o", "run.png"]) == 0
    assert (folder / "run.png").read_bytes().startswith(b"\x89PNG")
    (ax,) = plot.convergence(amg.solve(A, B, max_iterations=1)).axes
    assert "not converged (max_iterations)" in ax.get_title("left")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n?", "run.json:2: it is not what amorpha solve --json prints"),
        ("{}", "there is no 'columns'"),
        ("[1]", "another form"),
        ('{"columns": []}', "no right-hand side"),
    ],
)
def test_the_plot_refuses_other_files(capsys, text, message):
    Path("run.json").write_text(text)
    assert plot_main(["convergence", "run.json", "-o", "run.png"]) == 1
    assert message in capsys.readouterr().err


def test_a_solve_without_iterations_is_drawn():
    figure = plot.convergence(amg.solve(np.eye(3), np.ones(3)))
    assert figure.axes[0].get_title("left") == "CG: converged in 0 iterations"
