"""Complex matrices, against SciPy and NumPy."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from amorpha import sparse


def numbers(rng, shape, dtype="complex128"):
    """Small whole parts, so that sums and products are exact in any order."""
    real, imaginary = rng.integers(-4, 5, (2, *shape))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


def sample(seed, shape, device, dtype="complex128", block=(1, 1)):
    rng = np.random.default_rng(seed)
    dense = numbers(rng, shape, dtype) * (rng.random(shape) < 0.3)
    return sparse.as_matrix(dense, device=device).with_blocks(block), dense


def check(matrix, dense):
    assert matrix.dtype == dense.dtype
    assert_array_equal(matrix.to_dense(), dense)
    assert_array_equal(matrix.to_scipy().toarray(), dense)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_assembly_sums_repeated_triplets(device, dtype):
    rng = np.random.default_rng(0)
    rows, cols = rng.integers(0, 9, (2, 200))
    values = numbers(rng, (400,), dtype)[::-2]
    expected = scipy.sparse.coo_array((values, (rows, cols)), (9, 9)).toarray()
    check(sparse.from_coo(rows, cols, values, (9, 9), device=device), expected)
    together = np.stack([rows, cols, values], axis=1).astype(dtype)
    check(sparse.from_triplets(together, (9, 9), device=device), expected)
    together[7, 1] += 1j
    with pytest.raises(ValueError, match="column of triplet 7 has an imaginary part"):
        sparse.from_triplets(together, (9, 9), device=device)

    plan = sparse.AssemblyPlan(rows, cols, (9, 9), device=device)
    a = plan.assemble(1j * values)
    check(a, 1j * expected)
    plan.refill(a, values.real)
    check(a, expected.real.astype(dtype))
    with pytest.raises(ValueError, match="the matrix is real, but the values are complex"):
        plan.refill(a.real, values)


@pytest.mark.parametrize("block", [(1, 1), (2, 3)])
@pytest.mark.parametrize("dtype", ["complex64", "complex128", "float64"])
def test_operations_on_one_matrix(device, dtype, block):
    a, dense = sample(1, (12, 18), device, dtype, block)
    check(a, dense)
    check(a.T, dense.T)
    check(a.H, dense.conj().T)
    check(a.conj(), dense.conj())
    check(a.real, dense.real)
    check(a.imag, dense.imag)
    check(-a, -dense)
    check((2 - 1j) * a, (2 - 1j) * dense)
    check(a / 2j, dense / 2j)
    check(a.without_blocks(), dense)
    check(a.with_blocks((3, 2)), dense)
    check(a.astype("complex64"), dense.astype("complex64"))
    check(pickle.loads(pickle.dumps(a)), dense)
    check(a.without_blocks().prune(4.0), np.where(abs(dense) > 4, dense, 0))
    assert_array_equal(a.diagonal(), dense.diagonal())
    assert [a[5, k] for k in range(18)] == dense[5].tolist()


@pytest.mark.parametrize("block", [(1, 1), (2, 2), (2, 3)])
@pytest.mark.parametrize(
    ("left", "right"),
    [("complex128",) * 2, ("complex64",) * 2, ("float64", "complex64"), ("complex64", "float32")],
)
def test_operations_on_two(device, left, right, block):
    a, x = sample(2, (12, 12), device, left, block)
    b, y = sample(3, (12, 12), device, right, block)
    check(a + b, x + y)
    check(a - b, x - y)
    check(a * b, x * y)
    check(a * a, x * x)
    check(a @ b, x @ y)
    check(a @ scipy.sparse.csc_array(y), x @ y)
    for vectors in (y, y[:, 0], y[::-1, :3]):
        assert (a @ vectors).dtype == (x @ vectors).dtype
        assert_array_equal(a @ vectors, x @ vectors)
        assert_array_equal(vectors.T @ a, vectors.T @ x)
        assert_array_equal(a.rmatvec(vectors), x.conj().T @ vectors)


def test_the_product_of_bands(device):
    dense = np.triu(np.tril(numbers(np.random.default_rng(7), (40, 40)) + 5, 2), -2)
    a = sparse.as_matrix(dense, device=device)
    check(a @ a, dense @ dense)
    check(a.real @ a, dense.real @ dense)


def test_long_rows(device):
    rng = np.random.default_rng(4)
    dense = rng.normal(size=(2, 6000)) + 1j * rng.normal(size=(2, 6000))
    x = dense[0].conj()
    assert_allclose(sparse.as_matrix(dense, device=device) @ x, dense @ x, rtol=1e-12)


def test_setting_and_printing(device):
    a = sparse.as_matrix(np.array([[1 + 2j, 0], [0, 3]]), device=device)
    a[0, 1] = -0.5 - 1j
    a[1, 1] = 4
    assert "complex128" in repr(a)
    assert str(a).split("\n", 1)[1].split() == ["1+2i", "-0.5-1i", ".", "4+0i"]
    large = sparse.from_coo([20], [7], [2 - 1j], (30, 30), device=device)
    assert str(large).endswith("(20, 7)  2-1i")
    with pytest.raises(ValueError, match="the matrix is real"):
        a.real[0, 0] = 1j
    with pytest.raises(ValueError, match="would lose the imaginary parts"):
        a.astype(float)


def test_prune_takes_the_modulus_and_keeps_nan(device):
    values = np.array([3 + 4j, 4 + 4j, 0, complex(0, np.nan), 1e-320j, 1e300 + 1e300j])
    a = sparse.from_coo(0, np.arange(6), values, (1, 6), device=device)
    assert a.prune().columns.tolist() == [0, 1, 3, 4, 5]
    assert a.prune(5).columns.tolist() == [1, 3, 5]
    assert a.prune(1.5e300).columns.tolist() == [3]


@pytest.mark.filterwarnings("ignore:Sparse")
def test_pytorch_in_and_out(device):
    torch = pytest.importorskip("torch")
    _, dense = sample(5, (6, 8), "cpu")
    tensor = torch.from_numpy(dense).to(device)
    a = sparse.as_matrix(tensor.to_sparse())
    assert torch.equal(a.to_dense(), tensor)
    assert torch.equal(a.to_torch().to_dense(), tensor)
    assert torch.equal(a @ tensor[0].conj(), tensor @ tensor[0].conj())


@pytest.mark.gpu
def test_cupy_in_and_out():
    cupy = pytest.importorskip("cupy")
    a, dense = sample(6, (6, 8), "cuda")
    back = sparse.as_matrix(a.to_cupy())
    assert_array_equal((back @ cupy.asarray(dense[0])).get(), dense @ dense[0])
