"""Other libraries' frames and trajectories, against our own readers and brute-force results."""

import itertools
import json
import os
import pickle
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import DATA, call, dump_frame

import amorpha
from amorpha import glass

pytestmark = pytest.mark.filterwarnings(
    "ignore:Guessed all Masses", "ignore:Reader has no dt", "ignore:Set all atom types"
)
CASES = {case["name"]: case for case in json.loads((DATA / "cases.json").read_text())["cases"]}
MAIN = DATA / "ka3d.main.dump"


def by_ase(path):
    kind = "lammps-dump-text" if ".dump" in path.name else "extxyz"
    return pytest.importorskip("ase.io").read(path, ":", format=kind)


def by_ovito(path):
    return pytest.importorskip("ovito.io").import_file(path)


def by_mdanalysis(path, **options):
    kind = "LAMMPSDUMP" if ".dump" in path.name else None
    return pytest.importorskip("MDAnalysis").Universe(str(path), format=kind, **options)


def by_gsd(path):
    return pytest.importorskip("gsd.hoomd").open(path)


def by_freud(path):
    box = pytest.importorskip("freud").Box.from_box
    return [(box(f.configuration.box), f.particles.position) for f in by_gsd(path)]


def items_of(source):
    """Each frame as the library itself gives it, in turn."""
    if hasattr(source, "trajectory"):
        return (source for _ in source.trajectory)
    return (item for item in (source.frames if hasattr(source, "compute") else source))


def each(*groups):
    pairs = [
        pytest.param(load, CASES[f"{run}.{case}"], id=f"{load.__name__}-{run}.{case}")
        for load, cases in groups
        for run in ("ka3d", "glass2d")
        for case in cases.split()
    ]
    return pytest.mark.parametrize(("load", "case"), pairs)


@each(
    (by_ase, "flip flip.extxyz"),
    (by_ovito, "flip long flip.images flip.unitstime flip.gsd"),
    (by_mdanalysis, "flip flip.gsd"),
    (by_gsd, "flip.gsd"),
    (by_freud, "flip.gsd"),
)
def test_d2min_across_a_flip(load, case):
    path, first, last = DATA / case["file"], case["reference"], case["current"]
    options = {"cutoff": case["cutoff"], "normalize": case["normalisation"]}
    expected = np.loadtxt(DATA / case["expected"], delimiter=",", skiprows=1)
    files = amorpha.read(path)
    ours = amorpha.local_strain(files[first], files[last], **options).matched_to(
        expected[:, 0].astype(int)
    )
    is_single = load is by_freud or (load is by_ovito and path.suffix == ".gsd")
    rounding = 2e-4 if load is by_mdanalysis else 1e-5 if is_single else 1e-11

    def check(ids, d2min, shear):
        order = np.argsort(ids)
        assert_array_equal(ids[order], expected[:, 0])
        assert_allclose(d2min[order], ours.d2min, rtol=0, atol=rounding)
        assert_allclose(shear[order], ours.gradient[:, 0, 1], rtol=0, atol=rounding)
        assert_allclose(d2min[order], expected[:, 2], rtol=0, atol=case["atol_d2min"] + rounding)

    source = load(path)
    frames = amorpha.as_frames(source)
    assert len(frames) == len(files)
    assert_allclose(frames[last].unflipped_cell, files[last].unflipped_cell, atol=1e-4)
    assert frames[last].periodic == files[last].periodic
    found = amorpha.local_strain(frames[first], frames[last], **options)
    check(found.ids, found.d2min, found.gradient[:, 0, 1])

    for given in (source, items_of(source)):
        job = amorpha.analyze(given, "strain", reference=first, frames=last, **options)
        (fields,) = job["fields"]
        check(fields.ids, fields.columns["d2min"], fields.columns["Fxy"])
        assert_allclose(job["summary"]["total_strain"], 0.52 if len(files) == 4 else 0.04, 1e-4)

    items = items_of(source)  # A universe moves on, so the reference must have copied it.
    reference = amorpha.StrainReference(next(itertools.islice(items, first, None)), **options)
    found = reference.local_strain(next(itertools.islice(items, last - first - 1, None)))
    check(found.ids, found.d2min, found.gradient[:, 0, 1])


@pytest.mark.parametrize(
    ("load", "name"),
    [
        (by_ovito, "ka3d.images.dump.gz"),
        (by_ovito, "glass2d.unitstime.dump"),
        (by_ovito, "ka3d.extxyz"),
        (by_ase, "glass2d.extxyz.gz"),
        (by_gsd, "glass2d.gsd"),
        (by_gsd, "ka3d.gsd"),
    ],
)
def test_a_frame_is_the_files(load, name):
    found, expected = amorpha.as_frames(load(DATA / name))[1], amorpha.read(DATA / name)[1]
    found = pickle.loads(pickle.dumps(found))
    for member in ("index", "step", "time", "periodic", "ids", "types", "images"):
        assert_array_equal(getattr(found, member), getattr(expected, member), member)
    for member in ("positions", "cell", "origin", "unflipped_cell", "unflipped_origin"):
        assert_allclose(getattr(found, member), getattr(expected, member), atol=1e-12)


@pytest.fixture
def hoomd_run(tmp_path):
    """Affine shear to 1.6 in a centred box that flips twice. Images count stored vectors."""
    hoomd = pytest.importorskip("gsd.hoomd")
    rng = np.random.default_rng(0)
    start = rng.uniform(-4, 4, (600, 3))
    with hoomd.open(path := tmp_path / "run.gsd", "w") as file:
        for step, strain in enumerate(np.arange(9) * 0.2 + 0.01):
            tilt = strain - round(strain)
            cell = 8 * np.array([[1, 0, 0], [tilt, 1, 0], [0, 0, 1]])
            moved = start + np.outer(start[:, 1], [strain, 0, 0])
            frame = hoomd.Frame()
            frame.configuration.step, frame.configuration.box = step, [8, 8, 8, tilt, 0, 0]
            particles = frame.particles
            particles.N, particles.types, particles.typeid = 600, ["big", "small"], [0, 1] * 300
            particles.image = np.rint(moved @ np.linalg.inv(cell)).astype(np.int32)
            particles.position = moved - particles.image @ cell
            particles.image += np.random.default_rng(1).integers(-2, 3, (600, 3), dtype=np.int32)
            particles.diameter, particles.velocity = [1.2, 0.8] * 300, step * start
            frame.log["particles/energy"] = start[:, 0]
            file.append(frame)
    return path


@pytest.mark.parametrize("load", [by_gsd, by_ovito, by_freud, by_mdanalysis])
def test_flips_about_the_centre_leave_no_displacement(load, hoomd_run):
    source = load(hoomd_run)
    singles = [*map(amorpha.as_frame, items_of(source))]
    for given in (source, singles):
        job = amorpha.analyze(given, "strain", cutoff=1.6, columns="F,d2min,nonaffine", frames="3:")
        assert_allclose(job["summary"]["total_strain"], 0.2 * np.arange(3, 9), atol=1e-5)
        for frame in job["fields"]:
            assert np.abs(frame.columns["nonaffine_x"]).max() < 1e-4
            assert frame.columns["d2min"].max() < 1e-8
    frames = amorpha.as_frames(source)
    assert_allclose(frames[8].unflipped_cell[1], [8 * 1.61, 8, 0], atol=1e-4)
    for pair in ((frames[0], frames[8]), (singles[2], singles[3])):
        found = amorpha.local_strain(*pair, cutoff=1.6, displacements=True)
        assert np.abs(found.nonaffine_displacement).max() < 1e-4
        assert found.d2min.max() < 1e-8
    as_stored = amorpha.as_frames(source, flips=False)[8]
    assert_array_equal(as_stored.unflipped_cell, as_stored.cell)


def test_gsd_columns_are_the_files(hoomd_run):
    for found, expected in zip(
        amorpha.as_frames(by_gsd(hoomd_run)), amorpha.read(hoomd_run), strict=True
    ):
        assert_array_equal(found.images, expected.images)
        assert found.columns.keys() == expected.columns.keys()
        for name, values in expected.columns.items():
            assert_array_equal(found.columns[name], values)
    for load in (by_gsd, by_ovito, by_mdanalysis):
        frame = amorpha.as_frames(load(hoomd_run))[1]
        assert_allclose(frame.diameters, [1.2, 0.8] * 300, 1e-6)
        assert frame.types[:2].tolist() == ["big", "small"]


@pytest.mark.parametrize("load", [by_gsd, by_ovito])
def test_images_that_only_the_first_frame_stores_are_not_followed(load, tmp_path):
    hoomd = pytest.importorskip("gsd.hoomd")
    start = np.random.default_rng(0).uniform(-4, 4, (600, 3))
    with hoomd.open(path := tmp_path / "run.gsd", "w") as file:
        for shift in (0, 0.3):
            frame = hoomd.Frame()
            frame.configuration.box, frame.particles.N = [8, 8, 8, 0, 0, 0], 600
            frame.particles.position = (start + np.array([shift, 0, 0]) + 4) % 8 - 4
            frame.particles.image = None if shift else np.ones((600, 3), int)
            file.append(frame)
    assert amorpha.local_strain(*items_of(load(path)), cutoff=1.6).d2min.max() < 1e-8


def test_our_own_gsd_keeps_its_ids_and_place(tmp_path):
    amorpha.analyze(
        DATA / "glass2d.unitstime.dump", "strain", cutoff=1.5, output=tmp_path / "a.gsd"
    )
    found, expected = (
        amorpha.as_frame(by_gsd(tmp_path / "a.gsd")[1]),
        amorpha.read(tmp_path / "a.gsd")[1],
    )
    for member in ("time", "periodic", "ids", "positions", "origin", "cell"):
        assert_array_equal(getattr(found, member), getattr(expected, member), member)
    assert_array_equal(found.columns["d2min"], expected.columns["d2min"])


def test_ovito_does_not_add_images_to_unwrapped_positions(tmp_path):
    start = np.random.default_rng(0).uniform(0, 8, (600, 3))
    text = ""
    for step, moved in enumerate([start, start + np.array([3, 0, 0])]):
        flags = dict(zip(["ix", "iy", "iz"], (moved // 8).astype(int).T, strict=True))
        text += dump_frame(moved, 8 * np.eye(3), step=step, **flags).replace("x y z ", "xu yu zu ")
    (tmp_path / "a.dump").write_text(text)
    found = amorpha.local_strain(*items_of(by_ovito(tmp_path / "a.dump")), cutoff=1.6)
    assert found.d2min.max() < 1e-20


def test_ase_atoms_bring_their_arrays_as_copies(tmp_path):
    ase = pytest.importorskip("ase.io") and pytest.importorskip("ase")
    cell = [[4, 0.5, 0], [1, 5, 0], [0, 0, 0]]
    atoms = ase.Atoms("CuZrCu", np.eye(3), cell=cell, pbc=[1, 1, 0], info={"Time": 2.5, "step": 7})
    atoms.new_array("radius", np.array([0.5, 0.6, 0.5]))
    atoms.set_momenta(np.arange(9).reshape(3, 3))
    with ase.io.Trajectory(tmp_path / "a.traj", "w") as file:
        file.write(atoms, forces=-np.eye(3))
    frame = amorpha.as_frame(atoms)
    atoms.positions += 1
    atoms.arrays["radius"] += 1
    for found in (frame, stored := amorpha.as_frames(ase.io.Trajectory(tmp_path / "a.traj"))[0]):
        assert (found.step, found.time, found.periodic) == (7, 2.5, (True, True, False))
        assert found.types.tolist() == ["Cu", "Zr", "Cu"]
        assert_array_equal(found.positions, np.eye(3))
        assert_array_equal(found.cell, cell)
        assert_array_equal(found.columns["momenta[2]"], [1, 4, 7])
    assert_array_equal(frame.diameters, [1, 1.2, 1])
    assert_array_equal(stored.columns["forces[1]"], [-1, 0, 0])


def test_ase_rows_that_were_reordered_are_refused():
    before, after = by_ase(MAIN)[:2]
    with pytest.raises(ValueError, match="not in the reference's order"):
        amorpha.local_strain(before, after[np.random.default_rng(0).permutation(2048)], cutoff=1.5)


def test_a_subset_without_ids_is_not_matched_to_a_file():
    pair = amorpha.read(MAIN)[0], by_ase(MAIN)[1][::2]
    for frames in (pair, pair[::-1]):
        with pytest.raises(ValueError, match="only 1024 and no ids"):
            amorpha.local_strain(*frames, cutoff=1.5)


def test_a_flat_sheet_that_bulges_is_3d():
    ase = pytest.importorskip("ase")
    grid = np.indices((12, 12, 1)).reshape(3, -1).T.astype(float)
    bulged = grid + np.outer(0.3 * np.sin(grid[:, 0] * np.pi / 6), [0, 0, 1])
    cell = np.diag([12, 12, 20])
    flat, bent = (ase.Atoms(positions=x, cell=cell, pbc=[1, 1, 0]) for x in (grid, bulged))
    expected = amorpha.local_strain(grid, bulged, cutoff=1.5, cell=cell, periodic=[1, 1, 0]).d2min
    assert amorpha.as_frame(flat).dimension == 2
    assert_array_equal(amorpha.local_strain(flat, bent, cutoff=1.5).d2min, expected)
    for source in ([flat, flat, bent], iter([flat, bent])):
        fields = amorpha.analyze(source, "strain", cutoff=1.5)["fields"]
        assert_array_equal(fields[-1].columns["d2min"], expected)
    with pytest.raises(ValueError, match=r"z varies in frame 1.*dimension"):
        list(amorpha.as_frames([flat, bent, flat]))
    with pytest.raises(ValueError, match=r"z varies.*as_frame"):
        amorpha.StrainReference(flat, cutoff=1.5).local_strain(bent)


@pytest.mark.parametrize("kind", ["file", "memory", "transformed", "chain"])
def test_a_universe_stays_as_it_was(kind):
    universe = by_mdanalysis(MAIN, in_memory=kind == "memory")
    if kind == "transformed":
        universe.trajectory.add_transformations(lambda step: step)
    if kind == "chain":
        universe.load_new([str(MAIN)] * 2, format="LAMMPSDUMP")
    universe.trajectory[1]
    universe.atoms.positions += 0.25
    edited, files = universe.atoms.positions, amorpha.read(MAIN)
    group = universe.select_atoms("type 2")[::-1]
    frames = list(amorpha.as_frames(group, flips=False)[:4])
    assert universe.trajectory.frame == 1
    assert_array_equal(universe.atoms.positions, edited)
    assert next(universe.trajectory).frame == 2
    for index in (0, 2, 3):
        expected = files[index].matched_to(group)
        assert_array_equal(frames[index].ids, group.ids)
        assert_array_equal(frames[index].types, expected.types)
        assert_allclose(frames[index].positions, expected.positions, atol=2e-6)


def test_an_updating_group_changes_with_the_frame():
    group = by_mdanalysis(MAIN).select_atoms("prop x > 6", updating=True)
    for found, frame in zip(amorpha.as_frames(group), amorpha.read(MAIN), strict=True):
        assert_array_equal(found.ids, np.sort(frame.ids[frame.positions[:, 0] > 6]))


def test_mdanalysis_objects_that_would_mislead_are_refused():
    universe = by_mdanalysis(MAIN)
    with pytest.raises(ValueError, match="reuses a Timestep"):
        amorpha.local_strain(universe.trajectory[0], universe.trajectory[1], cutoff=1.5)
    with pytest.raises(ValueError, match="reuses a Timestep"):
        amorpha.analyze(universe.trajectory[::2], "rdf", rmax=2)
    with pytest.raises(ValueError, match="misread the tilted box"):
        amorpha.as_frame(by_mdanalysis(DATA / "ka3d.gsd", in_memory=True))


@pytest.mark.parametrize("numbers", [[6, 7, 8, 0.3, -0.2, 0.1], [6, 7, 0, 0.3, 0, 0], [6, 7]])
def test_freuds_systems_have_freuds_neighbors(numbers):
    freud = pytest.importorskip("freud")
    box = freud.Box.from_box(numbers)
    points = box.make_absolute(np.random.default_rng(0).uniform(size=(200, 3)))
    query = freud.AABBQuery(box, points)
    theirs = query.query(points, {"r_max": 1.4, "exclude_ii": True}).toNeighborList()
    boxes = (box, numbers, box.to_dict(), box.to_matrix())
    for system in (query, *((each, points) for each in boxes)):
        bonds = amorpha.neighbor_list(system, cutoff=1.4)
        assert sorted(zip(bonds.i, bonds.j, strict=True)) == sorted(map(tuple, theirs[:]))
        assert bonds.vectors.shape[1] == box.dimensions
    box.periodic_y = False
    assert amorpha.as_frame((box, points)).periodic[:2] == (True, False)
    with pytest.raises(ValueError, match="upper triangular"):
        amorpha.as_frame((np.tri(3), points))


def test_every_function_of_a_frame_takes_an_object():
    pipeline, frames = by_ovito(MAIN), amorpha.read(MAIN)
    strain = amorpha.local_strain(frames[0], frames[1], cutoff=1.5)
    for use in [
        lambda x: amorpha.neighbor_list(x, cutoff={(1, 1): 1.4, (1, 2): 1.2, (2, 2): 1}).j,
        amorpha.suggest_cutoff,
        lambda x: amorpha.find_clusters(x, strain, 0.02, cutoff=1.5).labels,
        lambda x: amorpha.profile(x, strain, "y").means,
        lambda x: amorpha.rdf(x, rmax=2, partial=True).partial[1, 2],
        lambda x: glass.structure_factor(x, qmax=3).total,
        lambda x: glass.density_modes(x, None, 2).amplitude,
        lambda x: glass.correlate(x, strain, rmax=2, smoothing=0.3).radial,
        lambda x: strain.matched_to(x).d2min,
        lambda x: frames[1].matched_to(x).positions,
    ]:
        assert_allclose(use(pipeline.compute(0)), use(frames[0]), rtol=1e-9)
    expected = amorpha.rdf(frames, rmax=2).g
    for source in (pipeline, pipeline.frames, by_ase(MAIN), iter(by_ase(MAIN))):
        assert_allclose(amorpha.rdf(source, rmax=2).g, expected, rtol=1e-9)
    with pytest.raises(ValueError, match="several frames, where one is needed"):
        amorpha.neighbor_list(by_ase(MAIN), cutoff=1.5)


def test_moduli_take_an_object():
    path = DATA.with_name("elasticity") / "harmonic2d.dump"
    potential = {"style": "soft_sphere", "epsilon": 1, "alpha": 2}
    expected = glass.moduli(amorpha.read(path)[0], potential).birch
    minimum = glass.relax(by_ovito(path), potential)  # OVITO has the radii in float32.
    assert_allclose(glass.moduli(minimum, potential).birch, expected, atol=1e-5)


def test_plots_take_objects():
    plot = pytest.importorskip("matplotlib") and amorpha.plot
    path = DATA / "glass2d.main.dump"
    pipeline, frames = by_ovito(path), amorpha.read(path)
    strain = amorpha.local_strain(frames[0], frames[1], cutoff=1.5)

    def discs(*arguments, **options):
        drawn = plot.map(*arguments, **options).axes[0].collections[0]
        return np.column_stack([drawn.get_offsets(), drawn.get_array()])

    assert_allclose(discs(pipeline, strain), discs(frames[0], strain))
    assert_allclose(discs(pipeline, field="x", frame=2), discs(frames, field="x", frame=2))
    (found,), (expected,) = (
        plot.histogram(source, field="x").axes[0].patches for source in (by_ase(path), frames)
    )
    assert_allclose(found.get_data().values, expected.get_data().values)


def test_as_frames_takes_arrays_and_dicts():
    files = list(amorpha.read(MAIN))
    stack = np.array([frame.matched_to(files[0]).positions for frame in files])
    cells = np.array([frame.cell for frame in files])
    reused = np.empty_like(stack[0])

    def dicts():
        for positions, cell in zip(stack, cells, strict=True):
            reused[:] = positions
            yield {"positions": reused, "cell": cell, "types": files[0].types.astype(float)}

    for frames in (amorpha.as_frames(stack, cell=cells), list(amorpha.as_frames(dicts()))):
        assert [frame.index for frame in frames] == [0, 1, 2, 3]
        assert_array_equal(frames[2].positions, stack[2])
        assert_array_equal(frames[3].unflipped_cell, files[3].unflipped_cell)
    assert_array_equal(frames[3].types, files[0].types)
    assert amorpha.as_frame(stack[0], periodic=False).periodic == (False,) * 3
    assert amorpha.as_frame(files[0]) is files[0]


@pytest.mark.parametrize(
    "option", [{"scale": 2}, {"rename": {"a": "b"}}, {"topology": MAIN}, {"atom_style": "full"}]
)
def test_options_of_files_are_refused_for_frames_in_memory(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} does not apply"):
        amorpha.analyze(amorpha.read(MAIN)[:2], "rdf", rmax=2, **option)


def test_no_other_library_is_imported():
    code = """
import sys, amorpha
amorpha.analyze([{"positions": [[0, 0], [1, 1]], "cell": 3}], "rdf", rmax=1)
print(*sys.modules)"""
    names = {"ase", "ovito", "MDAnalysis", "gsd", "freud", "pandas", "traits"}
    assert not names & set(call(sys.executable, "-c", code).split())


@pytest.mark.parametrize("load", [by_ase, by_freud])
def test_a_result_goes_on_a_frame_without_ids_by_its_row_numbers(load, tmp_path):
    frames = amorpha.read(MAIN)
    strain = amorpha.local_strain(frames[0], frames[1], cutoff=1.5)
    objects = load(MAIN if load is by_ase else DATA / "ka3d.gsd")
    in_id_order = strain.d2min[np.argsort(strain.ids)]

    def written(result):
        amorpha.write(tmp_path / "a.csv", objects[1], result)
        return amorpha.read(tmp_path / "a.csv")[0].columns["d2min"]

    assert_array_equal(written(strain), in_id_order)
    ids = np.arange(2048, 0, -1)  # Given by the caller, they name the rows as they are.
    named = amorpha.local_strain(*objects[:2], cutoff=1.5, ids=ids, current_ids=ids)
    assert_array_equal(written(named), named.d2min)
    with pytest.raises(ValueError, match="not 1 to 2048"):
        written(strain.matched_to(ids + 5))
    plot = pytest.importorskip("matplotlib") and amorpha.plot
    drawn = (plot.map(objects[1], v).axes[0].collections[0] for v in (strain, in_id_order))
    assert_array_equal(*(discs.get_array() for discs in drawn))


def test_a_list_of_one_live_object_is_refused():
    universe, atoms = by_mdanalysis(MAIN), by_ase(MAIN)[0]
    for items, words in [
        ([universe.atoms for _ in universe.trajectory], "one MDAnalysis universe several times"),
        ((universe.atoms[:], universe), "one MDAnalysis universe several times"),
        ([atoms] * 3, "one Atoms object 3 times"),
    ]:
        with pytest.raises(ValueError, match=words):
            amorpha.analyze(items, "strain", cutoff=1.5)
        with pytest.raises(ValueError, match=words):
            amorpha.rdf(items, rmax=2)


@pytest.mark.parametrize("source", ["dump", "hoomd"])
@pytest.mark.parametrize("analysis", ["convert", "strain"])
def test_our_own_gsd_keeps_its_origin_in_ovito(source, analysis, hoomd_run, tmp_path):
    source, path = MAIN if source == "dump" else hoomd_run, tmp_path / "a.gsd"
    amorpha.analyze(
        source, analysis, output=path, **{"cutoff": 1.6} if analysis == "strain" else {}
    )

    def moves(run):
        job = amorpha.analyze(run, "strain", cutoff=1.6, columns="nonaffine", frames=3)
        return job["fields"][0].matched_to(np.arange(1, 601)).columns["nonaffine_x"]

    pipeline, expected = by_ovito(path), moves(source)
    assert_allclose(moves(pipeline), expected, atol=1e-4)
    modifiers = pytest.importorskip("ovito.modifiers")
    pipeline.modifiers.append(modifiers.AffineTransformationModifier(transformation=np.eye(3, 4)))
    pipeline.modifiers[0].transformation = np.column_stack([1.01 * np.eye(3), [1, 2, 3]])
    assert_allclose(moves(pipeline), 1.01 * expected, atol=1e-4)


@pytest.mark.parametrize("name", ["ka3d.images.dump.gz", "glass2d.main.dump"])
def test_our_own_gsd_has_the_same_columns_and_ids_in_other_libraries(name, tmp_path):
    frame, path = amorpha.read(DATA / name)[1], tmp_path / "a.gsd"
    added = {"word": np.where(frame.ids % 2, "odd", "a b"), "u": frame.positions}
    amorpha.write(path, frame, added, types=[2], periodic="x")
    expected, found = amorpha.read(path)[0], amorpha.as_frames(by_gsd(path))[0]
    assert found.columns.keys() == expected.columns.keys()
    for column, values in expected.columns.items():
        assert_array_equal(found.columns[column], values)
    for source in (by_gsd(path)[0], by_ovito(path)):
        columns = amorpha.as_frame(source).columns
        assert not {"id", "Particle Identifier", "image[1]"} & columns.keys()
        assert_array_equal(columns["word"], expected.columns["word"])
    for source in (by_gsd(path)[0], by_ovito(path), by_mdanalysis(path)):
        assert_array_equal(amorpha.as_frame(source).ids, np.sort(frame.ids[frame.types == 2]))
        assert amorpha.as_frame(source).periodic[:2] == (True, False)


def test_a_universe_in_memory_keeps_our_gsds_ids(tmp_path):
    frame = {"positions": np.eye(3), "ids": [4, 9, 20], "cell": 3}
    amorpha.write(path := tmp_path / "a.gsd", frame)
    assert amorpha.as_frame(by_mdanalysis(path, in_memory=True).atoms[1:]).ids.tolist() == [9, 20]


def test_a_universe_with_one_field_is_the_frame_that_it_is_on():
    universe, frames = by_mdanalysis(MAIN), amorpha.read(MAIN)
    strain = amorpha.local_strain(frames[0], frames[1], cutoff=1.5)
    universe.trajectory[1]
    options = {"rmax": 2, "smoothing": 0.3}
    expected = glass.correlate(frames[1], strain, **options).radial
    for values in (strain, strain.matched_to(universe).d2min):
        assert_allclose(glass.correlate(universe, values, **options).radial, expected, atol=1e-8)
    modes = glass.density_modes(universe, qmax=2).amplitude
    assert_allclose(modes, glass.density_modes(frames[1], None, 2).amplitude, atol=1e-3)
    with pytest.raises(ValueError, match="qmax is needed"):
        glass.density_modes(universe, 2)


def test_a_live_calculators_results_count_until_the_atoms_move():
    atoms = pytest.importorskip("ase.build").bulk("Cu", cubic=True)
    atoms.rattle(0.05)
    atoms.calc = pytest.importorskip("ase.calculators.emt").EMT()
    assert not amorpha.as_frame(atoms).columns
    forces = atoms.get_forces()
    assert_array_equal(amorpha.as_frame(atoms).columns["forces[2]"], forces[:, 1])
    atoms.positions[0] += 0.1
    assert not amorpha.as_frame(atoms).columns


@pytest.mark.parametrize(("opens", "number"), [(str, -1), (amorpha.read, -2), (amorpha.read, 1)])
def test_a_pipe_is_plotted(opens, number, tmp_path):
    plot = pytest.importorskip("matplotlib") and amorpha.plot
    os.mkfifo(pipe := tmp_path / "pipe")
    text = "".join(dump_frame(np.eye(3)[:, ::-1] + k, 8 * np.eye(3), step=k) for k in range(4))
    threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
    ax = plot.map(opens(pipe), field="x", frame=number, thickness=20).axes[0]
    assert sorted(ax.collections[0].get_array() - number % 4) == [0, 0, 1]
