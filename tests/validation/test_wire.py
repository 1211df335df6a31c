import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from kernelindex.validator.checking.outcome import Outcome
from kernelindex.validator.records import Verdict
from kernelindex.validator.solution.records import Call, Program, Trace
from kernelindex.validator.solution.wire import Wire

DTYPES = [torch.bool, torch.uint8, torch.int64, torch.float16, torch.bfloat16, torch.float64, torch.complex64]
VIEWS = [
    lambda t: t.transpose(0, -1),
    lambda t: t.unsqueeze(0).expand(2, *t.shape),
    lambda t: t.unsqueeze(-1),
    lambda t: t[1:] if t.dim() else t,
    lambda t: t[..., ::2] if t.dim() else t,
    torch.conj,
]
PLAIN = [None, True, 0, -(2**70), 0.1, float("inf"), 1 - 2j, "", "é\n\ud800", b"", b"\0\xff", "tensor"]


def sent(value):
    ours, theirs = socket.socketpair()
    with ThreadPoolExecutor(1) as thread, ours, theirs:
        thread.submit(Wire(ours).send, value).add_done_callback(lambda _: ours.shutdown(socket.SHUT_WR))
        return Wire(theirs).receive()


def nested(rng, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice(PLAIN)
    items = [nested(rng, depth - 1) for _ in range(rng.randrange(4))]
    return rng.choice([items, tuple(items), dict(zip(("tensor", "dict", "Call"), items, strict=False))])


def test_plain_values_keep_their_types():
    rng = random.Random(0)
    values = [nested(rng, 3) for _ in range(200)]
    assert repr(sent(values)) == repr(values)


def test_tensors_of_any_dtype_and_layout_keep_their_values():
    rng, generator, tensors = random.Random(0), torch.Generator().manual_seed(0), []
    for _ in range(400):
        shape = [rng.randrange(5) for _ in range(rng.randrange(4))]
        tensor = torch.randint(3, shape, generator=generator).to(rng.choice(DTYPES))
        tensor = tensor * (1 + 1j) if tensor.is_complex() else tensor
        for view in rng.choices(VIEWS, k=rng.randrange(3)):
            tensor = view(tensor)
        tensors.append(tensor)
    torch.testing.assert_close(sent(tensors), tensors, rtol=0, atol=0)


def test_a_large_tensor_keeps_its_dense_layout():
    tensor = torch.arange(2.0**20).reshape(4, 16, 128, 128).contiguous(memory_format=torch.channels_last)
    torch.testing.assert_close(sent(tensor), tensor, rtol=0, atol=0, check_stride=True)


def test_records_arrive_whole():
    call = Call(Outcome([1.5, None], [None, ((2,), (1,), 0)], "({}, {})", {}, b"state"), 2, "", 1, "BLOCK: 8")
    program = Program("answer", "code", "reference", "Model", b"\x80", ("self.weight",), True)
    trace = Trace(("mm",), False, True, 0.5, False, 1.0, {"mm": (1, 16)})
    records = [call, program, trace, Verdict("crash", "exit", rewrites=("grid",))]
    assert repr(sent(records)) == repr(records)


@pytest.mark.parametrize(
    ("data", "error"),
    [(b"", EOFError), (struct.pack("<Q", 9) + b"[1", EOFError), (b"printed text\n", ValueError)],
)
def test_a_cut_off_message_and_noise_are_told_apart(data, error):
    ours, theirs = socket.socketpair()
    with ours:
        ours.sendall(data)
    with theirs, pytest.raises(error):
        Wire(theirs).receive()
