"""A tree that is built without libcst's parser is the tree that libcst gives."""

import copy
import os
import random
import re
import subprocess
import sys

import libcst as cst
import pytest

from kernelindex.indexer.batches import extraction_pool
from kernelindex.indexer.syntax import clauses, descend, limits, nodes, parse
from kernelindex.indexer.syntax.building import build
from kernelindex.indexer.syntax.building.calls import call_statement
from kernelindex.indexer.syntax.caches import Cache
from kernelindex.indexer.syntax.clauses import PARSE_ERRORS, parse_clause
from kernelindex.indexer.syntax.nodes import canonical, walk
from kernelindex.runtime.pool import Call, Pool
from kernelindex.runtime.processes import child_environment

WORDS = [
    "x", "a", "a0", "a1", "tmp12", "_", "__", "é", "a·b", "match", "case", "type", "None", "print", "not", "await",
    "0", "1", "2", "16", "01", "00", "1_0", "0xe", "1j", "٣", "1.", ".5", "1.0", "1e5", "1e-05", "1e", "1.5.a0",
    "''", "'0'", '"a b"', "r'\\d'", "u'x'", "b'x'", "x'y'", "'''a\n'b'''", "'\\\n'", "'\0'", "'\ud800'", "'é'",
    "f'{a0}'", "f'{x!r:>{1}}'", 'f"{d[" x "]}"', 'f"{g("", x, "")}"',
]  # fmt: skip
FORMS = [
    "§ = §", "§ = §.§(§, §=§)", "§ §", "§§", "§.§", "§+§", "§ if § else §", "§if §else §", "§[§:§]", "§, § = (§,\n §)",
    "del §; assert §", "import §.§ as §", "from .§ import (§, §)", "def §(§, *§: § = §): pass", "class §(§): §",
    "§ § = §", "for § in §: §", "lambda §: -§ @ §", "§ # §", "§ \\\n + §", "{§: §, **§}", "global §",
    "match §:\n case §: pass", "match §:\n case [§, *§] | §(§=§) | {§: §}: pass",
    "def §[§](§, /, §, *, §=§, **§) -> §: §", "@§\nclass §[§: §](§, §=§, *§): §", "type §[§] = §", "raise § from §",
    "try: §\nexcept § as §: §\nelse: §\nfinally: §", "try: §\nexcept* § as §: §", "match §:\n case § as § if §: §",
    "[§ for § in § if § for § in §]", "{§: § for § in §}", "with § as §, §: §", "§: § = (§ := § < § and §)",
    "if §: §\nelif §: §\nelse: §", "while §: § += yield §", "assert §[§:§:§, §], §", "§ = f'{§}' + §",
]  # fmt: skip
# A grammar of what is built, and of a little more. `¶` is a statement's target, and a space is optional whitespace.
EXPRESSIONS = [
    "( § )", "( )", "( § , )", "( § , § )", "[ ]", "[ § ]", "[ § , § , ]", "{ }", "{ § : § }", "{ § : § , § : § , }",
    "§ . a", "§ ( )", "§ ( § , § , )", "§ ( § , k = § )", "§ ( * § , k = § , ** § )", "§ [ § ]", "§ [ § , § ]",
    "§ [ : ]", "§ [ § : , : § ]", "§ [ : : ]", "§ [ § : § : § , ... ]", "§  if  §  else  §", "not  §", "- §", "+ §",
    "~ §", "lambda : §", "lambda  a , b = § : §", "[ §  for  ¶  in  §  if  §  for  a , b  in  § ]", "§  and  §",
    "§  or  §", "§  in  §", "§  not  in  §", "§  is  §", "§  is  not  §",
    *(f"§ {op} §" for op in "+ - * / // % @ ** << >> & | ^ < > <= >= == !=".split()),  # noqa: SIM905
]  # fmt: skip
TARGETS = ["a", "a", "a . b", "a [ § ]", "a , b", "( a , b . c )", "a ,", "§"]
STATEMENTS = [
    "§", "§ , §", "¶ = §", "¶ = ¶ = § ,", "¶ : § = §", "a = § ; del  b", "return  §", "return  § , §", "assert  §",
    "assert  § , §", "raise  §", "if  § :", "elif  § :", "for  ¶  in  § :", "@ §", "class  A ( § , § ) :",
    "class  A ( § , ) :", "def  f ( ) :", "def  f ( a , b : § , c : § = § , d = § , ) -> § :",
    "def  f ( a , * b : § , ** c ) :", *(f"¶ {op}= §" for op in ("+", "-", "*", "/", "//", "&", "|")),
]  # fmt: skip
STRAYS = [*WORDS, *"()[]{},:;=.*@!#$\\'\"\t\n\f\r", "**", ":=", "->", "if", "in", "for", "lambda", "yield", "async"]


def outcome(parser):
    try:
        return repr(parser())
    except PARSE_ERRORS as error:
        return type(error)


def texts_like(form, count):
    rng, (first, *rest) = random.Random(form), form.split("§")
    for _ in range(count):
        yield first + "".join(rng.choice(WORDS if rng.random() < 1.5 / len(rest) else "xy") + part for part in rest)


def expanded(form, rng, depth):
    def replacement(found):
        choices = TARGETS if found[0] == "¶" else EXPRESSIONS if rng.random() < 0.2 * depth else ["x", "1", ".5", "'s'"]
        return expanded(rng.choice(choices), rng, depth - 1)

    return re.sub("[§¶]", replacement, form)


def random_line(rng):
    """A line from the grammar, with random whitespace, and often with a token left out, put in or replaced."""
    tokens = expanded(rng.choice(STATEMENTS), rng, 3).split(" ")
    if rng.random() < 0.4:
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.randint(0, 1)] = rng.choice([[], [rng.choice(STRAYS)], [rng.choice(tokens)]])
    text = ""
    for token in tokens:
        inside = sum(map(text.count, "([{")) > sum(map(text.count, ")]}")) or rng.random() < 0.02
        space = rng.choice(["", "", " ", "  ", *(["\n", " \n\n  "] if inside else [])]) if text else ""
        text += space + token if token else " " * (rng.random() < 0.95)
    return text


def is_built(text):
    """Return whether `text` is built without libcst, and check that the tree is libcst's."""
    if built := build(text):
        assert repr(parse_clause(text)) == repr(clauses._parse_with_libcst(text)), text
    return bool(built)


@pytest.mark.parametrize("form", FORMS)
def test_any_words_give_libcsts_tree_or_are_left_to_it(form):
    for text in texts_like(form, 60):
        is_built(text)


def share_built(seed):
    rng, count = random.Random(seed), int(os.environ.get("KERNELINDEX_FUZZ", "2000"))
    return sum(is_built(random_line(rng)) for _ in range(count)) / count


def test_so_does_any_line_of_the_grammar_with_any_whitespace_or_damage():
    assert share_built(0) > 0.25
    with extraction_pool(1, None) as pool:  # where nodes check less
        assert pool.call(Call(f"{__name__}:share_built", (1,))) > 0.25


def test_so_does_a_call_that_is_built_from_shared_parts():
    rng, built = random.Random(0), 0
    heads = ["f", "a.b", "y = f", "a.b = k[grid(4)]", "k[a,\n b]", "None = f", "del", "k[']']", "k[]"]
    parts = ["x", "x", "(4, 4)", "k=1", "*a", "**b", "'a, b'", "')'", "f(g(h(i(j, k))))", "{a: b, c: d}", "[[a], b]"]
    parts += ["lambda a, b: c", "a for a, b in c", "x)(y", "x) + f(y", "", "'", "x "]
    for _ in range(int(os.environ.get("KERNELINDEX_FUZZ", "2000"))):
        between = rng.choice([", ", ", ", ",", ",\n  ", " , ", " "])
        inside = between.join(rng.choices(parts[: rng.choice([4, 99])], k=rng.randint(0, 4)))
        text = f"{rng.choice(heads)}({rng.choice(['', ' ', chr(10)])}{inside}{rng.choice(['', '', between])})"
        is_built(text)
        built += bool(call_statement(text))
    assert built > 300


@pytest.mark.parametrize(
    "text", ["x = .5.y(z)", "x = 1if z else 1", "x = y if'y' in z else 1", "a\n+b", " a", "a ", ""]
)
def test_unusual_spellings_are_left_to_libcst(text):
    assert not build(text)


def test_a_line_past_a_limit_is_not_built():
    assert not build("(" * (limits.MAX_NESTING + 1) + ")" * (limits.MAX_NESTING + 1))
    assert not build("+".join("x" * (limits.MAX_CHAIN + 2)))
    assert not build("f(" + "(" * limits.MAX_NESTING + ")" * (limits.MAX_NESTING + 1))
    assert not build("f(" + "x, " * limits.MAX_TOKENS + ")")
    assert not limits.exceeded("+".join(["1.5e-5"] * limits.MAX_NESTING))  # so a line of few tokens needs no check


def trees(texts):
    return [outcome(lambda text=text: cst.parse_statement(f"{text}\n")) for text in texts]


def test_unfrozen_nodes_give_the_same_trees_and_errors():
    texts = ["b'x' 'y'", *(text for form in FORMS for text in texts_like(form, 5))]
    with Pool(1, "kernelindex.indexer.syntax.unfreezing:unfreeze_nodes") as unfrozen, Pool(1) as plain:
        assert unfrozen.call(call := Call(f"{__name__}:trees", (texts,))) == plain.call(call)


def copied_code(text):
    tree = cst.parse_statement(text)
    return [cst.Module([each]).code for each in (copy.deepcopy(tree), tree.deep_clone(), tree)]


def test_unfrozen_nodes_can_be_copied():
    text = "f(a , b,\n  c.d,[(e)], k = 1)\n"
    with extraction_pool(1, None) as pool:
        assert pool.call(Call(f"{__name__}:copied_code", (text,))) == [text] * 3


def is_frozen():
    return cst.Name.__dataclass_params__.frozen


def test_the_indexers_workers_and_lint_unfreeze_nodes_before_anything_imports_libcst():
    with extraction_pool(1, None) as pool:
        assert not pool.call(Call(f"{__name__}:is_frozen"))
    script = "import kernelindex.cli.main, kernelindex.cli.lint, sys; sys.exit('libcst' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], env=child_environment()).returncode == 0


def test_the_listed_children_of_common_nodes_are_those_of_their_fields():
    statements = cst.parse_statement("a = b, c = f(x.y + 1, [*z, (1, 2)], k=v, **w); a[i, 1:, -j::2]; a < b").body
    found = [node for statement in statements for node in walk(statement)]
    assert set(map(type, found)) >= nodes._CHILDREN.keys()
    assert all(set(nodes.children(node)) == set(nodes._any_children(node)) for node in found)


@pytest.mark.parametrize(("text", "line"), [("f(\nx)", 0), ("y = f(\nx)", 0), ("y[\ni] = f(\nx)", 1)])
def test_a_call_has_the_line_of_the_name_before_it(text, line):
    statement = cst.parse_statement(text).body[0]
    assert nodes.line_offset(statement, text, statement.value) == line
    assert nodes.line_offset(statement, text, statement.value.args[0].value) == line + 1


def test_the_samples_lines_are_libcsts_and_nearly_all_are_built(sample_rows):
    columns = ("python_code", "triton_code", "original_triton_code")
    texts = [row[column] for row in list(sample_rows.values())[::4] for column in columns]
    lines = {each.line.text for text in texts for each in descend(parse(text).body) if "import" not in each.line.text}
    assert sum(map(is_built, lines)) > 0.95 * len(lines)


def test_no_node_stands_twice_in_a_statement():
    """The tracer tells the places in a line apart by their nodes."""
    nodes = walk(parse_clause("x + x + x[...] + x[...]").simple[0])
    assert len(set(map(id, nodes))) == len(nodes) == 19
    nodes = walk(parse_clause("x = x[x](x, x, (1, 1), (1, 1), x)").simple[0])
    assert len(set(map(id, nodes))) == len(nodes)


def test_a_lazy_parse_gives_the_same_statements(sample_rows):
    def outline(source):
        return [(each.keyword, each.line, len(each.body), canonical(each.node)) for each in descend(source.body)]

    for text in (next(iter(sample_rows.values()))["triton_code"], "match x:\n case 1: a; b\n case _:\n  match = 1"):
        assert outline(parse(text, lazily=True)) == outline(parse(text))
    [broken] = parse("x = = 1", lazily=True).body
    assert type(broken.node) is cst.Pass
    [broken] = parse("def f(,):\n x", lazily=True).body
    assert (broken.name, type(broken.node), len(broken.body)) == ("f", cst.FunctionDef, 1)


@pytest.mark.parametrize("header", ["def a·b(x):", "async def \\\n a·b [T]():", "class a·b:", "class  a·b(B):"])
def test_a_definitions_name_is_libcsts(header):
    [statement] = parse(f"{header} pass").body
    assert statement.name == statement.node.name.value == "a·b"


def test_a_cache_gives_its_functions_results_and_keeps_to_its_size():
    cache = Cache(len, 3)
    assert [cache["x" * (n % 7)] for n in range(20)] == [n % 7 for n in range(20)]
    assert cache["x" * 1_000] == 1_000
    assert len(cache) <= 3 and "x" * 1_000 not in cache
