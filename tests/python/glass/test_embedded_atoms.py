"""Embedded atoms against LAMMPS, published constants, closed forms and finite differences."""

import itertools

import numpy as np
import pytest
from lammps_runs import needs_lammps, options_in
from metals import (
    BARS,
    CU_ZR,
    GIGAPASCALS,
    LIBRARY,
    MASSES,
    METAL,
    density_from,
    embedding,
    needs_library,
    pair_energy,
    quenched,
    scrambled,
    strain_matrices,
    write_alloy,
)
from moduli_cases import assert_near
from support import call

import amorpha
from amorpha import glass

STYLES = {".eam": "eam", ".alloy": "eam/alloy", ".fs": "eam/fs"}
FILES = sorted(path.name for path in LIBRARY.glob("*.eam*") if path.suffix in STYLES)
FCC = [[0, 0, 0], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]]
BCC = [[0, 0, 0], [0.5, 0.5, 0.5]]


@pytest.fixture(scope="module")
def alloy(tmp_path_factory):
    return write_alloy(tmp_path_factory.mktemp("alloy"))


def by_lammps(folder, positions, cell, types, commands):
    """Each atom's energy, force and virial."""
    (lx, _, _), (xy, ly, _), (xz, yz, lz) = cell.tolist()
    script = "units metal\nboundary p p p\natom_modify map array\n"
    script += (
        f"region cell prism 0 {lx} 0 {ly} 0 {lz} {xy} {xz} {yz}\ncreate_box {max(types)} cell\n"
    )
    for kind, (x, y, z) in zip(types, positions.tolist(), strict=True):
        script += f"create_atoms {kind} single {x} {y} {z} remap yes\n"
    script += f"""mass * 1\nneighbor 0 bin\nneigh_modify one 10000\n{commands}
        compute e all pe/atom
        compute v all stress/atom NULL virial
        dump all all custom 1 out id c_e fx fy fz c_v[1] c_v[2] c_v[3] c_v[6] c_v[5] c_v[4]
        dump_modify all format float %.17g sort id
        run 0
    """
    (folder / "in").write_text(script)
    call("lmp", "-in", "in", "-nocite", **options_in(folder))
    table = np.loadtxt(folder / "out", skiprows=9)
    return table[:, 1], table[:, 2:5], table[:, 5:] / BARS


def assert_as_lammps(found, expected):
    for ours, theirs in zip((found.energies, found.forces, found.virials), expected, strict=True):
        assert_near(ours, theirs, 1e-10)


@needs_lammps
@pytest.mark.parametrize("name", FILES)
def test_each_file_of_lammps_gives_its_energies_and_forces(name, tmp_path, device):
    """The cell is thinner than most cutoffs, and the second leaves the table of densities."""
    style = STYLES[(LIBRARY / name).suffix]
    names = [] if style == "eam" else (LIBRARY / name).read_text().split("\n")[3].split()[:0:-1]
    potential = {"style": style, "file": name} | ({"elements": names} if names else {})
    commands = f"pair_style {style}\npair_coeff * * {LIBRARY / name} {' '.join(names)}"
    for spacing in (2.6, 1.2):
        positions, given = scrambled(3, 3, spacing=spacing)
        given["types"] = 1 + np.arange(27) % max(len(names), 1)
        found = glass.energy(positions, potential, **given, device=device)
        assert_as_lammps(found, by_lammps(tmp_path, positions, **given, commands=commands))


@needs_lammps
def test_one_element_files_mix_as_in_lammps(tmp_path, device):
    files = ["Ni_smf7.eam", "Ag_u3.eam"]
    commands = "pair_style eam\n" + "".join(
        f"pair_coeff {k} {k} {LIBRARY / name}\n" for k, name in enumerate(files, 1)
    )
    positions, given = scrambled(3, 4)
    found = glass.energy(positions, {"style": "eam", "file": files}, **given, device=device)
    assert_as_lammps(found, by_lammps(tmp_path, positions, **given, commands=commands))


@needs_lammps
@pytest.mark.parametrize("style", ["lj", "lj_shifted"])
def test_truncated_lennard_jones_is_that_of_lammps(style, tmp_path, device):
    pairs = {(1, 1): (1.0, 1.0, 2.5), (1, 2): (1.5, 0.8, 2.0), (2, 2): (0.5, 0.88, 2.2)}
    commands = f"pair_style lj/cut 2.5\npair_modify shift {'no' if style == 'lj' else 'yes'}\n"
    commands += "".join(f"pair_coeff {a} {b} {e} {s} {c}\n" for (a, b), (e, s, c) in pairs.items())
    listed = [
        {"types": types, "epsilon": e, "sigma": s, "cutoff": c}
        for types, (e, s, c) in pairs.items()
    ]
    positions, given = scrambled(3, 5, spacing=1.0, disorder=0.15)
    found = glass.energy(positions, {"style": style, "pairs": listed}, **given, device=device)
    assert_as_lammps(found, by_lammps(tmp_path, positions, **given, commands=commands))
    minimum = glass.relax(positions, {"style": style, "pairs": listed}, **given, device=device)
    with pytest.warns(amorpha.InputWarning, match="the force jumps at the cutoff"):
        glass.moduli(minimum, {"style": style, "pairs": listed}, device=device)


@pytest.mark.filterwarnings("error")
def test_lennard_jones_cut_at_its_minimum_has_no_jump():
    pair = {"types": [1, 1], "epsilon": 1, "sigma": 1, "cutoff": 1.122462}
    sites = np.array(FCC) * 1.5
    found = [
        glass.moduli(sites, {"style": style, "pairs": [pair]}, cell=1.5).birch
        for style in ("lj_shifted", "lj_shifted_force")
    ]
    assert_near(*found, 1e-5)


@needs_library
def test_the_reference_glass(device):
    frame = amorpha.read(METAL / "minimum.dump.gz")[0]
    found = glass.energy(frame, CU_ZR["potential"], device=device)
    assert found.total == pytest.approx(CU_ZR["energy"], abs=1e-8)
    np.testing.assert_allclose(found.energies, frame.columns["c_energy"], rtol=0, atol=1e-8)
    np.testing.assert_allclose(found.stress, CU_ZR["stress"], rtol=0, atol=1e-9)
    virials = np.column_stack([frame.columns[f"c_virial[{k}]"] for k in (1, 2, 3, 6, 5, 4)])
    np.testing.assert_allclose(found.virials, virials / BARS, rtol=0, atol=1e-8)
    moduli = glass.moduli(frame, CU_ZR["potential"], device=device)
    slope = moduli.total[5, 5] + moduli.stress[1]
    assert slope == pytest.approx(CU_ZR["simple_shear_slope"], rel=0.003)
    assert moduli.bulk_modulus == pytest.approx(CU_ZR["bulk_modulus"], rel=0.003)


@needs_library
@pytest.mark.parametrize(
    ("name", "sites", "length", "published"),
    [
        ("Cu_mishin1.eam.alloy", FCC, 3.615, (169.9, 122.6, 76.2)),  # Phys. Rev. B 63, 224106
        ("Cu_u3.eam", FCC, 3.615, (167, 124, 76)),  # Phys. Rev. B 33, 7983, as are the next two.
        ("Ni_u3.eam", FCC, 3.52, (233, 154, 128)),
        ("Au_u3.eam", FCC, 4.08, (183, 159, 45)),
        ("Fe_mm.eam.fs", BCC, 2.8553, (243.4, 145.0, 116.0)),  # Phil. Mag. 83, 3977
    ],
)
def test_crystals_have_their_published_constants(name, sites, length, published, device):
    found = glass.moduli(length * np.array(sites), LIBRARY / name, cell=length, device=device)
    constants = GIGAPASCALS * found.birch[[0, 0, 3], [0, 1, 3]]
    np.testing.assert_allclose(constants, published, rtol=0.01)


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("periodic", [True, False])
def test_energies_are_those_of_the_tabulated_functions(alloy, dimension, periodic, device):
    positions, given = scrambled(dimension, 4)
    images = np.array([*itertools.product([-1, 0, 1] if periodic else [0], repeat=dimension)])
    r = np.linalg.norm(
        positions - positions[:, None] + (images @ given["cell"])[:, None, None], axis=3
    )
    r[r == 0] = 99
    own, other = given["types"][:, None] - 1, given["types"] - 1
    expected = embedding(other, density_from(other, own, r).sum(axis=(0, 2)))
    expected += pair_energy(own, other, r).sum(axis=(0, 2)) / 2
    found = glass.energy(positions, alloy, **given, periodic=periodic, device=device)
    assert_near(found.energies, expected, 1e-7)
    assert_near(found.stresses.mean(axis=0), found.stress, 1e-13)
    tensors = np.einsum("nk,kab->nab", found.stresses, np.ceil(strain_matrices(dimension)))
    principal = np.linalg.eigvalsh(tensors)
    assert_near(found.pressures, -principal.mean(axis=1), 1e-13)
    assert_near(found.von_mises, np.sqrt(1.5 * dimension) * principal.std(axis=1), 1e-13)


@pytest.mark.parametrize(("dimension", "side"), [(2, 7), (3, 2), (3, 5)])
def test_the_hessian_is_the_slope_of_the_forces(alloy, dimension, side, device):
    positions, given = scrambled(dimension, side)
    given["device"], step = device, 1e-6
    vectors = np.random.default_rng(1).normal(size=(9, *positions.shape))
    products = glass.hessian_product(positions, alloy, vectors, **given)
    for vector, product in zip(vectors[-2:], products[-2:], strict=True):
        ahead, behind = (
            glass.energy(positions + s * vector, alloy, **given) for s in (step, -step)
        )
        assert_near(product, (behind.forces - ahead.forces) / (2 * step), 1e-6)
        work = np.vdot(ahead.forces + behind.forces, vector) * step
        assert behind.total - ahead.total == pytest.approx(work, rel=1e-6)
    matrix = glass.hessian(positions, alloy, **given).to_scipy()
    assert_near(matrix @ vectors.reshape(9, -1).T, products.reshape(9, -1).T, 1e-13)
    np.testing.assert_array_equal(
        glass.hessian_product(positions, alloy, vectors[3], **given), products[3]
    )


@pytest.mark.parametrize(("dimension", "side"), [(2, 9), (3, 5)])
def test_responses_are_those_of_strained_minima_and_the_dense_hessian(
    alloy, dimension, side, device
):
    positions, given = quenched(alloy, dimension, side)
    found = glass.moduli(positions, alloy, **given, device=device)
    for k, strain in enumerate(strain_matrices(dimension)):
        stresses = []
        for step in (1e-6, -1e-6):
            stretch = np.eye(dimension) + step * strain
            strained = given | {"cell": given["cell"] @ stretch}
            stresses.append(
                glass.energy(glass.relax(positions @ stretch, alloy, **strained), alloy).stress
            )
        slope = (stresses[0] - stresses[1]) / 2e-6
        np.testing.assert_allclose(found.birch[:, k], slope, atol=1e-4 * found.birch.max())

    dense = glass.hessian(positions, alloy, **given).to_scipy().toarray()
    weights = np.repeat(MASSES[given["types"]], dimension) ** -0.5
    modes = glass.soft_modes(positions, alloy, 6, **given, device=device)
    expected = np.linalg.eigvalsh(dense * np.outer(weights, weights))[dimension:][:6]
    np.testing.assert_allclose(modes.eigenvalues, expected, rtol=1e-8)
    dipole = glass.dipole_response(positions, alloy, 3, **given, device=device)
    load = (dense @ dipole.displacements.ravel()).reshape(positions.shape)
    assert_near(np.linalg.norm(load, axis=1), np.isin(range(len(load)), dipole.rows), 1e-8)


def test_a_droplet_relaxes_in_open_space_as_in_a_wide_cell(alloy, device):
    positions, given = scrambled(3, 4)
    given = {"types": given["types"], "device": device}
    bare = glass.relax(positions, alloy, **given, periodic=False)
    found = glass.energy(bare.positions, alloy, **given, cell=60.0)
    assert found.max_force_component < 1e-9
    assert found.total == pytest.approx(bare.energy, abs=1e-10)
    assert np.isnan(glass.energy(bare, alloy, device=device).pressure)
    assert glass.moduli(bare.positions, alloy, **given, cell=60.0).n_zero_modes == 6


@needs_library
def test_a_minimum_may_rest_on_a_jump_of_the_force():
    potential = {"style": "eam/alloy", "file": "CuNi.eam.alloy", "elements": ["Ni", "Cu"]}
    positions, given = scrambled(3, 5, spacing=2.3)
    with pytest.warns(amorpha.InputWarning, match="pairs rest on the cutoff"):
        minimum = glass.relax(positions, potential, **given)
    for noise in np.random.default_rng(0).normal(0, 0.003, (20, *positions.shape)):
        assert glass.energy(minimum.positions + noise, potential, **given).total > minimum.energy
    assert np.median(np.abs(glass.energy(minimum, potential).forces)) < 1e-3
    with pytest.raises(glass.NotConvergedError, match="the force may jump at the cutoff"):
        glass.relax(minimum, potential, force_tolerance=1e-6)


@pytest.mark.gpu
def test_the_devices_have_the_same_bits(alloy):
    positions, given = scrambled(3, 7)
    results = []
    for device in ("cpu", "cuda"):
        minimum = glass.relax(positions, alloy, **given, device=device)
        results.append([
            minimum.positions,
            glass.energy(minimum, alloy, device=device).virials,
            glass.moduli(minimum, alloy, device=device).birch,
            glass.local_moduli(minimum, alloy, device=device).shear_modulus,
            glass.density_of_states(minimum, alloy, moments=100, device=device).dos,
        ])  # fmt: skip
    np.testing.assert_equal(*results)
