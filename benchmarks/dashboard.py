"""Times the drawing of each page and each of its tabs: `python benchmarks/dashboard.py INDEX`.

The real app draws the page, without a browser. A time covers the whole script: opening the index, the sidebar, the
queries and the HTML. A first draw starts as the server does, with only what all pages share in the cache. A cold one
lacks that too, as after the index has changed. Each figure is the median of several draws.
With `--cpu` it is the processor time of all threads, which a busy machine inflates less.
`dashboard_index.py` makes an index in which every page has rows.
"""

import argparse
import html
import logging
import re
import statistics
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest
from streamlit.util import calc_hash

from kernelindex.dashboard import cache
from kernelindex.dashboard.app import warm_up
from kernelindex.dashboard.pages import PAGES
from kernelindex.store import reading

TARGET_MS = 300
FILTER = {"license": "permissive", "op": "add", "distinct": "near"}
ON_REQUEST = [
    ("browse", {"q": "conv", "sort": "-n_launches"}),
    ("browse", {"rows": "funnel_rows", "rows.step": "distinct"}),
    ("browse", {"code": "tl.where"}),
    ("browse", {"shape": "tl.exp($A - $B)"}),
    ("validation", {"show": "changes"}),
    ("sql", {"query": "common_ops"}),
]
_TYPING = 1.0  # seconds before a query is sent, in which its process starts
_LARGEST = """SELECT count(*), arg_max(entry_id, (repaired IS TRUE, coalesce(n_launches, 0), entry_id))
    FROM entries LEFT JOIN verdicts USING (entry_id)"""  # a repaired entry has the most to show
_SCRIPT = """
import pathlib, time, streamlit, kernelindex.dashboard.app
started = time.{clock}()
kernelindex.dashboard.app.main(pathlib.Path({db!r}))
streamlit.session_state["seconds"] = time.{clock}() - started
"""


class Draw(NamedTuple):
    """How long a draw took, and the URL parameters of the page's other tabs."""

    milliseconds: float
    tabs: list[dict[str, str]]


def draw(script: str, page: str, parameters: Mapping[str, str]) -> Draw:
    """Run the app's `script` for `page` with the URL `parameters`."""
    time.sleep(_TYPING if page == "sql" else 0)
    app = AppTest.from_string(script, default_timeout=600)
    app._page_hash = calc_hash(page)  # switch_page knows only pages that are files
    app._bidi_component_manager = BidiComponentManager()  # or each draw searches all installed packages
    app.query_params.update(parameters)
    drawn = "".join(part.proto.body for part in app.run().main.get("html"))
    if failures := [*(error.message for error in app.exception), *re.findall('role="alert">(.*?)</div>', drawn)]:
        raise SystemExit(f"{page} was not drawn: {failures[0]}")
    others = re.findall(r'href="\?([^"]*)">', "".join(re.findall('<nav class="tabs">.*?</nav>', drawn)))
    return Draw(1000 * app.session_state["seconds"], [dict(parse_qsl(html.unescape(query))) for query in others])


def cases(script: str, pages: list[str], entry_id: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the page and URL parameters of each case. The entry page shows `entry_id`."""
    for page in pages:
        parameters = {"id": entry_id} if page == "entry" else {}
        yield from ((page, each) for each in (parameters, *draw(script, page, parameters).tabs))
    yield from (case for case in ON_REQUEST if case[0] in pages)


def measure(script: str, db: Path, page: str, parameters: dict[str, str]) -> tuple[float, ...]:
    """Return the milliseconds of a first draw without and with the filters, of a cold one, and of a repeated one."""
    firsts = []
    for filters in ({}, FILTER):
        cache.forget()
        warm_up(db)
        firsts.append(draw(script, page, parameters | filters).milliseconds)
    cache.forget()
    return *firsts, *(draw(script, page, parameters).milliseconds for _ in range(2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--page", action="append", choices=list(PAGES), help="only this page; may be repeated")
    parser.add_argument("--cpu", action="store_true", help="measure processor time, without child processes")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    script = _SCRIPT.format(db=str(options.index), clock="process_time" if options.cpu else "perf_counter")
    with reading(options.index) as con:
        [(rows, entry_id)] = con.execute(_LARGEST).fetchall()
    print(f"{rows:,} entries; the filters are {' '.join(f'{name}={value}' for name, value in FILTER.items())}")
    print(f"{'page':48} {'first, ms':>9} {'filtered':>9} {'cold':>6} {'again':>6}")
    for page, parameters in cases(script, options.page or list(PAGES), entry_id or ""):
        timings = [measure(script, options.index, page, parameters) for _ in range(options.draws)]
        whole, filtered, cold, again = map(statistics.median, zip(*timings, strict=True))
        label = " ".join([page, *(f"{name}={value}" for name, value in parameters.items() if name != "id")])
        note = f"  over {TARGET_MS} ms" if max(whole, filtered, cold) > TARGET_MS else ""
        print(f"{label:48} {whole:9.0f} {filtered:9.0f} {cold:6.0f} {again:6.0f}{note}", flush=True)


if __name__ == "__main__":
    main()
