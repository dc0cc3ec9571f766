"""Submatrices, masks of triplets and fixed unknowns, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from amorpha import sparse

ROW_MASK = np.arange(12) % 3 != 1
COLUMN_MASK = np.arange(18) < 8


def sample(shape, dtype=float):
    rng = np.random.default_rng(0)
    real, imaginary = rng.integers(-9, 10, (2, *shape)) * (rng.random(shape) < 0.4)
    return (real + 1j * imaginary if dtype is complex else real).astype(dtype)


@pytest.fixture(params=[(float, (1, 1)), (complex, (2, 3))], ids=["real", "complex blocks"])
def pair(request, device):
    dtype, block = request.param
    dense = sample((12, 18), dtype)
    return scipy.sparse.csr_array(dense), sparse.as_matrix(dense, device=device).with_blocks(block)


def test_submatrices_are_those_of_scipy(pair):
    theirs, ours = pair
    s = np.s_
    for key in [
        s[:],
        s[2:9],
        s[::-2, 3:],
        s[:, ::-1],
        s[5:5, 1:4],
        s[[7, 0, 7, -1]],
        s[:, [17, 3, 3, -18]],
        s[:, []],
        s[ROW_MASK],
        s[1:, COLUMN_MASK],
        s[np.int8([-3, 2]), 4:11],
        np.ix_([3, 1, 1], [9, 2, 0, 2]),
        np.ix_(ROW_MASK, COLUMN_MASK),
        s[np.array([[4], [2]]), [1, 5, 6]],
    ]:
        part = ours[key].to_scipy()
        assert part.has_canonical_format, key
        assert_array_equal(part.toarray(), theirs[key].toarray(), strict=True)
    assert_array_equal(ours[3].to_dense(), theirs[[3]].toarray())
    assert_array_equal(ours[[1, 4], -2].to_dense(), theirs[[1, 4]][:, [-2]].toarray())


def test_two_index_arrays_are_taken_in_pairs(pair):
    theirs, ours = pair
    for key in [
        ([1, 5, -1, 5], [0, 17, 3, 17]),
        (ROW_MASK, COLUMN_MASK),
        (np.arange(12).reshape(3, 4), np.arange(4)),
    ]:
        assert_array_equal(ours[key], theirs.toarray()[key], strict=True)


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ([12], "the rows include 12, but the matrix has 12"),
        (np.s_[:, [-19]], "the columns include -19"),
        ([0.5], "integers or booleans"),
        (COLUMN_MASK, r"shape \(18,\), not \(12,\)"),
        (([1, 2], [1, 2, 3]), "taken in pairs"),
        (np.s_[:, :, :], "one or two indices"),
    ],
)
def test_a_bad_key_is_refused(key, cause):
    with pytest.raises(IndexError, match=cause):
        sparse.as_matrix(sample((12, 18)))[key]


def test_a_mask_skips_triplets_whatever_their_indices(device):
    rng = np.random.default_rng(1)
    nodes = rng.integers(-1, 9, (40, 3))
    rows, cols = np.broadcast_arrays(nodes[:, :, None], nodes[:, None, :])
    mask = (rows >= 0) & (cols >= 0)
    values = np.where(mask, rng.random(mask.shape), np.nan)
    expected = sparse.from_coo(rows[mask], cols[mask], values[mask], (9, 9))
    plan = sparse.AssemblyPlan(rows, cols, (9, 9), mask=mask, device=device)
    together = np.stack([rows, cols, values], axis=-1)
    for a in [
        sparse.from_coo(rows, cols, values, (9, 9), mask=mask, device=device),
        sparse.from_triplets(together, (9, 9), field_axis=-1, mask=mask, device=device),
        sparse.from_triplets(together.ravel(), (9, 9), mask=mask.ravel(), device=device),
        plan.assemble(values),
    ]:
        assert_array_equal(a.to_dense(), expected.to_dense())
        assert (a.nnz, a.merged) == (expected.nnz, expected.merged)

    blocks = values[..., None, None] * np.ones((2, 2))
    a = sparse.from_coo(rows, cols, blocks, (18, 18), mask=mask, device=device)
    assert_array_equal(a.to_dense(), np.kron(expected.to_dense(), np.ones((2, 2))))
    assert sparse.from_coo(rows, cols, 1.0, (9, 9), mask=False, device=device).nnz == 0


def test_errors_count_skipped_triplets_too(device):
    options = {"mask": [False, True, False, True], "device": device}
    with pytest.raises(ValueError, match="triplet 3 has row 5"):
        sparse.from_coo([-1, 0, 7, 5], 0, 1.0, (2, 2), **options)
    with pytest.raises(ValueError, match="triplet 3 repeats row 1, column 0 of triplet 1"):
        sparse.from_coo([1, 1, 1, 1], 0, 1.0, (2, 2), duplicates="error", **options)
    with pytest.raises(ValueError, match="mask must hold booleans"):
        sparse.from_coo([0, 1], 0, 1.0, (2, 2), mask=[0, 1])


@pytest.mark.parametrize("block", [(1, 1), (3, 3), (2, 3)])
@pytest.mark.parametrize("dtype", [float, complex])
def test_fixed_unknowns_give_the_solution_of_the_reduced_system(device, dtype, block):
    dense = sample((12, 12), dtype)
    dense = dense + dense.T + 60 * np.eye(12)
    a = sparse.as_matrix(dense, device=device).with_blocks(block)
    rng = np.random.default_rng(2)
    b, g = rng.random((2, 12, 2))
    fixed, free = ~ROW_MASK, ROW_MASK
    x = g.astype(dtype)
    x[free] = np.linalg.solve(dense[free][:, free], b[free] - dense[free][:, fixed] @ g[fixed])
    listed = np.flatnonzero(fixed)[::-1]
    for unknowns, values in [
        (listed, g[listed]),
        (listed.reshape(2, 2), g[listed].reshape(2, 2, 2)),
        (np.tile(listed, 2), np.concatenate([1 + g[listed], g[listed]])),
        (fixed, g[fixed]),
        (fixed.reshape(4, 3), g.reshape(4, 3, 2)),
    ]:
        matrix, right = sparse.fix_unknowns(a, b, unknowns, values)
        changed = matrix.to_dense()
        assert_allclose(np.linalg.solve(changed, right), x, rtol=1e-12)
        assert_array_equal(changed, changed.T)
        assert_array_equal(changed.diagonal(), dense.diagonal())
        assert_array_equal(matrix.columns, a.columns)
        one = sparse.fixed_right_side(a, b[:, 0], unknowns, values[..., 0])
        assert_array_equal(one, right[:, 0])


def test_a_fixed_unknown_gets_a_diagonal_where_it_has_none(device):
    dense = np.float32([[4, -8, 0, 1], [-8, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 1e-20]])
    a = sparse.as_matrix(dense, device=device)
    matrix, b = sparse.fix_unknowns(a, np.ones(4, np.float32), [1, 2, 3], 2j)
    assert_array_equal(matrix.to_dense(), np.diag(np.float32([4, 8, 1, 1])), strict=True)
    assert_array_equal(b, np.complex64([1 + 14j, 16j, 2j, 2j]), strict=True)
    assert_array_equal(sparse.fixed_matrix(a, []).to_dense(), dense)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"a": np.ones((3, 4))}, "must be square"),
        ({"b": np.ones(4)}, "b has 4 rows"),
        ({"unknowns": [0, -1]}, "have -1 at place 1"),
        ({"unknowns": [0.0, 1.0]}, "integers or booleans"),
        ({"unknowns": [True, False]}, "mask of 2 elements, but 3"),
        ({"values": [1, 2, 3]}, r"shape \(3,\), but \(2,\) is needed"),
    ],
)
def test_bad_conditions_are_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        sparse.fix_unknowns(**{"a": np.eye(3), "b": np.ones(3), "unknowns": [0, 2], **change})


def test_tensors_stay_on_their_device(device):
    torch = pytest.importorskip("torch")
    dense = torch.from_numpy(sample((12, 12)) + 40 * np.eye(12)).to(device)
    a = sparse.as_matrix(dense)
    free = torch.from_numpy(ROW_MASK).to(device)
    assert torch.equal(a[free][:, free].to_dense(), dense[free][:, free])
    assert torch.equal(a[free, free], dense[free, free])
    matrix, b = sparse.fix_unknowns(a, dense[0], ~free, dense[1])
    x = torch.linalg.solve(matrix.to_dense(), b)
    torch.testing.assert_close(x[~free], dense[1][~free])
    torch.testing.assert_close((dense @ x)[free], dense[0][free])
