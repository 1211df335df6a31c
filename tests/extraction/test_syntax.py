"""The line-wise parser, with Python's own `ast` as the oracle."""

import ast
import random
import warnings

import pytest

from kernelindex.indexer.kernels import triton_facts
from kernelindex.indexer.modules import module_facts
from kernelindex.indexer.syntax import descend, parse
from kernelindex.indexer.syntax.limits import MAX_CHAIN, MAX_NESTING, MAX_TEXT, MAX_TOKENS

ATOMS = ["x", "1", "2.5e3", "match", "case", "é", "'#('", '"\'"', r"'\''", '"""a\n  if (:\n"""', "f'{x!r:>{y}}'", "b''"]
FORMS = ["(§ +\n §)", "f(§,  # it's ) :\n\n k=§)", "[§ for i in §]", "{§:\n§}", "x[§:§]", "(lambda a: §)", "(-§).y"]
SIMPLE = [
    "x = §",
    "x += §; y = §",
    "x: int = §",
    "assert §, \\\n  §",
    "return §",
    "import a.b as c",
    "§",
    "case[§]: int",
]
COMPOUND = [
    ["if §:"], ["if §:", "elif §:", "else:"], ["for i in §:", "else:"], ["while §:"], ["with § as y:"],
    ["try:", "except E as e:", "except:", "else:", "finally:"], ["try:", "except* E:"], ["try:", "finally:"],
    ["def f(a, *b, c=§) -> §:"], ["async def f():"], ["class C(§):"], ["@§", "@d", "def f():"],
]  # fmt: skip
CLAUSES_WITHOUT_A_NODE = ("else", "finally", "case")


def filled(rng, template, depth=0):
    first, *rest = template.split("§")
    return first + "".join(
        (filled(rng, rng.choice(FORMS), depth + 1) if rng.random() < 0.4 / (depth + 1) else rng.choice(ATOMS)) + part
        for part in rest
    )


def clause(rng, header, margin, step):
    if header.startswith("@"):
        return f"{margin}{header}\n"
    if rng.random() < 0.3:
        return f"{margin}{header} {filled(rng, rng.choice(SIMPLE))}\n"
    return f"{margin}{header}{rng.choice(['', ' ', '  # why:'])}\n{block(rng, margin + step, step)}"


def block(rng, margin, step):
    text = ""
    for _ in range(rng.randint(1, 3)):
        text += rng.choice(["", "", "\n", "   \n", " # a stray ' and (\\\n", "\f\n"])
        draw = rng.random() * (1 + len(margin) / len(step))
        if draw < 0.15:
            text += f"{margin}match x:\n"
            text += "".join(clause(rng, case, margin + step, step) for case in ("case [a]:", "case {1: b}:", "case _:"))
        elif draw < 0.7:
            text += "".join(clause(rng, filled(rng, header), margin, step) for header in rng.choice(COMPOUND))
        else:
            text += f"{margin}{filled(rng, rng.choice(SIMPLE))}\n"
    return text


def program(seed):
    rng = random.Random(seed)
    while True:
        text = block(rng, "", rng.choice([" ", "    ", "\t"]))
        if tree(text):
            return text


def tree(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


def mutated(rng, text):
    at = rng.randrange(len(text))
    inserted = (
        text[:at] + rng.choice(["(", ")", "'", '"""', "\n", " ", ":", "\\", "#", "\0", ",", "*", "@"]) + text[at:]
    )
    return rng.choice([text[:at], text[at:], text[:at] + text[at + rng.randint(1, 9) :], inserted])


def assert_same_statements(text):
    source = parse(text)
    assert source.error is None, text
    ours = [s for s in descend(source.body) if s.keyword not in CLAUSES_WITHOUT_A_NODE]
    theirs = sorted(node.lineno for node in ast.walk(tree(text)) if isinstance(node, ast.stmt | ast.ExceptHandler))
    assert len(ours) == len(theirs), text
    for statement, line in zip(ours, theirs, strict=True):  # statements after `;` or `:` share their logical line
        first = statement.line.number
        shares = not statement.keyword and (";" in statement.line.text or ":" in statement.line.text)
        assert first <= line <= first + (statement.line.text.count("\n") if shares else 0), text


def test_valid_code_has_pythons_statements_and_lines():
    for seed in range(200):
        assert_same_statements(program(seed))


@pytest.mark.parametrize("column", ["python_code", "triton_code", "original_triton_code"])
def test_the_sample_has_pythons_statements_and_lines(sample_rows, column):
    for row in sample_rows.values():
        assert_same_statements(row[column])


def test_damaged_code_is_refused_when_python_refuses_it():
    rng = random.Random(0)
    texts = [mutated(rng, program(seed)) for seed in range(500)]
    assert [text for text in texts if tree(text) and parse(text).error] == []
    broken = [text for text in texts if not tree(text)]
    # libcst lets a few things through that Python does not, such as a NUL in a comment.
    assert sum(parse(text).error is not None for text in broken) >= 0.9 * len(broken) > 100


def test_damaged_rows_never_raise_and_keep_their_entry_point(sample_rows):
    rng = random.Random(1)
    for name, row in [*sample_rows.items()] * 8:
        assert module_facts(mutated(rng, row["python_code"]), name).entry_point == name
        facts = triton_facts(mutated(rng, row["triton_code"]), mutated(rng, row["original_triton_code"]))
        assert facts.problems or facts.counts.n_kernels is not None


def test_any_valid_code_is_traced():
    for seed in range(200):
        assert module_facts(program(seed), "Absent").problem.reason == "it defines no class Absent"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("    ", "\t"),
        lambda text: text.rstrip(),
    ],
    ids=["bom", "crlf", "cr", "tabs", "no last line end"],
)
def test_how_a_file_is_saved_changes_nothing(sample_rows, saved):
    for name, row in sample_rows.items():
        assert module_facts(saved(row["python_code"]), name) == module_facts(row["python_code"], name)
        columns = row["triton_code"], row["original_triton_code"]
        facts = triton_facts(*map(saved, columns))
        kernels = tuple(kernel._replace(code=kernel.code.expandtabs(4)) for kernel in facts.kernels)
        assert facts._replace(kernels=kernels) == triton_facts(*columns)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("x = = 1\n", "line 1: invalid syntax"),
        ("x = 1\ny = 'a\n", "line 2: a string is never closed"),
        ("x = f(1,\n", "line 1: a bracket is never closed"),
        ("if x:\ny = 1\n", "line 1: expected an indented block after 'if'"),
        ("x = 1\n  y = 1\n", "line 2: unexpected indentation"),
        ("if x:\n\u00a0y = 1\n", "line 1: expected an indented block after 'if'"),
        ("x = 1\u2028\n", "line 1: invalid syntax"),
        ("if x:\n\ty = 1\n        z = 1\n", "line 3: its indentation depends on the width of a tab"),
        ("if x:\n    if y:\n\tz = 1\n", "line 3: its indentation depends on the width of a tab"),
        ("else: pass\n", "line 1: 'else' is out of place"),
        ("try: pass\n", "line 2: 'try' is not completed"),
        ("if x: \\\n\n\\\n y = 1\n", None),
        ("match x:\n y = 1\n", "line 2: invalid syntax"),
        ("match x:\n case 1: y = 1\n", None),
    ],
)
def test_a_broken_line_is_named_and_the_next_is_read(text, error):
    source = parse(text + "import last\n")
    assert (source.error, source.body[-1].line.text) == (error, "import last")


def test_a_byte_order_mark_is_refused_after_the_first_line():
    assert parse("\ufeffx = 1\n\ufeffy = 2\n").error == "line 2: a byte-order mark stands inside the text"


def test_a_text_that_ends_after_a_backslash_is_cut_off():
    assert parse("x = 1 \\\n").error == "line 1: the text ends after a backslash"


def module(expression):
    return f"import torch\nclass M(torch.nn.Module):\n def forward(self, x):\n  y = {expression}\n  return x.exp()\n"


def kernel(expression):
    return f"import triton\n@triton.jit\ndef k(p):\n x = tl.load(p)\n y = {expression}\n tl.store(p, y)\n"


@pytest.mark.parametrize(
    ("expression", "op", "count"),
    [
        (" + ".join(["x"] * 500), "add", 499),
        ("(" + " +\n".join(["x"] * 500) + ")", "add", 499),
        ("x" + ".abs()" * 500, "abs", 500),
        (" + ".join(["x"] * MAX_CHAIN), "add", MAX_CHAIN - 1),
        ("(-" * MAX_NESTING + "x" + ")" * MAX_NESTING, "neg", MAX_NESTING),
    ],
    ids=["sum", "sum over lines", "calls", "longest sum", "deepest brackets"],
)
def test_long_chains_are_read(expression, op, count):
    facts = module_facts(module(expression))
    assert facts.problem is None
    assert [use.op for use in facts.ops] == [op] * count + ["exp"]
    triton = triton_facts(kernel(expression))
    assert (triton.problems, triton.kernels[0].n_statements) == ((), 3)


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        (" + ".join(["x"] * 8_000), "a chain of operations is past the limit of 2,500"),
        ("x" + ".abs()" * 8_000, "a chain of operations is past the limit of 2,500"),
        ("lambda a, b: " * 4_000 + "x", "a chain of operations is past the limit of 2,500"),
        ("(" * (MAX_NESTING + 1) + "x" + ")" * (MAX_NESTING + 1), "brackets are nested past the limit of 100"),
        ("x," * MAX_TOKENS, "the statement is past the limit of 50,000 tokens"),
    ],
    ids=["sum", "calls", "lambdas", "brackets", "tokens"],
)
def test_a_statement_past_a_limit_is_refused_and_the_rest_is_read(expression, reason):
    facts = module_facts(module(expression))
    assert facts.problem.reason == f"line 4: {reason}"
    assert [(use.op, use.line) for use in facts.ops] == [("exp", 5)]
    triton = triton_facts(kernel(expression))
    assert [problem.reason for problem in triton.problems] == [f"line 5: {reason}"]
    assert (triton.counts.n_kernels, triton.kernels[0].n_stores) == (None, 1)


def test_blocks_past_the_limit_are_refused_and_the_rest_is_read():
    source = parse("".join(f"{' ' * depth}if x:\n" for depth in range(1_000)) + "import last\n")
    assert source.error == "line 101: blocks are nested past the limit of 100"
    assert source.body[-1].line.text == "import last"


def test_a_text_past_the_limit_is_refused():
    assert parse("#" * MAX_TEXT).error is None
    assert parse("#" * (MAX_TEXT + 1)) == ([], "2,000,001 characters are past the limit of 2,000,000")


def test_tracing_stops_at_the_step_limit():
    doubling = "".join(f"def f{n}(x): return f{n + 1}(f{n + 1}(x))\n" for n in range(30))
    facts = module_facts(doubling + module("f0(x.abs())"))
    assert facts.problem.reason == "following its calls is past the limit of 200,000 steps"
    assert "abs" in [use.op for use in facts.ops]
