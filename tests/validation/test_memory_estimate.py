"""The estimate of the GPU memory that judging a problem takes."""

from types import SimpleNamespace

import torch

from kernelindex.validator.checking.memory import bytes_needed


def estimate(forward, elements):
    model = type("Model", (torch.nn.Module,), {"forward": staticmethod(forward)})
    return bytes_needed(SimpleNamespace(Model=model, get_inputs=lambda: [torch.rand(elements)]), "Model", 0)


def test_it_covers_a_large_intermediate_result_without_allocating_it():
    assert estimate(lambda x: torch.outer(x, x).sum(), 10**6) > 4 * 10**12


def test_an_endless_loop_counts_as_far_as_it_gets():
    def forward(x):
        while True:
            torch.outer(x, x)

    assert 4 * 1000**2 < estimate(forward, 1000) < 100 * 1000**2
