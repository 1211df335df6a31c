"""The manual's Python examples run, its commands parse, and its links lead somewhere."""

import json
import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from indexing_tools import save
from markdown_it import MarkdownIt

from kernelindex import queries
from kernelindex.cli.demo import GPU_RUN, SAMPLE
from kernelindex.cli.pages import commands

ROOT = Path(__file__).parents[2]
PAGES = [path.relative_to(ROOT).as_posix() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])]


def tokens(path):
    return MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))


def examples(page, language):
    return [token for token in tokens(ROOT / page) if token.type == "fence" and token.info == language]


def command_lines(page):
    """The arguments of each `kernelindex` command in a page's shell examples, without any redirection."""
    lines = "".join(example.content for example in examples(page, "sh")).replace("\\\n", " ").splitlines()
    found = (shlex.split(line, comments=True) for line in lines if line.startswith("kernelindex "))
    return [list(takewhile(">".__ne__, words[1:])) for words in found]


def inline(path):
    return [child for token in tokens(path) for child in token.children or []]


def links(page):
    """Each relative link and image of a page, as the file that it names and its anchor."""
    addresses = [token.attrs.get("href") or token.attrs.get("src") for token in inline(ROOT / page)]
    parts = [urlsplit(address) for address in addresses if address]
    here = ROOT / page
    return [((here.parent / p.path if p.path else here).resolve(), p.fragment) for p in parts if not p.scheme]


def anchors(path):
    """The anchors that GitHub gives to a page's headings."""
    found = tokens(path)
    titles = [found[place + 1].content for place, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.fixture
def folder(tmp_path, sample_db, sample_rows, program):
    """Make the working folder hold the sample's index, and the files that the examples name."""
    shutil.copy(sample_db, tmp_path / "kernelindex.duckdb")
    shutil.copy(SAMPLE, tmp_path / "corpus.parquet")
    shutil.copy(SAMPLE, tmp_path / "rows.parquet")
    save(tmp_path / "my_rows.jsonl", [sample_rows["GatedSwish"]])
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")])
def test_the_python_examples_run(page, folder, program):
    if page.endswith("training-set.md"):  # its example reads what a command before it wrote
        assert program("export", "chats", "--layout", "chat", "--sample", "1").returncode == 0
    namespace = {"__name__": "__main__"}
    for example in examples(page, "python"):
        padding = "\n" * (example.map[0] + 1)  # so that a traceback shows the page's own lines
        exec(compile(padding + example.content, ROOT / page, "exec"), namespace)


@pytest.mark.parametrize("page", [page for page in PAGES if command_lines(page)])
def test_the_commands_have_the_options_and_queries_that_are_shown(page):
    known = commands()
    for words in command_lines(page):
        name = " ".join(words[:2]) if " ".join(words[:2]) in known else words[0]
        arguments = words[len(name.split()) :]
        given = known[name].make_context(name, arguments).params
        if name == "query" and re.fullmatch(r"\w+", given["what"] or ""):
            parameters = {parameter.name for parameter in queries.named()[given["what"]].parameters}
            assert {pair.partition("=")[0] for pair in given["param"] or ()} <= parameters, words


def test_no_held_out_task_of_the_training_guide_is_a_training_chat(tmp_path, sample_rows, program):
    def entries(export, split):
        kept = map(json.loads, (tmp_path / export / "kept.ndjson").read_text().splitlines())
        return {row["entry_id"] for row in kept if row["split"] == split}

    rows = [row | {"repo_name": f"octo/{name}"} for name, row in list(sample_rows.items())[:6]]
    assert program("index", save(tmp_path / "rows.jsonl", rows), "--workers", "1").returncode == 0
    assert program("runs", "import", GPU_RUN).returncode == 0
    assert program("export", "chats", "--layout", "chat", "--split", "train=70,test=30").returncode == 0
    for words in command_lines("docs/guides/training-set.md"):
        if words[0] == "export" and "tasks" in words:
            assert program(*words).returncode == 0
    assert set() < entries("held-out", "test") <= entries("chats", "test")
    assert set() < entries("tasks", "train") <= entries("chats", "train")


def test_the_example_of_a_new_query_runs(folder, program):
    [example] = examples("docs/architecture.md", "sql")
    (folder / "new.sql").write_text(example.content)
    assert program("query", "new.sql", "--format", "csv").stdout.split() == ["entry_id,n_kernels", "sample:9,4"]


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_exist(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in links("README.md")}
    assert [page for page in PAGES if (ROOT / page).resolve() not in linked] == ["README.md"]


def test_the_paths_in_the_architecture_page_exist():
    spans = [token.content for token in inline(ROOT / "docs/architecture.md") if token.type == "code_inline"]
    paths = [span for span in spans if re.fullmatch(r"[a-z]+/[\w/.]*", span)]
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []
