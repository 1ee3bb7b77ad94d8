"""Reducing an iterator of tables, or a Dask collection, in one reading and in bounded memory."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from ocq.rows.frames import fold_text, in_use
from ocq.types import Ints, Table

Summary = TypeVar("Summary")

_FAN_IN = 8
# A merge costs as much as the summary is long, so it waits for a comparable number of rows.
_ROWS_PER_MERGE = 15_000
_CHUNKS_PER_MERGE = 100
# Each partition numbers its rows in a range of its own, since finding lengths takes a second read.
_PARTITION_SPAN = 2**40


def narrowed(stream: Any, needed: Sequence[Hashable], optional: Sequence[Hashable] = ()) -> Any:
    """Return a Dask DataFrame with only these columns, so that Parquet need read no others."""
    if isinstance(stream, Iterator) or not hasattr(stream, "columns"):
        return stream
    labels = stream.columns.tolist()
    present = set(map(fold_text, labels))
    wanted = [label for label in needed if label != stream.index.name or label in labels]
    kept = in_use(labels, wanted + [label for label in optional if fold_text(label) in present])
    return stream if kept == labels else stream[kept]


def reduce_stream(
    stream: Any, summarise: Callable[[Table, int], Summary], merge: Callable[..., Summary]
) -> Summary:
    """Merge `summarise(chunk, start)` over the chunks, in order; `start` numbers the first row."""
    if not isinstance(stream, Iterator):
        return _reduce_partitions(stream, summarise, merge)
    waiting: list[Summary] = []
    start = merged_at = 0
    for chunk in stream:
        if hasattr(chunk, "__len__") and not len(chunk):
            continue
        waiting.append(summarise(chunk, start))
        start += length_of(chunk)
        if start - merged_at >= _ROWS_PER_MERGE or len(waiting) > _CHUNKS_PER_MERGE:
            waiting, merged_at = [merge(*waiting)], start
    if not waiting:
        raise ValueError("sample is empty: the iterator gave no rows. Was it already used up?")
    return merge(*waiting)


def length_of(chunk: Table) -> int:
    """Return the number of a chunk's rows. A dict holds columns."""
    column = next(iter(chunk.values())) if isinstance(chunk, dict) else chunk
    return len(column) if hasattr(column, "__len__") else 1


def consecutive(positions: Ints, lengths: dict[int, int]) -> Ints:
    """Return rows' places in the whole stream, given each chunk's length by its start.

    Dask's partitions number their rows in ranges of their own.
    """
    starts, sizes = np.array(sorted(lengths.items())).T
    chunk = starts.searchsorted(positions, "right") - 1
    return positions + (sizes.cumsum() - sizes - starts)[chunk]


def _reduce_partitions(
    collection: Any, summarise: Callable[[Table, int], Summary], merge: Callable[..., Summary]
) -> Summary:
    import dask

    if hasattr(collection, "rechunk"):
        whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
        parts = whole_rows.to_delayed().ravel().tolist()
    else:
        parts = collection.to_delayed()
    # As one node of the graph, whatever `summarise` holds travels to each worker once.
    shared = dask.delayed([summarise], traverse=False)
    level = [
        dask.delayed(_apply)(shared, part, at * _PARTITION_SPAN) for at, part in enumerate(parts)
    ]
    while len(level) > 1:
        level = [
            dask.delayed(merge)(*level[at : at + _FAN_IN]) for at in range(0, len(level), _FAN_IN)
        ]
    return level[0].compute()


def _apply(shared: list[Callable[[Table, int], Summary]], part: Table, start: int) -> Summary:
    return shared[0](part, start)
