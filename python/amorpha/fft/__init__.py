"""Fourier transforms of NumPy, PyTorch and CuPy arrays, with the arguments of `scipy.fft`.

The input is never changed. On a GPU a call only queues its work on the current stream. This module
is also a backend: ``scipy.fft.set_backend(amorpha.fft)``.
"""

from ._backend import __ua_domain__ as __ua_domain__
from ._backend import __ua_function__ as __ua_function__
from ._frequencies import fftfreq, fftshift, ifftshift, rfftfreq
from ._functions import (
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from ._hermitian import (
    double_interior,
    hermitian_fill,
    hermitian_fill_adjoint,
    hermitian_fill_in_place,
)
from ._transform import Transform

__all__ = [
    "Transform",
    "double_interior",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hermitian_fill",
    "hermitian_fill_adjoint",
    "hermitian_fill_in_place",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]
