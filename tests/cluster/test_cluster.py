"""`--ray`. Ray runs only in a namespace that has nothing but loopback, so that no other host can reach it."""

import shutil
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest

from kernelindex.cli.demo import SAMPLE
from kernelindex.runtime.cluster import check_release, release
from kernelindex.runtime.errors import KernelIndexError
from kernelindex.validator.job.dispatch import Dispatcher
from kernelindex.validator.job.ray_pool import NodeResources, allocate_workers, usable_nodes

# With process ids of its own, nothing outlives the test, and the scenarios can kill nothing outside it.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
ISOLATED += ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]
HEAD, SMALL, LARGE = NodeResources("head", 4, 0), NodeResources("small", 64, 1), NodeResources("large", 24, 8)


@pytest.mark.skipif(not (find_spec("ray") and find_spec("torch")), reason="needs the extras ray and validate")
def test_on_a_real_cluster():
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("needs `unshare`, `ip` and user namespaces, to keep Ray off the network")
    command = [*ISOLATED, sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("ray_scenarios.py")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("command", [("index", SAMPLE), ("validate",)])
def test_without_the_extra_it_is_one_line(cli, tmp_path, command):
    (tmp_path / "ray.py").write_text("raise ModuleNotFoundError(name='ray')")  # `python -m` looks here first
    done = cli(*command, "--ray", "not an address")
    assert done.returncode == 2 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1] == "Error: --ray needs Ray: pip install 'kernelindex[ray]'"
    assert not (tmp_path / "kernelindex.duckdb").exists()


def test_a_node_with_other_code_is_refused():
    check_release(release())
    with pytest.raises(KernelIndexError, match="has another release"):
        check_release("0" * 64)


def test_one_back_end_is_chosen_for_the_whole_cluster():
    assert usable_nodes([HEAD, SMALL], "auto") == ("gpu", [SMALL])
    assert usable_nodes([HEAD, NodeResources("idle", 0, 0)], "auto") == ("interpreter", [HEAD])
    assert usable_nodes([HEAD, SMALL], "compile") == ("compile", [HEAD, NodeResources("small", 64, 0)])
    with pytest.raises(KernelIndexError, match="offers a GPU"):
        usable_nodes([HEAD], "gpu")


def test_workers_are_dealt_out_over_the_nodes():
    assert allocate_workers([SMALL, LARGE], None, 1000) == {SMALL: 16, LARGE: 24}
    assert allocate_workers([SMALL, LARGE], 5, 1000) == {SMALL: 3, LARGE: 2}
    assert allocate_workers([SMALL, LARGE], 80, 1000) == {SMALL: 32, LARGE: 48}
    assert allocate_workers([SMALL, LARGE], None, 1) == {SMALL: 1}


def test_a_row_goes_to_the_node_with_its_reference_while_that_has_a_free_worker():
    dispatcher = Dispatcher({"small": 2, "large": 3})
    with ExitStack() as held:
        assert [held.enter_context(dispatcher.worker(code)) for code in "aaaab"] == ["large"] * 3 + ["small"] * 2
    with dispatcher.worker("b") as again:
        assert again == "small"
        assert dispatcher.drop("small", "unused")
    with dispatcher.worker("b") as moved:
        assert moved == "large"
    assert not dispatcher.drop("large", "none is left")
    with pytest.raises(KernelIndexError, match="none is left"), dispatcher.worker("b"):
        pass
