"""Which row gets a GPU's memory next."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from kernelindex.validator.job.admission import Ledger


class Rows:
    """Rows that ask a ledger of 100 bytes for memory, each from a thread of its own."""

    def __init__(self, threads):
        self.clock = Mock(return_value=0)
        self.ledger, self._threads, self._asked = Ledger(self.clock), threads, {}
        self.ledger.capacity = 100

    def ask(self, row, size):
        self._asked[row] = asked = self._threads.submit(self.ledger.reserve, row, size)
        while not asked.done() and row not in self.ledger._waiting:
            time.sleep(0.001)

    def waits(self, row):
        with pytest.raises(TimeoutError):
            self._asked[row].result(0.05)
        return True

    def runs(self, row):
        return self._asked[row].result(30) is None

    def end_all(self):
        while not all(asked.done() for asked in self._asked.values()):
            for row in self._asked:
                self.ledger.release(row)


@pytest.fixture
def rows():
    with ThreadPoolExecutor(8) as threads:
        yield (rows := Rows(threads))
        rows.end_all()


def test_a_row_waits_until_it_fits(rows):
    rows.ask("first", 60)
    rows.ask("second", 60)
    assert rows.runs("first") and rows.waits("second")
    rows.ledger.release("first")
    assert rows.runs("second")


@pytest.mark.parametrize("size", [90, math.inf])
def test_rows_that_fit_pass_one_that_waits(rows, size):
    rows.ask("slow", 20)
    assert rows.runs("slow")
    rows.ask("large", size)
    rows.ask("later", 50)
    assert rows.runs("later") and rows.waits("large")
    rows.ledger.release("slow")
    rows.ledger.release("later")
    assert rows.runs("large")


def test_after_a_minute_no_row_passes(rows):
    rows.ask("slow", 20)
    assert rows.runs("slow")
    rows.ask("large", math.inf)
    assert rows.waits("large")
    rows.clock.return_value = 60
    rows.ask("later", 1)
    assert rows.waits("later")
    rows.ledger.release("slow")
    assert rows.runs("large") and rows.waits("later")
    rows.ledger.release("large")
    assert rows.runs("later")


def test_rows_that_grow_do_not_wait_for_each_other(rows):
    for row in ("one", "other"):
        rows.ask(row, 1)
        assert rows.runs(row)
    rows.ask("one", math.inf)
    rows.ask("other", 50)
    while not (first := [row for row, asked in rows._asked.items() if asked.done()]):
        time.sleep(0.001)
    rows.ledger.release(*first)
    assert rows.runs("one") and rows.runs("other")
