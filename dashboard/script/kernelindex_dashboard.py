"""Streamlit runs this file for each interaction, with the index as its argument."""

import sys
from pathlib import Path

from kernelindex.dashboard.app import main

if __name__ == "__main__":
    main(Path(sys.argv[1]))
