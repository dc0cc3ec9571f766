"""Frames from `read` in the array functions, alone and mixed with arrays and cells."""

import dataclasses
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA

import amorpha

RUN = DATA / "ka3d.main.dump"  # The box flips between frames 2 and 3.
LAST = DATA / "ka3d.last.data.gz"


def test_a_cell_given_to_tables_is_periodic(tmp_path):
    before = np.random.default_rng(1).uniform(0, 4, (70, 3))
    after = before + 0.02 * np.sin(7 * before)
    np.savetxt(tmp_path / "before.txt", before)
    np.savetxt(tmp_path / "after.txt", after)
    (first,), (second,) = (amorpha.read(tmp_path / name) for name in ("before.txt", "after.txt"))
    for options in ({"cell": 4}, {"cell": 4, "periodic": False}):
        expected = amorpha.local_strain(before, after, cutoff=1.5, **options)
        found = amorpha.local_strain(first, second, cutoff=1.5, **options)
        assert_array_equal(found.d2min, expected.d2min)
        found = amorpha.StrainReference(first, cutoff=1.5, **options).local_strain(second)
        assert_array_equal(found.d2min, expected.d2min)
        assert len(amorpha.neighbor_list(first, cutoff=1.5, **options).i) == found.neighbors.sum()
    assert_array_equal(amorpha.local_strain(first, second, cutoff=1.5).d2min, expected.d2min)


def test_the_references_cell_does_not_silently_replace_a_frames_own():
    first, second = amorpha.read(RUN)[:2]
    options = {"cutoff": 1.5, "cell": first.cell, "ids": first.ids}
    for reference in (first, first.positions):
        with pytest.raises(ValueError, match="pass current_cell too"):
            amorpha.local_strain(reference, second, **options)
        found = amorpha.local_strain(reference, second, current_cell=second.cell, **options)
        assert_array_equal(found.d2min, amorpha.local_strain(first, second, cutoff=1.5).d2min)
        assert_allclose(amorpha.local_strain(reference, first, **options).d2min, 0, atol=1e-25)


def test_a_flip_between_separate_files_is_undone():
    frames, (last,) = amorpha.read(RUN), amorpha.read(LAST)
    expected = amorpha.local_strain(frames[2], frames[3], cutoff=1.5).affine_gradient
    assert expected[0, 1] == pytest.approx(0.04)
    for cells in ({}, {"cell": frames[2].cell, "current_cell": last.cell}):
        found = amorpha.local_strain(frames[2], last, cutoff=1.5, **cells)
        assert_allclose(found.affine_gradient, expected, atol=1e-12)
    found = amorpha.local_strain(frames[3], frames[3].positions, cutoff=1.5, current_cell=last.cell)
    assert_allclose(found.affine_gradient, np.eye(3), atol=1e-12)
    found = amorpha.local_strain(frames[3], amorpha.read(RUN)[0], cutoff=1.5)
    assert found.affine_gradient[0, 1] == pytest.approx(-0.52)


def test_a_diameter_rule_without_diameters_gets_a_warning():
    with pytest.warns(amorpha.InputWarning, match="unless diameters are passed"):
        amorpha.neighbor_list(amorpha.read(RUN)[0], cutoff=1.5, diameter_rule="scale")


def test_read_speaks_of_its_own_arguments():
    with pytest.raises(ValueError, match="two or three lengths"):
        amorpha.read(RUN, box=10)
    with pytest.raises(ValueError, match="flips is 'none', but must be True, False"):
        amorpha.read(RUN, flips="none")


def test_ids_and_labels_that_are_made_on_first_use_survive_copies():
    def read():
        return amorpha.read(DATA / "glass2d.gsd")[0]

    frame = read()
    assert frame.ids is frame.ids
    assert frame.ids.tolist() == list(range(1, 2026))
    assert frame.types.dtype.kind == "U"
    for other in (pickle.loads(pickle.dumps(read())), dataclasses.replace(read(), step=1)):
        np.testing.assert_array_equal(other.ids, frame.ids)
        np.testing.assert_array_equal(other.types, frame.types)
