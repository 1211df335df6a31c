"""The real Hub client against a small Hub on loopback."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from indexing_tools import ask, jsonl, row

OLD, NEW = "a" * 40, "b" * 40
SOURCES = "SELECT source, revision, sha256, license, license_link, n_read FROM sources"


def parquet(count):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist([row(n) for n in range(count)]), sink)
    return sink.getvalue().to_pybytes()


FILES = {
    OLD: {"dataset_permissive.parquet": parquet(1), "dataset_permissive.json": jsonl([row(0)]).encode()},
    NEW: {"dataset_permissive.parquet": parquet(2), "README.md": b"# Rows"},
}
CARDS = {OLD: {"license": "mit"}, NEW: {"license": "other", "license_name": "research", "license_link": "LICENSE"}}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        match urlsplit(self.path).path.strip("/").split("/"):
            case ["api", "datasets", "GPUMODE", "KernelBook", *revision]:
                commit = {"main": NEW, "v1": OLD}.get(revision[-1] if revision else "main")
                if commit is None:
                    return self.reply(404, b"{}", {"X-Error-Code": "RevisionNotFound"})
                siblings = [{"rfilename": name} for name in FILES[commit]]
                info = {"id": "GPUMODE/KernelBook", "sha": commit, "siblings": siblings, "cardData": CARDS[commit]}
                self.reply(200, json.dumps(info).encode(), {})
            case ["datasets", "GPUMODE", "KernelBook", "resolve", commit, name]:
                body = FILES[commit][name]
                self.reply(200, body, {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()})
            case _:
                self.reply(404, b"{}", {"X-Error-Code": "RepoNotFound"})

    do_HEAD = do_GET

    def reply(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def settings(port, tmp_path):
    return {
        "HF_ENDPOINT": f"http://127.0.0.1:{port}",
        "HF_HOME": str(tmp_path / "hf"),
        "HF_HUB_CACHE": str(tmp_path / "hf" / "hub"),
        "HF_HUB_OFFLINE": "0",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield settings(server.server_port, tmp_path)
        server.shutdown()


def test_a_dataset_is_one_source_with_its_revision_hash_and_licence(cli, hub, tmp_path):
    old, new = (hashlib.sha256(FILES[commit]["dataset_permissive.parquet"]).hexdigest() for commit in (OLD, NEW))
    done = cli("index", "hf://datasets/GPUMODE/KernelBook@v1", env=hub)
    assert done.returncode == 0, done.stderr
    assert ask(tmp_path / "kernelindex.duckdb", SOURCES) == [("GPUMODE/KernelBook", OLD, old, "mit", None, 1)]
    done = cli("index", "kernelbook", env=hub)
    assert done.returncode == 0, done.stderr
    assert ask(tmp_path / "kernelindex.duckdb", SOURCES) == [("GPUMODE/KernelBook", NEW, new, "research", "LICENSE", 2)]


def test_what_the_hub_lacks_gets_one_line_each(cli, hub):
    causes = {
        "hf://datasets/no/body": "no such dataset",
        "kernelbook@v9": "no revision v9",
        "hf://datasets/GPUMODE/KernelBook/test": "holds no Parquet",
        "hf://models/a/b": "expected hf://datasets/",
    }
    done = cli("index", *causes, env=hub)
    assert done.returncode == 2
    for line, cause in zip(done.stderr.splitlines(), causes.values(), strict=True):
        assert cause in line


def test_an_unreachable_hub_gets_one_line(cli, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        done = cli("index", "kernelbook", env=settings(closed.getsockname()[1], tmp_path))
    assert done.returncode == 2 and "could not reach the Hub" in done.stderr and done.stderr.count("\n") == 1
    assert not (tmp_path / "kernelindex.duckdb").exists()
