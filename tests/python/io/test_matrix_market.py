"""Matrix Market files, with SciPy as the oracle."""

import gzip
import itertools
import os
import re
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

import amorpha
from amorpha.sparse import Matrix, as_matrix, read_matrix_market, write_matrix_market

SYMMETRIES = ["general", "symmetric", "skew-symmetric"]
KINDS = [
    *itertools.product(["coordinate", "array"], ["real", "integer", "complex"], SYMMETRIES),
    ("coordinate", "complex", "hermitian"),
    ("array", "complex", "hermitian"),
    ("coordinate", "pattern", "general"),
    ("coordinate", "pattern", "symmetric"),
]
BANNER = "%%MatrixMarket matrix "
GENERAL = "coordinate real general\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.mtx"


def dense(matrix):
    if isinstance(matrix, Matrix):
        return matrix.to_dense()
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def sample(layout, field, symmetry, rows):
    random = np.random.default_rng(1)
    shape = (rows, rows + 3 * (symmetry == "general"))
    a = {
        "real": random.normal(size=shape) * 10.0 ** random.integers(-30, 30, shape),
        "integer": random.integers(-(2**50), 2**50, shape) >> random.integers(0, 50, shape),
        "complex": random.normal(size=shape) + 1j * random.normal(size=shape),
        "pattern": np.ones(shape),
    }[field] * (random.random(shape) < 0.7)
    a[rows // 2] = 0
    if symmetry == "hermitian":
        a = a + a.conj().T
    elif symmetry != "general":
        a = np.tril(a) + np.tril(a, -1).T if symmetry == "symmetric" else np.tril(a) - np.tril(a).T
    return a if layout == "array" else scipy.sparse.coo_array(a)


@pytest.mark.parametrize("rows", [1, 4, 300])  # The last takes several pieces.
@pytest.mark.parametrize(("layout", "field", "symmetry"), KINDS)
def test_we_and_scipy_read_each_other(path, layout, field, symmetry, rows):
    a = sample(layout, field, symmetry, rows)
    scipy.io.mmwrite(path, a, field=field, symmetry=symmetry)
    ours = read_matrix_market(path, threads=3)
    assert isinstance(ours, np.ndarray if layout == "array" else Matrix)
    assert_array_equal(dense(ours), dense(a))
    assert ours.dtype == (complex if scipy.io.mminfo(path)[4] == "complex" else float)

    write_matrix_market(path, a, field=field, symmetry=symmetry, threads=3)
    assert scipy.io.mminfo(path)[3:] == (layout, field, symmetry)
    assert_array_equal(dense(scipy.io.mmread(path)), dense(a))


def test_a_matrix_goes_to_and_from_a_device(path, device):
    for layout in ("coordinate", "array"):
        a = sample(layout, "real", "symmetric", 20)
        write_matrix_market(path, as_matrix(a, device=device) if layout == "coordinate" else a)
        ours = read_matrix_market(path, device=device)
        assert layout == "array" or ours.device.startswith(device)
        assert_array_equal(dense(ours), dense(a))


@pytest.mark.parametrize(
    ("suffix", "magic"), [("", b"%%"), (".gz", b"\x1f\x8b"), (".zst", b"(\xb5")]
)
def test_every_number_reads_back_and_threads_change_no_byte(tmp_path, suffix, magic):
    values = np.random.default_rng(1).integers(0, 2**64, 150_000, dtype=np.uint64).view(float)
    values[np.isnan(values)] = np.nan
    values[:6] = 0.0, -0.0, np.inf, -np.inf, 5e-324, np.finfo(float).max
    one, three = (tmp_path / f"{name}.mtx{suffix}" for name in ("one", "three"))
    write_matrix_market(one, values, threads=1)
    write_matrix_market(three, values, threads=3)
    assert one.read_bytes() == three.read_bytes()
    assert one.read_bytes().startswith(magic)
    assert read_matrix_market(one).tobytes() == values.tobytes()


def test_a_compressed_file_without_its_end_is_refused(path):
    path.write_bytes(gzip.compress(f"{BANNER}{GENERAL}1 1 1\n1 1 2.5\n".encode())[:-9])
    with pytest.raises(amorpha.FormatError, match="cut off"):
        read_matrix_market(path)


@pytest.mark.parametrize(
    "matrix",
    [
        scipy.sparse.bsr_array(np.arange(24.0).reshape(4, 6), blocksize=(2, 3)),
        scipy.sparse.csc_array(np.float32([[0.1, 0], [1e-7, 3]])),
        scipy.sparse.csr_array((3, 5)),
        np.float32([[0.1, 0.2]]),
        np.arange(24).reshape(4, 6)[::-1, ::2],
        np.eye(2, dtype=bool),
        np.zeros((0, 3)),
    ],
    ids=["blocks", "float32", "no entries", "dense float32", "strided", "bool", "no rows"],
)
def test_other_kinds_of_matrix_are_written_as_their_numbers(path, matrix):
    write_matrix_market(path, matrix)
    assert_array_equal(dense(read_matrix_market(path)), dense(matrix).astype(float), strict=True)


def test_a_complex_matrix_is_written_as_complex(path, device):
    a = np.complex64([[0.1 + 2j, 0], [-3j, 4]])
    for matrix in (a, np.asfortranarray(a), as_matrix(a, device=device).with_blocks(2)):
        write_matrix_market(path, matrix)
        read = dense(read_matrix_market(path, device=device))
        assert_array_equal(read, a.astype(complex), strict=True)


@pytest.mark.parametrize(
    "text",
    ["pattern general\n2 2 2\n1 2 7\n2 2 0.5\n", "real hermitian\n2 2 2\n2 1 7\n2 2 0.5\n"],
)
def test_a_loose_banner_means_what_it_does_to_scipy(path, text):
    path.write_text(f"{BANNER}coordinate {text}")
    assert_array_equal(dense(read_matrix_market(path)), dense(scipy.io.mmread(path)))


def test_untidy_text_is_read(path):
    path.write_bytes(
        b"\xef\xbb\xbf%%matrixMARKET Matrix\tCoordinate REAL General \r\n% caf\xe9\r\n\r\n"
        b"  2\t3 6\r\n1 1 +1.5\r\n \t\r\n% between\r\n\t2  +3\t1.5D+02 \r\n1 2 -.5d0 % after\r\n"
        b"2.0 1e0 5.\r\n2 2 0\r\n1 1 25E-2"
    )
    a = read_matrix_market(path)
    assert_array_equal(a.to_dense(), [[1.75, -0.5, 0], [5, 0, 150]])
    assert a.nnz == 5


@pytest.mark.parametrize("symmetry", SYMMETRIES[1:])
def test_either_triangle_is_mirrored_as_scipy_does(path, symmetry):
    path.write_text(f"{BANNER}coordinate real {symmetry}\n3 3 4\n1 2 5\n3 1 7\n1 2 1\n2 2 0\n")
    assert_array_equal(dense(read_matrix_market(path)), dense(scipy.io.mmread(path)))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (GENERAL + "2 3 1\n0 1 1\n", 3, "row is 0, but the matrix has 2 rows; indices start at 1"),
        (GENERAL + "2 3 1\n1 4 1\n", 3, "column is 4, but the matrix has 3 columns"),
        (GENERAL + "2 3 1\n4294967297 1 1\n", 3, "row is 4294967297"),
        (GENERAL + "2 3 1\n1.5 1 1\n", 3, "row is '1.5', but must be an integer"),
        (GENERAL + "2 3 2\n1 1 1\n", 3, "ends after 1 of its 2 entries"),
        (GENERAL + "2 3 1\n1 1 1\n\n%\n2 2 2\nx\n", 6, "more entries than the 1"),
        (GENERAL + "2 3 1\n1 1 1,5\n", 3, "'1,5', but must be a number"),
        (GENERAL + "2 3 1\n1 1 1e999\n", 3, "range of float64"),
        (GENERAL + "2 3 1\n1 1\n", 3, "a row, a column and a value"),
        (GENERAL + "2 3 1\n1 1 1 0\n", 3, "a row, a column and a value"),
        (GENERAL + "2 3\n", 2, "rows, columns and entries"),
        (GENERAL + "2 -3 0\n", 2, "size line is '2 -3 0'"),
        (GENERAL + "% only\n", 2, "before the size line"),
        ("coordinate real\n", 1, "needs a line like"),
        ("array real general\r1 1\r5\r", 1, "LF or CRLF"),
        ("sparse real general\n", 1, "format is 'sparse'"),
        ("coordinate quaternion general\n", 1, "field is 'quaternion'"),
        ("coordinate complex general\n2 2 1\n1 1 5\n", 3, "a real and an imaginary part"),
        ("coordinate complex hermitian\n2 2 1\n1 1 5 1\n", 3, "has a real diagonal"),
        ("array complex hermitian\n2 2\n1 0\n2 3\n4 5\n", 5, "has a real diagonal"),
        ("coordinate complex skew-symmetric\n2 2 1\n1 1 0 1\n", 3, "zeros on its diagonal"),
        ("coordinate real upper\n", 1, "symmetry is 'upper'"),
        ("coordinate real symmetric\n2 3 0\n", 2, "must be square"),
        ("coordinate real symmetric\n3 3 3\n1 2 5\n3 1 1\n\n2 1 5\n", 6, "mirrors that of line 3"),
        ("coordinate real skew-symmetric\n2 2 1\n2 2 1\n", 3, "zeros on its diagonal"),
        ("coordinate pattern general\n2 2 1\n1 1 5 6\n", 3, "must have a row and a column"),
        ("coordinate pattern general\n2 2 1\n1 1 x\n", 3, "must be a number"),
        ("coordinate integer general\n2 2 1\n1 1 1.5\n", 3, "must be an integer"),
        ("coordinate integer general\n2 2 1\n1 1 9007199254740993\n", 3, "exactly"),
        ("array pattern general\n", 1, "cannot be pattern"),
        ("array real general\n2 1\n1 2\n", 3, "one value"),
        ("array real symmetric\n2 2\n1\n2\n2\n1\n", 6, "more entries than the 3"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(path, text, line, cause):
    path.write_text(BANNER + text)
    with pytest.raises(amorpha.FormatError, match=rf"a\.mtx:{line}: .*{re.escape(cause)}"):
        read_matrix_market(path)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_first_fault_of_a_long_file_is_named(path, threads):
    good = "1 1 0.5\n\n% note\n" * 40_000
    path.write_text(f"{BANNER}{GENERAL}1 1 999999\n{good}1 1 first\n" + "1 1 later\n" * 90_000)
    with pytest.raises(amorpha.FormatError, match=":120003: the value is 'first'"):
        read_matrix_market(path, threads=threads)


@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_huge_claims_take_no_memory(tmp_path):
    causes = {
        GENERAL + "2000000000 2000000000 9000000000000000000\n1 1 1\n": "ends after 1 of",
        GENERAL + "2000000000 5 1\n1 1 1\n": "268435456 more rows than entries",
        GENERAL + "5 3000000000 1\n1 1 1\n": "limit is 2147483647",
        "array real general\n2000000000 2000000000\n1\n": "ends after 1 of",
    }
    paths = [tmp_path / f"{k}.mtx" for k in range(len(causes))]
    for path, text in zip(paths, causes, strict=True):
        path.write_text(BANNER + text)
    code = (
        "import sys, amorpha.sparse\n"
        "for path in sys.argv[1:]:\n"
        "    try: amorpha.sparse.read_matrix_market(path, threads=1)\n"
        "    except amorpha.FormatError as error: print(error)\n"
    )
    printed = subprocess.check_output(
        ["sh", "-c", 'ulimit -v 1000000 && exec "$@"', "sh", sys.executable, "-c", code, *paths],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        text=True,
        timeout=60,
    )
    for message, cause in zip(printed.splitlines(), causes.values(), strict=True):
        assert cause in message


@pytest.mark.parametrize("kind", [np.array, scipy.sparse.coo_array])
@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([[1, 2], [0, 1]], {"symmetry": "symmetric"}, r"entry \(0, 1\) is 2"),
        ([[0, 2], [2, 0]], {"symmetry": "skew-symmetric"}, "not skew-symmetric"),
        ([[1, 2], [-2, 0]], {"symmetry": "skew-symmetric"}, r"entry \(0, 0\) is 1"),
        ([[1, 2]], {"symmetry": "symmetric"}, "1 × 2"),
        ([[1.5]], {"field": "integer"}, "is 1.5"),
        ([[np.inf]], {"field": "integer"}, "is inf"),
        ([[2]], {"field": "pattern"}, "pattern"),
        ([[2**53 + 1]], {}, "would round"),
        ([[1j]], {"field": "real"}, r"not real: entry \(0, 0\) is 0\+1i"),
        ([[1j]], {"symmetry": "hermitian"}, "not hermitian"),
        ([[1, 1j], [1j, 1]], {"symmetry": "hermitian"}, "not hermitian"),
        ([[1]], {"symmetry": "upper"}, "'general' or 'symmetric' or 'skew-symmetric'"),
        ([[1]], {"comment": "x" * 2**20}, "line of the comment"),
    ],
)
def test_a_refused_write_leaves_the_old_file(path, kind, rows, options, cause):
    path.write_text("old")
    with pytest.raises(ValueError, match=cause):
        write_matrix_market(path, kind(np.array(rows)), **options)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_comment_stays_a_comment(path):
    write_matrix_market(path, [7.0], comment="Å\n1 1\r\n\n5\r6\n")
    expected = f"{BANNER}array real general\n%Å\n%1 1\n%\n%5\n%6\n1 1\n7\n"
    assert path.read_bytes() == expected.encode()
