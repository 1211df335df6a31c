"""The same index as provenance.py."""

import runpy
from pathlib import Path

build = runpy.run_path(str(Path(__file__).with_name("provenance.py")))["build"]
