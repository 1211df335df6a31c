"""The helper that all patches of torch and Triton go through, and what a worker reports of them."""

import os
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from kernelindex.validator import patches
from kernelindex.validator.backends.base import Backend
from kernelindex.validator.job.machine import Machine, ResourceRequest
from kernelindex.validator.records import Settings, Task

BACKEND = os.environ.get("KERNELINDEX_TEST_BACKEND", "interpreter")
SPEED_PATCHES = {
    "interpreter": {"dtype_cache", "no_width_check"},
    "gpu": {
        *("blocking_sync", "lean_builds", "libdevice_excerpt", "one_device_query", "one_work_queue"),
        *("quick_cache_writes", "shared_builds", "tf32_screening"),
    },
}
MISFITS = {
    "no attribute 'gone'": lambda patch, library: patch.replace(library, "gone", 1),
    "no attribute 'helper'": lambda patch, library: patch.require(library, "load", "helper"),
    "has other parameters": lambda patch, library: patch.replace(library, "load", lambda pointer: 0),
    "does not start with": lambda patch, library: patch.replace(library, "load", lambda *_: 0, "mask, pointer"),
    "No module named": lambda patch, library: __import__("json.moved"),
}


@pytest.fixture
def library(monkeypatch):
    monkeypatch.setattr(patches, "_applied", {})
    return SimpleNamespace(limit=1, load=lambda pointer, mask, other=None: "original")


def test_a_patch_that_fits_is_applied_and_recorded(library):
    with patches.required("ours") as patch:
        patch.replace(library, "load", lambda where, mask: "patched", "pointer, mask")
    assert (library.load(0, 0), patches.applied()) == ("patched", ("ours",))


@pytest.mark.parametrize("reason", MISFITS)
def test_a_required_patch_that_does_not_fit_is_named_and_reverted(library, reason):
    before = dict(vars(library))
    message = f"the patch ours does not fit torch .* with Triton .*{reason}.*The tested versions are"
    with pytest.raises(patches.PatchError, match=message), patches.required("ours") as patch:
        patch.replace(library, "limit", 2)
        patch.add(library, "extra", 3)
        MISFITS[reason](patch, library)
    assert (vars(library), patches.applied()) == (before, ())


@pytest.mark.parametrize("reason", MISFITS)
def test_a_speed_patch_that_does_not_fit_stays_off(library, reason):
    def install(patch):
        patch.replace(library, "limit", 2)
        MISFITS[reason](patch, library)

    assert not patches.speed_up("ours", install, True)
    assert (library.limit, patches.applied()) == (1, ())


def test_a_speed_patch_is_applied_once_and_can_be_turned_off(library):
    def install(patch):
        patch.replace(library, "limit", library.limit * 10)

    states = [(patches.speed_up("ours", install, wanted), library.limit) for wanted in (True, True, False)]
    assert states == [(True, 10), (True, 10), (False, 1)]


def test_a_temporary_patch_is_reverted_and_lets_errors_through(library):
    with pytest.raises(AttributeError, match="the row's own"), patches.temporary("ours", library, "limit", 2):
        assert library.limit == 2
        raise AttributeError("the row's own")
    assert library.limit == 1


def test_a_temporary_patch_that_does_not_fit_is_not_the_fault_of_the_row(library):
    from kernelindex.validator.checking.errors import verdict_for

    with pytest.raises(patches.PatchError) as caught, patches.temporary("ours", library, "gone", 2):
        pass
    verdict = verdict_for(caught.value, "reference", Backend(Settings()))
    assert (verdict.status, verdict.cause) == ("unsupported", "patch_failed")


@pytest.mark.parametrize(
    ("torch", "triton", "untested"),
    [
        ("2.11.0+cu130", "3.6.0", None),
        ("2.16.3", "3.9.1+git1234", None),
        ("2.9.1", "3.6.0", "torch 2.9.1"),
        ("2.16.0", "3.10.0", "Triton 3.10.0"),
        ("3.0.0a0", "unknown", "torch 3.0.0a0 and Triton unknown"),
    ],
)
def test_versions_are_compared_as_numbers(torch, triton, untested):
    notice = patches.untested_notice(torch, triton)
    assert f"untested with {untested}. " in notice if untested else notice is None


def test_the_extra_asks_for_the_oldest_tested_versions():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    oldest = [f"{name.lower()}>={major}.{minor}" for name, ((major, minor), _) in patches.TESTED_VERSIONS.items()]
    assert set(oldest) <= set(project["optional-dependencies"]["validate"])


def test_a_triton_that_lacks_a_target_gives_a_named_reason():
    code = """
from kernelindex.validator.backends import backend_class, gpuless
gpuless.GpulessBackend.preload.__func__(backend_class("interpreter"))
from triton.runtime.interpreter import InterpreterBuilder
del InterpreterBuilder.create_atomic_cas
backend_class("interpreter").preload()
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "PatchError: the patch interpreter_memory does not fit torch 2" in done.stderr.splitlines()[-1]


def test_a_worker_reports_its_patches_and_judges_alike_without_speed_patches(sample_rows):
    row, found = sample_rows["ShiftDeclaredFirst"], {}
    task = Task("hash", row["entry_point"], row["python_code"], row["triton_code"])
    for fast in (True, False):
        machine = Machine(Settings(BACKEND, speed_patches=fast))
        with closing(machine), machine.worker_group(ResourceRequest(1, 1, None)) as group:
            found[fast] = group.pool.environment().patches, group.pool.judge(task).verdict
    (on, verdict), (required, plain_verdict) = found[True], found[False]
    assert isinstance(required, tuple) and required and set(required) < set(on)
    assert set(on) - set(required) - {"unoptimised_stubs"} == SPEED_PATCHES[BACKEND]
    assert verdict == plain_verdict and verdict.repaired_code
