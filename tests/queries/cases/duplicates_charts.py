"""The same index as duplicates.py."""

import runpy
from pathlib import Path

build = runpy.run_path(str(Path(__file__).with_name("duplicates.py")))["build"]
