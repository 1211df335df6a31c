"""The same index as sample.py."""

import runpy
from pathlib import Path

build = runpy.run_path(str(Path(__file__).with_name("sample.py")))["build"]
