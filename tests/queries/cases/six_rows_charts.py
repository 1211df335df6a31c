"""The same index as six_rows.py."""

import runpy
from pathlib import Path

build = runpy.run_path(str(Path(__file__).with_name("six_rows.py")))["build"]
