"""Whether the positives themselves have moved, and whether that explains a change in the count.

The signs are proportions that a changed share leaves alone. Of the rows that pass the lenient cut:
those above their usual centre in each column, those far from that centre, and those that pass the
strict cut too. And of all rows, the ones unlike any in the baseline.
"""

from dataclasses import dataclass

import numpy as np

from ocq.methods.season.cusum import cusum, decision_limit, proportions
from ocq.rows import expand
from ocq.rows.record import Rows
from ocq.scoring.frozen import strangeness
from ocq.scoring.reference import Reference
from ocq.types import Flags, Floats, Ints

_ROWS_WATCHED = 2_000  # of a level. They show a shift of a tenth of a deviation
_FEWEST_PASSING = 30  # in the baseline, to give the columns' centres
_EDGE = 0.95  # the quantile of the baseline's own distances beyond which a row lies outside it
_SUSPICION = 1 / 3  # of a signal's evidence: enough to hold back an alarm that it would explain
_MUCH = 1 / 3  # of a change: a sign of movement that is this large may explain it


@dataclass(frozen=True, eq=False)
class Movement:
    """An entry for each level."""

    moved_in: np.ndarray  # the name of the sign that signals most strongly, or "" if none does
    slipping: Flags  # the passing rows seem to score lower, or to spread out
    arriving: Flags  # unfamiliar rows seem to be commoner
    unfamiliar: Floats  # their proportion
    reached: Floats  # that of the rows which fail, but lie within a stated drift of passing ones


def watch(
    reference: Reference,
    rows: Rows,
    passing: Flags,
    effect: float,
    baseline: int,
    every: float,
    drift: float,
) -> Movement:
    """Chart the signs, at one rate of false alarms for all. `passing` has a column for each cut."""
    strict = proportions(rows, passing[:, 1:], rows.weights * rows.judged * passing[:, 0])
    tickets = rows.hashes / 2.0**64 * rows.sizes[rows.groups]
    drawn = np.flatnonzero((tickets < _ROWS_WATCHED) & rows.judged)
    drawn = drawn[np.lexsort([rows.hashes[drawn], rows.groups[drawn]])]
    rows, passes = rows.take(drawn), passing[drawn, 0]
    matrix, early = expand(reference.schema, rows.cells), rows.groups < baseline

    usual = matrix[early & passes]
    if len(usual) < _FEWEST_PASSING:
        usual = expand(reference.schema, reference.rows.cells)
    # A mean that no wild cell can move. A median would not part a column of two values.
    centre = np.quantile(usual, np.linspace(0.01, 0.99, 50), axis=0).mean(axis=0)
    scale = np.where(np.ptp(usual, axis=0) > 0, usual.std(axis=0), np.inf)
    radii, usual_radii = (
        np.sqrt((((part - centre) / scale) ** 2).mean(axis=1)) for part in (matrix, usual)
    )
    above = np.c_[matrix > centre, radii > np.median(usual_radii)]
    distances = strangeness(matrix, rows.groups, np.flatnonzero(early))
    strange = ~passes & (distances > np.quantile(distances[early], _EDGE) + 1e-9)
    reached = ~passes & (radii <= np.quantile(usual_radii, _EDGE) + drift) & (drift > 0)

    placed = proportions(rows, above, rows.weights * passes)
    unfamiliar = proportions(rows, strange[:, None], rows.weights)
    shares, sizes = map(np.hstack, zip(placed, strict, unfamiliar, strict=True))
    found = cusum(shares, sizes / effect, baseline, decision_limit(2 * every * shares.shape[1]))
    # Unfamiliar rows are no sign by themselves: they may be a new kind of negative.
    evidence = np.maximum(found.up, found.down)[:, :-1]
    # The columns that sum up a sparse row are none of the user's.
    columns = ["scores"] * len(reference.columns) if reference.sparse else reference.columns
    names = [*(str(columns[at]) for at in reference.schema.owners), "spread", "scores"]
    return Movement(
        moved_in=np.where(evidence.max(axis=1) >= 1, np.take(names, evidence.argmax(axis=1)), ""),
        slipping=np.maximum(found.up[:, -3], found.down[:, -2]) > _SUSPICION,
        arriving=found.up[:, -1] > _SUSPICION,
        unfamiliar=shares[:, -1],
        reached=proportions(rows, reached[:, None], rows.weights)[0][:, 0],
    )


def explanations(
    signs: Movement, readings: Floats, span: float, sizes: Floats, since: Ints
) -> np.ndarray:
    """Name the movement, if any, that would explain each level's change from before `since`.

    `readings` holds the lenient and the strict share, and `span` turns the first into rows.
    """
    values = np.c_[readings, signs.unfamiliar, signs.reached, np.ones(len(sizes))]
    sums = np.pad((values * sizes[:, None]).cumsum(axis=0), ((1, 0), (0, 0)))
    before, now = (x[:, :-1].T / (x[:, -1] + 1e-9) for x in (sums[since], sums[1:] - sums[since]))

    # Positives that slip away lower the strict reading more, and look-alikes raise it less.
    spare = before[0] / 10 + 1 / (1 + sizes)
    lenient, strict = np.log((now[:2] + spare) / (before[:2] + spare))
    parted = strict < np.minimum(lenient * (1 + _MUCH), lenient * _MUCH)

    # Positives that jump clear of the cuts turn up elsewhere. So does a new kind of negative, but
    # that leaves the other positives where they were.
    lost = span * (before[0] - now[0])
    as_unfamiliar, in_reach = (lost > 0) & (now[2:] - before[2:] > _MUCH * lost)
    gone = np.minimum(now[0], readings[:, 0]) < _MUCH * before[0]
    jumped = signs.arriving & as_unfamiliar & (gone | (signs.moved_in != ""))
    return np.select(
        [jumped, signs.slipping & parted, in_reach],
        ["unfamiliar rows", "scores", "stated drift"],
        "",
    )
