"""Named rewrites that let corpus code import on the installed torch. None of them imports or runs anything."""

from .porting import REWRITES, port, port_dump

__all__ = ["REWRITES", "port", "port_dump"]
