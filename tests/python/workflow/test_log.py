"""--log: each frame gets the row of the state in which it was dumped."""

import shutil
import subprocess
import time

import numpy as np
import pytest
from jobs import started, wait_for_size
from numpy.testing import assert_allclose, assert_array_equal
from support import ROOT, call, dump_frame, read_csv, run

import amorpha
from amorpha import analyze

METAL = ROOT / "tests" / "data" / "metal"
POINTS = np.random.default_rng(0).uniform(0, 5, (20, 3))
START = "Per MPI rank memory allocation (min/avg/max) = 1 | 1 | 1 Mbytes\n"
SETUP = """
lattice fcc 0.95
region box prism 0 3 0 3 0 3 0 0 0
create_box 1 box
create_atoms 1 box
mass 1 1
pair_style lj/cut 2.0
pair_coeff 1 1 1 1
delete_atoms porosity box 0.1 3
displace_atoms all random 0.1 0.1 0.1 1
velocity all create 0.5 1
compute e all pe/atom
compute sum all reduce sum c_e
thermo_style custom step pe c_sum
thermo_modify norm no
thermo 1
fix move all nve
run 12
"""
SHEAR = "change_box all xy delta 0.05 remap units box\nminimize 0 0 5 50\n"
DUMP = "dump d all custom {} run.dump id x y z c_e\n"
WRITE = "write_dump all custom run.dump id x y z c_e modify append yes\n"
PROTOCOLS = {
    "a dump after a reset": "reset_timestep 0\n" + DUMP.format(4) + "run 8\nrun 8\n",
    "steps that start again": DUMP.format(4) + "run 8\nreset_timestep 0\nrun 8\n" * 3,
    "a dump of minima": "reset_timestep 0\n" + DUMP.format(1000) + SHEAR * 4,
    "minima that are written": (SHEAR + WRITE) * 4,
    "minima with one step": ("reset_timestep 0\n" + SHEAR + WRITE) * 4,
    "minima that are numbered": "".join(
        f"{SHEAR}reset_timestep {k}\nrun 0\n{WRITE}" for k in range(4)
    ),
    "rows of several lines": "thermo_modify line multi\n" + DUMP.format(4) + "run 8\n",
}


def frames_at(*steps):
    return "".join(dump_frame(POINTS + 0.01 * step, 5 * np.eye(3), step=step) for step in steps)


def joined(folder, log, *steps):
    (folder / "run.dump").write_text(frames_at(*steps))
    (folder / "log").write_text(log)
    return analyze(folder / "run.dump", "summarize", log=folder / "log")["summary"]


def test_stress_against_strain(device):
    options = {"cutoff": 3.8, "lag": 1, "log": METAL / "shear.log", "device": device}
    summary = analyze(METAL / "shear.dump.gz", "strain", **options)["summary"]
    assert list(summary)[-3:] == ["temp", "pxy", "xy"]
    assert_array_equal(summary["pxy"], [-31691.184, -25218.331, -22848.055, -19418.549, -21760.387])


@pytest.mark.skipif(not shutil.which("lmp"), reason="no LAMMPS")
@pytest.mark.filterwarnings("ignore:.*is repeated or out of order")
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_logged_energy_is_that_of_the_dumped_particles(tmp_path, protocol):
    (tmp_path / "in").write_text(SETUP + PROTOCOLS[protocol])
    call("lmp", "-in", "in", "-screen", "none", cwd=tmp_path)
    options = {"reduce": "c_e:sum", "log": tmp_path / "log.lammps"}
    summary = analyze(tmp_path / "run.dump", "summarize", **options)["summary"]
    assert len(set(summary["poteng"])) >= 3
    assert_allclose(summary["poteng"], summary["sum_c_e"], rtol=2e-6)


def test_steps_that_were_reset_before_a_frame_was_written(tmp_path):
    cycle = "minimize 0 0 9 9\n" + START + "Step Pxy\n{0} 9\n{1} {2}\nLoop time\n"
    cycle += "reset_timestep {3}\nwrite_dump all atom run.dump\n"
    log = "".join(cycle.format(k, k + 1, -k, k + 1) for k in range(3)).replace("\n1 0\n", "\n7 0\n")
    assert_array_equal(joined(tmp_path, log, 1, 2, 3)["pxy"], [0, -1, -2])


def test_the_cell_tells_rows_of_one_step_apart(tmp_path):
    log = "".join(f"{START}Step Lx Pxy\n4 {lx} {-lx}\nLoop time\n" for lx in (4.9, 5, 5.1))
    assert joined(tmp_path, log, 4)["pxy"] == [-5]


def test_a_restart_yaml_gaps_and_clashes(tmp_path):
    log = START + "Step Temp\n0 1\nWARNING: 2 3\n10 2\n20 3\nLAMMPS (2 Aug 2023)\n" + START
    log += "---\nkeywords: ['Step', 'Temp', 'Particles', ]\ndata:\n"
    log += "  - [10, 2, 7, ]\n  - [20, 4, 8, ]\n  - [30, 5"
    with pytest.warns(amorpha.InputWarning, match="no row for step 30"):
        summary = joined(tmp_path, log, 0, 10, 20, 30)
    assert_array_equal(summary["temp"], [1, 2, 4, np.nan])
    assert_array_equal(summary["log_particles"], [np.nan, 7, 8, np.nan])


def test_tables_go_by_step_or_by_row(tmp_path):
    assert_array_equal(joined(tmp_path, "Step,Load\n5,1\n7,2\n9,3\n", 5, 9)["load"], [1, 3])
    assert_array_equal(joined(tmp_path, "load,heat\n1,0\n2,0\n", 5, 9)["load"], [1, 2])
    with pytest.raises(amorpha.FormatError, match="no thermo output"):
        joined(tmp_path, "LAMMPS (2 Aug 2023)\n", 5)


def test_a_live_job_waits_for_its_log(tmp_path):
    log = tmp_path / "log"
    log.write_text(START + "Step Pxy\n0 1\n1 2\n2 3")
    command = [
        "amorpha",
        "summarize",
        "-",
        "--log",
        "log",
        "-o",
        "s.csv",
        "--checkpoint-every",
        "0",
    ]
    with started(command, cwd=tmp_path, stdin=subprocess.PIPE) as process:
        process.stdin.write(frames_at(0, 1, 2, 3))
        process.stdin.close()
        assert wait_for_size(process, tmp_path / "s.csv.partial", 0)
        time.sleep(0.2)
        with log.open("a") as file:
            file.write(".5\n3 4\n")
        assert process.wait(30) == 0
    assert_array_equal(read_csv(tmp_path / "s.csv")["pxy"], [1, 2, 3.5, 4])


def test_the_log_is_never_overwritten(tmp_path):
    joined(tmp_path, "step,load\n5,1\n", 5)
    arguments = ["summarize", "run.dump", "--log", "log", "-o", "log", "--overwrite"]
    assert "is an input" in run(*arguments, cwd=tmp_path, status=2).stderr
