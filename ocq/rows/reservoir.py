"""A simple random draw of each group of a stream, with the rows' own columns and index."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ocq.rows.chunks import consecutive, reduce_stream
from ocq.rows.frames import as_frame
from ocq.rows.keys import number_groups, refuse_keys_for_streams
from ocq.rows.periods import refuse_drifting_periods
from ocq.rows.record import Rows
from ocq.types import Ints, Table

KEPT_ROWS = 50_000
KEPT_PER_GROUP = 1_000


@dataclass(frozen=True, eq=False)
class _Reservoir:
    frame: pd.DataFrame
    positions: Ints
    groups: Ints
    keys: pd.DataFrame
    sizes: Ints
    unindexed: dict[int, int]  # the start and length of each chunk that had no index of its own


def keep_rows(
    stream: Any,
    read: Callable[[Table], Rows],
    by: list[Any],
    least: int,
    seed: int,
    total: int | None = None,
) -> tuple[pd.DataFrame, Ints, bool]:
    """Return the rows kept, the size of each one's group, and whether any row was let go."""
    refuse_keys_for_streams(by)
    thin = partial(
        _thinned, max(least, KEPT_PER_GROUP), KEPT_ROWS if total is None else total, seed
    )
    kept = reduce_stream(stream, partial(_of_chunk, read, by, thin), partial(_merged, thin))
    frame = kept.frame
    if kept.unindexed:
        frame = frame.set_axis(consecutive(kept.positions, kept.unindexed))
    return frame, kept.sizes[kept.groups], bool(kept.sizes.sum() > len(frame))


def _of_chunk(
    read: Callable[[Table], Rows],
    by: list[Any],
    thin: Callable[[_Reservoir], _Reservoir],
    chunk: Table,
    start: int,
) -> _Reservoir:
    frame, rows = as_frame(chunk, "sample"), read(chunk)
    refuse_drifting_periods(by, rows.keys)
    unindexed = {} if isinstance(chunk, pd.DataFrame | pd.Series) else {start: len(frame)}
    frame, positions = frame.take(rows.positions), start + rows.positions
    return thin(_Reservoir(frame, positions, rows.groups, rows.keys, rows.sizes, unindexed))


def _thinned(least: int, total: int, seed: int, part: _Reservoir) -> _Reservoir:
    """Keep each group's lowest tickets. The quota only shrinks, so no merge misses a row."""
    quota = max(least, total // max(1, len(part.sizes)))
    salt = np.random.default_rng(seed).integers(2**62)
    order = pd.util.hash_array(part.positions + salt).argsort()
    groups = pd.Series(part.groups[order])
    kept = np.sort(order[groups.groupby(groups).cumcount() < quota])
    return replace(
        part, frame=part.frame.take(kept), positions=part.positions[kept], groups=part.groups[kept]
    )


def _merged(thin: Callable[[_Reservoir], _Reservoir], *parts: _Reservoir) -> _Reservoir:
    unindexed = {start: length for part in parts for start, length in part.unindexed.items()}
    filled = [part for part in parts if len(part.frame)] or [parts[0]]
    places, keys = number_groups(pd.concat([part.keys for part in filled]))
    renumbered = np.split(places, np.cumsum([len(part.keys) for part in filled[:-1]]))
    sizes = np.bincount(places, np.concatenate([part.sizes for part in filled])).astype(int)
    return thin(
        _Reservoir(
            pd.concat([part.frame for part in filled]),
            np.concatenate([part.positions for part in filled]),
            np.concatenate(
                [new[part.groups] for new, part in zip(renumbered, filled, strict=True)]
            ),
            keys,
            sizes,
            unindexed,
        )
    )
