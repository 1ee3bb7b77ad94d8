"""Reducing a sample of any length to a digest of bounded size.

A digest holds exact counts by group and score bin, and a uniform draw of each group's rows.
Digests merge, so chunks, Dask partitions and one table in memory all take the same path.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ocq.rows import as_frame
from ocq.types import Floats, Ints, Table
from ocq.verbs.keys import number_groups, refuse_drifting_periods
from ocq.verbs.reference import Reference
from ocq.verbs.samples import Sample, count_bins, read_sample, score_sample, take_rows
from ocq.verbs.twins import find_twins

DRAWN_ROWS = 30_000
DRAWN_PER_GROUP = 500
_FAN_IN = 8
# Each partition numbers its rows in a range of its own, since finding lengths takes a second read.
_PARTITION_SPAN = 2**40

# A reference, and the cuts between the bins in which to count its scores.
Job: TypeAlias = tuple[Reference, Floats]


@dataclass(frozen=True, eq=False)
class Digest:
    """`counts` has a row for each group, and a last bin for the rows with empty cells."""

    counts: Ints
    empty_cells: Ints
    copies: Ints  # of each distinct labelled row
    drawn: Sample
    bins: Ints
    tickets: Ints  # the drawn rows are those with the lowest


def is_stream(sample: Any) -> bool:
    return type(sample) is not np.ndarray and (
        isinstance(sample, Iterator) or hasattr(sample, "to_delayed")
    )


def digest_stream(jobs: list[Job], stream: Any, by: list[Any]) -> list[Digest]:
    """Return a digest for each job, from one reading of an iterator or a Dask collection."""
    if not isinstance(stream, Iterator):
        return _digest_partitions(jobs, stream, by)
    waiting: list[list[Digest]] = []
    start = merged_at = 0
    for chunk in stream:
        if getattr(chunk, "ndim", 2) != 2 and any(len(ref.columns) > 1 for ref, _ in jobs):
            raise ValueError("Each item of an iterator must be a table of rows, not a single row.")
        chunk = as_frame(chunk, "A chunk of sample")
        if not len(chunk):
            continue
        waiting.append(_digest_chunk(jobs, by, chunk, start))
        start += len(chunk)
        # Merging costs as much as the draw is long, so wait for a comparable number of rows.
        if start - merged_at >= len(waiting[0][0].bins) / 2 or len(waiting) > 100:
            waiting, merged_at = [_merge_jobs(*waiting)], start
    if not waiting:
        raise ValueError("sample is empty: the iterator gave no rows. Was it already used up?")
    return _merge_jobs(*waiting)


def _digest_partitions(jobs: list[Job], collection: Any, by: list[Any]) -> list[Digest]:
    import dask

    if hasattr(collection, "rechunk"):
        collection = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
        parts = collection.to_delayed().ravel().tolist()
    else:
        parts = collection.to_delayed()
    # As one node of the graph, the references travel to each worker once.
    shared = dask.delayed(jobs, traverse=False)
    level = [
        dask.delayed(_digest_chunk)(shared, by, part, at * _PARTITION_SPAN)
        for at, part in enumerate(parts)
    ]
    while len(level) > 1:
        merge = dask.delayed(_merge_jobs)
        level = [merge(*level[at : at + _FAN_IN]) for at in range(0, len(level), _FAN_IN)]
    return level[0].compute()


def _digest_chunk(jobs: list[Job], by: list[Any], chunk: Table, start: int) -> list[Digest]:
    digests = [digest(ref, cuts, read_sample(ref, chunk, by), start) for ref, cuts in jobs]
    if by:
        refuse_drifting_periods(by, digests[0].drawn.keys)
    return digests


def digest(reference: Reference, cuts: Floats, sample: Sample, start: int = 0) -> Digest:
    """Return the digest of rows that begin at position `start` of the whole sample."""
    n = len(sample.cells)
    bins = np.full(n, len(cuts) + 1)
    complete = np.arange(n) if sample.gaps is None else np.flatnonzero(sample.gaps == 0)
    places = np.empty(0, int)
    if len(complete):
        scored = score_sample(
            reference, take_rows(sample, complete) if n > len(complete) else sample
        )
        bins[complete] = cuts.searchsorted(scored.scores, side="right")
        places = scored.twin_places
    if n > len(complete):
        places = find_twins(reference.twins, sample.cells, gaps=True)[1]
    positions = np.arange(n) if sample.positions is None else sample.positions
    gaps = np.zeros(n, int) if sample.gaps is None else sample.gaps
    whole = Digest(
        counts=count_bins(sample, bins, len(cuts) + 2).astype(int),
        empty_cells=count_bins(sample, 0 * bins, 1, gaps)[:, 0].astype(int),
        copies=np.bincount(places, minlength=len(reference.twins.first)),
        drawn=sample,
        bins=bins,
        # A hash of the position, so the draw is the same however the rows are chunked.
        tickets=pd.util.hash_array(start + positions + 1),
    )
    return _thin(whole)


def _thin(whole: Digest) -> Digest:
    """Keep each group's lowest tickets. The quota only shrinks, so no merge misses a row."""
    quota = max(DRAWN_PER_GROUP, DRAWN_ROWS // max(1, len(whole.counts)))
    groups = whole.drawn.groups
    order = whole.tickets.argsort()
    if groups is None:
        kept = order[:quota]
    else:
        kept = order[pd.Series(order).groupby(groups[order]).cumcount().to_numpy() < quota]
    kept = np.sort(kept)
    drawn = take_rows(whole.drawn, kept)
    return replace(whole, drawn=drawn, bins=whole.bins[kept], tickets=whole.tickets[kept])


def _merge_jobs(*parts: list[Digest]) -> list[Digest]:
    return [_merge(digests) for digests in zip(*parts, strict=True)]


def _merge(digests: tuple[Digest, ...]) -> Digest:
    digests = tuple(part for part in digests if len(part.bins)) or digests[:1]
    if len(digests) == 1:
        return digests[0]

    def joined(field: Callable[[Digest], Any]) -> Any:
        arrays = [field(part) for part in digests]
        return None if any(array is None for array in arrays) else np.concatenate(arrays)

    keys = groups = None
    places = np.zeros(len(digests), int)
    if digests[0].drawn.keys is not None:
        places, keys = number_groups(pd.concat([part.drawn.keys for part in digests]))
        sizes = [len(part.counts) for part in digests]
        firsts = np.repeat(np.cumsum(sizes) - sizes, [len(part.bins) for part in digests])
        groups = places[joined(lambda part: part.drawn.groups) + firsts]

    def summed(field: Callable[[Digest], Ints]) -> Ints:
        rows = joined(field)
        totals = np.zeros((places.max() + 1, *rows.shape[1:]), int)
        np.add.at(totals, places, rows)
        return totals

    cells = joined(lambda part: part.drawn.cells)
    gaps = np.isnan(cells).sum(axis=1)
    whole = Digest(
        counts=summed(lambda part: part.counts),
        empty_cells=summed(lambda part: part.empty_cells),
        copies=np.sum([part.copies for part in digests], axis=0),
        drawn=Sample(cells, gaps, None, groups, keys, joined(lambda part: part.drawn.units)),
        bins=joined(lambda part: part.bins),
        tickets=joined(lambda part: part.tickets),
    )
    return _thin(whole)
