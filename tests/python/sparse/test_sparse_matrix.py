"""The matrix's operators and conversions, against dense NumPy arrays and SciPy."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from numpy.testing import assert_allclose, assert_array_equal

from amorpha import sparse


def random_dense(shape, seed):
    """Small whole numbers, so that every sum is exact."""
    rng = np.random.default_rng(seed)
    return rng.integers(-9, 10, shape) * (rng.random(shape) < 0.3).astype(float)


@pytest.fixture(params=[(1, 1), (2, 3)], ids=["numbers", "blocks"])
def pair(request, device):
    a = random_dense((12, 18), 0)
    return a, sparse.as_matrix(scipy.sparse.bsr_array(a, blocksize=request.param), device=device)


def test_operators(pair, device):
    a, ours = pair
    b, c = random_dense((12, 18), 1), random_dense((18, 5), 2)
    other = sparse.as_matrix(b, device=device)
    for found, expected in [
        (ours + other, a + b),
        (ours - scipy.sparse.coo_array(b), a - b),
        (ours * other, a * b),
        (sum([ours, other, ours]), 2 * a + b),
        (np.float64(2) * ours, 2 * a),
        (ours * 3 / 4, 0.75 * a),
        (-ours, -a),
        (ours.T, a.T),
        (ours @ sparse.as_matrix(c, device=device), a @ c),
        (ours @ scipy.sparse.csc_array(c), a @ c),
        (ours.T @ ours, a.T @ a),
        (ours.astype("float32") + other, a + b),
    ]:
        assert_array_equal(found.to_dense(), expected)
        assert found.dtype == "float64"
        assert found.device.startswith(device)
    assert_array_equal(ours.diagonal(), a.diagonal())


def test_vectors(pair):
    a, ours = pair
    x = np.arange(72.0).reshape(18, 4)
    for given in x, np.asfortranarray(x), x[::-1, 1], x[:, :0], x[:, 0].astype(int).tolist():
        assert_array_equal(ours @ given, a @ given, strict=True)
    assert_array_equal(x[:12].T @ ours, x[:12].T @ a)
    assert_array_equal(x[:12, 0] @ ours, x[:12, 0] @ a)
    single = ours.astype("float32")
    assert (single @ x.astype("float32")).dtype == "float32"
    assert_allclose(single @ (x / 3), a @ (x / 3), atol=1e-11)
    with pytest.raises(ValueError, match="the matrix is 12 × 18, but the vector has 12 rows"):
        ours @ x[:12]
    with pytest.raises(ValueError, match="real numbers"):
        ours @ np.full(18, "1")
    with pytest.raises(TypeError):
        ours * x[:, 0]


def test_get_and_set_leave_copies_alone(pair):
    a, ours = pair
    kept, before = copy.copy(ours), a.copy()
    ours.columns[:] = 0
    for row, column in [(0, 0), (-1, -1), (5, 7), (5, 8), (0, 17), (0, 0)]:
        assert ours[row, column] == a[row, column]
        ours[row, column] = a[row, column] = row + 0.5 * column + 100
    assert_array_equal(ours.to_dense(), a)
    assert_array_equal(kept.to_dense(), before)
    with pytest.raises(IndexError, match="outside the 12 × 18 matrix"):
        ours[12, 0]
    with pytest.raises(TypeError, match="two integer indices"):
        ours[0] = 1.0


def test_scipy(pair):
    a, ours = pair
    theirs = ours.to_scipy()
    theirs.check_format(full_check=True)
    assert theirs.format == ("csr" if ours.block_shape == (1, 1) else "bsr")
    assert theirs.has_canonical_format
    assert_array_equal(theirs.toarray(), a)
    for form in "csr", "csc", "coo", "lil", "dok", "dia":
        assert_array_equal(sparse.as_matrix(theirs.asformat(form)).to_dense(), a)
    solution = scipy.sparse.linalg.lsqr(ours, a @ a[0], atol=1e-13, btol=1e-13, iter_lim=200)[0]
    assert_allclose(solution, a[0], atol=1e-8)


@pytest.mark.filterwarnings("ignore:Sparse")
def test_torch(pair):
    torch = pytest.importorskip("torch")
    a, ours = pair
    tensor = ours.to_torch()
    assert str(tensor.device) == ours.device
    assert tensor.to_dense().tolist() == a.tolist()
    for form in tensor, tensor.to_dense(), tensor.to_dense().to_sparse_coo():
        back = sparse.as_matrix(form)
        assert back.device == ours.device
        assert torch.equal(back.to_dense(), tensor.to_dense())
    x = torch.arange(18.0, dtype=torch.float64, device=ours.device)
    assert torch.equal(ours @ x, tensor.to_dense() @ x)
    assert torch.equal((back @ back.T).to("cpu").diagonal(), torch.tensor(a @ a.T).diagonal())


@pytest.mark.gpu
def test_cupy(pair):
    cupy = pytest.importorskip("cupy")
    a, ours = pair
    theirs = ours.to_cupy()
    assert_array_equal(theirs.toarray().get(), a)
    for form in theirs, theirs.tocsc(), theirs.tocoo(), theirs.toarray():
        back = sparse.as_matrix(form)
        assert back.device == "cuda:0"
        assert_array_equal(back.to_dense().get(), a)
    with cupy.cuda.Stream(non_blocking=True):
        assert_array_equal((back @ cupy.arange(18.0)).get(), a @ np.arange(18.0))
    assert_array_equal((back + ours.to("cuda")).to_scipy().toarray(), 2 * a)
    with pytest.raises(ValueError, match="the matrix is on cpu"):
        back + ours.to("cpu")


def test_operands_that_would_mislead_are_refused():
    d = np.array([[5.0, 1], [0, 49]])
    a = sparse.as_matrix(d)
    for misuse in [
        lambda: scipy.sparse.csr_matrix(d) * a,
        lambda: a * scipy.sparse.csr_matrix(d),
        lambda: a.__setitem__((0, 0), "3"),
        lambda: np.dot(a, d[0]),
    ]:
        with pytest.raises(TypeError):
            misuse()
    assert_array_equal((scipy.sparse.csr_array(d) * a).to_dense(), d * d)
    assert_array_equal((scipy.sparse.csr_matrix(d) @ a).to_dense(), d @ d)
    assert_array_equal((scipy.sparse.csr_array(d) - a.T).to_dense(), d - d.T)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
@pytest.mark.parametrize(
    ("values", "wide"),
    [
        (np.array([1, 2, -0.0, np.nan], np.float32), True),
        (np.arange(24.0).reshape(4, 2, 3), False),
        (np.zeros((0, 2, 3)), False),
    ],
)
def test_a_copy_or_a_pickle_is_equal_and_apart(duplicate, values, wide, device):
    rows, cols = np.array([[0, 0, 1, 2], [1, 1, 0, 1]])[:, : len(values)]
    a = sparse.from_coo(rows, cols, values, (6, 6), wide_indices=wide, device=device)
    b = duplicate(a)
    assert (repr(b), b.merged) == (repr(a), a.merged)
    b_parts = b.offsets, b.columns, b.values
    b[0, 3] = 99
    for theirs, ours in zip(b_parts, (a.offsets, a.columns, a.values), strict=True):
        assert (theirs.dtype, theirs.tobytes()) == (ours.dtype, ours.tobytes())


@pytest.mark.gpu
@pytest.mark.parametrize("block_size", [1, 2])
@pytest.mark.parametrize("home", ["cpu", "cuda"])
def test_cupy_gets_arrays_of_its_own(block_size, home):
    pytest.importorskip("cupy")
    dense = np.arange(1.0, 17).reshape(4, 4)
    ours = sparse.as_matrix(dense, device=home).with_blocks(block_size)
    theirs = ours.to_cupy()
    assert_array_equal(theirs.toarray().get(), dense)
    theirs.data[:] = theirs.indices[:] = 0
    assert_array_equal(ours.to_dense(), dense)


def test_printing():
    small = sparse.from_triplets([[0, 1, 2.5], [1, 0, -1]], (2, 2))
    assert repr(small) == "<2 × 2 sparse matrix of float64, 2 stored, on cpu>"
    assert str(small).splitlines()[1:] == ["    .  2.5", "   -1    ."]
    large = sparse.from_coo(np.arange(50), 49 - np.arange(50), 1.0, (50, 50))
    assert str(large).splitlines()[-2:] == ["  (9, 40)  1", "  and 40 more"]


def test_python_threads_share_a_matrix(pair):
    a, ours = pair
    with ThreadPoolExecutor(4) as pool:
        for k, found in enumerate(pool.map(lambda k: (k * ours @ ours.T).to_dense(), range(16))):
            assert_array_equal(found, k * a @ a.T)
