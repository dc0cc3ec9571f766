"""Finds the stiffest cantilever of a given volume by the SIMP method, with gradients from autograd.

With --device cuda the mesh, the matrices, the solves and the design all stay on the GPU.
"""

import argparse
import itertools
from typing import Any, TypeAlias

import torch

from amorpha.amg import rigid_body_modes
from amorpha.torch import amg, sparse

Tensor: TypeAlias = Any

ASPECT = 2
PENALTY = 3  # Stiffness goes as this power of the density, so grey material does not pay.
VOID = 1e-6  # The stiffness of an empty cell, over a full one's.
MOVE = 0.2  # The most that a density changes in a step.


def square_stiffness(device: str, poisson: float = 0.3) -> Tensor:
    """Of a bilinear square in plane stress, as a 2 × 2 block for each pair of corners."""
    mu, lam = 0.5 / (1 + poisson), poisson / (1 - poisson**2)
    corners = torch.tensor([*itertools.product((0, 1), repeat=2)], device=device).double()
    gauss_points = (0.5 + (corners - 0.5) / 3**0.5)[:, None]
    factors = torch.where(corners > 0, gauss_points, 1 - gauss_points)
    gradients = (2 * corners - 1) * factors.flip(2)
    outer = torch.einsum("gia,gjb->ijab", gradients, gradients) / len(corners)
    dots = torch.einsum("ijcc,ab->ijab", outer, torch.eye(2, device=device).double())
    return lam * outer + mu * (outer.mT + dots)


def grid_points(shape: tuple[int, int], device: str) -> Tensor:
    return torch.cartesian_prod(*(torch.arange(side, device=device) for side in shape))


def cone_filter(shape: tuple[int, int], radius: float, device: str) -> sparse.Matrix:
    """Averages the cells within a radius, which sets the thinnest bar and forbids checkerboards."""
    steps = grid_points((2 * int(radius) + 1,) * 2, device) - int(radius)
    near = grid_points(shape, device)[:, None] + steps
    is_inside = ((near >= 0) & (near < near.new_tensor(shape))).all(2)
    weights = (radius - steps.double().norm(dim=1)).clamp(min=0) * is_inside
    cells = torch.arange(len(near), device=device)[:, None]
    return sparse.from_coo(
        cells,
        near[..., 0] * shape[1] + near[..., 1],
        weights / weights.sum(1, keepdim=True),
        (len(near), len(near)),
        mask=weights > 0,
    )


class Cantilever:
    """It is clamped on the left, and a unit force pulls the middle of its right end down."""

    def __init__(self, shape: tuple[int, int], device: str) -> None:
        points = grid_points((shape[0] + 1, shape[1] + 1), device)
        numbers = torch.arange(len(points), device=device).reshape(shape[0] + 1, -1)
        nodes = numbers[:-1, :-1].reshape(-1, 1) + numbers[:2, :2].flatten()
        size = (points.numel(), points.numel())
        self.plan = sparse.AssemblyPlan(nodes[:, :, None], nodes[:, None, :], size, block_size=2)
        self.element = square_stiffness(device)
        self.modes = rigid_body_modes(points.double())
        self.is_clamped = (points[:, :1] == 0).expand(-1, 2)
        self.load = torch.zeros(size[0], dtype=torch.float64, device=device)
        self.load[2 * numbers[-1, shape[1] // 2] + 1] = -1
        self.hierarchy: amg.Hierarchy | None = None
        self.displacements = torch.zeros_like(self.load)

    def compliance(self, density: Tensor) -> Tensor:
        """The work of the load. Each solve starts from the last one's hierarchy and result."""
        moduli = VOID + (1 - VOID) * density**PENALTY
        stiffness = self.plan.assemble(moduli.reshape(-1, 1, 1, 1, 1) * self.element)
        stiffness, load = sparse.fix_unknowns(stiffness, self.load, self.is_clamped)
        if self.hierarchy is None:
            self.hierarchy = amg.Hierarchy(stiffness, near_null=self.modes)
        else:
            self.hierarchy.refresh(stiffness)
        displacements = self.hierarchy.solve(load, rtol=1e-6, x0=self.displacements)
        self.displacements = displacements.detach()
        return load @ displacements


def improved(design: Tensor, gain: Tensor, cost: Tensor, volume: float) -> Tensor:
    """One step of optimality criteria. Bisection finds the price at which the volume holds."""
    lowest, highest = (design - MOVE).clamp(min=0), (design + MOVE).clamp(max=1)
    wanted = design * (gain.clamp(min=0) / cost).sqrt()
    low, high = design.new_tensor(-50.0), design.new_tensor(50.0)  # The price's logarithm.
    for _ in range(40):
        middle = (low + high) / 2
        trial = (wanted / middle.exp()).clamp(lowest, highest)
        is_too_much = cost @ trial > volume
        low, high = torch.where(is_too_much, middle, low), torch.where(is_too_much, high, middle)
    return trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=32, help="across the cantilever")
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--volume", type=float, default=0.4, help="the share that is solid")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--picture", help="a file for the last design, such as design.png")
    options = parser.parse_args()
    if options.cells < 2 or options.steps < 1 or not 0 < options.volume < 1:
        parser.error("--cells must be 2 or more, --steps 1 or more, and --volume between 0 and 1")

    shape = ASPECT * options.cells, options.cells
    cantilever = Cantilever(shape, options.device)
    smooth = cone_filter(shape, min(max(1.5, options.cells / 32), 4.0), options.device)
    design = cantilever.load.new_full((shape[0] * shape[1],), options.volume)
    print("step compliance volume")
    for step in range(options.steps):
        density = smooth @ design.requires_grad_()
        compliance, volume = cantilever.compliance(density), density.mean()
        print(f"{step} {compliance.item():.4f} {volume.item():.6f}", flush=True)
        (gain,) = torch.autograd.grad(-compliance, design, retain_graph=True)
        (cost,) = torch.autograd.grad(volume, design)
        design = improved(design.detach(), gain, cost, options.volume)

    if options.picture:
        from matplotlib.image import imsave

        picture = (smooth @ design).reshape(shape).T.cpu().numpy()
        imsave(options.picture, picture, vmin=0, vmax=1, cmap="gray_r", origin="lower")


if __name__ == "__main__":
    main()
