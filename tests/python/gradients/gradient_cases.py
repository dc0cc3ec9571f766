"""Small differentiable programs, each beside the same in PyTorch's dense algebra."""

from collections.abc import Callable
from typing import NamedTuple

import torch

from amorpha.torch import amg, sparse


class Case(NamedTuple):
    ours: Callable
    dense: Callable
    shapes: list  #: Of the inputs.


def dense_of(rows, cols, values, shape):
    """By a product with 0 and 1, which shares no step with an assembly."""
    rows, cols = torch.broadcast_tensors(rows, cols)
    block = tuple(values.shape[rows.ndim :]) or (1, 1)
    picks = [
        torch.nn.functional.one_hot(index.flatten(), extent // side).to(values.dtype)
        for index, extent, side in zip((rows, cols), shape, block, strict=True)
    ]
    return torch.einsum("ti,tj,tab->iajb", *picks, values.reshape(-1, *block)).reshape(shape)


def inputs_of(case, dtype, device, seed=0):
    generator = torch.Generator().manual_seed(seed)
    drawn = (torch.randn(shape, dtype=dtype, generator=generator) for shape in case.shapes)
    return [x.to(device).requires_grad_() for x in drawn]


def cases_on(device):
    def indices(*numbers):
        return torch.tensor(numbers, device=device)

    # 3 × 4 with a repeat and an empty row, and 4 × 3.
    wide = indices(2, 0, 2, 0, 2), indices(1, 3, 1, 0, 2)
    tall = indices(1, 3, 0, 1), indices(0, 2, 2, 1)
    nodes = indices([0, 1], [1, 2], [2, 3])
    chain = nodes[:, :, None], nodes[:, None, :]
    mask, held = indices(1, 1, 0, 1, 0).bool(), indices(3, 0, 3)
    steps = torch.arange(8, device=device)
    identity = torch.eye(4, device=device).reshape(2, 2, 2, 2).transpose(1, 2)
    plan = sparse.AssemblyPlan(*chain, (4, 4))

    def case(program, *shapes, dense=None):
        def ours(*inputs):
            result = program(sparse.from_coo, amg.solve, *inputs)
            return result.to_dense() if isinstance(result, sparse.Matrix) else result

        return Case(ours, dense or (lambda *x: program(dense_of, torch.linalg.solve, *x)), shapes)

    def dominant(coo, v, n=4):
        """Nonsymmetric, unless the elements `v` are symmetric."""
        return coo(*chain, v, (n, n)) + coo(
            steps[:n], steps[:n], 0 * steps[:n].to(v.dtype) + 9, (n, n)
        )

    def masked(coo, _, v):
        return coo(torch.where(mask, wide[0], -7), wide[1], v, (3, 4), mask=mask)

    def fixed(coo, solve, v, b, g):
        return solve(*sparse.fix_unknowns(dominant(coo, v), b, held, g))

    def fixed_dense(v, b, g):
        a, ends = dominant(dense_of, v), g[1:]
        inner = torch.linalg.solve(a[1:3, 1:3], b[1:3] - a[1:3, ::3] @ ends)
        return torch.cat([ends[:1], inner, ends[1:]])

    def kept(coo, _, v, w, b):
        hierarchy = amg.Hierarchy(dominant(coo, v))
        x = hierarchy.solve(b)
        hierarchy.refresh(dominant(coo, w))
        return hierarchy.solve(x, x0=x)

    def kept_dense(v, w, b):
        return torch.linalg.solve(
            dominant(dense_of, w), torch.linalg.solve(dominant(dense_of, v), b)
        )

    elements = (3, 2, 2)
    return {
        "assembly": case(lambda coo, _, v: coo(*wide, v, (3, 4)), (5,)),
        "mask": case(masked, (5,), dense=lambda v: dense_of(*wide, v * mask, (3, 4))),
        "plan": case(
            lambda coo, _, v, w: plan.assemble(v) - plan.assemble(w) / 3,
            elements, (2, 2),
            dense=lambda v, w: dense_of(*chain, v - w / 3, (4, 4)),
        ),
        "vector": case(lambda coo, _, v, x: coo(*wide, v, (3, 4)) @ x, (5,), (4,)),
        "columns": case(lambda coo, _, v, x: coo(*wide, v, (6, 4)) @ x, (5, 2, 1), (4, 2)),
        "rows": case(lambda coo, _, v, x: x @ coo(*wide, v, (3, 8)), (5, 1, 2), (2, 3)),
        "diagonal": case(lambda coo, _, v: coo(*wide, v, (6, 4)).diagonal(), (5, 2, 1)),
        "product": case(
            lambda coo, _, v, w: coo(*wide, v, (3, 8)) @ coo(*tall, w, (8, 9)), (5, 1, 2), (4, 2, 3)
        ),
        "unlike_blocks": case(
            lambda coo, _, v, w: torch.matmul(coo(*wide, v, (6, 8)), coo(*tall, w, (8, 3))),
            (5, 2, 2), (4,),
        ),
        "sum": case(
            lambda coo, _, v, w, s: s * coo(*wide, v, (3, 4)) * s + 2 * coo(*tall, w, (4, 3)).H / s,
            (5,), (4,), (),
        ),
        "solve": case(lambda coo, solve, v, b: solve(dominant(coo, v), b), elements, (4, 2)),
        "symmetric_solve": case(
            lambda coo, solve, v, b: solve(dominant(coo, v + v.mH), b), elements, (4,)
        ),
        "block_solve": case(
            lambda coo, solve, v, b: solve(coo(*chain, v + 9 * identity, (8, 8)), b),
            (*elements, 2, 2), (8,),
        ),
        "fixed": case(fixed, elements, (4,), (3,), dense=fixed_dense),
        "refresh": case(kept, elements, elements, (4,), dense=kept_dense),
    }  # fmt: skip


NAMES = [*cases_on("cpu")]
