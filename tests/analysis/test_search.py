import json
import random

import pytest
from ast_grep_py import SgRoot

from kernelindex.analysis.shapes import searching
from kernelindex.analysis.shapes.pattern import checked
from kernelindex.api import Index, KernelIndexError

PROGRAM = """import triton
import triton.language as tl

@triton.jit
def shifted(x, m):
    return tl.exp(x - m)

@triton.jit
def softmax(p):
    x = tl.load(p)  # tl.exp(a - b)
    tl.store(p, shifted(x, 1) + tl.
        exp(x -
            x))

def run(x):
    "tl.exp(c - d)"
    softmax[(triton.cdiv(4, 2),)](x)
    x = -x
"""
DUMP = f"k = async_compile.triton('softmax', '''\n{PROGRAM.partition('def run')[0]}''')\n"


@pytest.fixture(scope="module")
def index(make_index):
    module = "import torch\r\nclass Model(torch.nn.Module):\r\n    def forward(self, x):\r\n        return x - x\r\n"
    rows = [{"uuid": 1, "triton_code": PROGRAM, "python_code": module}, {"uuid": 2, "original_triton_code": DUMP}]
    return Index(make_index(rows))


def test_a_match_has_its_entry_kernel_line_and_bindings(index):
    found = index.search("tl.exp($A - $B)", where="uuid = 1").dicts()
    assert [(row["entry_id"], row["kernel_name"], row["line"], json.loads(row["bindings"])) for row in found] == [
        ("rows:1", "shifted", 6, {"A": "x", "B": "m"}),
        ("rows:1", "softmax", 11, {"A": "x", "B": "x"}),
    ]


def test_a_kernel_in_a_string_is_searched(index):
    [row] = index.search("tl.load($P)", where="uuid = 2")
    assert (row["field"], row["kernel_name"]) == ("original_triton_code", "k")
    assert row["match"] in DUMP.splitlines()[row["line"] - 1]


@pytest.mark.parametrize(
    ("pattern", "scope", "lines"),
    [
        ("$A - $A", "all", [4, 12]),
        ("$A - $A", "modules", [4]),
        ("$A - $A", "kernels", [12]),
        ("$A - $A", "host", []),
        ("triton.cdiv($$$)", "host", [17]),
        ("$X=-$Y", "host", [18]),
        ("triton.cdiv($$$)", "kernels", []),
        ("def $F($_): $$$", "all", [9, 15]),
        ("@triton.jit", "kernels", [4, 8]),
        ("@triton.jit", "host", []),
    ],
)
def test_scopes(index, pattern, scope, lines):
    assert [row["line"] for row in index.search(pattern, scope=scope, where="uuid = 1")] == lines


@pytest.mark.parametrize(
    "pattern", ["", "tl.exp(", "tl.exp($A -)", "a\nb", "f($a)", "$A", "$$$", "f(x)  # y", "x = = 1", "f($$$, $A)"]
)
def test_a_bad_pattern_is_refused(index, pattern):
    with pytest.raises(KernelIndexError, match=r"pattern|metavariable"):
        index.search(pattern)


def test_cutting_texts_into_lines_loses_no_match(make_index, sample_rows, monkeypatch):
    """The oracle is ast-grep on each whole text."""
    statements = [
        "x = f(1)",
        "y = f(\n  f(2),  # ) f(9)\n  '(', \"#\")",
        "s = '''f(3) ' \n) '''; f(4)",
        "z = 1 + \\\n  f(5)",
        "if f(6):\n    pass\nelif f(7):\n    f(8)\nelse: f(0)",
        "try:\n    f(1)\nexcept f(2):\n    pass",
        "# f(1) (",
        "@f(1)\ndef g(a=f(2)):\n    for i in f(3):\n\n# c\n        if i: f(i)",
        "t = f'{f(1)} é'",
        "",
        "a1 = a1 + a12 + 0x1F + 1e-5",
        "a1 + a1, a2 + a2, a3 + a4, a10 + a10",
        "a7 = a8 + a7 + {1: f'{3}é'}[1] + 1",
        "a2 = a2 + 1 + 10 + '\\x41'",
        'w = """a"\nb + 1\n"""',
        "u = '\\'' + f(1)",
        "match f(1):\n    case 1 if f(2):\n        f(3)",
        "n = 1.e5 + x.e5 + 1e-05 + rb'+' + r + f'{b!r:>{w}}' + '\\N{DASH}' + \"\" + \"(\"",
        "print(v1 + v2, type + match, 2 + 1)",
        "class C:\n\t@f(\n1)\n\t@g\n\tasync def h(self):\n\t\tif a: return [i\n\t\tfor i in b]\n\t\telse: x\n\tk = 1",
        'def d():\n    """a\nif x"""\n    if b: c',
        "def k():\n  try:\n    for i in a: b\n    else: c\n  finally:\n    with a as b:\n      pass\n  d",
        "v = " + "[" * 14 + "f(1)" + "]" * 14,
    ]
    draw = random.Random(0)
    texts = ["import torch\n" + "\n".join(draw.choices(statements, k=6)) for _ in range(40)]
    texts += texts[:3] + [row["triton_code"] for row in list(sample_rows.values())[:4]]
    index = Index(make_index([{"uuid": number, "python_code": text} for number, text in enumerate(texts)]))
    monkeypatch.setattr(searching, "_BATCH", 500)
    for pattern, workers in [
        ("f($$$)", 2),
        ("$A + $B", 1),
        ("$_ = $_", 1),
        ("$A + 1", 1),
        ("$A + $A", 1),
        ("a1 + $B", 1),
        ("if $C: $$$", 1),
        ("for $I in $R: $$$", 1),
        ("$A.$B", 1),
        ("v1 + $B", 1),
        ("def $F($$$): $$$", 1),
        ("@$D\ndef $F($$$): $$$", 1),
        ("try: $$$\nfinally: $$$", 1),
        ("with $A: $$$", 1),
        ("for $I in $R: $$$BODY", 1),
        ("class C: $$$", 1),
    ]:
        expected = [
            (f"rows:{number}", node.range().start.line + 1, node.text().strip())
            for number, text in enumerate(texts)
            for node in SgRoot(text, "python").root().find_all(any=checked(pattern).rules)
        ]
        found = index.search(pattern, scope="modules", workers=workers)
        assert expected and sorted((row["entry_id"], row["line"], row["match"].strip()) for row in found) == sorted(
            expected
        )


def test_the_command(program, sample_db):
    done = program("search", "tl.sum($X, $AXIS)", "--db", sample_db, "--op", "mean", "-f", "json", "--limit", "1")
    [row] = json.loads(done.stdout)
    assert done.returncode == 0 and row["match"] == f"tl.sum({row['bindings']['X']}, 1)"
    assert "0 matches" in program("search", "absent($A)", "--db", sample_db).stderr
    assert program("search", "f($A)", "--db", sample_db, "--source", "absent").returncode == 2


@pytest.fixture(scope="module")
def found_in(make_index):
    """Return a function that searches one of the short texts of the tests below."""
    texts = [code for _, code, _ in SPELLINGS] + list(OTHERS.values())
    index = Index(make_index([{"uuid": number, "python_code": text} for number, text in enumerate(texts)]))
    return lambda pattern, code: index.search(pattern, where=f"uuid = {texts.index(code)}").dicts()


SPELLINGS = [
    ("f($$$, k=$V, $$$)", "f(a, k=1), f(k=2, b=0), f(a)", ["f(a, k=1)", "f(k=2, b=0)"]),
    ("f(g($A, $$$B), $$$C)", "f(g(1)), f(g(1, 2), 3), f(g())", ["f(g(1))", "f(g(1, 2), 3)"]),
    ("($A, $$$)", "x = (1), (1, 2)", ["(1, 2)"]),
    ("f($A,)", "f(1), f(2,), f(1, 2)", ["f(1)", "f(2,)"]),
    ("f($A, $B)", "é = f('é',  # é\n  2) + f('#', 3)", ["f('é',  # é\n  2)", "f('#', 3)"]),
    ('f("é", k="a")', "f('é', k=\"a\"), f('é', k='b')", ["f('é', k=\"a\")"]),
    ("match[$A:]", "x = match[1:]", ["match[1:]"]),
    ("k=$V", "k = f(k=1, j=2)", ["k = f(k=1, j=2)", "k=1"]),
    ("$P: tl.constexpr", "def f(a: int, B: tl.constexpr): pass", ["B: tl.constexpr"]),
    ("@triton.autotune($$$)", "@triton.autotune(a, key=[])", ["@triton.autotune(a, key=[])"]),
]
OTHERS = {
    "alike": "f(x1, {2: 'é3'}, 1)\nf(é, {5: 'a'}, 40)\nf(\"\\n\")",
    "unfinished": "mask =\n\nclass A: pass\nx1 = y2",
    "unclosed": "a = f(1)\nif a:\n    b = f(2)\nc = g(3,",
}


@pytest.mark.parametrize(("pattern", "code", "expected"), SPELLINGS)
def test_spellings_of_one_shape(found_in, pattern, code, expected):
    assert [row["match"] for row in found_in(pattern, code)] == expected


def test_lines_with_one_outline_keep_their_words(found_in):
    assert [(row["match"], json.loads(row["bindings"])) for row in found_in("f($A, $$$B)", OTHERS["alike"])] == [
        ("f(x1, {2: 'é3'}, 1)", {"A": "x1", "B": ["{2: 'é3'}", "1"]}),
        ("f(é, {5: 'a'}, 40)", {"A": "é", "B": ["{5: 'a'}", "40"]}),
        ('f("\\n")', {"A": '"\\n"', "B": []}),
    ]


def test_an_unfinished_line_does_not_take_in_the_next_piece(found_in):
    assert [row["match"] for row in found_in("$A = $B", OTHERS["unfinished"])] == ["x1 = y2"]


def test_a_text_that_is_cut_off_is_searched(found_in):
    assert [row["line"] for row in found_in("f($A)", OTHERS["unclosed"])] == [1, 3]
    assert [row["match"] for row in found_in("if $C: $$$", OTHERS["unclosed"])] == ["if a:\n    b = f(2)"]


def test_scopes_in_a_project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    module = "import torch\nclass M(torch.nn.Module):\n    def forward(self, x):\n        return x - x\n"
    (folder / "kernels.py").write_text(PROGRAM + module)
    (folder / "use.py").write_text("import torch\nfrom kernels import softmax\nsoftmax[(1,)](torch.ones(1))\n")
    index = Index(tmp_path / "index.duckdb")
    index.add(folder, workers=1)

    def found(pattern, scope):
        return [(row["entry_id"], row["kernel_name"], row["line"]) for row in index.search(pattern, scope=scope)]

    assert found("$A - $A", "modules") == [("project:kernels.py", None, 22)]
    assert found("$K[$G]($$$)", "host") == [("project:kernels.py", None, 17), ("project:use.py", None, 3)]
    assert ("project:kernels.py", "softmax", 8) in found("@triton.jit", "kernels")


def test_a_very_common_pattern_stops_early_if_few_matches_will_do(sample_db, monkeypatch):
    index = Index(sample_db)
    whole = index.search("$F($$$)")
    assert index.search("$F($$$)", enough=5).rows == whole.rows
    monkeypatch.setattr(searching, "_FIRST", 2)
    monkeypatch.setattr(searching, "_MANY", 10)
    first = index.search("$F($$$)", enough=5)
    assert first.rows == whole.rows[: len(first)] and len({row["entry_id"] for row in first}) == 2
    assert "only the first 2 of 28 entries" in first.notices[-1]
    assert index.search("$F($$$)", enough=len(first)).rows == whole.rows
