"""The GPUs that a build has code for, and what happens on one that it cannot use."""

import os
import re
import shutil
import sys

import numpy as np
import pytest
from support import DATA, ROOT, call, dump_frame, run

import amorpha

STRAIN = ("strain", DATA / "glass2d.main.dump", "--cutoff", 1.5, "--frames", 1, "-o", "-")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
@pytest.mark.parametrize(
    ("capabilities", "expected"),
    [([], "80-real;90-real;75-virtual"), (["8.6", "8.6", "9.0"], "86-real;90-real;75-virtual")],
)
def test_the_default_build_has_ptx(capabilities, expected, tmp_path, monkeypatch):
    listing = "".join(f"GPU {k}: Mock\n" for k in range(len(capabilities)))
    answers = (
        f'[ "$1" = --list-gpus ] && echo "{listing}" || printf "%s\\n" {" ".join(capabilities)}'
    )
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{answers}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("CUDAARCHS", raising=False)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(probe CXX)\n"
        f'include("{ROOT}/cmake/Cuda.cmake")\n'
        'message(STATUS "for ${CMAKE_CUDA_ARCHITECTURES}.")\n'
    )
    assert f"for {expected}." in call("cmake", "-DAMORPHA_CUDA=ON", "-B", "out", ".", cwd=tmp_path)


@pytest.mark.gpu
def test_ptx_gives_the_bits_of_the_machine_code():
    if all(name.endswith("-real") for name in amorpha.build_info()["cuda"].split()[2:]):
        pytest.skip("this build was told to leave out PTX")
    forced = run(*STRAIN, "--device", "cuda", env=os.environ | {"CUDA_FORCE_PTX_JIT": "1"})
    assert forced.stdout == run(*STRAIN, "--device", "cuda").stdout


@pytest.fixture(scope="module")
def long_job(tmp_path_factory):
    """It would keep one core busy for some seconds."""
    positions = np.random.default_rng(0).uniform(0, 30, (30_000, 3)).round(3)
    path = tmp_path_factory.mktemp("input") / "run.dump"
    path.write_text(dump_frame(positions, 30 * np.eye(3)) * 40)
    return "strain", path, "--cutoff", 4, "--threads", 1, "--summary", "-"


@pytest.mark.gpu
def test_auto_takes_the_gpu_only_for_a_long_job(long_job):
    assert "running on cuda:0" in run(*long_job).stderr
    assert "running on cpu" in run(*long_job, "--frames", 1).stderr
    assert "running on cpu" in run(*STRAIN).stderr


AUTO = """
import warnings
import amorpha.fft

with warnings.catch_warnings(record=True) as caught:
    assert amorpha.fft.fft([1, 1], device="auto").tolist() == [2, 0]
print(*(warning.message for warning in caught))
"""


@pytest.mark.gpu
def test_a_gpu_without_code_is_passed_over_or_refused(long_job):
    """The driver may then take neither machine code nor PTX."""
    no_code = {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}
    env = os.environ | no_code
    passed_over = run(*long_job, env=env)
    assert re.search(r"running on cpu .*, as cuda:0 .* cannot be used", passed_over.stderr)
    assert passed_over.stdout == run(*long_job, "--device", "cpu").stdout
    assert "cannot be used" in run(*STRAIN, "--device", "cuda", env=env, status=1).stderr
    assert "running on the CPU, as cuda:0" in call(sys.executable, "-c", AUTO, env=env)


@pytest.mark.gpu
def test_a_child_forked_after_cuda_started_takes_the_cpu():
    fork = "import os, amorpha.fft as f\nf.fft([1], device='cuda')\nif os.fork(): os.wait(), exit()"
    printed = call(sys.executable, "-u", "-c", f"{fork}\n{AUTO}\nos._exit(0)")
    assert "was forked after CUDA had started" in printed
