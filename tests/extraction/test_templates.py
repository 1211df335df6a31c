"""A tree that is copied from its shape's is the tree that libcst gives."""

import copy
import random
import re
import subprocess
import sys

import libcst as cst
import pytest

from kernelindex.indexer.batches import extraction_pool
from kernelindex.indexer.syntax import check, descend, limits, nodes, parse, templates
from kernelindex.indexer.syntax.caches import Cache
from kernelindex.indexer.syntax.nodes import canonical, walk
from kernelindex.indexer.syntax.templates import PARSE_ERRORS, parse_statement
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


def outcome(parser):
    try:
        return repr(parser())
    except PARSE_ERRORS as error:
        return type(error)


def texts_like(form, count):
    rng, (first, *rest) = random.Random(form), form.split("§")
    for _ in range(count):
        yield first + "".join(rng.choice(WORDS if rng.random() < 1.5 / len(rest) else "xy") + part for part in rest)


@pytest.mark.parametrize("form", FORMS)
def test_any_words_give_libcsts_tree_or_its_error(form):
    for text in texts_like(form, 60):
        ours = {outcome(lambda text=text: parse_statement("", text, "\n")) for _ in range(2)}  # then by its template
        assert ours == {outcome(lambda text=text: cst.parse_statement(f"{text}\n"))}, text


@pytest.mark.parametrize("form", [form for form in FORMS if form not in ("§§", "§ # §")])
def test_a_first_statement_whose_words_are_all_alike_is_a_template_for_any(form):
    """Only their order then tells which leaf is which word."""
    templates._shapes.clear()
    numbers = iter(range(100))
    alike, distinct = form.replace("§", "x"), re.sub("(?<!{)§|§(?!})", lambda _: f"x{next(numbers)}", form)
    distinct = distinct.replace("§", "x")
    if not isinstance(outcome(lambda: parse_statement("", alike, "\n")), type):
        assert templates.has_template("", distinct, "\n")
        assert parse_statement("", distinct, "\n").deep_equals(cst.parse_statement(f"{distinct}\n"))


@pytest.mark.parametrize("form", ["x = .5.y(§)", "x = 1if § else 1", "x = y if'y' in § else 1"])
def test_a_word_that_holds_several_tokens_is_not_taken_for_the_next_word(form):
    for word in ("y", "z", "1", "2", "'y'", "'z'"):
        text = form.replace("§", word)
        assert parse_statement("", text, "\n").deep_equals(cst.parse_statement(f"{text}\n"))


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
    statements = cst.parse_statement("a = b, c = f(x.y + 1, [*z, (1, 2)], k=v, **w); a[i, 1:]").body
    found = [node for statement in statements for node in walk(statement)]
    assert set(map(type, found)) >= nodes._CHILDREN.keys()
    assert all(set(nodes.children(node)) == set(nodes._any_children(node)) for node in found)


@pytest.mark.parametrize(("text", "line"), [("f(\nx)", 0), ("y = f(\nx)", 0), ("y[\ni] = f(\nx)", 1)])
def test_a_call_has_the_line_of_the_name_before_it(text, line):
    statement = cst.parse_statement(text).body[0]
    assert nodes.line_offset(statement, text, statement.value) == line
    assert nodes.line_offset(statement, text, statement.value.args[0].value) == line + 1


def test_the_samples_statements_are_libcsts(sample_rows):
    for row in list(sample_rows.values())[::4]:
        for column in ("python_code", "triton_code", "original_triton_code"):
            for text in {s.line.text for s in descend(parse(row[column]).body) if not s.keyword}:
                assert parse_statement("", text, "\n").deep_equals(cst.parse_statement(f"{text}\n")), text


def test_lines_of_one_shape_cost_one_parse(monkeypatch):
    parsed, real = [], cst.parse_statement
    monkeypatch.setattr(cst, "parse_statement", lambda text: parsed.append(text) or real(text))
    templates._shapes.clear()
    lines = [f"buf{n} = f{n}(({n}, {n}.5), kind='{n}')" for n in range(50)]
    assert [cst.Module([parse_statement("", line, "\n")]).code for line in lines] == [f"{line}\n" for line in lines]
    assert len(parsed) == 1


def test_a_plain_return_is_one_that_libcst_accepts():
    rng, pieces, plain = random.Random(0), ["x", "x", "16", "(", "(", ")", ")", ", ", ", ", ", "], 0
    for _ in range(20_000):
        inner = "".join(rng.choice(pieces if rng.random() < 0.9 else WORDS) for _ in range(rng.randint(0, 8)))
        if templates.is_plain_return(text := f"return ({inner})"):
            plain += 1
            assert type(cst.parse_statement(f"{text}\n").body[0]) is cst.Return
    assert plain > 1_000
    assert templates.is_plain_return("return (buf1, reinterpret_tensor(buf0, (4, ), (1, ), 0), )")
    assert not templates.is_plain_return(f"return {'(' * 101}{')' * 101}")


@pytest.mark.parametrize("word", ["x", "1", "1.5e-5", "r'('"])
@pytest.mark.parametrize("joint", ["+", " ", "()+"])
def test_the_longest_line_that_can_have_a_template_is_within_the_limits(word, joint):
    lines = (joint.join([word] * count) for count in range(limits.LONGEST_CACHED, 0, -1))
    assert not limits.exceeded(next(line for line in lines if templates._shape("", line, "\n")[0]))


def test_no_node_stands_twice_in_a_statement():
    """The tracer tells the places in a line apart by their nodes."""
    for _ in range(2):
        nodes = list(walk(parse_statement("", "x + x + x[...] + x[...]", "\n").body[0]))
        assert len(set(map(id, nodes))) == len(nodes) == 19


def test_a_lazy_parse_gives_the_same_statements(sample_rows):
    def outline(source):
        return [(each.keyword, each.line, len(each.body), canonical(each.node)) for each in descend(source.body)]

    for text in (next(iter(sample_rows.values()))["triton_code"], "match x:\n case 1: a; b\n case _:\n  match = 1"):
        assert outline(parse(text, lazily=True)) == outline(parse(text))
        assert outline(check(text)) == outline(parse(text))
    [broken] = parse("x = = 1", lazily=True).body
    assert type(broken.node) is cst.Pass
    [broken] = parse("def f(,):\n x", lazily=True).body
    assert (broken.name, type(broken.node), len(broken.body)) == ("f", cst.FunctionDef, 1)


@pytest.mark.parametrize("header", ["def a·b(x):", "async def \\\n a·b [T]():", "class a·b:", "class  a·b(B):"])
def test_a_definitions_name_is_libcsts(header):
    [statement] = parse(f"{header} pass").body
    assert statement.name == statement.node.name.value == "a·b"


def test_a_cache_gives_its_functions_results_and_keeps_to_its_size():
    cache = Cache(str, 3)
    assert [cache[n % 7] for n in range(20)] == [str(n % 7) for n in range(20)]
    assert len(cache) <= 3
