"""Fuzzes the line parser, with libcst's parse of the whole text as the oracle."""

import ast
import re
import warnings

import libcst as cst
from fuzz_tools import fuzz
from hypothesis import given
from hypothesis import strategies as st

from kernelindex.indexer.syntax import descend, parse
from kernelindex.indexer.syntax.clauses import PARSE_ERRORS
from kernelindex.indexer.syntax.lines import STRING, normalise
from kernelindex.indexer.syntax.nodes import canonical

LINES = [
    "x = 1", "f(a,\n b)", "x = [1,  # )\n2]", "pass", "a; b;", "return x", "import a", "match = 1", "match(x)",
    "match[x]: int", "case = 2", "s = '#'", 's = """a\n b\n"""', "x = f'{a!r:>{b}}'", "x = 1 + \\\n 2", "lambda: 0",
    "type X = int", "x = {1:\n2}", "print(x, \\\n y)", "x = 'a\\\nb'", "# c", "", "...", "from a import (b,\nc)",
    "x = (a\nif b\nelse c)", "from a \\\nimport b", "async with a: b", "if a: b", "class A: pass", "é = 1",
]  # fmt: skip
BLOCKS = [
    ["if a:"], ["if a:", "elif b:", "else:"], ["for i in x:", "else:"], ["while a:"], ["with (a as b,\n c):"],
    ["try:", "except E:", "else:", "finally:"], ["try:", "except* E:"], ["try:", "except E:", "except:"],
    ["try:", "finally:"], ["def f(a):"], ["async def f():"], ["class A(B):"], ["if x[1:]:"], ["if lambda: 0:"],
]  # fmt: skip
SPLINTERS = [
    *"()[]{}'\"#\\:;,@*=. \t\n\r\f\v\0\x1c\x85\xa0\u2028\u3000\ufeff", "'''", "\\\n", "\n ", "f'", "{'", "async ",
    "else: a\n", "finally: a\n", "except: a\n", "except* E: a\n", "case 1: a\n", "match ", "@d\n", "        ", "if",
]  # fmt: skip


@st.composite
def blocks(draw, margin="", depth=0):
    text = ""
    for _ in range(draw(st.integers(1, 3))):
        inner = margin + draw(st.sampled_from([" ", "    ", "\t"]))
        kind = draw(st.integers(0, 5 if depth < 2 else 0))
        if kind == 5:
            text += f"{margin}match x:\n{inner}case [a]:\n{draw(blocks(inner + ' ', 2))}{inner}case _: b\n"
        elif kind == 4:
            text += f"{margin}@d(1)\n{margin}def f():\n{draw(blocks(inner, 2))}"
        elif kind == 3:
            for header in draw(st.sampled_from(BLOCKS)):
                text += f"{margin}{header}\n{draw(blocks(inner, depth + 1))}"
        else:
            text += f"{margin}{draw(st.sampled_from(LINES))}\n"
    return text


@st.composite
def programs(draw):
    """A program, often with a few characters cut out or put in."""
    text = draw(blocks())
    for _ in range(draw(st.integers(0, 2))):
        starts = [0, *(at + 1 for at, character in enumerate(text) if character == "\n")]
        at = draw(st.integers(0, len(text)) | st.sampled_from(starts))
        text = text[:at] + draw(st.sampled_from(["", *SPLINTERS])) + text[at + draw(st.sampled_from([0, 0, 1, 3])) :]
    return text


def libcst_tree(text):
    try:
        return cst.parse_module(text)
    except PARSE_ERRORS:
        return None


def python_accepts(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(ast.parse(text))
    except (SyntaxError, ValueError):
        return False


def outline(node, depth=0):
    """Yield the depth and tokens of each decorator, clause and simple statement in a libcst tree."""
    if isinstance(node, cst.Module | cst.SimpleStatementLine | cst.BaseSuite):
        for child in node.body:
            yield from outline(child, depth)
        return
    yield from ((depth, canonical(each.decorator)) for each in getattr(node, "decorators", ()))
    yield depth, canonical(node)
    for child in getattr(node, "cases", None) or ([node.body] if hasattr(node, "body") else []):
        yield from outline(child, depth + 1)
    for clause in [*getattr(node, "handlers", ()), getattr(node, "orelse", None), getattr(node, "finalbody", None)]:
        yield from outline(clause, depth) if clause else ()


def our_outline(body, depth=0):
    for statement in body:
        yield from ((depth, canonical(each.node)) for each in (*statement.decorators, statement))
        yield from our_outline(statement.body, depth + 1)


def without_try_kind(lines):
    """A `try:` line does not show whether `except*` follows."""
    return [(depth, [token.replace("<TryStar", "<Try") for token in tokens]) for depth, tokens in lines]


def check(text):
    """Where libcst and Python disagree on whether the text is valid, either answer is right.

    So is either for a line that holds only a backslash, where each of the two has quirks of its own.
    """
    source = parse(text)
    tree = libcst_tree(normalise(text))
    if (tree is not None) == python_accepts(normalise(text)) and not re.search(r"(?m)^\s*\\$", normalise(text)):
        assert (source.error is None) == (tree is not None), source.error
    if tree is not None and source.error is None:
        assert without_try_kind(our_outline(source.body)) == without_try_kind(outline(tree))
    lines = normalise(text).split("\n")
    assert all(each.line.text.split("\n")[0].strip() in lines[each.line.number - 1] for each in descend(source.body))


@fuzz
@given(programs())
def test_a_program_has_libcsts_statements_or_is_refused_as_libcst_refuses_it(text):
    check(text)


@fuzz
@given(st.lists(st.sampled_from([*SPLINTERS, *LINES[:8], "if a:", "try:", "\n", "\n"]), max_size=8).map("".join))
def test_so_has_any_string_of_fragments(text):
    check(text)


@fuzz
@given(st.lists(st.sampled_from(["'", "'''", "\\", "a", "\n"]), max_size=12).map("".join), st.sampled_from("'\""))
def test_a_long_string_ends_at_its_first_three_quotes_that_are_not_escaped(rest, quote):
    text = f"'''{rest}".replace("'", quote)
    plain = re.match(rf"{quote * 3}(?:\\.|[^\\])*?{quote * 3}", text, re.DOTALL)
    ours = re.match(STRING, text, re.DOTALL)
    assert (ours and ours[0]) == (plain and plain[0])
