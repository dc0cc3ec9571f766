"""Differentiable forms of amorpha's operations. Nothing else in the package needs PyTorch."""

try:
    from . import amg, fft, sparse
except ModuleNotFoundError as error:
    raise ImportError(f"amorpha.torch needs PyTorch ({error}); run: pip install torch") from None

__all__ = ["amg", "fft", "sparse"]
