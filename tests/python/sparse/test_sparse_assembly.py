"""Triplets in every layout, against numpy.add.at, which also sums in input order."""

import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from amorpha import sparse

SHAPE = (11, 7)


def fields(count=40, seed=0):
    """Rows, columns and values that are all different, and all in range as any of the others."""
    rng = np.random.default_rng(seed)
    return np.array([rng.integers(0, top, count) for top in (7, 5, 6)], dtype=float)


def dense(rows, cols, values, shape=SHAPE, dtype=float):
    result = np.zeros(shape, dtype)
    np.add.at(result, (np.asarray(rows, int), np.asarray(cols, int)), values)
    return result


def memory_orders(array):
    """The same array under every order of its axes in memory, and reversed with gaps."""
    for order in itertools.permutations(range(array.ndim)):
        yield np.ascontiguousarray(array.transpose(order)).transpose(np.argsort(order))
    spaced = np.zeros([2 * extent for extent in array.shape], array.dtype)
    view = spaced[(slice(None, None, -2),) * array.ndim]
    view[...] = array
    yield view


def arranged(shape, axis):
    others = [extent for k, extent in enumerate(shape) if k != axis]
    return np.moveaxis(fields().reshape(3, *others), 0, axis)


LAYOUTS = [
    (40, 3),
    (3, 40),
    (40, 1, 3),
    (40, 3, 1),
    (1, 3, 40),
    (3, 1, 40),
    (5, 8, 3),
    (2, 3, 4, 5),
]


@pytest.mark.parametrize("shape", LAYOUTS, ids=str)
@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
def test_any_shape_and_memory_order(shape, dtype, device):
    for array in memory_orders(arranged(shape, shape.index(3)).astype(dtype)):
        matrix = sparse.from_triplets(array, SHAPE, device=device)
        assert_array_equal(matrix.to_dense(), dense(*fields()))
        assert matrix.dtype == ("float32" if dtype == "float32" else "float64")


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
@pytest.mark.parametrize("shape", LAYOUTS, ids=str)
def test_strided_arrays_on_the_gpu(library, shape):
    module = pytest.importorskip(library)
    array = arranged(shape, shape.index(3))
    for order in itertools.permutations(range(array.ndim)):
        stored = np.ascontiguousarray(array.transpose(order))
        back = np.argsort(order).tolist()
        if library == "torch":
            given = module.tensor(stored, device="cuda").permute(back)
        else:
            given = module.asarray(stored).transpose(back)[..., ::-1].copy()[..., ::-1]
        result = sparse.from_triplets(given, SHAPE).to_dense()
        assert type(result) is type(given)
        assert result.tolist() == dense(*fields()).tolist()


def test_input_order_follows_the_indices_and_not_memory(device):
    array = arranged((5, 8, 3), 2).copy()
    array[..., 2] = np.arange(40).reshape(5, 8)
    expected = np.zeros(SHAPE)
    for row, column, value in array.reshape(-1, 3):
        expected[int(row), int(column)] = value
    for view in memory_orders(array):
        matrix = sparse.from_triplets(view, SHAPE, duplicates="last", device=device)
        assert_array_equal(matrix.to_dense(), expected)


@pytest.mark.parametrize("shape", [(120,), (120, 1), (1, 120)])
def test_flat_arrays(shape):
    for flat, numbers in ("interleaved", fields().T), ("planar", fields()):
        for array in memory_orders(numbers.reshape(shape)):
            matrix = sparse.from_triplets(array, SHAPE, flat=flat)
            assert_array_equal(matrix.to_dense(), dense(*fields()))


def test_two_axes_of_length_three_need_a_field_axis():
    array = fields(3)
    with pytest.raises(ValueError, match=r"\(3, 3\) has 2 axes of length 3; say with field_axis"):
        sparse.from_triplets(array, SHAPE)
    for axis, parts in (0, array), (1, array.T), (-1, array.T):
        matrix = sparse.from_triplets(array, SHAPE, field_axis=axis)
        assert_array_equal(matrix.to_dense(), dense(*parts))


@pytest.mark.parametrize(
    "dtype",
    [
        [("a", "i4"), ("b", "i8"), ("c", "f8")],  # Packed, so not aligned.
        [("value", "f4"), ("Col", "f4"), ("ROW", "i2")],
        [("i", ">i4"), ("j", "u1"), ("v", ">f8")],
    ],
)
def test_records(dtype, device):
    records = np.zeros(40, dtype)
    names = records.dtype.names
    for name, field in zip(names[::-1] if "value" in names else names, fields(), strict=True):
        records[name] = field
    matrix = sparse.from_triplets(records.view(np.recarray), SHAPE, device=device)
    assert_array_equal(matrix.to_dense(), dense(*fields()))


@pytest.mark.parametrize("names", ["j i c", "col row r", "c r x", "column ROW j"])
def test_the_most_telling_names_decide(names):
    records = np.array([(1, 0, 5)], [(name, float) for name in names.split()])
    assert sparse.from_triplets(records, (2, 2)).to_dense().tolist() == [[0, 5], [0, 0]]


@pytest.mark.parametrize("names", ["col row_id v", "val row k"])
def test_names_that_contradict_the_order_are_refused(names):
    with pytest.raises(ValueError, match="not in the order row, column, value"):
        sparse.from_triplets(np.zeros(1, [(name, float) for name in names.split()]), SHAPE)


def test_a_block_plan_does_not_take_numbers_for_a_block():
    plan = sparse.AssemblyPlan([0, 1], [0, 1], (4, 4), block_size=np.array([2, 2]))
    for values in [1.0, 2.0], np.eye(2), np.ones((2, 1, 1)):
        with pytest.raises(ValueError, match=r"but \(2, 2, 2\) is needed"):
            plan.assemble(values)
    assert_array_equal(plan.assemble(np.eye(2, dtype="float16")[None]).to_dense(), np.eye(4))
    with pytest.raises(ValueError, match="must come from assemble"):
        plan.refill(np.eye(4), 1.0)


def test_taichi_ndarrays():
    ti = pytest.importorskip("taichi")
    ti.init(arch=ti.cpu, offline_cache=False)
    for numbers in fields(), fields().T, fields().T.ravel():
        array = ti.ndarray(ti.f32, numbers.shape)
        array.from_numpy(numbers.astype("float32"))
        assert_array_equal(sparse.from_triplets(array, SHAPE).to_dense(), dense(*fields()))


@given(st.integers(0, 2**32), st.integers(0, 300), st.sampled_from(["float32", "float64"]))
def test_duplicates_are_summed_in_input_order(seed, count, dtype):
    rows, cols, _ = fields(count, seed)
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=count) * 10.0 ** rng.integers(-9, 9, count)).astype(dtype)
    matrix = sparse.from_coo(rows.astype("int32"), cols, values, SHAPE)
    assert_array_equal(matrix.to_dense(), dense(rows, cols, values, dtype=dtype))
    assert matrix.nnz == len(set(zip(rows, cols, strict=True))) == count - matrix.merged


def test_element_matrices_and_constants_broadcast(device):
    rng = np.random.default_rng(0)
    nodes, stiffness = rng.integers(0, 7, (30, 4)), rng.normal(size=(30, 4, 4))
    rows, cols = nodes[:, :, None], nodes[:, None, :]
    for values in stiffness, stiffness[0], 2.5:
        matrix = sparse.from_coo(rows, cols, values, SHAPE, device=device)
        assert_array_equal(matrix.to_dense(), dense(*np.broadcast_arrays(rows, cols, values)))


def test_blocks_and_plans(device):
    rows, cols, _ = fields().astype(int)
    first, second = np.random.default_rng(0).normal(size=(2, 40, 2, 3))

    def expected(blocks):
        return dense(rows, cols, blocks, (*SHAPE, 2, 3)).transpose(0, 2, 1, 3).reshape(22, 21)

    matrix = sparse.from_coo(rows, cols, np.asfortranarray(first), (22, 21), device=device)
    assert matrix.block_shape == (2, 3)
    assert_array_equal(matrix.to_dense(), expected(first))

    plan = sparse.AssemblyPlan(rows, cols, (22, 21), block_size=(2, 3), device=device)
    matrix, kept = plan.assemble(first), plan.assemble(first)
    plan.refill(matrix, second)
    assert_array_equal(matrix.to_dense(), expected(second))
    assert_array_equal(kept.to_dense(), expected(first))
    assert plan.merged == matrix.merged == 40 - matrix.nnz // 6


def test_zeros_stay_and_no_triplets_is_a_matrix(device):
    matrix = sparse.from_triplets(
        [[0, 0, 0.0], [1, 1, 2], [1, 1, -2], [2, 0, 1]], SHAPE, device=device
    )
    assert (matrix.nnz, matrix.prune().nnz) == (3, 1)
    for empty in [], np.zeros((0, 3)), np.zeros((3, 0)):
        assert not sparse.from_triplets(empty, SHAPE, device=device).to_dense().any()
    assert sparse.from_coo([], [], [], (0, 0), device=device).to_scipy().shape == (0, 0)


def test_nothing_is_copied():
    array = np.zeros((3, 400, 500)).transpose(2, 0, 1)
    records = np.zeros(200_000, "i4,i8,f8")
    tracemalloc.start()
    sparse.from_triplets(array, SHAPE)
    sparse.from_triplets(records, SHAPE)
    sparse.from_coo(array[:, 0, :1], array[:1, 1], 1.0, SHAPE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        ([[0, 0, 1], [0, 7, 1]], {}, "triplet 1 has column 7, but the matrix has 7 columns"),
        ([[0.5, 0, 1]], {}, "triplet 0 has row 0.5, but an index must be a whole number"),
        ([[1, 2, 1], [1, 2, 1]], {"duplicates": "error"}, "triplet 1 repeats row 1, column 2"),
        (np.zeros((5, 4)), {}, r"an axis of length 3 must hold .* \(5, 4\)"),
        (np.zeros(7), {}, "three numbers for each triplet"),
        (np.zeros((5, 3)), {"field_axis": 0}, "field_axis 0 must have length 3"),
        (np.zeros((5, 3)), {"field_axis": 2}, "field_axis is 2"),
        (np.zeros((5, 3)), {"flat": "soa"}, "flat"),
        (np.zeros((5, 3)), {"duplicates": "mean"}, "duplicates"),
        (np.zeros((5, 3), str), {}, "must hold real numbers"),
        (np.zeros((5, 3), "float16"), {}, "too coarse"),
        (np.ma.masked_equal([[0, 0, 1]], 1), {}, "masked"),
        (np.zeros(5, "i4,i4,f8"), {"field_axis": 0}, "no field_axis"),
        (np.zeros(5, "i4,i4"), {}, "a record must hold row, column and value"),
        (np.zeros((5, 3)), {"shape": (-1, 2)}, "must not be negative"),
        (np.zeros((5, 3)), {"shape": (2.0, 2)}, "two integers"),
        (np.zeros((5, 3)), {"shape": (2**40, 2**40)}, "at most 62 bits"),
    ],
)
def test_bad_input(array, options, message, device):
    with pytest.raises(ValueError, match=message):
        sparse.from_triplets(array, **{"shape": SHAPE, "device": device, **options})


def test_arrays_that_do_not_match():
    with pytest.raises(ValueError, match=r"shapes \(2,\) and \(3,\)"):
        sparse.from_coo([0, 1], [0, 1, 2], 1.0, SHAPE)
    with pytest.raises(ValueError, match=r"values has the shape \(3,\), but \(2,\) is needed"):
        sparse.from_coo([0, 1], [0, 1], [1, 2, 3], SHAPE)
    with pytest.raises(ValueError, match="blocks of 2 × 2 do not divide the shape 11 × 7"):
        sparse.from_coo([0], [0], np.ones((1, 2, 2)), SHAPE)
