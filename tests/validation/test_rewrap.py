"""Reading a wrapper does not depend on how the kernels above it are laid out."""

import pytest

from kernelindex.validator.rewrap import read_wrapping


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    xoffset =", '    """A note\nat the margin."""\n    xoffset ='),
        ("    xoffset =", "    unused = (\n1)\n    xoffset ="),
        ("def call(", "@tuned\n@triton.jit\ndef triton_poi_spare(p):\n    pass\nsize = 1\ndef call("),
    ],
    ids=["docstring", "continuation", "second decorator"],
)
def test_an_edited_kernel_changes_nothing(sample_rows, old, new):
    code = sample_rows["GatedSwish"]["triton_code"]
    plain, edited = read_wrapping(code), read_wrapping(code.replace(old, new))
    assert old in code and edited.arguments == ["input_0"] and edited.slots == plain.slots
    assert edited.lines[edited.forward] == plain.lines[plain.forward]
