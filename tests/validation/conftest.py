"""Lets a test call a solution in the test's own process."""

import pickle
from types import SimpleNamespace
from unittest.mock import Mock

import pytest


@pytest.fixture
def solution_case(tmp_path, monkeypatch):
    """Makes the case of a reference's and a solution's code, on a back end that runs torch's ops and no kernels."""
    import torch

    from kernelindex.validator import patches
    from kernelindex.validator.backends.base import Backend, execute, forget_modules
    from kernelindex.validator.checking.eager import Eager
    from kernelindex.validator.checking.reference import Reference
    from kernelindex.validator.checks.case import SolutionCase
    from kernelindex.validator.solution.records import Program
    from kernelindex.validator.solution.runner import Runner

    def make(problem, code, settings):
        backend, reference = Backend(settings), Reference(Eager(execute(problem), "Model", 0, "cpu"))
        runner = Runner(backend)
        runner.shares_memory = False
        program = Program(code, code, problem, "Model", pickle.dumps(reference.eager.example), (), False)
        return SolutionCase(backend, reference, program, Mock(), runner, Mock())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(patches, "_applied", {})
    monkeypatch.setattr("triton.knobs.runtime", SimpleNamespace(interpret=False))
    with torch.compiler.set_stance("default"):
        yield make
    for patch in patches._applied.values():
        patch.close()
    forget_modules()
