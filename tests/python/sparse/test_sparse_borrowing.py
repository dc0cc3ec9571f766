"""Matrices that read the caller's arrays in place, and new values on a known pattern."""

import gc
import weakref

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from amorpha import sparse

DENSE = np.array([[1.0, 0, 2, 0], [0, 0, 0, 0], [3, 4, 0, 5], [0, 0, 0, 6]])


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("block", [(1, 1), (2, 2)])
def test_borrowed_values_are_read_in_place_and_never_written(dtype, block):
    theirs = scipy.sparse.bsr_array(DENSE.astype(dtype), blocksize=block)
    a = sparse.as_matrix(theirs, borrow=True)
    copy = a.copy()
    theirs.data *= 2
    assert (a.is_borrowed, copy.is_borrowed, a.block_shape) == (True, False, block)
    assert_array_equal(a.to_dense(), theirs.toarray(), strict=True)
    assert_array_equal((a @ a.T).to_dense(), 4 * DENSE @ DENSE.T)
    assert_array_equal(copy.to_dense(), DENSE)
    a[0, 0] = 9
    assert (a[0, 0], theirs.toarray()[0, 0]) == (9, 2)


def test_the_arrays_live_as_long_as_the_pattern():
    theirs = scipy.sparse.csr_array(DENSE)
    columns = theirs.indices.copy()
    alive = weakref.ref(columns)
    doubled = 2 * sparse.borrow_csr(theirs.indptr, columns, theirs.data, (4, 4))
    del columns, theirs
    gc.collect()
    assert alive() is not None
    assert_array_equal(doubled.to_dense(), 2 * DENSE)
    copy = doubled.copy()
    del doubled
    gc.collect()
    assert alive() is None
    assert_array_equal(copy.to_dense(), 2 * DENSE)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"offsets": np.int32([0, 3, 2])}, "offset 2 does not"),
        ({"offsets": np.int32([0, -5, 3])}, "offset 1 does not"),
        ({"offsets": np.int32([0, 3])}, "2 rows need 3 offsets"),
        ({"offsets": np.int64([0, 2, 3])}, "both be int32 or both int64"),
        ({"cols": np.int32([1, 0, 1])}, "columns of row 0 must rise"),
        ({"cols": np.int32([1, 1, 1])}, "columns of row 0 must rise"),
        ({"cols": np.int32([0, 1, 2])}, "columns of row 1 must rise"),
        ({"cols": np.int32([0, 1, -1])}, "columns of row 1 must rise"),
        ({"values": np.ones(6)[::2]}, "have gaps"),
        ({"values": np.ones(2)}, "need 3 values"),
        ({"values": np.ones(3, int)}, "floats or complex"),
        ({"values": np.ones(3, ">f8")}, "converts in a copy"),
    ],
)
def test_what_cannot_be_borrowed_is_refused(change, cause):
    good = {"offsets": np.int32([0, 2, 3]), "cols": np.int32([0, 1, 1]), "values": np.ones(3)}
    with pytest.raises(ValueError, match=cause):
        sparse.borrow_csr(**{**good, **change}, shape=(2, 2))


def test_as_matrix_copies_what_it_cannot_borrow(device):
    unsorted = scipy.sparse.csr_array(([1.0, 2, 3], [1, 0, 1], [0, 3, 3]), (2, 2))
    for theirs in (unsorted, scipy.sparse.csr_array(DENSE.astype(int)), unsorted.tocoo()):
        a = sparse.as_matrix(theirs, borrow=True, device=device)
        assert not a.is_borrowed
        assert_array_equal(a.to_dense(), theirs.toarray())
    a = sparse.as_matrix(scipy.sparse.csr_array(DENSE), borrow=True, device=device)
    assert a.is_borrowed == (device == "cpu")


def test_a_tensor_is_borrowed_on_its_device(device):
    torch = pytest.importorskip("torch")
    values = torch.tensor([1.0, 2, 3], device=device)
    offsets, cols = torch.tensor([0, 2, 3], device=device), torch.tensor([0, 1, 1], device=device)
    a = sparse.borrow_csr(offsets, cols, values, (2, 2))
    values += 1
    assert (a @ torch.ones(2, device=device)).tolist() == [5, 4]


def test_new_values_keep_the_pattern_and_decide_the_type(device):
    a = sparse.as_matrix(DENSE, device=device)
    assert_array_equal(a.with_values(1j * a.values).to_dense(), 1j * DENSE)
    assert_array_equal(a.with_values(1).to_dense(), DENSE != 0)
    blocks = a.with_blocks(2)
    turned = blocks.with_values(blocks.values.astype("float32")[:, ::-1])
    assert_array_equal(turned.to_dense(), np.float32(DENSE[[1, 0, 3, 2]]), strict=True)
    with pytest.raises(ValueError, match=r"shape \(5,\), but \(6,\) is needed"):
        a.with_values(np.ones(5))
