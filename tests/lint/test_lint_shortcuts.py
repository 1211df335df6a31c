"""Reading a caller's text in place of tracing it gives the same findings."""

import textwrap

import pytest

from kernelindex.api import lint
from kernelindex.indexer.flow import Module
from kernelindex.indexer.lint import callers, contiguity
from kernelindex.indexer.lint.disk import DiskModules
from kernelindex.indexer.lint.plain_calls import plainly_calls
from kernelindex.indexer.lint.unparsed import is_imported_launcher
from kernelindex.indexer.lint.view_syntax import may_pass_view
from kernelindex.indexer.lint.words import WordIndex
from kernelindex.indexer.syntax import parse

OPS = """
import triton
import triton.language as tl

@triton.jit
def kernel(x_ptr, n, BLOCK: tl.constexpr):
    tl.store(x_ptr + tl.program_id(0) * n + tl.arange(0, BLOCK), 0)

def _clear(x):
    kernel[(x.shape[0],)](x, x.shape[1], 64)
"""
HELPERS = """
import torch

def flip(x): return x.t()
def flip_again(x): return flip(x)
def column(x=torch.ones(4, 4)[:, 0]): return x
def keep(x, scale: tuple[int, ...] = None):
    return x

def beside(x):
    unused = x.t()
    return x
def at_last(x):
    y = x.t()
    if x: return y
def save(ctx, x): ctx.save_for_backward(x.t())
def save_for_backward(ctx, x): ctx.save_for_backward(x.t())

class Flip(torch.autograd.Function):
    def forward(ctx, x): return x.mT

TABLE = {"flip": flip}
VIEW = torch.ones(4, 4).T
ALL = ...
flipped = lambda x: x.t()
"""
HEAD = """
import torch
from torch import transpose as swap
from . import helpers
from .helpers import flip, flip_again, column, keep, beside, at_last, save, Flip, TABLE, VIEW, ALL, flipped
from .helpers import save_for_backward
from .ops import _clear
"""
FUNCTION = """
class Clear(torch.autograd.Function):
    @input_guard
    def forward(ctx, x):
        {}
    @input_guard
    def backward(ctx, grad):
        _clear(ctx.saved_tensors[0])
"""
STRIDED = [
    *("x.t()", "x . T", "x[:, 0]", "x[::2]", "x[..., 0]", "x[n[0]:n[1], :2]", "x[\n:,\n0]", "x.chunk(2, 1)[0]"),
    *("x[slice(1, 2, 3)]", "swap(x, 0, 1)", "flip(x)", "flip_again(x)", "helpers.flip(x)", "Flip.apply(x)"),
    *("column()", "TABLE['flip'](x)", "VIEW", "x[ALL, 0]", "flipped(x)", "(lambda y: y.t())(x)"),
    *("x.t().contiguous().t()", "x.contiguous()[:, 0]", "n[0].contiguous() if n else x[:, 0]", "at_last(x)"),
]
CONTIGUOUS = ["x", "keep(x)", "x[1:]", "x.view(*n[:2], n[-1])", "torch.relu(x, 'b t ... -> x.T')"]
CONTIGUOUS += ["x[:, -1].contiguous()", "x.transpose(0, 1).contiguous()", "beside(x)"]
# Bodies in which a view reaches the call by way of a variable, and those in which it does not.
REACHING = [
    *("y = x.t(); _clear(y)", "y=z=x.t()\n_clear(z)", "(y, z) = x.t(), n\n_clear(y)", "y: int = x.t()\n_clear(y)"),
    *("n[f(a=1)], y = n, x.t()\n_clear(y)", "if n: y = x.t()\n_clear(y)", "if (y := x.t()):\n    _clear(y)"),
    *("for y in [x.t()]:\n    _clear(y)", "with x.t() as y:\n    _clear(y)", "y = x.t()\nz = keep(y)\n_clear(z)"),
    *("y = []\ny.append(x.t())\n_clear(y[0])", "get = lambda: y\ny = x.t()\n_clear(get())", "keep(_clear(x.t()))"),
    *("def get(): return y\ny = x.t()\n_clear(get())", "go = _clear\ngo(x.t())", "_clear(x)\n[_clear][0](x.t())"),
    *("from .ops import _clear as go\ngo(x.t())", "y = f(')', a=1), x.t()\n_clear(y[1])", "return _clear(x.t())"),
    *("with x.T as y, _clear(y):\n    pass", "with flip(x) as y, keep(_clear(y)):\n    pass"),
]
SAVING = ["ctx.save_for_backward(x.t())", "save(ctx, x)", "save_for_backward(ctx, x)"]
SAVING += ["helpers.save_for_backward(ctx, x)", "if hasattr(ctx, 'save_for_backward'):\n            save(ctx, x)"]
# Ways in which the global `go` comes to stand for the launcher.
PASSED_ON = [
    *("def pick():\n    return _clear\ngo = pick()", "def pick(f=_clear):\n    return f\ngo = pick()"),
    *("BY_NAME = {\n    'fast': _clear,\n}\ngo = BY_NAME['fast']", "go = _clear"),
    "from .ops import _clear as other\nALL = [\n    other,\n]\ngo = ALL[0]",
]
NOT_REACHING = ["y = x.t()\n_clear(x)", "_clear(x)\nx = x.t()", "flip(x)\n_clear(x)"]


def guarded(argument):
    return with_body(f"_clear({argument})")


def with_body(body):
    return f"@input_guard\ndef use(x, n):\n{textwrap.indent(body, '    ')}\n"


@pytest.fixture
def package(tmp_path):
    def write(user):
        (folder := tmp_path / "pkg").mkdir()
        for name, text in {"__init__": "", "ops": OPS, "helpers": HELPERS, "user": HEAD + user}.items():
            (folder / f"{name}.py").write_text(text)
        return folder

    return write


@pytest.mark.parametrize(
    ("user", "is_reported"),
    [
        *((guarded(each), True) for each in STRIDED),
        *((guarded(each), False) for each in CONTIGUOUS),
        *((with_body(each), True) for each in REACHING),
        *((with_body(each), False) for each in NOT_REACHING),
        *((FUNCTION.format(each), True) for each in SAVING),
        *((each + "\n" + with_body("_clear(x)\ngo(x.t())"), True) for each in PASSED_ON),
        ("def use():\n    _clear(torch.ones(4, 4))", False),
        (FUNCTION.format("ctx.save_for_backward(x)"), False),
        ("def use(x):\n    _clear(x)", True),
        ("@input_guard(no_guard_contiguous=['x'])\ndef use(x):\n    _clear(x)", True),
        ("def _pass(x):\n    _clear(x)\n@input_guard\ndef use(x):\n    _pass(x)", False),
        ("def _pass(x):\n    _clear(x)\n@input_guard\ndef use(x):\n    _pass(x.t())", True),
        ("def _pass(x):\n    _clear(x)\n@input_guard\ndef use(x):\n    return\n    _pass(x)", True),
        ("def _pass(x):\n    _clear(x)\n    _pass(x)", False),
        ("@input_guard\ndef use(x):\n    from .helpers import flip as keep\n    _clear(keep(x))", True),
        ("@input_guard\ndef use(x):\n    def inner(): return x.t()\n    _clear(inner())", True),
        ("@input_guard\ndef use(x):\n    y = {}\n    y['a'] = x[:, 0]\n    _clear(y['a'])", True),
        ("class A:\n    def turn(self, x): return x.t()\n    def use(self, x): _clear(self.turn(x))", True),
    ],
)
def test_the_findings_are_those_of_tracing_every_caller(package, monkeypatch, user, is_reported):
    def findings():
        return lint(folder / "ops.py", select=["assumed-contiguous", "unguarded-layout"]).findings

    folder = package(user)
    quick = findings()
    monkeypatch.setattr(contiguity, "may_pass_view", lambda function, callees: True)
    monkeypatch.setattr(callers, "plainly_calls", lambda caller, function: False)
    assert quick == findings()
    assert ("assumed-contiguous" in [each.rule for each in quick]) == is_reported


@pytest.mark.parametrize("passed_on", PASSED_ON)
@pytest.mark.parametrize(
    ("imported", "callee"), [("from .choice import go", "go"), ("from . import choice", "choice.go")]
)
def test_another_file_may_pass_the_launcher_on(package, passed_on, imported, callee):
    folder = package(f"{imported}\n" + with_body(f"_clear(x)\n{callee}(x.t())"))
    (folder / "choice.py").write_text(f"from .ops import _clear\n{passed_on}\n")
    assert lint(folder / "ops.py", select=["assumed-contiguous"]).findings


@pytest.mark.parametrize("user", [*map(guarded, CONTIGUOUS), *map(with_body, NOT_REACHING)])
def test_the_text_rules_out_a_view(package, user):
    [use] = DiskModules().module(package(user) / "user.py").functions.values()
    assert not may_pass_view(use, ["_clear"])


@pytest.mark.parametrize(
    ("body", "is_plain"),
    [
        ("f(x)", True),
        ("a, b = f(\n    x=x if x else None,\n)", True),
        ("if x:\n    raise ValueError\nfor _ in x:\n    return f(x)", True),
        ("return f(x)[:2]", True),
        ("return\nf(x)", False),
        ("if x:\n    return 1\nelse:\n    return 2\nf(x)", False),
        ("y = f(x) if False else x", False),
        ("f = x\nf(x)", False),
        ("from other import f\nf(x)", False),
        ("def inner():\n    f(x)", False),
        ("def f(x): pass\nf(x)", False),
        ("x.f(x)", False),
    ],
)
def test_a_plain_call_is_one_that_the_trace_has(body, is_plain):
    module = Module(parse(f"def f(x): pass\ndef g(x):\n{textwrap.indent(body, '    ')}\n"))
    function, caller, *_ = module.functions.values()
    assert plainly_calls(caller, function) == bool(callers.calls_in(caller, function)) == is_plain


@pytest.mark.parametrize(
    ("text", "is_launcher"),
    [
        ("\ndef run(\n    x,\n):\n    k[(1,)](x)\n\ndef other(x):\n    run(x)\n", True),
        ("from .inner import run", True),
        ("from .user import run", False),
        ("\ndef run(x):\n    return x\ndef other(x):\n    k[(1,)](x)\n", False),
        ("\ndef run(x):\n    return x  # k[(1,)](x)\n", False),
        ("\ndef run(x):\n    k[(1,)](x)\nrun = flip\n", False),
        ("\ndef run(x):\n    k[(1,)](x)\nif FAST:\n    def run(x): return x\n", False),
        ("\ndef run(x):\n    k[(1,)](x)\ndef  run(x): return x\n", False),
        ("\ndef run(x):\n    return x\n\fdef other(x):\n    k[(1,)](x)\n", False),
        ("\ndef run(\n    x,  # one of:\n    f=TABLE[0](1),\n):\n    return x\n", False),
        ("from .flips import *\nEXAMPLE = '''\ndef run(x):\n    k[(1,)](x)\n'''\n", False),
    ],
)
def test_the_text_of_another_file_shows_a_launcher(package, text, is_launcher):
    folder = package("from .other import run\n")
    (folder / "other.py").write_text(text)
    (folder / "inner.py").write_text("\ndef run(x):\n    k[(1,)](x)\n")
    assert is_imported_launcher(DiskModules().module(folder / "user.py"), "run") == is_launcher


def test_a_linked_file_is_one_module_with_its_target(package):
    folder, modules = package(""), DiskModules()
    (folder / "link.py").symlink_to("ops.py")
    (folder / "again").symlink_to(".")
    assert modules.module(folder / "link.py") is modules.module(folder / "again" / "ops.py")
    assert modules.module(folder / "link.py").name.endswith("pkg.ops")


def test_words_that_start_alike_are_told_apart(tmp_path):
    texts = {"a.py": "chunk_rule_fwd()", "b.py": "chunk_rule_fwd_h, échunk_rule_fwd", "c.py": "chunk_rule"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    words = WordIndex(tmp_path.iterdir(), DiskModules())
    for word, name in (("chunk_rule_fwd", "a.py"), ("chunk_rule_fwd_h", "b.py"), ("chunk_rule", "c.py")):
        assert [each.path for each in words.search(word)] == [str(tmp_path / name)]
