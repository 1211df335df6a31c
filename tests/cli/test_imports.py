import subprocess
import sys

import pytest

SCRIPT = """
import sys
from kernelindex.cli import imports

imports._CLASSES += tuple(sys.argv[1:])
imports.slim_libcst()
import libcst
tree, classes = libcst.parse_statement("x = [1]"), {k: v for k, v in vars(libcst).items() if isinstance(v, type)}
assert ("libcst.metadata" in sys.modules) == bool(sys.argv[1:])

from libcst.metadata import PositionProvider
from libcst.helpers import parse_template_statement
assert libcst.MetadataWrapper(libcst.parse_module("x = 1")).resolve(PositionProvider)
assert tree.deep_equals(libcst.parse_statement("x = [1]")) and tree.deep_equals(parse_template_statement("x = [1]"))
assert all(getattr(libcst, name) is kind for name, kind in classes.items())
"""
LINT = """
import sys
from pathlib import Path
from kernelindex.cli.lint_files import lint_files

assert lint_files([Path(sys.argv[1])], {"select": ["all"]}).findings
assert "libcst.metadata" not in sys.modules
"""


@pytest.mark.parametrize("missing", [[], ["_moved_in_a_later_release"]])
def test_the_rest_of_libcst_is_loaded_when_it_is_used(missing):
    subprocess.run([sys.executable, "-c", SCRIPT, *missing], check=True)


def test_lint_needs_only_the_slim_libcst(tmp_path):
    (tmp_path / "broken.py").write_text("import triton\nx = = 1\n")
    (tmp_path / "user.py").write_text("from ops import run\ndef use(x):\n    run(x.t())\n")
    (tmp_path / "ops.py").write_text("import triton\n@triton.jit\ndef k(x): y\ndef run(x):\n    k[(1,)](x)\n")
    subprocess.run([sys.executable, "-c", LINT, tmp_path], check=True)
