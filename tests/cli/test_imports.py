import subprocess
import sys

SCRIPT = """
import sys
from kernelindex.cli.imports import defer_subpackage

defer_subpackage("libcst", "metadata")
import libcst
assert "libcst.metadata.position_provider" not in sys.modules

from libcst.metadata import PositionProvider
assert libcst.MetadataWrapper(libcst.parse_module("x = 1")).resolve(PositionProvider)
"""


def test_a_deferred_package_is_loaded_when_it_is_used():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
