"""Skimming a text finds the errors and the kernels that parsing it does."""

import os
import random
import re

import pytest

from kernelindex.indexer.kernels import triton_facts
from kernelindex.indexer.kernels.generated import find_generated
from kernelindex.indexer.kernels.program import is_cut_off
from kernelindex.indexer.syntax import descend, limits, parse
from kernelindex.indexer.syntax.skimming import skim

ROUNDS = int(os.environ.get("KERNELINDEX_FUZZ", "2000"))
ROUTINE = [
    "import a.b as c", "from a.b import c, d as e", "del buf0", "buf2 = buf1; del buf1  # reuse", "a.b.c",
    "buf0 = f.g((4, 10, ), (1,), -1.5, h(x, (0, 2)), [None], torch.float32, k=(1, 1), j=True, device='cuda:0')",
]  # fmt: skip
STRAYS = [
    *"()[]{},:;=.*@#'\"\\\t\f\n\0 -0é", "", "01", "1x", "if", "del", "None", "as", "import", "k=1", "\n ", "\n#",
    "\nelse:", "\n@", "\ntry: ", "\nmatch x:\n ", "'''", "\n# Original ATen: [aten.mm]\n", "\nreturn ",
]  # fmt: skip


def damaged(text, rng):
    tokens = re.findall(r"\w+|\W", text)
    at = rng.randrange(len(tokens))
    tokens[at : at + rng.randint(0, 2)] = [rng.choice(rng.choice([STRAYS, tokens]))]
    return "".join(tokens)


def outcome(source):
    return source.error, find_generated(source), is_cut_off(source)


def test_a_run_of_routine_statements_is_one_line():
    source = skim("# first\n" + "\n".join(ROUTINE) + "\n# second\nimport a\nif x:\n a = b\n # c\n\n del a\n return")
    found = [(each.line.number, each.line.text, each.line.comments) for each in descend(source.body)]
    assert found == [
        (2, "pass", ("# first",)), (9, "pass", ("# second",)), (10, "if x:", ()), (11, "pass", ()), (15, "return", ()),
    ]  # fmt: skip


def test_a_damaged_routine_statement_has_the_error_that_parsing_gives():
    rng = random.Random(0)
    for _ in range(ROUNDS):
        text = damaged(rng.choice(["", "if x:\n "]) + rng.choice(["\n", "\n "]).join(rng.choices(ROUTINE, k=2)), rng)
        assert skim(text).error == parse(text).error, text


def test_inductors_output_has_the_same_kernels_whole_damaged_or_cut_off(sample_rows):
    rng, texts = random.Random(0), [row["original_triton_code"] for row in sample_rows.values()]
    texts += [damaged(rng.choice(texts), rng) for _ in range(ROUNDS // 10)]
    texts += [text[: rng.randrange(len(text))] for text in texts[:50]]
    for text in texts:
        assert outcome(skim(text)) == outcome(parse(text)), text


@pytest.mark.parametrize(
    "text",
    [
        "import a\nk = async_compile.triton('k', 'code')\n",
        "import a\n# Original ATen: [aten.mm]\nimport b\n@triton.jit\ndef triton_poi_fused_0(): pass\n",
        "import a\n" + ".".join("x" * (limits.MAX_CHAIN + 2)) + "\n",
        "import a\n" + "#" * limits.MAX_TEXT,
    ],
    ids=["kernel", "comment", "chain", "size"],
)
def test_what_matters_is_not_taken_into_a_run(text):
    assert outcome(skim(text)) == outcome(parse(text)) != (None, {}, True)


def test_the_original_is_read_in_full_if_the_clean_column_is_broken(sample_rows):
    original = next(iter(sample_rows.values()))["original_triton_code"]
    assert triton_facts("((", original).steps == triton_facts(None, original).steps != ()
