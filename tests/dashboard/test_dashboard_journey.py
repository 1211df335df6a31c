"""One whole visit in a real browser, from `demo --serve` to new rows that arrive while it is open."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from indexing_tools import ask, save
from playwright.sync_api import expect, sync_playwright

from kernelindex.validator.records import Environment, Settings, Verdict
from kernelindex.validator.runs import Journal, new_run

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET.split(), "--disable-sync"])
        tab = browser.new_page(viewport={"width": 1400, "height": 1100})
        tab.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        yield tab
        browser.close()


@pytest.fixture
def url(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "kernelindex.cli", "demo", "--serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 120
            while server.poll() is None and time.monotonic() < deadline:
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield f"http://localhost:{port}"
        finally:
            server.kill()


def settled(tab, heading):
    expect(tab.get_by_role("heading", name=heading).first).to_be_visible()
    expect(tab.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(tab.get_by_test_id("stException")).to_have_count(0)


def visit(tab, title):
    tab.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    settled(tab, title)


def test_a_whole_visit(tab, url, program, tmp_path, sample_rows, hostile):
    requests = []
    tab.on("request", lambda request: requests.append(urlsplit(request.url)))
    tab.goto(url)
    settled(tab, "Overview")

    tab.get_by_role("combobox", name="Source").click()
    tab.get_by_role("option", name="sample").click()
    tab.keyboard.press("Escape")
    expect(tab.get_by_role("button", name="Clear filters")).to_be_visible()
    settled(tab, "Overview")
    tab.locator('.st-key-status path[aria-label*="status: wrapper_fault"]').click()
    settled(tab, "Browse")
    expect(tab).to_have_url(f"{url}/browse?source=sample&status=wrapper_fault")
    expect(tab.get_by_text("Entries 1 to 8 of 8")).to_be_visible()

    tab.locator(".st-key-found .dvn-scroller").click(position={"x": 220, "y": 52})
    expect(tab).to_have_url(re.compile(r"/entry\?source=sample&id=sample"))
    tab.reload()
    expect(tab.get_by_text("@triton.jit").first).to_be_visible()

    for title in ("Ops and coverage", "Fusion and patterns", "Validation", "Provenance", "SQL"):
        visit(tab, title)
        assert tab.url.endswith("?source=sample")
    tab.get_by_role("textbox", name="Query").fill("SELECT '=' || count(*) AS n FROM entries")
    tab.get_by_role("button", name="Run", exact=True).click()
    with tab.expect_download() as download:
        tab.get_by_test_id("stDownloadButton").get_by_text("CSV").click()
    assert download.value.path().read_bytes() == b"n\r\n'=28\r\n"
    expect(tab.locator('[aria-label="Download as CSV"]').last).to_be_hidden()

    row, db = sample_rows["GatedSwish"] | {"repo_name": hostile}, tmp_path / "kernelindex.duckdb"
    late = [row | {"uuid": n, "python_code": f"# {hostile}{n}\n{row['python_code']}"} for n in (0, 1)]
    assert program("index", save(tmp_path / "late.jsonl", late), "--wait", 5, "--workers", 1).returncode == 0
    [(code_hash,)] = ask(db, "SELECT code_hash FROM entries WHERE entry_id = 'late.jsonl:0'")
    with Journal(db, new_run(Settings("interpreter"), Environment("3.12", "2.11", "3.6", None, None, None))) as journal:
        journal.add(code_hash, Verdict("pass"), 1.0)
        assert journal.merge(5) == 1
    tab.get_by_role("button", name="Clear filters").click()
    expect(tab.get_by_text("30 of 30 entries")).to_be_visible()
    visit(tab, "Overview")
    expect(tab.locator('.st-key-status path[aria-label*="not validated"]')).to_be_visible()
    expect(tab.locator('.st-key-status path[aria-label*="entries: 20; status: pass"]')).to_be_visible()

    assert {request.hostname for request in requests if request.scheme.startswith("http")} == {"localhost"}
