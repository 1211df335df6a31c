"""The only code that imports torch or triton, or executes corpus code."""
