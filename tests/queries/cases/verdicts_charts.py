"""The same index as verdicts.py."""

import runpy
from pathlib import Path

build = runpy.run_path(str(Path(__file__).with_name("verdicts.py")))["build"]
