"""What a PyTorch tensor can mean beyond the numbers at its address, which are all that we read."""

from __future__ import annotations

import sys
from typing import Any

_WAY_OUT = "amorpha.torch has the operations that PyTorch can follow"


def is_tensor(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def gpu_of_tensor(tensor: Any, name: str) -> int | None:
    """None for the host. PyTorch calls AMD's GPUs "cuda" too."""
    if tensor.is_cpu:
        return None
    if tensor.is_cuda and not sys.modules["torch"].version.hip:
        return int(tensor.get_device())
    place = "a ROCm GPU" if tensor.is_cuda else f"the device {tensor.device}"
    raise ValueError(f"{name} is on {place}, but must be on the CPU or an NVIDIA GPU; use .cpu()")


def refuse_tracked(value: Any, name: str) -> None:
    """Refuses a tensor whose use PyTorch is recording, as the record would miss our call."""
    if not is_tensor(value):
        return
    torch = sys.modules["torch"]
    if torch.compiler.is_dynamo_compiling():  # It then breaks its graph, and shows the real tensor.
        torch.compiler.disable(refuse_tracked)(value, name)
        return
    functorch = torch._C._functorch
    if functorch.is_functorch_wrapped_tensor(value) or functorch.is_legacy_batchedtensor(value):
        raise ValueError(
            f"{name} belongs to a transform such as torch.func.grad or vmap, which cannot follow "
            f"this call; make the call outside the transform. {_WAY_OUT}"
        )
    if _is_differentiated(value):
        raise ValueError(
            f"{name} requires a gradient, which this call would lose; pass it with .detach() to "
            f"drop the gradient. {_WAY_OUT}"
        )
    if torch.jit.is_tracing() or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY):
        raise ValueError(
            f"{name} is being traced, and the trace would miss this call; make the call outside "
            f"the traced function. {_WAY_OUT}"
        )


def _is_differentiated(tensor: Any) -> bool:
    """Not so in an operator's kernel, whose derivatives are the operator's affair."""
    torch = sys.modules["torch"]
    if torch._C._dispatch_tls_is_dispatch_key_excluded(torch._C.DispatchKey.AutogradFunctionality):
        return False
    if tensor.requires_grad and torch.is_grad_enabled():
        return True
    unpack_dual = torch.autograd.forward_ad.unpack_dual
    return tensor.layout == torch.strided and unpack_dual(tensor).tangent is not None


def require_own_memory(tensor: Any, name: str) -> None:
    """For a tensor that is read or written by its address."""
    refuse_tracked(tensor, name)
    gpu_of_tensor(tensor, name)
    if type(tensor).__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__:
        raise ValueError(
            f"{name} is a {type(tensor).__name__}, whose numbers are not simply in memory; pass a "
            f"plain tensor. {_WAY_OUT}"
        )


def resolved(tensor: Any, name: str) -> Any:
    """A tensor whose memory holds its values. A lazy negation or conjugation is carried out."""
    require_own_memory(tensor, name)
    if tensor._is_zerotensor():  # Autograd's zeros have no memory.
        return sys.modules["torch"].zeros(tensor.shape, dtype=tensor.dtype, device=tensor.device)
    return tensor.detach().resolve_conj().resolve_neg()
