"""Differentiable forms of amorpha's operations. Nothing else in the package needs PyTorch."""

try:
    from . import fft
except ModuleNotFoundError as error:
    raise ImportError(f"amorpha.torch needs PyTorch ({error}); run: pip install torch") from None

__all__ = ["fft"]
