"""What any stage needs: errors, files, the process pool, Ray, interrupts and git."""

import logging

__version__ = "0.2.0"

# A library prints nothing unless its caller sets up logging. The command line adds a handler for stderr.
logging.getLogger("kernelindex").addHandler(logging.NullHandler())
