"""Results and frames joined by id, whatever the order of their rows."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, dump_frame

import amorpha
from amorpha._identity import rows_of

COUNT = 300
CELL = 6.0 * np.eye(3)
NEAR = {"cutoff": 1.6}
FIELDS = ("d2min", "gradient", "neighbors", "valid", "nonaffine_displacement", "shear_strain")

_RANDOM = np.random.default_rng(5)
IDS = 7 + 3 * np.arange(COUNT)
BEFORE = _RANDOM.uniform(0, 6, (COUNT, 3))
AFTER = BEFORE + _RANDOM.normal(0, 0.03, BEFORE.shape)
FIRST, SECOND = _RANDOM.permutation(COUNT), _RANDOM.permutation(COUNT)


def frame_of(path, positions, rows):
    flags = {name: IDS[rows] % period for name, period in (("ix", 2), ("iy", 5), ("iz", 7))}
    columns = {"type": 1 + IDS[rows] % 2, "q": IDS[rows] / 4, **flags}
    path.write_text(dump_frame(positions[rows], CELL, ids=IDS[rows], **columns))
    return amorpha.read(path)[0]


@pytest.fixture
def frames(tmp_path):
    """Each lists the particles in an order of its own."""
    return frame_of(tmp_path / "0.dump", BEFORE, FIRST), frame_of(
        tmp_path / "1.dump", AFTER, SECOND
    )


@pytest.fixture(scope="module")
def in_order():
    """With row k for particle k."""
    return amorpha.local_strain(BEFORE, AFTER, cell=CELL, displacements=True, **NEAR)


@given(
    among=st.lists(st.integers(-(2**63), 2**63 - 1), unique=True)
    | st.lists(st.integers(-9, 30), unique=True),
    others=st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-12, 33)),
)
def test_rows_equal_a_linear_search(among, others):
    ids = others + among[::-2]
    found = rows_of(np.array(ids, np.int64), np.array(among, np.int64))
    assert found.tolist() == [among.index(each) if each in among else -1 for each in ids]


@pytest.mark.parametrize("among", [[3, 1, 2, 3], [10**12, 3, 1, 3]], ids=["dense", "sparse"])
def test_an_id_that_appears_twice_is_refused(among):
    with pytest.raises(ValueError, match="id 3 appears twice"):
        rows_of(np.array([1]), np.array(among))


def test_a_result_takes_the_rows_of_a_frame_a_result_or_ids(frames, in_order):
    strain = amorpha.local_strain(*frames, displacements=True, origin=0, **NEAR)
    assert_array_equal(strain.ids, IDS[SECOND])
    backward = amorpha.local_strain(*frames[::-1], **NEAR)
    for target in (frames[0], backward, IDS[FIRST].tolist()):
        matched = strain.matched_to(target)
        assert_array_equal(matched.ids, IDS[FIRST])
        assert_allclose(matched.d2min, in_order.d2min[FIRST], atol=1e-15)
        for name in FIELDS:
            by_particle = getattr(strain, name)[np.argsort(SECOND)]
            assert_array_equal(getattr(matched, name), by_particle[FIRST])


@pytest.mark.parametrize("spacing", [1, 10**9], ids=["dense", "sparse"])
def test_matching_keeps_the_kind_of_array_and_marks_absent_particles(convert, spacing, in_order):
    ids = IDS * spacing
    current = convert(AFTER[SECOND])
    strain = amorpha.local_strain(
        convert(BEFORE), current, ids=ids, current_ids=ids[SECOND], cell=CELL, **NEAR
    )
    wanted = np.r_[-5, ids[FIRST], ids.max() + 1]
    for target in (wanted, convert(wanted.astype(np.int64))):
        matched = strain.matched_to(target)
        for array in (strain.ids, matched.ids, matched.d2min, matched.valid, matched.shear_strain):
            assert (type(array), array.device) == (type(current), current.device)
        assert matched.ids.tolist() == wanted.tolist()
        assert matched.valid.tolist() == [False, *in_order.valid[FIRST], False]
        assert_allclose(matched.d2min.tolist(), np.r_[0, in_order.d2min[FIRST], 0], atol=1e-15)
    assert strain.matched_to([]).matched_to(ids[:2]).valid.tolist() == [False, False]


def test_a_result_on_any_device_is_matched_to_a_frame(convert, frames, in_order):
    strain = amorpha.local_strain(frames[0], convert(AFTER), current_ids=IDS, **NEAR)
    for selected in (None, in_order.valid[FIRST]):
        found = amorpha.profile(frames[0], strain, "x", bins=3, selected=selected)
        wanted = amorpha.profile(BEFORE, in_order, "x", bins=3, cell=CELL)
        assert_allclose(found.means, wanted.means)


def test_a_result_keeps_its_ids_when_the_callers_array_changes():
    ids = IDS.copy()
    strain = amorpha.local_strain(BEFORE, AFTER, ids=ids, current_ids=ids, cell=CELL, **NEAR)
    ids[:] = IDS[FIRST]
    assert_array_equal(strain.ids, IDS)


@pytest.mark.parametrize("field", ["d2min", "shear_strain"])
def test_clusters_and_profiles_match_a_result_to_the_frame(frames, in_order, field, device):
    strain = amorpha.local_strain(*frames, **NEAR)
    values, valid = getattr(in_order, field)[FIRST], in_order.valid[FIRST]
    threshold = np.quantile(values, 0.9)
    options = {"cutoff": 0.9, "device": device}
    found = amorpha.find_clusters(frames[0], strain, threshold, field=field, **options)
    labels, sizes = amorpha.find_clusters(frames[0], values, threshold, selected=valid, **options)
    assert len(sizes) > 3
    assert_array_equal(found.labels, labels)
    assert_array_equal(pickle.loads(pickle.dumps(found)).ids, IDS[FIRST])
    assert_array_equal(found.matched_to(IDS).labels[FIRST], labels)

    slabs = amorpha.profile(frames[0], strain, "y", field=field, bins=3, device=device)
    slab = (BEFORE[FIRST, 1] // 2).astype(int)[valid]
    assert_allclose(slabs.means, np.bincount(slab, values[valid]) / np.bincount(slab))


def test_invalid_particles_count_only_on_request_and_absent_ones_never(frames):
    with pytest.warns(amorpha.InputWarning):
        strain = amorpha.local_strain(*frames, min_neighbors=24, **NEAR).matched_to(IDS[:200])
    assert 0 < strain.valid.sum() < 200
    assert amorpha.profile(frames[0], strain, 0).counts.sum() == strain.valid.sum()
    assert amorpha.profile(frames[0], strain, 0, selected=[True] * COUNT).counts.sum() == 200


def test_without_ids_a_result_goes_by_row_and_cannot_be_matched(frames, in_order, tmp_path):
    assert in_order.ids is None
    assert amorpha.local_strain(frames[0], frames[0], match="row", **NEAR).ids is None
    assert amorpha.find_clusters(AFTER, in_order, 0.01, cell=CELL, **NEAR).ids is None
    strain = amorpha.local_strain(*frames, **NEAR)
    for source, target in ((in_order, strain), (strain, in_order)):
        with pytest.raises(ValueError, match="without ids cannot be matched"):
            source.matched_to(target)

    np.savetxt(tmp_path / "plain.txt", AFTER[:50], header="x y z")
    plain = amorpha.read(tmp_path / "plain.txt", box=[6, 6, 6])[0]
    with pytest.raises(ValueError, match="no ids, so its 50 rows cannot be matched with 300"):
        amorpha.profile(plain, strain, 0)
    with pytest.raises(ValueError, match="file has no ids"):
        plain.matched_to(plain)


def test_a_field_is_a_measure_of_a_result(frames):
    with pytest.raises(ValueError, match="field is 'gradient', but must be 'd2min' or"):
        amorpha.profile(frames[0], amorpha.local_strain(*frames, **NEAR), 0, field="gradient")
    with pytest.raises(ValueError, match="values is an array"):
        amorpha.profile(frames[0], AFTER[:, 0], 0, field="d2min")


def test_a_frame_takes_the_rows_of_another(frames, tmp_path):
    matched = frames[1].matched_to(frames[0])
    wanted = frame_of(tmp_path / "wanted.dump", AFTER, FIRST)
    for name in ("ids", "positions", "types", "images"):
        assert_array_equal(getattr(matched, name), getattr(wanted, name))
    assert_array_equal(matched.columns["q"], wanted.columns["q"])
    with pytest.raises(ValueError, match="frame 0 lacks 1 of the ids, such as 8"):
        frames[1].matched_to([7, 8, 10])


def test_matched_frames_keep_their_box_flips():
    before, after = amorpha.read(DATA / "ka3d.main.dump")[2:4]
    assert (before.ids != after.ids).any()
    direct = amorpha.local_strain(before, after, cutoff=1.5).matched_to(before)
    matched = amorpha.local_strain(before, after.matched_to(before), cutoff=1.5)
    assert_array_equal(matched.gradient, direct.gradient)
