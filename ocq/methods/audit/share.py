"""From one group's picks and verdicts to its share, with limits."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ocq.methods.audit.joining import Limit, joined
from ocq.methods.audit.limits import Slices, most_positives
from ocq.rows.audit_table import AuditDesign, Pick
from ocq.types import Flags, Floats, Ints

# The standard deviation of a row in a plain random draw, over that of a typical slice's verdict.
_PLAIN_OVER_SLICED = 1.5


@dataclass(frozen=True, eq=False)
class Stretch:
    """A stretch of the ranking whose rows all had the same chance: the focus, or the rest."""

    slices: Slices
    ranks: list[Ints]  # in order, for each round
    picks: list[Ints]  # their places among the verdicts

    def upside_down(self) -> "Stretch":
        ranks = [self.slices.rows - 1 - own[::-1] for own in self.ranks]
        return replace(self, ranks=ranks, picks=[own[::-1] for own in self.picks])

    def known_range(self, verdicts: Floats) -> tuple[int, int]:
        """Return the fewest and most positives that the verdicts leave possible."""
        own = verdicts[np.unique(np.concatenate(self.picks))]
        return int((own == 1).sum()), self.slices.rows - int((own == 0).sum())


def stretches_of(picks: list[Pick]) -> list[Stretch]:
    """Return the focus, if there is one, and the rest."""
    design = picks[0].design
    draws = [(*draw, at) for at, pick in enumerate(picks) for draw in pick.ranks.items()]
    rounds, ranks, places = np.array(sorted(draws)).T
    stretches = []
    for start, stop in ((0, design.focus), (design.focus, design.ranked)):
        inside = (start < ranks) & (ranks <= stop)
        each = [inside & (rounds == number) for number in np.unique(rounds[inside])]
        if each:
            slices = Slices(stop - start, tuple(int(own.sum()) for own in each))
            stretches.append(
                Stretch(
                    slices, [ranks[own] - 1 - start for own in each], [places[own] for own in each]
                )
            )
    return stretches


def rows_stood_for(picks: list[Pick]) -> Floats:
    """Return the number of its group's rows that each pick stands for."""
    design, weights = picks[0].design, np.zeros(len(picks))
    for stretch in stretches_of(picks):
        np.add.at(weights, np.concatenate(stretch.picks), 1 / stretch.slices.rate)
    return weights * design.rows / design.ranked


def finished_groups(picks: list[Pick], verdicts: Floats) -> list[tuple[list[Pick], Floats]]:
    """Return each group's picks and verdicts, in the order of the groups."""
    groups = pd.Series([pick.design.group for pick in picks])
    members = groups.groupby(groups).indices.values()
    return [_finished([picks[at] for at in own], verdicts[own]) for own in members]


def _finished(picks: list[Pick], verdicts: Floats) -> tuple[list[Pick], Floats]:
    """Leave out each later round whose new rows are mostly blank: it could only blur the others."""
    added = np.array([min(pick.ranks) for pick in picks])
    unfinished = {
        number
        for number in set(added.tolist()) - {1}
        if np.isnan(verdicts[added == number]).mean() > 0.5
    }
    ranks = [{n: rank for n, rank in pick.ranks.items() if n not in unfinished} for pick in picks]
    kept = [at for at, own in enumerate(ranks) if own]
    return [replace(picks[at], ranks=ranks[at]) for at in kept], verdicts[kept]


def audited_share(
    picks: list[Pick], verdicts: Floats, tail: float, population: bool
) -> tuple[float, float, float]:
    """Return the estimate and its limits. A verdict is 1, 0, or NaN for a blank."""
    design, stretches = picks[0].design, stretches_of(picks)
    # Which rows were left blank may turn on their class, so the other verdicts say nothing of them.
    ranks = np.array([pick.ranks[min(pick.ranks)] for pick in picks])
    guesses = ranks * design.rows <= design.own * design.ranked
    estimate = sum(_count(stretch, verdicts, guesses) for stretch in stretches) / design.ranked
    # The fewest positives are the most negatives, with the ranking upside down.
    flipped = [stretch.upside_down() for stretch in stretches]
    low = 1 - _most_share(design, flipped, 1 - verdicts, population, rare=False)(tail)
    high = _most_share(design, stretches, verdicts, population, rare=True)(tail)
    # Rounded, so that a limit of k rows compares as equal with k / n.
    if not population:
        low = round(low * design.rows) / design.rows
    return estimate, min(low, estimate), max(high, estimate)


def _count(stretch: Stretch, verdicts: Floats, guesses: Flags) -> float:
    """Let each verdict stand for its slice, and the guess for a blank."""
    own = np.where(np.isnan(verdicts), guesses, verdicts)[np.concatenate(stretch.picks)]
    total = own.sum() * stretch.slices.rows / len(own)
    return float(np.clip(total, *stretch.known_range(verdicts)))


def _most_share(
    design: AuditDesign, stretches: list[Stretch], verdicts: Floats, population: bool, rare: bool
) -> Limit:
    """Return the upper limit on a share. `rare` says that the focus was meant for this class."""
    most = partial(_most_in_stretch, stretches[-1], verdicts)
    ranked: Limit = most
    if len(stretches) > 1:
        focus, rest = stretches
        # What the rest may hide outweighs the focus. It seldom adds to the lower limit.
        angle = np.arctan2(rest.slices.rate, focus.slices.rate) if rare else np.pi / 3
        ranked = joined(
            most, lambda count, tail: count + _most_in_stretch(focus, verdicts, tail), angle
        )
    if not population and design.ranked == design.rows:
        return lambda tail: ranked(tail) / design.rows

    whole = partial(_most_in_whole, design.ranked, None if population else design.rows)
    if len(verdicts) == design.ranked:
        return partial(whole, (verdicts != 0).sum())
    noise = _PLAIN_OVER_SLICED * np.sqrt(len(verdicts) / (design.ranked - len(verdicts)))
    return joined(ranked, whole, np.arctan(noise))


def _most_in_stretch(stretch: Stretch, verdicts: Floats, tail: float) -> float:
    fewest, most = stretch.known_range(verdicts)
    if stretch.slices.rows in stretch.slices.rounds:
        return most
    # Blanks read as positives give a valid limit. It can, rarely, lie a row or two below the other.
    readings = [verdicts != 0, verdicts == 1] if np.isnan(verdicts).any() else [verdicts == 1]
    limit = max(
        most_positives(stretch.slices, stretch.ranks, [reading[own] for own in stretch.picks], tail)
        for reading in readings
    )
    return min(max(limit, fewest), most)


def _most_in_whole(drawn: int, rows: int | None, positives: float, tail: float) -> float:
    """Return the exact limit on the share in a stream of `rows`, or in a population."""
    from scipy.stats import hypergeom

    if positives >= drawn:
        return 1.0
    if rows is None:
        return float(betaincinv(positives + 1, drawn - positives, 1 - tail))

    def too_many(total: int) -> bool:
        return hypergeom.cdf(positives, rows, total, drawn) <= tail

    return (bisect_left(range(rows + 1), True, key=too_many) - 1) / rows
