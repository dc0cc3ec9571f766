"""Dynamics of frames in memory, against direct sums and closed forms."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chi2
from support import DATA
from walks import CURVES, SCALES, Walk

import amorpha

BLOCKS = np.unique(
    [64 * block + step for block in range(6) for step in (0, 1, 2, 4, 8, 16, 32, 64)]
)


def table_of(found):
    table = {name: getattr(found, name) for name in ("lag", "time", "origins", *CURVES)}
    for kind, own in found.partial.items():
        table |= {f"{name}_{kind}": getattr(own, name) for name in CURVES}
    return table


def dynamics(frames, **options):
    return table_of(amorpha.dynamics(frames, **SCALES, **options))


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert_array_equal(found[name], values, name)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("record", [None, "images", "unwrapped"])
@pytest.mark.parametrize("absence", [0, 0.1])
def test_a_flipping_breathing_cell_with_drift_and_shuffled_rows(dimension, record, absence, device):
    walk = Walk(dimension=dimension, shear=0.11, breath=0.02, absence=absence)
    found = dynamics(list(walk.frames(record)), partial=True, timestep=0.01, device=device)
    assert found["lag"].tolist() == [1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20]
    assert_allclose(found["time"], 0.5 * found["lag"])
    walk.check(found)


@pytest.mark.parametrize("absence", [0, 0.1])
def test_frames_of_several_tiles_in_a_still_cell(absence, device):
    walk = Walk(8, 2500, absence=absence)
    walk.check(dynamics(walk.frames(), partial=True, device=device))


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("absence", [0, 0.1])
def test_cage_relative_motion(dimension, absence, device):
    walk = Walk(8, 100, dimension, shear=0.11, absence=absence)
    found = dynamics(walk.frames(), cage=True, cutoff=1.0, partial=True, device=device)
    assert (walk.bonds(0, 1.0).sum(axis=1) == 0).any()
    walk.check(found, cutoff=1.0)


@pytest.mark.parametrize("rule", [{"nearest": 5}, {"voronoi": True}, {"voronoi": {"min_face": 0.3}},
                                  {"cutoff": 1.2, "diameter_rule": "scale"}])  # fmt: skip
def test_cages_by_every_rule(rule, device):
    walk = Walk(2, 100)
    cell = walk.cells[0]
    rule = rule if "nearest" in rule else rule | {"diameters": 0.6 + 0.3 * walk.types}
    bonds = amorpha.neighbor_list(walk.wrapped[0], cell=cell, **rule)
    u = walk.displacements(0, 1)[0]
    cages = np.column_stack([np.bincount(bonds.i, part, 100) for part in u[bonds.j].T])
    u -= cages / np.maximum(np.diff(bonds.offsets), 1)[:, None]
    found = dynamics(walk.wrapped, cell=cell, cage=True, device=device, **rule)
    assert_allclose(found["msd"], (u**2).sum(axis=1).mean(), rtol=1e-12)


@pytest.mark.parametrize("more", [{}, {"cage": True, "cutoff": 1.0}])
def test_a_frame_without_particles_is_no_origin(more, device):
    walk = Walk(6)
    walk.present[2], walk.rows[2] = False, []
    found = dynamics(walk.frames(), partial=True, memory=1e-9, device=device, **more)
    walk.check(
        found, choose=lambda pairs: pairs[(pairs != 2).all(axis=1)], cutoff=more.get("cutoff")
    )


@pytest.mark.parametrize("record", [None, "images"])
def test_the_deformation_taken_off_frame_by_frame(record, device):
    walk = Walk(shear=0.11)
    found = dynamics(walk.frames(record), affine="frame", device=device)
    walk.check(found, by_frame=True)
    assert dynamics(walk.frames(record))["msd"][-1] > 1.2 * found["msd"][-1]


def test_the_displacement_is_strains_nonaffine_one():
    frames = amorpha.read(DATA / "ka3d.main.dump")
    u = amorpha.local_strain(
        frames[1], frames[2], cutoff=1.5, displacements=True
    ).nonaffine_displacement
    assert_allclose(dynamics(frames[1:3])["msd"], u.var(axis=0).sum(), rtol=1e-12)


@pytest.mark.parametrize("dimension", [2, 3])
def test_brownian_walks_have_their_closed_forms(dimension, device):
    steps = np.random.default_rng(1).normal(0, 0.03, (200, 3000, dimension))
    found = amorpha.dynamics(steps.cumsum(axis=0), periodic=False, q=7, overlap=0.2, timestep=2,
                             lags=range(1, 60, 3), device=device)  # fmt: skip
    variance = 0.03**2 * found.lag
    assert_allclose(found.msd, dimension * variance, rtol=0.02)
    assert_allclose(found.alpha2, 0, atol=0.03)
    assert_allclose(found.fs, np.exp(-49 * variance / 2), atol=0.01)
    share = chi2.cdf(0.2**2 / variance, dimension)
    assert_allclose(found.overlap, share, atol=0.01)
    assert_allclose(found.chi4[:4], (share * (1 - share))[:4], rtol=0.5, atol=1e-4)
    assert found.relaxation_time == pytest.approx(2 * 2 / (49 * 0.03**2), rel=0.02)


def test_logarithmic_blocks_are_paired_by_step():
    walk = Walk(steps=1000 + 5 * BLOCKS)
    found = dynamics(walk.frames())
    assert {1, 2, 4, 8, 16, 32, 64, 128, 192, 256, 320} <= set(found["lag"])
    assert_array_equal(found["time"], 5 * found["lag"])
    walk.check(found)
    assert_allclose(dynamics(walk.wrapped, cell=walk.cells[0], steps=walk.steps)["fs"], found["fs"])
    timed = [{"positions": x, "time": 0.1 * t} for x, t in zip(walk.wrapped, BLOCKS, strict=True)]
    by_time = dynamics(timed, cell=walk.cells[0])
    assert_allclose([by_time["time"], by_time["fs"]], [0.1 * found["lag"], found["fs"]])
    assert dynamics(walk.frames(), spacing="even")["origins"][0] == len(BLOCKS) - 1


def test_default_lags_bridge_the_gap_after_a_block():
    block = [0, *2 ** np.arange(8)]
    steps = np.add.outer(256 * np.arange(12), block).ravel()
    lags = dynamics(Walk(count=4, stride=0.01, steps=steps).frames())["lag"]
    assert (lags[2:] / lags[1:-1]).max() < 1.6
    # A single stray frame gives lags that few pairs share.
    steps = sorted([*range(0, 3000, 100), 1037])
    lags = dynamics(Walk(count=4, stride=0.01, steps=steps).frames())["lag"]
    assert (lags[lags >= 100] % 100 == 0).all()


def test_a_stray_last_frame_leaves_the_lags_in_frames():
    found = dynamics(Walk(steps=[*range(0, 1000, 100), 937]).frames())
    assert found["time"][:3].tolist() == [100, 200, 300]
    assert found["origins"][:3].tolist() == [9, 8, 7]


def test_steps_that_place_no_frame():
    frames = list(Walk(6).frames())
    even = dynamics(frames)
    reset = [frame | {"step": 50 * (k % 3)} for k, frame in enumerate(frames)]
    assert_same(dynamics(reset), even)
    assert_allclose(dynamics(frames[::-1])["msd"], even["msd"])
    counts = [
        frame | {"step": step} for frame, step in zip(frames, (3, 9, 2, 5, 4, 8), strict=True)
    ]
    with pytest.raises(ValueError, match=r'uneven.*spacing="even"'):
        dynamics(counts)
    assert_array_equal(dynamics(counts, spacing="even")["msd"], even["msd"])


def test_thinned_origins_are_evenly_spread():
    def five(pairs):
        return pairs[np.arange(5) * len(pairs) // 5] if len(pairs) > 5 else pairs

    walk = Walk()
    walk.check(dynamics(walk.frames(), origins=5), choose=five)


def test_lags_without_a_pair_are_left_out():
    frames = list(Walk(6).frames())
    with pytest.warns(amorpha.InputWarning, match="the lag 6 or 1 more"):
        assert dynamics(frames, lags=[5, 2, 2, 6, 2**62])["lag"].tolist() == [2, 5]
    with pytest.raises(ValueError, match="the run spans a lag of 5"):
        dynamics(frames, lags=[6])


@pytest.mark.parametrize("absence", [0, 0.1])
def test_van_hove(absence, device):
    walk = Walk(absence=absence, shear=0.05)
    options = SCALES | {"lags": [1, 12], "van_hove": True, "device": device}
    own = amorpha.dynamics(walk.frames(), **options).van_hove
    fixed = amorpha.dynamics(walk.frames(), van_hove_rmax=0.5, van_hove_bins=20, **options).van_hove
    for lag in (1, 12):
        r = np.concatenate(walk.lengths(walk.pairs(lag)))
        for found in (own, fixed):
            middles, density = found.r[found.lag == lag], found.probability[found.lag == lag]
            counts = np.histogram(r, 2 * middles[0] * np.arange(len(middles) + 1))[0]
            assert_allclose(density * 2 * middles[0] * len(r), counts)
            assert found is fixed or (counts.sum() == len(r) and 100 < len(counts) <= 200)
    assert_allclose(fixed.r[:20], np.arange(0.0125, 0.5, 0.025))


@pytest.mark.parametrize("record", [None, "images"])
@pytest.mark.parametrize("more", [{}, {"cage": True, "cutoff": 1.3, "affine": "frame"}])
def test_memory_threads_and_device_change_no_bit(record, more, device):
    frames = list(Walk(steps=BLOCKS, shear=0.05, absence=0.1 * bool(more)).frames(record))
    options = SCALES | more | {"partial": True, "van_hove": True}
    expected = amorpha.dynamics(frames, threads=1, **options)
    for source, memory in [(frames, None), (frames, 1e-9), (frames, 1e-4), (iter(frames), 5e-5)]:
        found = amorpha.dynamics(source, memory=memory, threads=3, device=device, **options)
        assert_same(table_of(found), table_of(expected))
        assert_same(found.van_hove._asdict(), expected.van_hove._asdict())


def test_an_iterator_may_reuse_its_array():
    walk = Walk(shear=0.3)

    def running():
        positions = np.empty_like(walk.wrapped[0])
        for now, cell in zip(walk.wrapped, walk.cells, strict=True):
            positions[:] = now
            yield {"positions": positions, "cell": cell}

    walk.check(dynamics(running(), lags=[1, 9], flips="particles"))
    options = {"lags": [1, 9], "flips": "particles", **SCALES}
    walk.check(amorpha.analyze(running(), "dynamics", **options)["dynamics"])


def test_arrays_of_other_libraries(convert):
    walk = Walk(shear=0.11)
    found = amorpha.dynamics(convert(walk.wrapped), cell=walk.cells, types=walk.types, **SCALES)
    assert type(found.msd) is type(found.partial[2].fs) is type(convert(walk.wrapped))
    walk.check({name: np.array(values.tolist()) for name, values in table_of(found).items()})


def test_a_table_of_tracks_with_gaps_and_a_missing_frame():
    pandas = pytest.importorskip("pandas")
    walk = Walk(dimension=2, absence=0.2, steps=np.delete(np.arange(30), 7))
    frame, row = np.nonzero(walk.present)
    x, y = walk.paths[frame, row].T
    tracks = pandas.DataFrame({"y": y, "x": x, "frame": walk.steps[frame], "particle": row})
    found = amorpha.dynamics(tracks, periodic=False, **SCALES)
    assert found.lag.tolist() == [1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25]
    walk.check(found.to_pandas())


def test_the_box_along_an_open_axis_deforms_nothing():
    walk = Walk()
    frames = [
        frame | {"periodic": [True, False, True], "cell": frame["cell"] * [1, 1 + k, 1]}
        for k, frame in enumerate(walk.frames("unwrapped"))
    ]
    walk.check(dynamics(frames))


@pytest.mark.parametrize("open_axes", [[1], [0, 1], [0, 1, 2]])
@pytest.mark.parametrize("absence", [0, 0.1])
def test_a_fit_takes_off_the_flow_along_open_axes(open_axes, absence, device):
    class Fitted(Walk):
        def displacements(self, start, end):
            both = self.present[start] & self.present[end]
            before, after = self.paths[start, both], self.paths[end, both]
            terms = np.column_stack([before[:, open_axes], np.ones(len(before))])
            u = after - before
            return u - terms @ np.linalg.lstsq(terms, u, rcond=None)[0], self.types[both]

    walk = Fitted(6, 1500, max(2, len(open_axes)), shear=0.11, absence=absence)
    still = {"cell": walk.cells[0], "periodic": [a not in open_axes for a in range(walk.dimension)]}
    frames = [frame | still for frame in walk.frames("unwrapped")]
    found = dynamics(frames, affine="fit", partial=True, device=device)
    walk.check(found)
    assert_same(dynamics(frames, affine="fit", partial=True, device="cpu"), found)
    if not absence:
        pair = amorpha.as_frames(frames[:2])
        strain = amorpha.local_strain(*pair, cutoff=2.0, displacements=True)
        expected = (strain.nonaffine_displacement**2).sum(axis=1).mean()
        assert_allclose(dynamics(frames[:2], affine="fit")["msd"], expected)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("periodic", [True, False])
def test_rows_that_are_reordered_among_neighbours(dimension, periodic, device):
    """One type, and no row comes near half the cell."""
    walk = Walk(8, 2000, dimension, stride=0.04)
    paths, options = walk.paths.copy(), {"device": device, "periodic": periodic}
    options |= {"cell": walk.cells[0]} if periodic else {}
    walk.check(dynamics(paths, **options))
    blocks = np.floor(paths[5] / 3) @ [1, 100, 10_000][:dimension]
    paths[5:, np.argsort(blocks, kind="stable")] = paths[5:, np.lexsort([paths[5, :, 0], blocks])]
    with pytest.raises(ValueError, match=r"frame 5: .* rows are reordered"):
        dynamics(paths, **options)
    dynamics(paths, match="row", **options)


def test_shuffled_rows_in_an_open_sample_that_has_moved_far(device):
    walk = Walk(6, 400, stride=0.5)
    walk.check(dynamics(walk.paths, periodic=False, device=device))
    walk.paths[3:] = walk.paths[3:, walk.rows[0]]
    with pytest.raises(ValueError, match=r"frame 3: .* rows are reordered"):
        dynamics(walk.paths, periodic=False, device=device)


def test_labels_types_by_id_and_pickles():
    walk = Walk(6)
    frames = amorpha.as_frames(list(walk.frames()))
    found = amorpha.dynamics(frames, types=np.array(["", "Zr", "Cu"])[frames[0].types], **SCALES)
    expected = amorpha.dynamics(frames, partial=True, **SCALES)
    assert list(found.partial) == ["Cu", "Zr"]
    assert_array_equal(pickle.loads(pickle.dumps(found)).partial["Cu"].fs, expected.partial[2].fs)


def test_long_steps_need_a_record(device):
    walk = Walk(6, stride=3)
    with pytest.raises(ValueError, match=r"frame 1: .* nearly half the cell.*unwrapped=True"):
        dynamics(walk.frames(), device=device)
    walk.check(dynamics(walk.frames("images"), device=device))
    walk.check(dynamics(walk.paths, cell=walk.cells[0], unwrapped=True, device=device))


def test_a_shift_of_the_whole_frame_is_drift(device):
    walk = Walk(count=600, shear=0.11)
    shifts = np.random.default_rng(3).random((24, 3)) @ walk.cells[0]
    walk.check(dynamics(walk.wrapped + shifts[:, None], cell=walk.cells, device=device))
    for name in ("ka3d", "glass2d"):  # The flip moves the origin of these by half the cell.
        found, expected = (
            amorpha.read(DATA / f"{name}.{end}") for end in ("gsd", "unwrapped.dump")
        )
        assert_allclose(dynamics(found, device=device)["msd"], dynamics(expected)["msd"], rtol=1e-5)


def test_image_flags_that_are_reset(device):
    walk = Walk()
    frames = list(walk.frames("images"))
    for k in range(15, 24):
        frames[k]["images"] = (walk.images[k] - walk.images[15])[walk.rows[k]]
    with pytest.raises(ValueError, match=r'frame 15: .*reset.*images="nearest"'):
        dynamics(frames, device=device)
    walk.check(dynamics(frames, images="nearest", device=device))


@pytest.mark.parametrize(("name", "low", "high"), [("ka3d", 7.0, 7.5), ("glass2d", 7.0, 7.5)])
def test_the_default_q_is_the_peak_of_the_structure_factor(name, low, high):
    frames = amorpha.read(DATA / f"{name}.main.dump")
    found = amorpha.dynamics(frames)
    exact = amorpha.glass.structure_factor(frames, qmax=12, bins=60)
    near = exact.total > 0.8 * np.nanmax(exact.total)
    assert found.q == pytest.approx(np.average(exact.q[near], weights=exact.total[near]), rel=0.03)
    assert low < found.q < high
    assert 0.25 < found.overlap_length < 0.33
    drop = [100 * frame.positions for frame in frames[:1]] * 2
    assert amorpha.dynamics(drop, cell=1e6).q == pytest.approx(found.q / 100, rel=0.03)


def test_a_gas_takes_its_mean_spacing():
    gas = np.random.default_rng(0).uniform(0, 20, (1, 1000, 3)).repeat(2, axis=0)
    found = amorpha.dynamics(gas, cell=20)
    assert (found.q, found.overlap_length) == (3.14, 0.6)
    assert (found.msd[0], found.fs[0]) == (0, 1)
    assert np.isnan([found.alpha2[0], found.relaxation_time]).all()


STILL = np.random.default_rng(0).uniform(0, 5, (3, 40, 3))[[0, 0, 0]]


@pytest.mark.parametrize(
    ("frames", "options", "message"),
    [
        (STILL[0], {}, "several frames"),
        (STILL[:1], {}, "at least two frames"),
        ([STILL[0], STILL[1, 1:]], {}, "frame 1: the frame has 39 particles"),
        ([STILL[0], STILL[1] * np.nan], {}, "frame 1: .*not finite"),
        ([{"positions": x, "ids": np.arange(40) // 2} for x in STILL], {}, "duplicate id"),
        ([{"positions": x, "ids": [0, *range(38), 39]} for x in STILL], {}, "duplicate id"),
        (
            [{"positions": x, "ids": np.arange(40) + 40 * k} for k, x in enumerate(STILL)],
            {},
            "common",
        ),
        ([STILL[0], 1e20 * STILL[1]], {"periodic": False}, "no digits"),
        (STILL, {"lags": [0]}, "lags has '0'"),
        (STILL, {"lags": range(1, 10**9)}, "over 10000 lags"),
        (STILL, {"steps": [0, 1]}, "steps has 2 entries"),
        (STILL, {"steps": [0, 1, 2, 3]}, "steps has 4 entries"),
        (STILL, {"cage": True}, "cutoff"),
        (STILL, {"cutoff": 1}, "cage=True"),
        (STILL, {"partial": True}, "need the particles' types"),
        (STILL, {"match": "id"}, "no ids"),
    ],
)
def test_refusals(frames, options, message, device):
    with pytest.raises(ValueError, match=message):
        dynamics(frames, cell=5, device=device, **options)
