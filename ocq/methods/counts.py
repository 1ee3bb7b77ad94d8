"""From scores to the counts that pass each of a method's cuts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ocq.methods.design_effects import allowances
from ocq.results import Remarks
from ocq.rows.record import Rows
from ocq.scoring.scores import Scores
from ocq.types import Floats, Ints

# The smooth score and the radius are cut where these shares of the labelled positives fall below.
DRIFT_CUTS = (0, 0.01, 0.03, 0.25)
LENIENT, STRICT = DRIFT_CUTS.index(0.03), DRIFT_CUTS.index(0.25)


@dataclass(frozen=True, eq=False)
class Counts:
    """The rows at or above each cut. Whatever concerns the sample has a first axis of groups."""

    m: int  # the number of labelled positives
    kept: Ints  # of them, by cut
    n: Ints
    passed: Floats  # by group and cut
    known: Floats  # the weight of the rows that are themselves labelled positives

    # Design effects: the number of rows that carry the information of one.
    labelled_effect: float
    sample_effect: Floats
    # The variance that unexamined rows and cells add, as a multiple of a binomial draw's.
    unseen: Floats
    trend_effect: Floats | float = 1.0  # the part of the sample's that is a trend's error
    learnt: bool = False  # the scores were learnt from these rows, all groups together
    separate: bool = False  # but each group is a study of its own, with its own score
    notes: tuple[str, ...] = ()
    remarks: Remarks = field(default_factory=dict)
    # The shares of rows whose class turns on a guess, such as how their empty cells were filled.
    doubtful_positives: Floats | float = 0.0
    doubtful_negatives: Floats | float = 0.0
    # The share of the rows that their covariates keep from being judged. The others stand for them.
    unjudged: Floats | float = 0.0
    drift: "DriftCounts | None" = None

    def at(self, cuts: slice) -> "Counts":
        return replace(self, kept=self.kept[cuts], passed=self.passed[:, cuts])

    def nearest_cut(self, keeping: float) -> int:
        """Return the cut that keeps about this share of the labelled positives."""
        return int(np.abs(self.kept / self.m - keeping).argmin())

    def as_one_group(self) -> "Counts":
        """Pool the groups of these counts alone, without those kept for drift."""
        n = self.n.sum(keepdims=True)
        return replace(
            self,
            n=n,
            passed=self.passed.sum(axis=0, keepdims=True),
            known=self.known.sum(keepdims=True),
            sample_effect=self.n @ self.sample_effect / n,
            trend_effect=np.average(
                np.broadcast_to(self.trend_effect, len(self.n)), weights=self.n
            ),
            unjudged=0.0,
            drift=None,
        )

    def labelled_bins(self) -> Floats:
        """Return the labelled rows between rising cuts, with an open bin at each end."""
        return bins_from_passing(self.kept, self.m)

    def sample_bins(self) -> Floats:
        return bins_from_passing(self.passed, self.n)


@dataclass(frozen=True, eq=False)
class DriftCounts:
    """What the default method counts, beside the learnt score, to allow for drift."""

    smooth: Counts
    reach: Counts
    # The most that other classes of the same call seem to have shifted.
    shift_elsewhere: float = np.inf


def count(rows: Rows, scores: Scores, cuts: Floats, *, population: bool = False) -> Counts:
    """Count a sample's rows by group. `population` adds the noise of having drawn the sample."""
    allowed, each_group = allowances(rows, scores, population=population), np.zeros(len(rows.sizes))

    def passing(scores: Scores, cuts: Floats) -> dict[str, Any]:
        rising = np.sort(cuts)
        bins = allowed.rows.tabulate(rising.searchsorted(scores.sample, "right"), len(cuts) + 1)
        # A draw's weights add up to whole rows, but for rounding.
        passed = passing_from_bins(bins).take(rising.searchsorted(cuts), axis=1).round(4)
        return {"kept": count_kept(scores.labelled, cuts), "passed": passed}

    counts = Counts(
        m=len(scores.labelled),
        n=rows.sizes,
        **passing(scores, cuts),
        known=rows.known,
        labelled_effect=scores.labelled_effect,
        sample_effect=each_group + scores.sample_effect * scores.trend_effect * allowed.effect,
        unseen=each_group + allowed.unseen,
        trend_effect=scores.trend_effect,
        learnt=scores.learnt,
        notes=rows.notes + scores.notes,
        remarks=allowed.remarks,
        doubtful_positives=allowed.doubtful_positives,
        doubtful_negatives=allowed.doubtful_negatives,
        unjudged=allowed.unjudged,
    )
    if not (scores.smooth and scores.reach):
        return counts
    smooth, reach = (
        replace(counts, **passing(one, cuts_at(one.labelled, DRIFT_CUTS)))
        for one in (scores.smooth, scores.reach)
    )
    return replace(counts, drift=DriftCounts(smooth, reach))


def count_kept(labelled: Floats, cuts: Floats) -> Ints:
    """Count the labelled scores at or above each cut."""
    return len(labelled) - np.sort(labelled).searchsorted(cuts)


def cuts_at(labelled: Floats, shares: Sequence[float] | Floats) -> Floats:
    """Return the labelled scores that leave these shares of them below."""
    return np.sort(labelled)[(np.array(shares) * len(labelled)).astype(int)]


def passing_from_bins(bins: Floats | Ints) -> Floats:
    """Turn counts in bins, on the last axis, into counts at or above the rising cuts between."""
    return np.add.accumulate(bins[..., :0:-1], axis=-1, dtype=float)[..., ::-1]


def bins_from_passing(passed: Floats | Ints, n: int | Ints) -> Floats:
    """Turn counts at or above rising cuts, on the last axis, into counts in the bins between."""
    bins = np.empty((*passed.shape[:-1], passed.shape[-1] + 1))
    bins[..., 0], bins[..., 1:] = n, passed
    bins[..., :-1] -= passed
    return bins
