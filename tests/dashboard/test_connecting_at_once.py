"""The server's threads open the index at the same time."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from kernelindex.store import reading


def test_each_connection_can_read_an_arrow_table(sample_db):
    def read(number):
        with reading(sample_db) as con:
            con.register("given", pa.table({"number": [number]}))
            return con.execute("FROM given").fetchall()[0][0]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            for _ in range(150):  # the database closes after each round
                assert list(pool.map(read, range(4))) == [0, 1, 2, 3]
    finally:
        sys.setswitchinterval(interval)
