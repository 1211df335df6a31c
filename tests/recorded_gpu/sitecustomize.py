"""Lets `recompile` run without a GPU. Python imports this file at start-up if its folder is on the import path.

A fork server then sees one GPU, and its workers get Inductor's recorded output in place of tracing and compiling.
The rest is real: the eager calls (on the CPU), the clean-up, the wrapper, and the whole job around them.
"""

import sys
from pathlib import Path


def count_gpus():
    """The server calls this once it has left the network, which it must do before torch is imported."""
    sys.path.append(str(Path(__file__).parents[1]))
    from recompiling_tools import recordings

    from kernelindex.validator.backends.gpu import Gpu
    from kernelindex.validator.recompiling import example, recompile

    recorded = {made["python_code"]: made for name, made in recordings().items() if name.endswith("2.11")}
    example.GPU = Gpu.device = "cpu"
    Gpu._start_device = Gpu.healthy = lambda _: True
    recompile.trace = lambda example: recorded[Path(example.module.__file__).read_text()]
    recompile.compile_graph = lambda made: (made["output"], made["binding"])
    return 1


if "kernelindex.validator.job.server" in sys.orig_argv:
    from kernelindex.validator.job import isolation

    isolation.count_gpus = count_gpus
