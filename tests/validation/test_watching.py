"""What `watch` finds out about a call's launches, with plain functions in place of kernels."""

import _thread
import queue
import random
from contextlib import closing, contextmanager

import pytest
import torch

from kernelindex.validator import patches
from kernelindex.validator.checking.outcome import Outcome
from kernelindex.validator.solution.launches import GuardBands, Launch
from kernelindex.validator.solution.threads import follow_new_threads
from kernelindex.validator.solution.watching import watch

COPIES = {
    "copy": lambda source, target: target.copy_(source),
    "constant": lambda source, target: target.fill_(3),
    "nothing": lambda source, target: None,
}
COMPUTING = {
    "double": lambda source, target: target.copy_(2 * source),
    "reverse": lambda source, target: target.copy_(source.flip(0)),
}


class OneLaunch:
    def __init__(self, kernel, size):
        tensors = [torch.randn(size, generator=torch.Generator().manual_seed(size)), torch.zeros(size)]
        self.launch = Launch("kernel", tensors, lambda arguments: kernel(*arguments), None)

    @contextmanager
    def intercepted(self, interceptor):
        self.interceptor = interceptor
        yield

    def watched(self, **options):
        return watch(lambda _: self.interceptor(self.launch) and Outcome(), self, **options)


def only_copies(kernel, size, sampled):
    return OneLaunch(lambda *tensors: kernel(*tensors) is None, size).watched(sampled=sampled).only_copies


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("name", COPIES | COMPUTING)
def test_copies_and_constants_are_told_from_computing(name, sampled):
    for size in random.Random(0).choices(range(50, 50_000), k=10):
        assert only_copies((COPIES | COMPUTING)[name], size, sampled) == (name in COPIES)


def test_a_transposition_is_no_plain_copy_at_any_size():
    for side in range(3, 130):
        assert not only_copies(lambda a, b, n=side: b.view(n, n).copy_(a.view(n, n).t()), side * side, False)


def test_a_sample_can_miss_a_write_that_the_whole_tensor_shows():
    def one_element(source, target):
        target[5000] = 1

    assert [only_copies(one_element, 10_000, sampled) for sampled in (True, False)] == [True, False]


def test_guard_bands_see_a_stray_write_in_a_watched_call():
    def past_the_end(source, target):
        target.as_strided((9,), (1,)).fill_(1)

    OneLaunch(past_the_end, 8).watched(run=(bands := GuardBands()), sampled=True)
    assert bands.stray_write == "kernel writes 4 bytes past the end of a tensor"


def test_a_thread_is_watched_once_however_many_rows_its_process_has_had(monkeypatch):
    monkeypatch.setattr(patches, "_applied", {})
    modes = queue.Queue()
    for _ in range(3):
        follow_new_threads()
    with closing(patches._applied["thread_watch"]):
        _thread.start_new_thread(lambda: modes.put(torch._C._len_torch_dispatch_stack()), ())
        assert modes.get(timeout=30) == 1
