"""Cleans the Triton code of exported rows in worker processes, a few batches at a time."""

from collections.abc import Generator, Iterable
from itertools import islice

from ...runtime.pool import Call, Pool, WorkerLostError
from ...runtime.processes import cores
from ..cleaning import Cleaned, clean
from .records import Prepared

_BATCH_SIZE = 16
_BATCHES_A_WORKER = 4  # that are in memory at a time
_MAX_WORKERS = 16
_TIMEOUT = 300  # seconds for one batch


def cleaned(items: Iterable[Prepared]) -> Generator[Prepared, None, None]:
    """Yield `items` in order, each with its Triton code cleaned, or with the reason why not."""
    waiting = iter(items)
    with Pool(min(cores(), _MAX_WORKERS)) as pool:
        while window := list(islice(waiting, pool.size * _BATCHES_A_WORKER * _BATCH_SIZE)):
            texts = list(dict.fromkeys(filter(None, (item.code.triton_code for item in window))))
            batches = [texts[start : start + _BATCH_SIZE] for start in range(0, len(texts), _BATCH_SIZE)]
            found: dict[str, Cleaned] = {}
            for part in pool.map_unordered(lambda batch: _in_worker(pool, batch), batches):
                found |= part
            yield from (_with(item, found[text]) if (text := item.code.triton_code) else item for item in window)


def clean_batch(texts: list[str]) -> dict[str, Cleaned]:
    """Clean each of `texts`. A worker runs this."""
    return {text: clean(text) for text in texts}


def _in_worker(pool: Pool, texts: list[str]) -> dict[str, Cleaned]:
    try:
        found: dict[str, Cleaned] = pool.call(Call(f"{__name__}:clean_batch", (texts,), _TIMEOUT))
    except WorkerLostError as error:
        if len(texts) == 1:
            return {texts[0]: Cleaned(texts[0], f"cleaning {error}")}
        return {text: _in_worker(pool, [text])[text] for text in texts}
    return found


def _with(item: Prepared, result: Cleaned) -> Prepared:
    code, changes = item.code, item.changes
    if result.code != code.triton_code:
        published = code.published and (code.published[0], result.code)  # a script of the layout `files` runs this
        code = code._replace(triton_code=result.code, published=published)
        changes = tuple(sorted({*changes, "cleaned"}))
    return item._replace(code=code, changes=changes, unclean=result.unclean)
