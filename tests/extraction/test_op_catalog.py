"""The committed catalog against the installed torch."""

import json
import subprocess
import sys

import pytest

from kernelindex.indexer.catalog import api, op_name, ops
from kernelindex.validator.catalog.categories import category

# In a process of its own, because other tests import modules that register further ops.
READ_REGISTRY = """
import json, torch
from kernelindex.validator.catalog import registry
found = registry.registered()
functions = registry.functions(found)
print(json.dumps({
    "torch": torch.__version__.partition("+")[0],
    "ops": {op: [r.namespace, r.schemas, r.overloads, sorted(r.tags)] for op, r in found.items()},
    "functions": functions,
    "methods": registry.methods(found),
    "layers": registry.layers(set(functions.values())),
}))
"""


@pytest.fixture(scope="module")
def catalog():
    return {op.op: op for op in ops()}


@pytest.fixture(scope="module")
def installed():
    return json.loads(subprocess.run([sys.executable, "-c", READ_REGISTRY], capture_output=True, check=True).stdout)


def test_the_catalog_is_current(installed, catalog):
    if installed["torch"] != api().torch:
        pytest.skip(f"the catalog is of torch {api().torch}, and {installed['torch']} is installed")
    registered = {name: [op.namespace, op.schemas, op.overloads, op.tags] for name, op in catalog.items() if op.schemas}
    assert registered == installed["ops"]
    for kind in ("functions", "methods"):
        assert getattr(api(), kind) == {name: catalog[op].alias_of or op for name, op in installed[kind].items()}
    assert api().layers == installed["layers"]


def test_the_catalog_has_every_core_op_of_the_installed_torch(installed, catalog):
    core = {op for op, (*_, tags) in installed["ops"].items() if "core" in tags}
    assert len(core) > 100
    assert core <= catalog.keys()


def test_every_name_leads_to_an_op(catalog):
    used = {*api().functions.values(), *api().methods.values(), *(op for ops in api().layers.values() for op in ops)}
    assert used | {target for op in catalog.values() for target in op.lowers_to} <= catalog.keys()
    assert [op for op in used if catalog[op].alias_of] == []


def test_categories_are_current(catalog):
    for op in catalog.values():
        main = catalog[op.alias_of or op.op]
        assert op.category == category(main.op, main.tags)


@pytest.mark.parametrize(
    ("spelling", "op"),
    [
        ("torch.relu", "relu"),
        ("torch.nn.functional.relu", "relu"),
        ("Tensor.relu_", "relu"),
        ("torch.ops.aten.relu.default", "relu"),
        ("torch.Tensor.__matmul__", "matmul"),
        ("torch.concat", "cat"),
        ("torch.linalg.norm", "linalg_norm"),
        ("Tensor.size", None),
        ("torch.no_grad", None),
        ("numpy.exp", None),
    ],
)
def test_one_name_for_every_spelling(spelling, op):
    assert op_name(spelling) == op


@pytest.mark.parametrize(
    ("op", "kind", "lowered"),
    [
        ("conv2d", "convolution", "convolution"),
        ("linear", "matmul", "addmm"),
        ("softmax", "softmax", "_softmax"),
        ("layer_norm", "normalization", "native_layer_norm"),
    ],
)
def test_api_names_link_to_the_compilers(catalog, op, kind, lowered):
    assert catalog[op].category == kind
    assert lowered in catalog[op].lowers_to


def test_tags(catalog):
    assert {"core", "pointwise"} <= set(catalog["relu"].tags)
    assert "random" in catalog["randn"].tags
