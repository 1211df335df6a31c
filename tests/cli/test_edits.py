"""The summary of `diff` shows where two long lines differ."""

from kernelindex.cli.diff import _summary
from kernelindex.cli.edits import shortened

CONFIGS = "configs=[triton.Config({}, num_stages=s, num_warps=w) for s in [1, 2, 3] for w in [2, 4, 8]]"
TUNED = f"@triton.autotune({CONFIGS}, key=['CHUNK_SIZE', 'HEADDIM_QK', 'HEADDIM_V', 'HAS_D', 'IS_VARLEN'])"


def test_the_summary_shows_an_added_keyword():
    row = dict.fromkeys(("old_path", "facts_added", "facts_removed", "findings_added", "findings_removed"))
    row |= {"change": "changed", "kind": "kernel", "name": "k", "path": "a.py", "line": 1}
    row["patch"] = f"--- a.py\n+++ a.py\n@@ -1 +1 @@\n-{TUNED}\n+{TUNED[:-1]}, warmup=5)"
    assert _summary(row).details.split("\n") == [
        "- @triton.autotune(configs=[triton.Config ... , 'HEADDIM_V', 'HAS_D', 'IS_VARLEN'])",
        "+ @triton.autotune(configs=[triton.Config ... , 'HEADDIM_V', 'HAS_D', 'IS_VARLEN'], warmup=5)",
    ]


def test_each_line_is_compared_with_the_likest():
    other = "+ " + " + ".join(f"term_{n}" for n in range(20))
    old, same, new = shortened([f"- {TUNED}", other, f"+ {TUNED.replace('2, 3]', '2, 7]')}"])
    assert same == other and " ... " in old and "s in [1, 2, 3]" in old and new == "+" + old[1:].replace("3]", "7]")


def test_short_and_unrelated_lines_stay_whole():
    lines = ["- f(a, b, c, d, e, f, g, h, i, j, k, l, m, n, 1)", "+ f(a, b, c, d, e, f, g, h, i, j, k, l, m, n, 2)"]
    assert shortened(lines) == lines
    assert shortened([f"- {TUNED}", "+ pass"]) == [f"- {TUNED}", "+ pass"]
