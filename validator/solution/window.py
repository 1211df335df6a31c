"""A buffer on the GPU that two processes share, so that large tensors pass between them without visiting the host.

It is an allocation of its own. Sharing a tensor of torch's would share all of its allocator's segment, which may hold
expected results.
"""

import ctypes
from contextlib import suppress
from types import SimpleNamespace

import torch

from ..backends.cuda_driver import call

_LAZY_PEER_ACCESS = 1


class _Handle(ctypes.Structure):
    _fields_ = (("reserved", ctypes.c_ubyte * 64),)


class Window:
    """Allocates `size` bytes, or opens those behind another process's `handle`. Raises OSError if CUDA cannot."""

    def __init__(self, size: int, handle: bytes | None = None) -> None:
        torch.cuda.synchronize()  # makes torch's context this thread's current one
        self._address, self._owned = ctypes.c_uint64(), handle is None
        if handle is None:
            call("cuMemAlloc_v2", ctypes.byref(self._address), ctypes.c_size_t(size))
            call("cuIpcGetMemHandle", ctypes.byref(exported := _Handle()), self._address)
            handle = bytes(exported)
        else:
            call(
                "cuIpcOpenMemHandle_v2",
                ctypes.byref(self._address),
                _Handle.from_buffer_copy(handle),
                _LAZY_PEER_ACCESS,
            )
        self.size, self.handle = size, handle
        layout = {"shape": (size,), "typestr": "|u1", "data": (self._address.value, False), "version": 2}
        self.bytes = torch.as_tensor(SimpleNamespace(__cuda_array_interface__=layout), device="cuda")
        if self._owned:
            self.bytes.zero_()  # it may have held this process's results before
            torch.cuda.synchronize()

    def close(self) -> None:
        """Let go of the buffer. The process that has allocated it must do so last, which frees it."""
        with suppress(OSError):  # the device is lost
            call("cuCtxSynchronize")  # a copy out of it may be under way
            call("cuMemFree_v2" if self._owned else "cuIpcCloseMemHandle", self._address)
