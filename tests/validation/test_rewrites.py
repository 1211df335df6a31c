import ast
import copy
import random
import subprocess
import sys

import pytest

from kernelindex.indexer.kernels import triton_facts
from kernelindex.indexer.modules import module_facts
from kernelindex.validator.rewrites import installed, port

HEURISTICS = "from torch._inductor.runtime.triton_heuristics import"


def defined(code):
    scope = {}
    exec(port(code).code, scope)
    return scope


@pytest.mark.parametrize(
    ("numels", "meta", "expected"),
    [
        ((256,), {"XBLOCK": 128}, (2, 1, 1)),
        ((257,), {"XBLOCK": 128}, (3, 1, 1)),
        ((7,), {}, (7, 1, 1)),
        ((16, 100), {"XBLOCK": 32, "YBLOCK": 4}, (4, 4, 1)),
        ((16, 100), {"XBLOCK": 32}, (4, 16, 1)),
        ((9, 16, 100), {"XBLOCK": 32, "YBLOCK": 4, "ZBLOCK": 2}, (4, 4, 5)),
        ((65535, 1), {"YBLOCK": 1}, (1, 65535, 1)),
        ((65536, 1), {"YBLOCK": 1}, (1, 32768, 2)),
        ((400_001, 3), {"XBLOCK": 2, "YBLOCK": 2}, (2, 50001, 4)),
    ],
)
def test_grid(numels, meta, expected):
    assert defined(f"{HEURISTICS} grid")["grid"](*numels)(meta) == expected


def test_a_grid_with_z_has_no_room_for_a_large_y():
    with pytest.raises(AssertionError, match="too large"):
        defined(f"{HEURISTICS} grid")["grid"](2, 70_000, 1)({})


def test_several_names_and_aliases_in_one_import():
    code = f"{HEURISTICS} (\n    grid as g,  # why\n    split_scan_grid,\n    start_graph,\n)\nx = 1\n"
    ported = port(code)
    assert ported.rewrites == ("grid", "split_scan_grid")
    assert ported.code.startswith("# why\ndef g(") and ported.code.endswith(f"{HEURISTICS} start_graph\nx = 1\n")


def test_split_scan_grid():
    assert defined(f"{HEURISTICS} split_scan_grid")["split_scan_grid"](3, 5000)({"RBLOCK": 2048}) == (3, 3, 1)


def test_mock_config_reads_keys_as_attributes_and_can_be_copied():
    config = defined("from _paritybench_helpers import _mock_config")["_mock_config"](width=4)
    assert copy.deepcopy(config).width == config["width"] == 4
    assert not hasattr(config, "depth")


def test_mock_layer():
    layer = defined("from _paritybench_helpers import _mock_layer")["_mock_layer"]
    assert layer(2, 3, bias=False).weight.shape == (3, 2)
    assert (type(layer()).__name__, layer().expansion) == ("ReLU", 1)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import absent\nx = 1\n", "x = 1\n"),
        ("import os, absent.part as p, re\n", "import os\nimport re\n"),
        ("from absent import a, b\nb()\n", "from absent import b\nb()\n"),
        ("import absent; x = 1  # kept\n", "# kept\nx = 1\n"),
        ("import absent\nf(absent=x.absent)  # absent\n'absent'\n", "f(absent=x.absent)  # absent\n'absent'\n"),
        ("import absent as F\nimport os as F\nF.sep\n", "import os as F\nF.sep\n"),
        ("from absent import *\ndef f(a): return [len(b) for b, in a]\n", "def f(a): return [len(b) for b, in a]\n"),
        ("from absent import *\nfrom torch.nn import *\nReLU\n", "from torch.nn import *\nReLU\n"),
        ("import torch.onnx.symbolic_caffe2\ntorch.ones\n", "import torch.onnx\ntorch.ones\n"),
        ("from torch.nn.functional import relu, removed_name\n", "from torch.nn.functional import relu\n"),
        (
            "\ufeffimport absent\r\nx  =  '\f\u2028'\r\nimport absent, os\r\ny",
            "\ufeffx  =  '\f\u2028'\r\nimport os\r\ny",
        ),
        ("import absent\nx = " + " + ".join(["1"] * 400), "x = " + " + ".join(["1"] * 400)),
    ],
    ids=range(12),
)
def test_an_unused_import_that_would_fail_is_dropped(code, expected):
    assert port(code) == (expected, ("unused_import",))


@pytest.mark.parametrize(
    "code",
    [
        "",
        "import os.path\nimport torch.utils.data\nfrom torch import nn, relu\nfrom torch._C import _dynamo\n",
        "import absent\nabsent.f()\n",
        "import absent.part\nabsent.f()\n",
        "import absent\nx = f'{absent.y}'\n",
        "import absent\n@absent.wrap\ndef f(): pass\n",
        "import absent\nclass A(absent.B): pass\n",
        "import absent\nabsent.x = 1\n",
        "import os as F\nimport absent as F\nF.sep\n",
        "import absent as F\nx = F.y\nimport os as F\n",
        "from absent import *\nunknown()\n",
        "from absent import *\ndef f(scale): pass\ndef g(): scale()\n",
        "import torch.onnx.symbolic_caffe2\ntorch.onnx.symbolic_caffe2.f()\n",
        "try:\n    import absent\nexcept ImportError:\n    pass\n",
        "import absent\nx = absent.(\n",
        "from . import sibling\n",
        f"text = '''\n{HEURISTICS} grid\n'''\n# import absent\n",
    ],
)
def test_everything_else_is_left_alone(code):
    assert port(code) == (code, ())


def test_a_part_of_torch_that_needs_an_absent_package(monkeypatch):
    monkeypatch.setitem(installed._NEEDS, "torch.utils.dlpack", "absent")
    code = "import torch.utils.dlpack\nfrom torch.utils import dlpack as d\n"
    assert port(code).code == "import torch.utils\n"
    installed._spec.cache_clear()
    installed.lacks.cache_clear()


def test_without_torch_only_what_every_release_needs_is_changed():
    kept = "import torch.nn.functional as F\nfrom torch.utils import tensorboard\nimport triton\n"
    kept += "triton_helpers.online_softmax_reduce(a, b, 1, False)\n"
    code = kept + "import absent\ntriton_helpers.bucketize_binary_search(a, b, c, d, e, f)\n"
    script = f"""
from kernelindex.validator.rewrites import installed, port
installed.find_spec = lambda name: None
print(port({code!r}).code)"""
    ported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert ported.startswith(f"{kept}triton_helpers.bucketize_binary_search(tl.broadcast_to(a, f), b, e, e, 1, 0, ")


def test_nothing_that_the_code_names_is_imported(tmp_path):
    (tmp_path / "loud" / "folder").mkdir(parents=True)
    for name in ("__init__.py", "folder/inner.py"):
        (tmp_path / "loud" / name).write_text("raise SystemExit('imported')")
    code = "import loud.folder.inner, loud.folder.gone, torch.nn.gone\nfrom torch.nn.functional import gone\n"
    script = f"import sys, kernelindex.validator.rewrites as r; print(r.port({code!r}).code, 'torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "import loud.folder.inner\nimport loud.folder\nimport torch.nn\n False\n", done.stderr


def test_the_sample_keeps_its_facts(sample_rows):
    for name, row in sample_rows.items():
        python, triton = port(row["python_code"]), port(row["triton_code"])
        assert triton.rewrites and "triton_heuristics" not in triton.code and "_paritybench" not in python.code
        before, after = triton_facts(row["triton_code"], None), triton_facts(triton.code, None)
        assert [(k.name, k.body_hash) for k in before.kernels] == [(k.name, k.body_hash) for k in after.kernels]
        assert (before.counts, before.slots) == (after.counts, after.slots)
        ops = [[op.op for op in module_facts(code, name).ops] for code in (row["python_code"], python.code)]
        assert ops[0] == ops[1]


def compiles(code):
    try:
        ast.parse(code)
    except (SyntaxError, ValueError):
        return False
    return True


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
def test_damaged_code_is_ported_once_and_never_made_worse():
    rng = random.Random(0)
    whole = (
        f"import absent, os\n{HEURISTICS} (grid,\n  split_scan_grid)\nfrom gone import *\nx = grid(1); import gone\n"
    )
    for _ in range(1500):
        code = whole
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(code))
            code = code[:at] + rng.choice([*"\n\r\t\f\0\\#'();. ", "\\\n", ""]) + code[at + rng.randint(0, 2) :]
        ported = port(code).code
        if compiles(code):
            assert compiles(ported), code
            assert port(ported) == (ported, ()), code
