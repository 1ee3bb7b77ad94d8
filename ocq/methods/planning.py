"""What the default method would report on a study not yet made, from simulated counts."""

from dataclasses import dataclass, replace

import numpy as np

from ocq.methods.adaptive.fading import DISPERSION
from ocq.methods.counts import (
    DRIFT_CUTS,
    LENIENT,
    Counts,
    DriftCounts,
    bins_from_passing,
    passing_from_bins,
)
from ocq.methods.shares import Method, Shares
from ocq.types import Floats

# Enough to give a power to about 2 points, and a mean width to about 2% of itself.
STUDIES = 500


@dataclass(frozen=True, eq=False)
class Classes:
    """How well a score parts the classes: the share of each that passes some falling cuts."""

    positives: Floats
    negatives: Floats
    labelled_effect: float = 1.0
    sample_effect: float = 1.0
    within_reach: float = 0.0  # the part of the negatives that a drift could explain
    # Shares of the rows, as in Counts. No number of rows narrows what they leave open.
    unjudged: float = 0.0
    doubtful_positives: float = 0.0
    doubtful_negatives: float = 0.0


# A learnt score parts both. A stated drift needs the negatives beyond its reach too. The default
# must not count on that, so a tenth of them lie within its own.
DISTANT = Classes(np.array([0.0, 1.0]), np.zeros(2))
DISTINCT = replace(DISTANT, within_reach=0.1)


def pilot_classes(shares: Shares) -> Classes:
    """Return the classes as the method saw them in one sample."""
    counts = shares.counts
    negatives = counts.sample_bins()[0] * (1 - shares.chances[0])
    passing = passing_from_bins(negatives / negatives.sum())
    reached = counts.drift.reach.passed[:, LENIENT] / counts.n if counts.drift else 0
    return Classes(
        np.r_[0, counts.kept[::-1] / (counts.m + 1)],
        np.r_[0, passing[::-1]],
        counts.labelled_effect,
        counts.sample_effect.item(),
        float(np.clip(np.squeeze(reached - shares.estimate) / (1 - shares.estimate[0]), 0, 1)),
        *np.hstack([counts.unjudged, counts.doubtful_positives, counts.doubtful_negatives]),
    )


def simulate(
    method: Method,
    classes: Classes,
    share: float,
    n: int,
    m: int,
    population: bool,
    drift: bool,
    seed: int,
) -> Shares:
    """Apply the method to many studies of `n` rows and `m` labelled positives, one to a group.

    The cuts are ranks of the labelled scores, so every study keeps as many of those. What varies
    is the share of all positives that lies between the cuts, which has a Dirichlet law.
    """
    rng = np.random.default_rng(seed)
    kept = m - method.cuts(np.arange(m, dtype=float)).astype(int)
    # A learnt score adds to the variance from both tables, which is all charged to the labelled.
    effect = classes.labelled_effect * (DISPERSION + (DISPERSION - 1) * m / n)
    between = rng.dirichlet(bins_from_passing(kept, m + 1) / effect, STUDIES)
    passing = np.interp(passing_from_bins(between), classes.positives, classes.negatives)

    rows = max(1, round(n / classes.sample_effect))
    # Rounded up or down at random, so that no size is favoured by how it happens to round.
    positives = (share * rows + rng.random(STUDIES)).astype(int)
    if population:
        positives = rng.binomial(rows, share, STUDIES)
    bins = rng.multinomial(positives, between)
    bins += rng.multinomial(rows - positives, bins_from_passing(passing, 1).clip(0, 1))
    counts = Counts(
        m=m,
        kept=kept,
        n=np.full(STUDIES, n),
        passed=passing_from_bins(bins) * n / rows,
        known=np.zeros(STUDIES),
        labelled_effect=classes.labelled_effect,
        sample_effect=np.full(STUDIES, classes.sample_effect),
        unseen=np.full(STUDIES, float(population)),
        learnt=True,
        separate=True,
        unjudged=classes.unjudged,
        doubtful_positives=classes.doubtful_positives,
        doubtful_negatives=classes.doubtful_negatives,
    )
    if not drift:
        return method.estimate(counts)
    # Where nothing has drifted, the smooth score parts the classes as the learnt one does.
    cuts = [counts.nearest_cut(1 - cut) for cut in DRIFT_CUTS]
    smooth = replace(counts, kept=kept[cuts], passed=counts.passed[:, cuts])
    reached = (positives + classes.within_reach * (rows - positives)) * n / rows
    reach = replace(smooth, passed=np.tile(reached[:, None], len(cuts)))
    return method.estimate(replace(counts, drift=DriftCounts(smooth, reach)))
