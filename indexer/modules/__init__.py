"""The PyTorch side. The module's code is followed with symbolic values and never run."""

from .extract import module_facts

__all__ = ["module_facts"]
