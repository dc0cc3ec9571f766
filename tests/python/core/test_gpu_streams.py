"""Each array is read only after the work that its library has queued on its current stream."""

import numpy as np
import pytest
from array_calls import COLUMNS, ENTRIES, INPUTS, ROWS, SHAPE, for_each_argument, result_of
from numpy.testing import assert_array_equal

from amorpha import sparse

pytestmark = pytest.mark.gpu
LIBRARIES = ["torch", "cupy"]


class SideStream:
    """A stream of one library, which the default stream does not wait for."""

    def __init__(self, name):
        self.torch, self.library = pytest.importorskip("torch"), pytest.importorskip(name)
        if name == "torch":
            self._stream = self.torch.cuda.Stream()
            self.current = lambda: self.torch.cuda.stream(self._stream)
            self.put = lambda array: self.torch.tensor(array, device="cuda")
        else:
            stream = self.library.cuda.Stream(non_blocking=True)
            self._stream = self.torch.cuda.ExternalStream(stream.ptr)
            self.current = lambda: stream
            self.put = self.library.array

    def stall(self):
        with self.torch.cuda.stream(self._stream):
            self.torch.cuda._sleep(100_000_000)  # Cycles: far longer than any of the calls.

    def late(self, array):
        """Zeros, until the stream gets to them."""
        source, late = self.put(array), self.put(np.zeros_like(array))
        late *= 1  # Loading a kernel may wait for the GPU, so both are loaded before the stall.
        late += 0 * source
        self.torch.cuda.synchronize()
        self.stall()
        late += source
        self._source = source
        return late


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("library", LIBRARIES)
@for_each_argument
def test_one_late_array_among_host_arrays(name, argument, library, device):
    expected = result_of(name, device)
    side = SideStream(library)
    with side.current():
        found = result_of(name, device, **{argument: side.late(INPUTS[argument])})
    assert_array_equal(found, expected)


@pytest.mark.parametrize("libraries", [LIBRARIES, LIBRARIES[::-1]])
@for_each_argument
def test_one_late_array_among_another_librarys(name, argument, libraries):
    expected = result_of(name, "cuda")
    side, other = map(SideStream, libraries)
    placed = {id(array): other.put(array) for array in INPUTS.values()}
    with side.current(), other.current():
        late = {argument: side.late(INPUTS[argument])}
        found = result_of(name, "cuda", lambda array: placed[id(array)], **late)
    assert_array_equal(found, expected)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_kept_matrix_is_read_before_another_stream_refills_it(library):
    side = SideStream(library)
    plan = sparse.AssemblyPlan(ROWS, COLUMNS, SHAPE, device="cuda")
    matrix, doubled = plan.assemble(side.put(ENTRIES)), side.put(2 * ENTRIES)
    expected = matrix.values.tolist()
    with side.current():
        side.stall()
        values = matrix.values
    plan.refill(matrix, doubled)
    side.torch.cuda.synchronize()
    assert values.tolist() == expected
