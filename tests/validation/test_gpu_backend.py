"""The parts of the gpu back end that need no GPU."""

import sys
import weakref

import pytest
import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import driver
from triton.compiler import ASTSource

from kernelindex.validator import patches
from kernelindex.validator.backends import building
from kernelindex.validator.backends.base import forget_modules
from kernelindex.validator.backends.gpu import Gpu
from kernelindex.validator.records import Settings

HEADER = "import triton\nimport triton.language as tl\n"
KERNEL = """
@triton.jit
def {name}(out_ptr0, xnumel,
    XBLOCK: tl.constexpr
):
    x = tl.arange(0, XBLOCK)

    tl.store(out_ptr0 + x, {value})
"""


def program(name="triton_poi_fused_0", value=1, padding=0):
    return HEADER + "\n" * padding + KERNEL.format(name=name, value=value) + f"\n\nkernel = {name}\n"


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    """Makes the back end without starting CUDA, and reverts its patches afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Gpu, "_start_device", lambda self: None)
    monkeypatch.setattr(triton.knobs.runtime.launch_enter_hook, "calls", [])
    monkeypatch.setattr(patches, "_applied", {})
    yield lambda **settings: Gpu(Settings("gpu", **settings))
    for patch in patches._applied.values():
        patch.close()
    forget_modules()


def test_equal_kernels_share_a_cache_key_whatever_their_name_and_line(gpu):
    backend = gpu()
    codes = program(), program("triton_poi_fused_add_7", padding=9), program(value=2)
    first, moved, other = (backend.load(code).kernel.cache_key for code in codes)
    assert first == moved != other


def test_equal_kernels_share_a_cache_key_wherever_their_parameters_wrap(gpu):
    backend, wrapped = gpu(), program().replace("out_ptr0, xnumel,\n   ", "out_ptr0,\n    xnumel,")
    assert wrapped != program()
    assert backend.load(wrapped).kernel.cache_key == backend.load(program()).kernel.cache_key


def test_a_forgotten_module_lets_go_of_its_tensors_although_triton_keeps_its_kernels(gpu):
    table = weakref.ref(gpu().load(f"{program()}\nimport torch\ntable = torch.ones(1)").table)
    forget_modules()
    assert table() is None


def test_only_the_headers_of_inductor_kernels_change():
    rest = "\ntriton_helpers.maximum, triton_poi_fused_0_size\n" + KERNEL.format(name="by_hand", value=1)
    renamed = building.named_by_body(program() + rest)
    name = renamed.split("def ")[1].partition("(")[0]
    wrapped = f"@triton.jit\ndef {name}(out_ptr0, xnumel,\n    XBLOCK: tl.constexpr\n)"
    joined = f"\n\n@triton.jit\ndef {name}(out_ptr0,xnumel,XBLOCK:tl.constexpr)"  # the body keeps its line numbers
    assert name.startswith("kernel_") and renamed == program(name).replace(wrapped, joined) + rest


def test_a_kernel_at_the_end_of_a_file_gets_the_same_name():
    last = building.named_by_body(HEADER + KERNEL.format(name="triton_poi_fused_0", value=1))
    assert building.named_by_body(program()).startswith(last)


def test_without_speed_patches_kernels_stay_as_written(gpu):
    kernel = gpu(speed_patches=False).load(program(padding=9)).kernel
    assert (kernel.__name__, kernel.starting_line_number) == ("triton_poi_fused_0", 13)
    assert "run" not in vars(kernel) and patches.applied() == ("launch_counter",)


@pytest.mark.parametrize(
    ("settings", "more", "lean"), [({}, "", True), ({}, "# kernel.asm", False), ({"time": True}, "", False)]
)
def test_builds_are_lean_unless_they_are_read_or_timed(gpu, settings, more, lean):
    assert ("run" in vars(gpu(**settings).load(program() + more).kernel)) == lean


@pytest.mark.parametrize("lean", [False, True])
def test_quick_cache_writes_give_the_same_build_and_leave_nothing_else(gpu, tmp_path, monkeypatch, lean):
    def built(fast):
        monkeypatch.setenv("TRITON_CACHE_DIR", str(cache := tmp_path / str(fast)))
        source = ASTSource(kernel, {"out_ptr0": "*i32", "xnumel": "i32", "XBLOCK": "constexpr"}, {"XBLOCK": 4})
        assert patches.speed_up("quick_cache_writes", building.quick_cache_writes, fast) == fast
        triton.compile(source, GPUTarget("cuda", 90, 32))
        cached = triton.compile(source, GPUTarget("cuda", 90, 32))
        return dict(cached.asm), sorted(path.name for path in cache.glob("*/*"))

    kernel = gpu(speed_patches=False).load(program()).kernel
    monkeypatch.setenv("TRITON_STORE_BINARY_ONLY", str(int(lean)))
    (stages, files), quick = built(False), built(True)
    assert quick == (stages | {"source": ""} if lean else stages, files)


def test_an_imported_kernel_is_left_alone(gpu):
    module = gpu().load("from triton.language.standard import sigmoid\n")
    assert "run" not in vars(module.sigmoid) and module.sigmoid.starting_line_number > 1


def test_a_speed_patch_that_does_not_fit_leaves_the_others_on(gpu, monkeypatch):
    monkeypatch.delattr(sys.modules["triton.backends.nvidia.compiler"], "file_hash")
    gpu()
    assert "libdevice_excerpt" not in patches.applied() and "lean_builds" in patches.applied()


@pytest.mark.parametrize("time", [False, True])
def test_stubs_are_unoptimised_unless_launches_are_timed(gpu, monkeypatch, time):
    def build(src, name, library_dirs=None, include_dirs=None, libraries=None, ccflags=None):
        return src, ccflags

    monkeypatch.setattr(driver, "compile_module_from_src", build, raising=False)
    gpu(time=time)
    source, flags = driver.compile_module_from_src(src="int x;", name="stub")
    assert (source == "int x;", flags) == (time, None if time else ["-O0"])


def test_launches_are_counted(gpu):
    backend = gpu()
    for _ in range(3):
        triton.knobs.runtime.launch_enter_hook(None)
    assert backend.launches == 3


def test_a_cuda_fault_is_raised_by_the_call_and_leaves_the_device_unhealthy(gpu, monkeypatch):
    def fault():
        raise RuntimeError("an illegal memory access was encountered")

    backend = gpu()
    monkeypatch.setattr(torch.cuda, "synchronize", lambda: None)
    assert backend.healthy()
    monkeypatch.setattr(torch.cuda, "synchronize", fault)
    with pytest.raises(RuntimeError, match="illegal memory"), backend.running():
        pass
    assert not backend.healthy()
