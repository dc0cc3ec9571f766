"""Local strain through Python and the command, beside OVITO, mdapy and matscipy."""

from __future__ import annotations

import argparse
import os
import subprocess
import tempfile
from collections.abc import Set
from pathlib import Path
from typing import Any

import numpy as np

import amorpha
from benchmarks.samples import Reals, lammps_order, median_seconds, sheared_frames, write_dump


def ovito_modifier(cutoff: float) -> Any:
    import ovito

    return ovito.modifiers.AtomicStrainModifier(
        cutoff=cutoff,
        output_nonaffine_squared_displacements=True,
        output_deformation_gradients=True,
    )


def ovito_in_memory(frames: list[tuple[Reals, Reals]], cutoff: float) -> Reals:
    import ovito

    sources = []
    for positions, cell in frames:
        data = ovito.data.DataCollection()
        data.create_particles().create_property("Position", data=positions)
        data.create_cell(np.column_stack([cell.T, np.zeros(3)]))
        sources.append(ovito.pipeline.StaticSource(data=data))
    modifier = ovito_modifier(cutoff)
    modifier.reference = sources[0]
    pipeline = ovito.pipeline.Pipeline(source=sources[1])
    pipeline.modifiers.append(modifier)
    return np.asarray(pipeline.compute().particles["Nonaffine Squared Displacement"])


def ovito_dump_to_dump(source: Path, target: Path, cutoff: float) -> None:
    import ovito

    pipeline = ovito.io.import_file(source)
    pipeline.modifiers.append(ovito_modifier(cutoff))
    columns = ["Particle Identifier", "Particle Type", *(f"Position.{a}" for a in "XYZ")]
    columns += ["Nonaffine Squared Displacement", "Shear Strain", "Volumetric Strain"]
    columns += [f"Deformation Gradient.{a}{b}" for a in "XYZ" for b in "XYZ"]
    ovito.io.export_file(
        pipeline, target, "lammps/dump", columns=columns, multiple_frames=True, precision=8
    )


def matscipy_in_memory(frames: list[tuple[Reals, Reals]], cutoff: float) -> None:
    """By its linear-time functions; its `atomic_strain` is quadratic in the particles."""
    import ase
    from matscipy.atomic_strain import get_D_square_min, get_delta_plus_epsilon_dgesv
    from matscipy.neighbours import mic, neighbour_list

    old, now = (ase.Atoms(positions=x, cell=cell, pbc=True) for x, cell in frames)
    i, j = neighbour_list("ij", now, cutoff)
    bonds = [mic(atoms.positions[i] - atoms.positions[j], atoms.cell) for atoms in (now, old)]
    get_D_square_min(now, old, i, j, get_delta_plus_epsilon_dgesv(len(now), i, *bonds))


def mdapy_in_memory(frames: list[tuple[Reals, Reals]], cutoff: float) -> Reals:
    """It gives the shear and volumetric strains, but neither D²min nor F."""
    import mdapy

    old, now = (mdapy.System(pos=positions, box=cell) for positions, cell in frames)
    mdapy.AtomicStrain(cutoff, old).compute(now)
    return np.asarray(now.data["shear_strain"])


def report(work: str, ours: float, peer: str = "", theirs: float = 0.0) -> None:
    beside = f"  {peer} {1e3 * theirs:9.1f} ms  {theirs / ours:5.1f}x" if peer else ""
    print(f"{work:62} amorpha {1e3 * ours:7.1f} ms{beside}", flush=True)


def order_name(shuffled: bool) -> str:
    return "shuffled" if shuffled else "in LAMMPS's order"


def compare_in_memory(
    options: argparse.Namespace, peers: Set[str], count: int, cutoff: float, shuffled: bool
) -> None:
    frames = sheared_frames(count, 2)
    if not shuffled:
        order = lammps_order(frames[0][0])
        frames = [(positions[order], cell) for positions, cell in frames]
    (reference, cell), (current, current_cell) = frames

    def run() -> amorpha.LocalStrain:
        return amorpha.local_strain(
            reference,
            current,
            cutoff=cutoff,
            cell=cell,
            current_cell=current_cell,
            normalize="sum",
            device=options.device,
            threads=options.threads,
        )

    result = run()
    ours = median_seconds(run, 11)
    work = f"{count} in NumPy arrays, cutoff {cutoff}, {order_name(shuffled)}"
    peers = peers & set(options.peers)
    if not peers:
        report(work, ours)
    runs: list[Reals] = []
    if "ovito" in peers:
        theirs = median_seconds(
            lambda: runs.append(ovito_in_memory(frames, cutoff)), options.repeats
        )
        np.testing.assert_allclose(runs[-1][result.valid], result.d2min[result.valid], atol=1e-6)
        report(work, ours, "OVITO   ", theirs)
    if "mdapy" in peers:
        theirs = median_seconds(
            lambda: runs.append(mdapy_in_memory(frames, cutoff)), options.repeats
        )
        expected = result.shear_strain[result.valid]
        np.testing.assert_allclose(runs[-1][result.valid], expected, atol=1e-6)
        report(work, ours, "mdapy   ", theirs)
    if "matscipy" in peers:
        theirs = median_seconds(lambda: matscipy_in_memory(frames, cutoff), options.repeats)
        report(work, ours, "matscipy", theirs)


def compare_dump_to_dump(options: argparse.Namespace, folder: Path, shuffled: bool) -> None:
    source, target = folder / "shear.dump", folder / "strain.dump"
    write_dump(source, options.particles // 5, 6, shuffled=shuffled)
    command = ["amorpha", "strain", str(source), "--cutoff", "1.5", "-o", str(target), "--quiet"]
    command += ["--device", options.device, "--threads", str(options.threads)]
    ours = median_seconds(lambda: subprocess.run(command, check=True), options.repeats)
    work = f"{options.particles // 5} x 6 frames, dump to dump, {order_name(shuffled)}"
    if "ovito" not in options.peers:
        report(work, ours)
    else:
        theirs = median_seconds(lambda: ovito_dump_to_dump(source, target, 1.5), options.repeats)
        report(work, ours, "OVITO   ", theirs)


def compare_stack(options: argparse.Namespace) -> None:
    frames = sheared_frames(10_648, 20)
    stack, cells = (np.concatenate([np.array(part)] * 25) for part in zip(*frames, strict=True))
    place = {"device": options.device, "threads": options.threads}
    reference = amorpha.StrainReference(stack[0], cutoff=1.5, cell=cells[0], **place)

    def loop() -> list[amorpha.LocalStrain]:
        return [reference.local_strain(x, cell=cell) for x, cell in zip(stack, cells, strict=True)]

    ours = median_seconds(lambda: reference.local_strains(stack, cell=cells), options.repeats)
    work = f"{stack.shape[1]} x {len(stack)} frames in one NumPy array"
    report(work, ours, "a loop  ", median_seconds(loop, options.repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=1_000_000)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peers", nargs="*", default=["ovito", "mdapy", "matscipy"])
    options = parser.parse_args()
    os.environ["OVITO_THREAD_COUNT"] = os.environ["MDAPY_NUM_THREADS"] = str(options.threads)
    for shuffled in (False, True):
        for cutoff in (1.5, 2.5):
            compare_in_memory(options, {"ovito", "mdapy"}, options.particles, cutoff, shuffled)
        with tempfile.TemporaryDirectory() as folder:
            compare_dump_to_dump(options, Path(folder), shuffled)
    compare_stack(options)
    # It stops at a particle with too few neighbours, and a million random ones have some.
    compare_in_memory(options, {"matscipy"}, options.particles // 10, 1.5, shuffled=False)


if __name__ == "__main__":
    main()
