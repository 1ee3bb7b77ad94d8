"""The levels of imbalance, and the rows that each fold trains and tests on at each."""

from dataclasses import dataclass

import numpy as np

from ocq.types import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class FoldRows:
    """The training or test rows of a fold. Level i keeps the first `counts[i]` outliers."""

    targets: Ints
    outliers: Ints
    counts: Ints


@dataclass(frozen=True, eq=False)
class FoldSplit:
    train: FoldRows
    test: FoldRows


def level_shares(is_target: Flags, levels: int, towards: float) -> Floats:
    """Return the outliers per target at each level, in equal steps that stop short of `towards`."""
    own = np.count_nonzero(~is_target) / np.count_nonzero(is_target)
    if own <= towards:
        raise ValueError(
            f"labels has only {own:.3g} outliers per target, so there is no thinning them towards "
            f"{towards:g}. Pass a smaller towards=, such as 0."
        )
    return np.linspace(own, towards, levels, endpoint=False)


def cross_validation(
    is_target: Flags, shares: Floats, folds: int, thin: str, rng: np.random.Generator
) -> list[FoldSplit]:
    """Deal each class out to the folds in turn, so that any first few outliers are stratified."""
    targets = rng.permutation(np.flatnonzero(is_target))
    outliers = rng.permutation(np.flatnonzero(~is_target))
    # With no outlier left in any fold, a level could not be scored.
    survivors = np.maximum(_thinned(len(outliers), shares), 1)

    def part(of_targets: Flags, of_outliers: Flags, counts: Ints) -> FoldRows:
        kept = np.searchsorted(np.flatnonzero(of_outliers), counts)
        return FoldRows(targets[of_targets], outliers[of_outliers], kept)

    splits = []
    for fold in range(folds):
        target_held, outlier_held = (np.arange(len(r)) % folds == fold for r in (targets, outliers))
        if thin == "all":
            train = part(~target_held, ~outlier_held, survivors)
            test = part(target_held, outlier_held, survivors)
        else:
            train = _thinned_part(targets[~target_held], outliers[~outlier_held], shares, rng)
            test = _whole_part(targets[target_held], outliers[outlier_held], shares)
        splits.append(FoldSplit(train, test))
    return splits


def repeats(
    is_target: Flags, test_is_target: Flags, shares: Floats, count: int, rng: np.random.Generator
) -> list[FoldSplit]:
    """Thin one training set in `count` random orders, each to be tried on the whole test set."""
    test = _whole_part(np.flatnonzero(test_is_target), np.flatnonzero(~test_is_target), shares)
    targets, outliers = np.flatnonzero(is_target), np.flatnonzero(~is_target)
    return [FoldSplit(_thinned_part(targets, outliers, shares, rng), test) for _ in range(count)]


def _thinned(count: int, shares: Floats) -> Ints:
    return np.rint(count * shares / shares[0]).astype(int)


def _thinned_part(
    targets: Ints, outliers: Ints, shares: Floats, rng: np.random.Generator
) -> FoldRows:
    # A new order for each fold, so that the folds' spread shows the luck of which outliers stay.
    return FoldRows(targets, rng.permutation(outliers), _thinned(len(outliers), shares))


def _whole_part(targets: Ints, outliers: Ints, shares: Floats) -> FoldRows:
    return FoldRows(targets, outliers, np.full(len(shares), len(outliers)))
