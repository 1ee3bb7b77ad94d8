"""A round of picks for every group, alone or on top of earlier rounds.

Each round picks from all the rows, as if it were the first. That keeps the rounds independent,
which the limits need, and lets their rankings differ, so long as the focus holds the same rows.
"""

import zlib
from collections import Counter
from dataclasses import replace

import numpy as np

from ocq.blocks import BLOCK_CELLS
from ocq.methods.audit.order import rankings_of
from ocq.methods.audit.slices import focus_length, pick_ranks
from ocq.methods.shares import Shares
from ocq.rows import Schema
from ocq.rows.audit_table import AuditDesign, Pick
from ocq.rows.record import Rows
from ocq.scoring.scores import Scores
from ocq.types import Ints

_OWN_TAIL = 0.025


def first_plan(
    schema: Schema, rows: Rows, sizes: Ints, scores: Scores, shares: Shares, size: int, seed: int
) -> tuple[list[AuditDesign], list[Ints]]:
    """Return each group's design and ranking. `sizes` includes any rows that a stream let go."""
    own = np.column_stack([shares.estimate, *shares.limits(_OWN_TAIL)])
    focuses = [
        focus_length(ranked, size, estimate, high) if size < ranked else 0
        for ranked, (estimate, _, high) in zip(rows.sizes.tolist(), own, strict=True)
    ]
    rankings = rankings_of(schema, rows, scores, focuses)
    sample = _checksum(rows, sizes, rankings, focuses)
    counts = (own * sizes[:, None]).round().astype(int).tolist()
    designs = [
        AuditDesign(
            group=at + 1 if rows.keys.shape[1] else 0,
            rows=int(sizes[at]),
            ranked=len(rankings[at]),
            focus=focuses[at],
            own=estimate,
            low=low,
            high=high,
            labelled=len(scores.labelled),
            picks=0,
            seed=seed,
            sample=sample,
        )
        for at, (estimate, low, high) in enumerate(counts)
    ]
    return designs, rankings


def later_plan(
    schema: Schema, rows: Rows, sizes: Ints, scores: Scores, earlier: list[Pick]
) -> tuple[list[AuditDesign], list[Ints]]:
    """Return the earlier picks' designs, and rankings that fit them."""
    designs = sorted({pick.design for pick in earlier}, key=lambda design: design.group)
    if len(designs) == len(sizes):
        focuses = [design.focus for design in designs]
        rankings = rankings_of(schema, rows, scores, focuses)
        if designs[0].sample == _checksum(rows, sizes, rankings, focuses):
            return designs, rankings
    raise ValueError(
        "after comes from another sample. A further round needs the same reference, the same rows "
        "in the same order, the same by and, for a rare class, the same release of ocq. Otherwise, "
        "begin a new audit."
    )


def _checksum(rows: Rows, sizes: Ints, rankings: list[Ints], focuses: list[int]) -> int:
    """Tell samples apart, but not by the last digits that a file may lose, or by filled cells."""
    tops = [np.sort(ranking[:focus]) for ranking, focus in zip(rankings, focuses, strict=True)]
    numbers = np.concatenate([sizes, rows.groups, *tops]).astype("<i8")
    checksum, step = zlib.crc32(numbers.data), 1 + BLOCK_CELLS // rows.cells.shape[1]
    for at in range(0, len(rows), step):
        complete = rows.cells[at : at + step][rows.n_empty[at : at + step] == 0]
        checksum = zlib.crc32(np.frexp(complete)[0].astype("<f4").tobytes(), checksum)
    return checksum


def with_round(
    earlier: list[Pick], designs: list[AuditDesign], rankings: list[Ints], size: int, seed: int
) -> list[Pick]:
    """Return the earlier picks, and then the new ones in random order."""
    number = 1 + max((max(pick.ranks) for pick in earlier), default=0)
    # One seed must not repeat its picks in the next round, or in the next sample.
    rng = np.random.default_rng([seed, number, designs[0].sample])
    checked = Counter(pick.design.group for pick in earlier)
    found = {pick.row: (pick.ranks, pick.design) for pick in earlier}
    for design, ranking in zip(designs, rankings, strict=True):
        whole = size + checked[design.group] >= design.ranked
        for rank in pick_ranks(design.ranked, design.focus, design.ranked if whole else size, rng):
            ranks, _ = found.get(row := int(ranking[rank]), ({}, design))
            found[row] = ranks | {number: int(rank) + 1}, design

    rows = list(found)
    rows[len(earlier) :] = rng.permutation(rows[len(earlier) :]).tolist()
    final = {design: replace(design, picks=len(rows)) for design in designs}
    return [Pick(at + 1, row, found[row][0], final[found[row][1]]) for at, row in enumerate(rows)]
