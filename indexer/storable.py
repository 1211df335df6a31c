"""Corpus text on its way into Arrow."""

import sys


def storable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which UTF-8 cannot. It is kept as its escape."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def spare_pandas() -> None:
    """pyarrow imports pandas, once, to ask whether a list is a Series. In a process of our own the answer is no."""
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)
