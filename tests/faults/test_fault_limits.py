"""Input past each stated limit, at its real size, under a cap on memory and processor time."""

import os
import resource
import tarfile
import zipfile

from faults_tools import DB, linux_only, names, run, save_rows
from indexing_tools import MODULE, ask

from kernelindex.indexer.readers.archive import MAX_HELD, MAX_MEMBERS, MAX_UNPACKED
from kernelindex.indexer.readers.tree_files import MAX_FILE
from kernelindex.indexer.syntax.limits import MAX_CHAIN, MAX_NESTING, MAX_TEXT, MAX_TOKENS

pytestmark = linux_only
CAPS = {resource.RLIMIT_DATA: 4 << 30, resource.RLIMIT_CPU: 120}  # for each process
GOOD = MODULE.format("x.abs()")
DOUBLING = "".join(f"def f{n}(x): return f{n + 1}(f{n + 1}(x))\n" for n in range(60))
PAST = [
    ("characters are past the limit of 2,000,000", GOOD + "#" * MAX_TEXT),
    ("past the limit of 50,000 tokens", MODULE.format("x," * MAX_TOKENS)),
    ("past the limit of 2,500", MODULE.format("x" + ".abs()" * 2 * MAX_CHAIN)),
    ("brackets are nested past the limit of 100", MODULE.format("(" * 50 * MAX_NESTING + "x" + ")" * 50 * MAX_NESTING)),
    ("blocks are nested past the limit of 100", GOOD + "".join(f"{' ' * n}if x:\n" for n in range(1_000))),
    ("past the limit of 200,000 steps", DOUBLING + MODULE.format("f0(x)")),
]


def sparse_tar(path, members):
    """Its members are holes, which take no room on disk."""
    with path.open("wb") as file:
        for name, size in members.items():
            info = tarfile.TarInfo(name)
            info.size = size
            file.write(info.tobuf(tarfile.GNU_FORMAT))
            file.seek(size, os.SEEK_CUR)
        file.write(bytes(1_024))


def test_code_past_a_limit_is_named_and_the_later_commands_work(tmp_path):
    save_rows(tmp_path / "rows.jsonl", [*(code for _, code in PAST), GOOD])
    for arguments in (["index", "rows.jsonl", "--workers=1"], ["analyze"], ["export", "subset", "--keep-broken"]):
        done = run(tmp_path, arguments, limits=CAPS)
        assert done.returncode == 0, done.stderr
    found = dict(ask(tmp_path / DB, "SELECT entry_id, reason FROM problems WHERE kind = 'limit'"))
    assert [reason in found[f"rows.jsonl:{n}"] for n, (reason, _) in enumerate(PAST)] == [True] * len(PAST)
    assert ask(tmp_path / DB, "SELECT n_read, n_indexed FROM sources") == [(len(PAST) + 1, 1)]
    assert f"Wrote {len(PAST) + 1} rows" in done.stderr


def test_files_and_archives_past_a_limit_are_named_and_the_rest_is_indexed(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "good.py").write_text(GOOD)
    with (tmp_path / "code" / "huge.py").open("wb") as file:
        file.truncate(2 * CAPS[resource.RLIMIT_DATA])
    sparse_tar(tmp_path / "unpacked.tar", {"weights.bin": MAX_UNPACKED + 512})
    sparse_tar(tmp_path / "held.tar", {f"{n}.py": MAX_FILE for n in range(MAX_HELD // MAX_FILE + 1)})
    with zipfile.ZipFile(tmp_path / "members.zip", "w") as archive:
        archive.writestr("a", "")
        archive.filelist *= MAX_MEMBERS + 1
    archives = ["held.tar", "members.zip", "unpacked.tar"]

    done = run(tmp_path, ["index", *archives, "code", "--workers=1"], limits=CAPS)
    errors = [line for line in done.stderr.splitlines() if line.startswith("Error: ")]
    assert done.returncode == 2 and len(errors) == len(archives), done.stderr
    assert all(f"{name}: it is past the limit" in line for name, line in zip(archives, errors, strict=True))
    assert ask(tmp_path / DB, "SELECT entry_id FROM entries") == [("code:good.py",)]
    [(reason,)] = ask(tmp_path / DB, "SELECT reason FROM problems")
    assert "past the limit of 256 MB" in reason
    assert names(tmp_path) == sorted([*archives, "code", DB])
