"""Sends records and tensors between the judge and a solution's process, as JSON and raw bytes. Nothing is unpickled."""

import json
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from typing import Any

import torch

from ..checking.outcome import Outcome
from ..records import CompiledKernel, Verdict
from .records import Call, Place, Program, Trace
from .window import Window

_RECORDS: dict[str, Any] = {
    kind.__name__: kind for kind in (Call, CompiledKernel, Outcome, Place, Program, Trace, Verdict)
}
_LENGTH = struct.Struct("<Q")
_MAX_JSON = 1 << 28  # bytes


class Wire:
    """One end of the connection. The two ends take turns, and only the one whose turn it is writes to `window`.

    GPU tensors pass through the window once both ends have opened it. Each wait for the GPU also waits for the other
    workers on it, so the last copy out of the window is not waited for until the reply is sent.
    """

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.window: Window | None = None
        self._copied: torch.cuda.Event | None = None  # follows the last copy out of the window
        connection.settimeout(None)

    def send(self, value: object) -> None:
        """Send `value`: plain values, lists, tuples, dictionaries, tensors and the known records."""
        tensors: list[torch.Tensor] = []
        text = json.dumps(self._encode(value, tensors)).encode()
        if self._copied:
            with suppress(RuntimeError):  # after a CUDA fault the message must still go out, to report it
                self._copied.synchronize()
        self.socket.sendall(_LENGTH.pack(len(text)) + text)
        for tensor in tensors:
            if not tensor.is_cuda:
                self.socket.sendall(_bytes(tensor).numpy().data)
        for number, pieces in enumerate(self._windowfuls(tensors)):
            if number:
                self._read(bytearray(1))
            for piece, shared in pieces:
                shared.copy_(piece)
            torch.cuda.synchronize()
            self.socket.sendall(b".")

    def receive(self) -> Any:
        """Return the next value. Raises EOFError if the other process is gone, and ValueError for noise."""
        [length] = _LENGTH.unpack(self._read(bytearray(_LENGTH.size)))
        if length > _MAX_JSON:
            raise ValueError("not a message")
        tensors: list[torch.Tensor] = []
        value = self._decode(json.loads(self._read(bytearray(length))), tensors)
        for tensor in tensors:
            if not tensor.is_cuda:
                self._read(_bytes(tensor).numpy().data)
        for number, pieces in enumerate(self._windowfuls(tensors)):
            if number:
                torch.cuda.synchronize()
                self.socket.sendall(b".")
            self._read(bytearray(1))
            for piece, shared in pieces:
                piece.copy_(shared)
            self._copied = torch.cuda.current_stream().record_event()
        return value

    def _read(self, buffer: Any) -> Any:
        rest = memoryview(buffer)
        while rest.nbytes:
            if not (count := self.socket.recv_into(rest)):
                raise EOFError
            rest = rest[count:]
        return buffer

    def _windowfuls(self, tensors: list[torch.Tensor]) -> Iterator[list[tuple[torch.Tensor, torch.Tensor]]]:
        """Cut the bytes of the GPU tensors into groups that fit the window. Each piece comes with its part of it."""
        pieces, used = [], 0
        for rest in (_bytes(tensor) for tensor in tensors if tensor.is_cuda):
            while len(rest) and self.window:
                piece, rest = rest[: self.window.size - used], rest[self.window.size - used :]
                pieces.append((piece, self.window.bytes[used : used + len(piece)]))
                if (used := used + len(piece)) == self.window.size:
                    yield pieces
                    pieces, used = [], 0
        if pieces:
            yield pieces

    def _encode(self, value: Any, tensors: list[torch.Tensor]) -> Any:
        if isinstance(value, torch.Tensor):
            tensors.append(tensor := _dense(value if self.window else value.cpu()))
            return {"tensor": [str(tensor.dtype).removeprefix("torch."), tensor.shape, tensor.stride(), tensor.is_cuda]}
        if type(value).__name__ in _RECORDS:
            fields = vars(value) if is_dataclass(value) else value._asdict()
            return {type(value).__name__: {name: self._encode(item, tensors) for name, item in fields.items()}}
        if isinstance(value, dict):
            return {"dict": {name: self._encode(item, tensors) for name, item in value.items()}}
        if isinstance(value, list | tuple):
            items = [self._encode(item, tensors) for item in value]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, bytes):
            return {"bytes": value.hex()}
        if isinstance(value, complex):
            return {"complex": [value.real, value.imag]}
        return value if value is None or isinstance(value, str | int | float) else repr(value)

    def _decode(self, value: Any, tensors: list[torch.Tensor]) -> Any:
        if isinstance(value, list):
            return [self._decode(item, tensors) for item in value]
        if not isinstance(value, dict):
            return value
        [(kind, content)] = value.items()
        if kind == "tensor":
            dtype, shape, stride, on_gpu = content
            device = "cuda" if on_gpu and self.window else "cpu"
            tensors.append(torch.empty_strided(shape, stride, dtype=getattr(torch, dtype), device=device))
            return tensors[-1]
        if kind in _RECORDS or kind == "dict":
            fields = {name: self._decode(item, tensors) for name, item in content.items()}
            return fields if kind == "dict" else _RECORDS[kind](**fields)
        if kind == "tuple":
            return tuple(self._decode(content, tensors))
        return bytes.fromhex(content) if kind == "bytes" else complex(*content)


def _dense(tensor: torch.Tensor) -> torch.Tensor:
    """`tensor` without gaps or overlaps in its memory. A layout such as channels-last is kept."""
    tensor = tensor.detach().resolve_conj().resolve_neg()
    order = sorted(range(tensor.dim()), key=tensor.stride, reverse=True)
    return tensor if tensor.permute(order).is_contiguous() else tensor.contiguous()


def _bytes(dense: torch.Tensor) -> torch.Tensor:
    return dense.as_strided((dense.numel(),), (1,)).view(torch.uint8)
