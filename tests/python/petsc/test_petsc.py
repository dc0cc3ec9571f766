"""The preconditioner for petsc4py, on real ranks. `petsc_cases.py` is what they run."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support import LOCAL_MPI, ROOT, call

CASES = Path(__file__).with_name("petsc_cases.py")
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n"]
#: The most iterations to a residual of 1e-8, on any number of ranks.
LIMITS = {
    "poisson_2d": 11,
    "poisson_3d": 10,
    "elasticity": 13,
    "symmetric_blocks": 12,
    "anisotropy": 13,
    "stretched": 90,  # About 160 if couplings of the wrong sign count as strong.
    "negative": 11,
    "empty_ranks": 11,
    "shuffled": 11,
    "penalty": 15,
    "tiny": 1,
    "diagonal": 1,
    "contrast": 15,
    "floating_pieces": 12,
    "random_graph": 12,
    "zeroed_rows": 11,
    "convection": 16,
    "new_values": 13,
    "from_options": 1,
    "in_a_fieldsplit": 13,
}


def python_with_petsc(scalars):
    """An interpreter and its extra paths. Debian's petsc4py needs Debian's NumPy, and so the
    system's Python, which loads our extension if it has this one's version."""
    if importlib.util.find_spec("petsc4py"):
        ask = "from petsc4py import PETSc; print(PETSc.ScalarType)"
        is_complex = "complex" in call(sys.executable, "-c", ask, env=os.environ | LOCAL_MPI)
        if is_complex == (scalars == "complex"):
            return sys.executable, []
    extension = f"PETSc{sysconfig.get_config_var('EXT_SUFFIX')}"
    pattern = f"*/*-{scalars}/lib/python3/dist-packages/petsc4py/lib/{extension}"
    found = sorted(Path("/usr/lib/petscdir").glob(pattern))
    return found and ("/usr/bin/python3", [found[-1].parents[2]])


def run_on(ranks, *arguments, scalars="real"):
    if not (found := shutil.which("mpirun") and python_with_petsc(scalars)):
        if os.environ.get("AMORPHA_REQUIRE_PETSC"):
            pytest.fail("AMORPHA_REQUIRE_PETSC is set, but no petsc4py fits this Python")
        pytest.skip("no petsc4py for this Python")
    python, paths = found
    paths = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *map(str, paths)]
    environment = os.environ | LOCAL_MPI
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    environment |= {"OMPI_MCA_mpi_yield_when_idle": "1", "OMP_NUM_THREADS": "1"}
    return call(*MPIRUN, ranks, python, *arguments, env=environment, timeout=300)


@pytest.fixture(scope="module")
def results():
    """By the number of ranks. Three do not merge in pairs."""
    on_eight = ["poisson_2d", "poisson_3d", "elasticity", "empty_ranks", "tiny"]
    runs = {1: [], 3: [], 8: on_eight}
    return {ranks: json.loads(run_on(ranks, CASES, *names)) for ranks, names in runs.items()}


@pytest.mark.parametrize("name", LIMITS)
def test_a_system_converges_quickly_on_light_levels(name, results):
    for ranks, found in results.items():
        if name in found:
            assert found[name]["residual"] <= 1.1e-8, ranks
            assert found[name]["iterations"] <= LIMITS[name], ranks
            assert found[name]["complexity"] <= 3, ranks


@pytest.mark.parametrize("name", ["poisson_2d", "poisson_3d", "elasticity"])
def test_eight_ranks_take_hardly_more_iterations_than_one(name, results):
    assert len(results[8][name]["levels"]) >= 3
    assert results[8][name]["iterations"] <= 1.3 * results[1][name]["iterations"]


def test_coarse_nodes_have_a_row_for_each_near_null_vector(results):
    assert [size for _, _, size in results[8]["elasticity"]["levels"]] == [3, 6, 6]


def test_the_transpose_is_that_of_the_cycle(results):
    assert max(results[3]["transposes"]) < 1e-12


def test_complex_systems_converge_as_real_ones_do():
    limits = {"hermitian": 11, "damped": 18, "zeroed_rows": 11, "symmetric_blocks": 12}
    found = json.loads(run_on(2, CASES, *limits, "transposes", scalars="complex"))
    for name, limit in limits.items():
        assert found[name]["residual"] <= 1.1e-8, name
        assert found[name]["iterations"] <= limit, name
    assert max(found["transposes"]) < 1e-12


def test_a_bad_row_on_one_rank_is_refused_on_all(results):
    zero, not_finite = results[3]["refusals"]
    assert "row 990 of the matrix has a zero diagonal" in zero
    assert "row 990 of the matrix has a number that is not finite" in not_finite


def test_the_manuals_code_runs_with_options():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/petsc.md").read_text(), re.DOTALL)
    printed = run_on(2, "-c", code, "-ksp_view", "-pc_amorpha_sweeps", 3)
    assert "smoothed aggregation: 3 sweeps" in printed
    assert "level 0: 10000 rows" in printed


def test_without_petsc4py_the_import_says_what_to_install():
    code = "import sys; sys.modules['petsc4py'] = None; import amorpha.petsc"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "ImportError: amorpha.petsc needs petsc4py; run: pip install" in result.stderr
