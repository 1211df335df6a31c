"""Indexes in each state that a page must handle, and a way to open a page."""

import json
import shutil

import pytest
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from kernelindex.analysis.analyze import analyze
from kernelindex.cli.demo import GPU_RUN
from kernelindex.indexer.indexing import index
from kernelindex.validator.runs import import_runs

HOSTILE = "<img src=x onerror=alert(1)> **bold** [link](javascript:alert(1)) ![i](x) :red[x] $x$ '; --"


@pytest.fixture(scope="session")
def hostile():
    """The text in the one entry of the source `hostile`, whose id is `hostile:1`."""
    return HOSTILE


@pytest.fixture(scope="session")
def page():
    def open_page(name, db, /, **url_params):
        script = f"import pathlib, kernelindex.dashboard.app as app; app.main(pathlib.Path({str(db)!r}))"
        app = AppTest.from_string(script, default_timeout=120)
        app._page_hash = calc_hash(name)  # switch_page knows only pages that are files
        app.query_params.update({key: v if isinstance(v, list) else str(v) for key, v in url_params.items()})
        app.run()
        assert not app.exception, (app.exception[0].message, app.exception[0].stack_trace)
        return app

    return open_page


@pytest.fixture(scope="session")
def bare_db(sample_db):
    """The sample, never validated or analysed."""
    return sample_db


@pytest.fixture(scope="session")
def full_db(tmp_path_factory, sample_db, sample_rows):
    """The sample with its GPU run and analysis, and one hostile row. Copy it before writing to it."""
    folder = tmp_path_factory.mktemp("full")
    db = shutil.copy(sample_db, folder / "full.duckdb")
    row = next(iter(sample_rows.values()))
    row = row | {"uuid": 1, "module_name": HOSTILE, "repo_name": HOSTILE, "licenses": [HOSTILE], "sha": HOSTILE}
    row |= {"repo_link": "javascript:alert(1)", "python_code": f"# {HOSTILE}\n# ```\n{row['python_code']}"}
    (folder / "hostile.jsonl").write_text(json.dumps(row) + "\n")
    assert not index([folder / "hostile.jsonl"], db, name="hostile", workers=1).errors
    import_runs(db, [GPU_RUN])
    analyze(db, workers=1)
    return db
