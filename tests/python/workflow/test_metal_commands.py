"""`energy`, `stiffness`, `vdos` and `--relax`, against the functions on single frames."""

import numpy as np
import pytest
from jobs import contents, parse_table, vectors
from metals import quenched, write_alloy
from moduli_cases import CASES, DISCS, KA, assert_near
from support import dump_frame, read_csv, run

import amorpha
from amorpha import glass

SHEARS = (0.0, 0.004, 0.008, 0.012)
POTENTIAL = ("--potential", "alloy.json")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A folder with warm.dump, whose rows change order, and each frame's minimum by id."""
    folder = tmp_path_factory.mktemp("study")
    potential = write_alloy(folder)
    start, given = quenched(potential, 3, 5)
    random, text, minima = np.random.default_rng(2), "", []
    for step, shear in enumerate(SHEARS):
        stretch = np.array([[1, 0, 0], [shear, 1, 0], [0, 0, 1]])
        own = given | {"cell": given["cell"] @ stretch}
        warm = start @ stretch + random.normal(0, 0.02, start.shape)
        minima.append((glass.relax(warm, potential, **own), own["cell"]))
        rows = random.permutation(len(warm))
        text += dump_frame(
            warm[rows], own["cell"], step=step, ids=rows + 1, type=own["types"][rows]
        )
    (folder / "warm.dump").write_text(text)
    return folder, potential, minima, given["types"]


@pytest.fixture
def here(study, tmp_path, monkeypatch):
    for name in ("warm.dump", "alloy.json"):
        (tmp_path / name).write_bytes((study[0] / name).read_bytes())
    monkeypatch.chdir(tmp_path)
    return tmp_path


def by_frame(*arguments):
    rows = parse_table(run(*arguments, "--digits", 17, "-o", "-").stdout)
    return [np.sort(rows[rows["frame"] == k], order="id") for k in np.unique(rows["frame"])]


def test_strain_compares_minima_and_joins_the_references_fields(study, here, device):
    _, potential, minima, _ = study
    flags = ["--cutoff", 4, "--lag", 1, "--relax", *POTENTIAL, "--device", device]
    found = by_frame("strain", "warm.dump", *flags, "--with", "energy,stiffness", "--modes", 4)
    assert len(found) == 3
    for rows, (before, old_cell), (after, cell) in zip(found, minima, minima[1:], strict=False):
        assert_near(vectors(rows, "{}", 3), after.positions, 1e-9)
        expected = amorpha.local_strain(
            before.positions, after.positions, cutoff=4, cell=old_cell, current_cell=cell
        )
        assert_near(rows["d2min"], expected.d2min, 1e-5)
        fields = glass.energy(before, potential)._fields()
        fields |= glass.local_moduli(before, potential)._fields()
        fields["softness"] = glass.soft_modes(before, potential, 4).softness
        shared = fields.keys() & rows.dtype.names
        assert len(shared) == 15
        for name in shared:
            assert_near(rows[name], fields[name], 1e-6)


def test_particles_that_are_left_out_still_pull(study, here):
    _, _, minima, types = study
    rows = by_frame("strain", "warm.dump", "--cutoff", 5, "--types", 2, "--relax", *POTENTIAL)[-1]
    assert_near(vectors(rows, "{}", 3), minima[-1][0].positions[types == 2], 1e-9)


def test_an_analysis_of_a_minimum_relaxes_only_the_selected_types(here):
    glass_file, potential = CASES / f"{KA}.dump", ("--potential", CASES / f"{KA}.json")
    run("convert", glass_file, "--types", 1, "-o", "large.dump")
    selecting = ("stiffness", glass_file, "--types", 1, "--relax", *potential)
    [selected], [alone] = (
        by_frame(*selecting),
        by_frame("stiffness", "large.dump", "--relax", *potential),
    )
    assert selected.tobytes() == alone.tobytes()
    refused = run(*selecting, "--with", "energy", "-o", "both.csv", status=2)
    assert "stiffness needs the minimum of those types alone" in refused.stderr


def test_converted_minima_can_be_read_again_and_show_their_strain(study, here, device):
    _, potential, minima, _ = study
    run("convert", "warm.dump", "--relax", *POTENTIAL, "--device", device, "-o", "cold.dump")
    run("moduli", "cold.dump", *POTENTIAL, "--frames", "1:", "--summary", "moduli.csv")
    summary = read_csv("moduli.csv")
    np.testing.assert_allclose(summary["total_strain"], SHEARS[1:], atol=1e-9)
    assert set(summary["strain_component"]) == {'"xy"'}
    expected = [glass.moduli(minimum, potential).shear_modulus for minimum, _ in minima[1:]]
    np.testing.assert_allclose(summary["shear_modulus"], expected, rtol=1e-6)


def test_the_strain_of_moduli_is_followed_through_a_flip(study, here):
    _, _, minima, types = study
    flip, text = np.array([[1, 0, 0], [-1, 1, 0], [0, 0, 1]]), ""
    for step, (minimum, cell) in enumerate(minima):
        text += dump_frame(
            minimum.positions, flip @ cell if step > 1 else cell, step=step, type=types
        )
    (here / "flipped.dump").write_text(text)
    run("moduli", "flipped.dump", *POTENTIAL, "--summary", "moduli.csv")
    np.testing.assert_allclose(read_csv("moduli.csv")["total_strain"], SHEARS, atol=1e-9)


def test_energy_takes_any_frame(study, here, device):
    flags = [*POTENTIAL, "--device", device, "--summary", "energy.csv"]
    rows = by_frame("energy", "warm.dump", *flags, "--columns", "default,force,virial_xz")[1]
    frame = amorpha.read("warm.dump")[1]
    expected, order = glass.energy(frame, study[1]), np.argsort(frame.ids)
    assert_near(vectors(rows, "force_{}", 3), expected.forces[order], 1e-14)
    assert_near(rows["virial_xz"], expected.virials[order, 4], 1e-14)
    summary = read_csv("energy.csv")[1]
    for name, value in expected._summary().items():
        assert summary[name] == pytest.approx(value, rel=1e-10), name


def test_vdos_is_the_mean_over_frames(study, here, device):
    _, potential, minima, _ = study
    flags = ["--relax", *POTENTIAL, "--moments", 60, "--vectors", 400, "--bins", 30]
    run("vdos", "warm.dump", *flags, "--device", device, "--digits", 17, "-o", "vdos.csv")
    table = read_csv("vdos.csv")
    options = {"moments": 60, "vectors": 400, "bins": 30, "max_frequency": 60 * table["omega"][0]}
    each = [glass.density_of_states(minimum, potential, **options) for minimum, _ in minima]
    assert table["dos"].sum() * 2 * table["omega"][0] == pytest.approx(1)
    for name in ("omega", "dos", "reduced_dos"):
        assert_near(table[name], np.mean([getattr(found, name) for found in each], axis=0), 1e-3)


def test_a_single_frame_sets_its_own_bins_and_takes_masses():
    potential = CASES / f"{DISCS}.json"
    frame = amorpha.read(CASES / f"{DISCS}.dump")[0]
    found = amorpha.analyze(CASES / f"{DISCS}.dump", "vdos", potential=potential, masses="diameter")
    expected = glass.density_of_states(frame, potential, masses=frame.diameters)
    for name, values in found["vdos"].items():
        assert_near(values, getattr(expected, name), 1e-12)


def test_a_frame_off_its_minimum_fails_alone(study, here):
    _, _, minima, types = study
    cold = dump_frame(minima[0][0].positions, minima[0][1], step=-1, type=types)
    (here / "mixed.dump").write_text(cold + (here / "warm.dump").read_text())
    for command, output in (("stiffness", "out.dump"), ("vdos", "out.csv")):
        messages = run(command, "mixed.dump", *POTENTIAL, "-o", output, status=1).stderr
        assert "4 of 5 frames failed" in messages
        assert "--relax minimises it first" in messages
    assert len(amorpha.read("out.dump")) == 1
    assert len(read_csv("out.csv")) == 200


@pytest.mark.parametrize("name", ["out.dump", "out.csv", "out.xyz"])
def test_results_replace_each_other_but_no_data(here, name):
    for command in ("energy", "energy", "stiffness", "stiffness", "energy"):
        run(command, "warm.dump", *POTENTIAL, "--relax", "--frames", 0, "-o", name)
    (here / "mine.csv").write_text("id,x,y,z,pressure,force_x\n1,0.5,0.5,0.5,2.5,1\n")
    assert "holds data" in run("energy", "warm.dump", *POTENTIAL, "-o", "mine.csv", status=2).stderr


def test_a_relaxed_job_resumes_to_the_same_bytes(here):
    command = ["strain", "warm.dump", "--cutoff", 4, "--lag", 1, "--relax", *POTENTIAL]
    command += ["-o", "out.dump"]
    run(*command)
    expected, good = contents(here), (here / "warm.dump").read_text()
    (here / "warm.dump").write_text(good.replace("\n", " ?\n").replace(" ?\n", "\n", 4 * 134 - 9))
    assert "(2 frames) is kept" in run(*command, status=1).stderr
    (here / "warm.dump").write_text(good)
    assert "--force-tolerance" in run(*command, "--resume", "--force-tolerance", 1, status=1).stderr
    assert "resuming after 2 frames" in run(*command, "--resume", "--threads", 1).stderr
    assert contents(here) == expected


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--relax"], 2, "--relax needs --potential"),
        (POTENTIAL, 2, "--potential needs --relax"),
        (["--relax", *POTENTIAL, "--average", 2], 2, "--relax excludes --average"),
        (["--relax", *POTENTIAL, "--force-tolerance", 1e-30], 1, "warm.dump:5: relax: after"),
        (["--relax", *POTENTIAL, "--summary", "alloy.json"], 2, "alloy.json"),
    ],
)
def test_slips_are_refused(here, flags, status, words):
    arguments = ["strain", "warm.dump", "--cutoff", 4, "-o", "out.dump"]
    assert words in run(*arguments, *flags, status=status).stderr
