import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from kernelindex.api import KernelIndexError, lint
from kernelindex.cli.arguments import lint_arguments
from kernelindex.cli.lint_files import write_report
from kernelindex.cli.output import Format, emit
from kernelindex.indexer.lint import rules
from kernelindex.indexer.lint.importers import may_call_imported
from kernelindex.indexer.lint.report import Diagnostic, LintReport
from kernelindex.queries import Result

HEAD = "import triton\nimport triton.language as tl\n"
OLD = f"{HEAD}tanh = tl.math.tanh\n"
KERNEL = f"""{HEAD}
@triton.jit
def fill(x_ptr, n):
    tl.store(x_ptr + tl.arange(0, n), SCALE)
"""
# Runs the program without the modules that its last argument names.
WITHOUT = """import sys; sys.modules.update(dict.fromkeys(sys.argv.pop().split()))
from kernelindex.cli.main import main; main()"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())

    return save


def found(*paths, **options):
    return [(each.path, each.line, each.rule) for each in lint(paths, **options).findings]


def test_text_shows_the_source_line_and_the_status_is_1(write, program):
    write({"a.py": OLD})
    done = program("lint", "a.py")
    assert (done.returncode, done.stderr) == (1, "Checked 1 file: 1 error.\n")
    assert done.stdout == (
        "a.py:3: error: Triton 3.9 has no `tl.math.tanh`: it was removed in 3.0. Use `tl.extra.libdevice.tanh` "
        "[unavailable-name]\n     3 | tanh = tl.math.tanh\n"
    )
    assert program("lint", "a.py", "--triton", "2.3.1").returncode == 0
    assert program("lint", "a.py", "--exit-zero").returncode == 0


def test_json_and_sarif(write, program):
    write({"a b.py": OLD, "clean.py": HEAD})
    [row] = json.loads(program("lint", ".", "-f", "json").stdout)
    assert (row["path"], row["line"], row["rule"], row["severity"]) == ("a b.py", 3, "unavailable-name", "error")
    assert program("lint", "clean.py", "-f", "json").stdout == "[]\n"
    assert program("lint", ".", "-o", "out.sarif").returncode == 1
    log = json.loads(Path("out.sarif").read_text())
    [result] = log["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (log["version"], place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("2.1.0", "a%20b.py", 3)
    assert log["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == row["rule"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["absent.py"], "no file or folder"),
        (["a.py", "--select", "unavailable-nam"], "did you mean unavailable-name"),
        (["a.py", "--triton", "1.0"], "not a known release"),
        (["a.py", "--severity", "high"], "expected one of"),
        (["a.py", "--verified"], "--verified selects entries"),
        (["a.py", "-o", "a.py"], "a.py"),
        ([], "kernelindex lint ."),
    ],
)
def test_mistakes(write, program, options, words):
    write({"a.py": OLD})
    done = program("lint", *options)
    assert done.returncode == 2 and words in done.stderr and Path("a.py").read_text() == OLD


def test_imports_and_launches_in_other_files_count(write):
    launch = "from pkg.kernels import fill as run\nrun[(1,)](x, x.numel())\n"
    write(
        {"pyproject.toml": "", "src/pkg/__init__.py": "", "src/pkg/values.py": "SCALE = 2.0\n", "tools/go.py": launch}
    )
    write({"src/pkg/kernels.py": KERNEL + "from .values import SCALE\n"})
    chosen, path = ("runtime-size", "non-constexpr-global"), "src/pkg/kernels.py"
    assert found(path, select=chosen) == [(path, 6, "non-constexpr-global")]
    assert found(".", select=chosen) == [(path, 6, "non-constexpr-global"), (path, 6, "runtime-size")]


def test_a_kernel_in_a_string_of_inductors_is_checked(write):
    write({"dump.py": f"import torch\nk = async_compile.triton('fill', '''\n{KERNEL}''')\n"})
    [finding] = lint("dump.py").findings
    assert (finding.line, finding.rule, finding.kernel_name) == (8, "undefined-name", "k") and "SCALE" in finding.code


def test_files_that_cannot_be_parsed_are_reported(write):
    write({"a.py": "x = 1\ndef f(:\n", "b.py": b"x = '\xff'", "c.py": b"# coding: latin-1\nx = '\xff'", "d.py": ""})
    write({"e.py": "type Newer = int\n"})
    assert found(".") == [("a.py", 2, "syntax-error"), ("b.py", 1, "syntax-error")]


def test_a_rule_that_fails_costs_no_other_finding(write, monkeypatch):
    write({"a.py": OLD})
    broken = rules.Rule(lambda file: 1 / 0, "error", (), ())
    monkeypatch.setitem(rules.all_rules(), "broken", broken)
    assert found("a.py") == [("a.py", 1, "not-checked"), ("a.py", 3, "unavailable-name")]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("tl.no  # kernelindex: ignore\ntl.no", [2]),
        ("tl.no  # noqa # kernelindex: ignore[wrong-other, unavailable-name] why\ntl.no", [2]),
        ("tl.no  # kernelindex: ignore[wrong-other]", [1]),
        ("# kernelindex: ignore\n\nf(\n  tl.no)\ntl.no", [5]),
        ("f(\n  tl.no,\n)  # kernelindex: ignore", []),
        ("tl.no\n# kernelindex: ignore-file[unavailable-name]", []),
        ("tl.no, '# kernelindex: ignore'", [1]),
    ],
)
def test_suppression(write, text, lines):
    write({"a.py": text})
    assert [line for _, line, _ in found("a.py")] == lines


def test_a_misspelt_rule_in_a_comment_is_reported_and_hides_nothing(write):
    write({"a.py": "# kernelindex: ignore[unavailable-nam]\ntl.no"})
    assert found("a.py") == [("a.py", 1, "unknown-suppression"), ("a.py", 2, "unavailable-name")]


def test_the_project_chooses_and_options_take_precedence(write):
    table = 'ignore = ["deprecated-name"]\nexclude = ["vendor/"]\nper-file-ignores = {"t_*.py" = ["unavailable-name"]}'
    both = OLD + "tl.view\n"
    write({"pyproject.toml": f"[tool.kernelindex.lint]\n{table}", "a.py": both, "t_a.py": both, "vendor/a.py": both})
    write({"old/pyproject.toml": '[tool.kernelindex.lint]\ntriton = "2.3"', "old/a.py": both})
    assert found(".") == [("a.py", 3, "unavailable-name")]
    assert found("a.py", select="deprecated-name") == [("a.py", 4, "deprecated-name")]
    assert len(found("a.py", extend_select="deprecated-name")) == 2
    assert found("old", triton="3.6", severity="error") == [("old/a.py", 3, "unavailable-name")]


@pytest.mark.parametrize("table", ["selct = []", 'select = "all"', "triton = 3.6", 'ignore = ["x"]', "= 1"])
def test_a_bad_table_is_named(write, table):
    write({"pyproject.toml": f"[tool.kernelindex.lint]\n{table}", "a.py": OLD})
    with pytest.raises(KernelIndexError, match=r"pyproject\.toml: "):
        lint("a.py")


def test_a_folder_is_searched_as_git_would(write):
    write({".git/HEAD": "", ".gitignore": "build/\ngen_*.py\n", "src/.gitignore": "!gen_kept.py", "env/pyvenv.cfg": ""})
    write(dict.fromkeys(["build/a.py", "src/gen_a.py", "src/gen_kept.py", "env/a.py", ".hidden/a.py"], OLD))
    assert [path for path, _, _ in found(".", "src")] == ["src/gen_kept.py"]
    assert [path for path, _, _ in found("build", "src/gen_a.py")] == ["build/a.py", "src/gen_a.py"]


def test_the_hook_runs_without_torch_or_duckdb(write):
    write({"a.py": OLD})
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    script = """import sys; sys.modules.update(dict.fromkeys(["torch", "triton", "duckdb", "pyarrow"]))
from kernelindex.cli.main import main; main()"""
    command = [sys.executable, "-c", script, *hook["entry"].split()[1:], "a.py", "-"]
    done = subprocess.run(command, input=OLD, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "Checked 2 files: 2 errors.\n")


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("", 1),
        ("-f sarif --exit-zero", 0),
        ("--format=csv --format json --select all --ignore=never-launched,narrow-offset --ignore unused-result", 1),
        ("--format jsonl --triton 3.0 --severity warning --extend-select=narrow-offset", 1),
        ("--format markdown", 1),
        ("--format table", 1),
        ("--select no-such-rule", 2),
    ],
)
def test_the_usual_options_give_the_same_output_without_the_slow_imports(write, options, status):
    write({"a.py": OLD + COPY})
    quick, through_typer = (
        subprocess.run([sys.executable, "-c", WITHOUT, "lint", *options.split(), *rest], capture_output=True, text=True)
        for rest in (["a.py", "typer numpy pyarrow duckdb pathspec"], ["--", "a.py", ""])
    )
    assert (quick.returncode, quick.stdout, quick.stderr) == (status, through_typer.stdout, through_typer.stderr)
    assert "a.py" in quick.stdout or status == 2


@pytest.mark.parametrize(
    "arguments", ["", "-f json", "a.py --help", "a.py --format", "a.py -f=json", "a.py -f parquet", "a.py -oa.json"]
)
def test_other_arguments_are_left_to_typer(arguments):
    assert lint_arguments(arguments.split()) is None


@pytest.mark.parametrize(
    "options", ["-o out.txt", "-o out.sarif.json", "--output=out.csv", "-o out.md -f json", "-o a.py"]
)
def test_output_is_checked_and_written_the_same_without_typer(write, options):
    def run(*rest):
        write({"a.py": OLD})
        done = subprocess.run([sys.executable, "-c", WITHOUT, "lint", *options.split(), *rest], capture_output=True)
        written = {path.name: path.read_bytes() for path in Path().iterdir()}
        for name in written:
            Path(name).unlink()
        return done.returncode, done.stdout, done.stderr, written

    quick = run("a.py", "typer")
    assert quick == run("--", "a.py", "")
    assert (quick[0], len(quick[3])) == ((2, 1) if options == "-o a.py" else (1, 2))


@pytest.mark.parametrize("kind", list(Format))
@pytest.mark.parametrize("count", [0, 2])
def test_findings_are_laid_out_as_by_other_commands(tmp_path, kind, count):
    findings = [Diagnostic("é.py", 1, "rule", "note", '=a "b"\n', None, "\tx\x7f", "id")] * count
    write_report(LintReport(findings, 1), kind, ours := tmp_path / "ours", in_index=True)
    rows = Result.of(findings, Diagnostic._fields)
    emit(Result(rows.table.select(["entry_id", *rows.columns[:-1]])), kind, theirs := tmp_path / "theirs")
    assert ours.read_bytes() == theirs.read_bytes()


@pytest.mark.parametrize("options", ["--ignore all", "--select deprecated-name --severity error"])
def test_the_summary_says_so_when_no_rule_ran(write, program, options):
    write({"a.py": OLD})
    done = program("lint", "a.py", *options.split())
    assert done.returncode == 0
    assert done.stderr == "Checked 1 file for syntax only, as the settings leave no rule to run: no findings.\n"


def test_an_empty_selection_runs_only_the_rules_that_are_added(write):
    table = "[tool.kernelindex.lint]\nselect = []\n"
    write({"a.py": OLD + KERNEL, "broken.py": "def", "pyproject.toml": table})
    assert found(".") == [("broken.py", 1, "syntax-error")]
    assert found("a.py", select="unavailable-name") == found("a.py", extend_select="unavailable-name") != []
    write({"pyproject.toml": f'{table}extend-select = ["unavailable-name"]'})
    assert found("a.py") == [("a.py", 3, "unavailable-name")]


def test_a_notebook_is_not_passed_as_clean(write):
    write({"a.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": [OLD]}]})})
    assert found("a.ipynb") == [("a.ipynb", 1, "not-checked")]


COPY = f"""{HEAD}
@triton.jit
def kernel(x_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * n + tl.arange(0, BLOCK)
    tl.store(x_ptr + offsets, 0, tl.arange(0, BLOCK) < n)

def _clear(x):
    kernel[(x.shape[0],)](x, x.shape[1], 64)
"""


@pytest.mark.parametrize(
    ("head", "call", "is_called"),
    [
        ("from .ops import _clear", "_clear(x.t())", True),
        ("from . import ops", "ops._clear(x.t())", True),
        ("from .ops import _clear", "run = _clear\n    run(x.t())", True),
        ("from .other import _clear\nfrom . import ops", "ops._clear(x.t())", True),
        ("from .ops import (  # (a comment)\n    _clear,\n)", "_clear(x.t())", True),
        ("from .ops import clear, \\\n    _clear", "_clear(x.t())", True),
        ("from .ops import *", "_clear(x.t())", True),
        ("", "from .ops import _clear as run\n    run(x.t())", True),
        ("import pkg.ops", "pkg.ops._clear(x.t())", True),
        ("from . import ops as math", "math._clear(x.t())", True),
        ("from . import ops\n_clear = ops._clear", "_clear(x.t())", True),
        ("from .other import _clear", "_clear(x.t())", False),
        ("from .ops import _clear as run", "run(x.t())", True),
        ("from .other import _clear as run", "run(x.t())", False),
    ],
)
def test_a_caller_in_a_file_that_is_not_checked_counts(write, head, call, is_called):
    own = f"{COPY}\ndef clear(x):\n    _clear(x.contiguous())\n"
    write({"pkg/__init__.py": "", "pkg/ops.py": own, "pkg/other.py": "def _clear(x): pass\n"})
    write({"pkg/user.py": f"{head}\ndef use(x):\n    {call}\n"})
    assert found("pkg/ops.py", select=["assumed-contiguous"]) == [("pkg/ops.py", 10, "assumed-contiguous")] * is_called


LAUNCHER = COPY.replace("_clear", "clear")
AUTOGRAD = COPY.replace("def _clear(x):\n", "class Clear(torch.autograd.Function):\n  def forward(ctx, x):\n")
ALIASES = {
    "import": {"user": "from .ops import clear as go"},
    "import in brackets": {"user": "from .ops import (\n    clear as go,\n)"},
    "import under try": {"user": "try:\n    from .ops import clear as go\nexcept ImportError:\n    go = None"},
    "assignment": {"user": "from .ops import clear\nrun = clear\ngo = run"},
    "annotated attribute": {"mid": "from . import ops\ngo: object = ops.clear", "user": "from .mid import go"},
    "assignment in brackets": {"mid": "from .ops import clear\ngo = (\n    clear\n)", "user": "from .mid import *"},
    "own module": {"ops": f"{LAUNCHER}go = clear", "user": "from .ops import go"},
    "renamed twice": {"mid": "from .ops import clear as run", "user": "from .mid import run as go"},
    "class": {"ops": AUTOGRAD, "user": "from .ops import Clear as Other\ngo = Other.apply"},
    "apply": {"ops": f"{AUTOGRAD}go = Clear.apply", "user": "from .ops import go"},
}


def n_contiguity_findings(write, files, body):
    texts = {"__init__": "", "ops": LAUNCHER, "user": "", **files}
    texts["user"] += f"\ndef use(x):\n    {body}\n"
    write({f"pkg/{name}.py": text for name, text in texts.items()})
    alone, together = (found(path, select=["assumed-contiguous"]) for path in ("pkg/ops.py", "pkg"))
    assert alone == together
    return len(alone)


@pytest.mark.parametrize("files", ALIASES.values(), ids=ALIASES)
def test_a_caller_counts_under_any_name_of_the_launcher(write, files):
    assert n_contiguity_findings(write, files, "go(x.contiguous())") == 0
    assert n_contiguity_findings(write, files, "go(x)") == 1


@pytest.mark.parametrize(("body", "count"), [("run(x.contiguous())", 0), ("run(x.t())", 1)])
def test_an_alias_is_followed_into_a_function_that_imports_it(write, body, count):
    files = {"mid": "from .ops import clear as go"}
    assert n_contiguity_findings(write, files, f"from .mid import go as run\n    {body}") == count


@pytest.mark.parametrize(("export", "count"), [("ops import clear as go", 1), ("other import clear as go", 0)])
def test_a_launcher_that_is_exported_under_an_alias_may_get_any_tensor(write, export, count):
    files = {"__init__": f"from .{export}", "other": "def clear(x): pass", "user": "from .ops import clear as go"}
    assert n_contiguity_findings(write, files, "go(x.contiguous())") == count


def test_a_caller_counts_through_an_alias_in_init(write):
    files = {"ops": f"{COPY}\ndef clear(x):\n    _clear(x.contiguous())\n", "user": "from . import go"}
    assert n_contiguity_findings(write, files | {"__init__": "from .ops import _clear as go"}, "go(x.t())") == 1


@pytest.mark.parametrize(("test", "count"), [("assert x.shape[1] in (64, 128)", 0), ("pass", 1)])
def test_a_test_of_sizes_counts_in_a_caller_that_uses_an_alias(write, test, count):
    launcher = LAUNCHER.replace("x.shape[1], 64", "x.shape[1], x.shape[1]")
    user = f"from .ops import clear as go\ndef use(x):\n    {test}\n    go(x)\n"
    write({"pkg/__init__.py": "", "pkg/ops.py": launcher, "pkg/user.py": user})
    assert len(found("pkg", select=["unrounded-block"])) == count


@pytest.mark.parametrize(
    "text",
    [
        "from .ops import prod",
        "def f(x): return tl.prod(x)",
        "import math\ndef f(x): return math.prod(x)",
        "def prod(x): pass\ndef f(x): return prod(x)",
        "from .ops import product\ndef f(x): return product(x, 'prod')",
    ],
)
def test_the_text_rules_out_a_caller(text):
    assert not may_call_imported(text, "prod")
