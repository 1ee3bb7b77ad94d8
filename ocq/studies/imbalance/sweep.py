"""The imbalance sweep."""

import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_choice, check_count, check_number
from ocq.rows import learn_schema, read_cells
from ocq.rows.empty import learn_empties, refuse_telling_empties
from ocq.rows.scores import FEWEST_POSITIVES
from ocq.studies.imbalance.fold import run_fold
from ocq.studies.imbalance.lineup import DEFAULT_CLASSIFIERS, Entry, line_up
from ocq.studies.imbalance.one_class import OneClass
from ocq.studies.imbalance.splits import cross_validation, level_shares, repeats
from ocq.studies.labels import split_labels
from ocq.studies.parallel import run_tasks
from ocq.types import Flags, Floats, Seed, Table

_COLUMNS = [
    *("classifier", "kind", "level", "ratio", "fold", "gmean"),
    *("target_accuracy", "outlier_accuracy", "training_outliers", "test_outliers"),
]


def imbalance_sweep(
    features: Table,
    labels: Any,
    *,
    target: Any,
    classifiers: Any = DEFAULT_CLASSIFIERS,
    columns: Sequence[Hashable] | None = None,
    test: tuple[Table, Any] | None = None,
    thin: str = "training",
    folds: int = 10,
    levels: int = 20,
    towards: float = 0.001,
    raw: bool = False,
    n_jobs: int | None = None,
    progress: bool = True,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Score one-class and binary classifiers as the outliers are made rarer and rarer.

    Parameters
    ----------
    features : table
        Text columns and missing values are fine. Encoding, imputing, scaling and tuning use the
        training rows alone.
    labels : array, Series or column name
        The class of each row.
    target : label
        The class that stays whole, usually the common one. All other rows are outliers.
    classifiers : list or dict
        Any mix of the names in `ocq.DEFAULT_CLASSIFIERS`, scikit-learn classifiers, scorers or
        outlier detectors (which reject 10% of targets) and `OneClass` entries. A dict names them.
        Classifiers are taught 1 for an outlier and 0 for a target.
    columns : list, optional
        The feature columns; by default, all of them.
    test : (features, labels), optional
        A test set to use in place of stratified cross-validation. It is never thinned.
    thin : {"training", "all"}
        Thin only the training outliers, or all of them before cross-validation, as the paper does.
        The second leaves few outliers to test on.
    folds : int
        The number of folds or, with `test`, of random orders in which to thin the outliers.
    levels : int
        The number of levels of imbalance.
    towards : float
        The outliers per target fall in equal steps from the data's own, stopping one step short
        of this. By default the last level is about 20 times as imbalanced as the first.
    raw : bool
        Give your own classifiers the table as it is, as a pipeline that picks columns by name
        needs, in place of a standardised matrix with no gaps.
    n_jobs : int, optional
        How many folds to run at once, through joblib. It does not change the result.
    progress : bool
        Whether to show a progress bar.
    rng : int or Generator
        The seed for folds, thinning and any classifier whose `random_state` is None.

    Returns
    -------
    DataFrame
        A row per classifier, level and fold: `classifier`, `kind` ("one-class" or "binary"),
        `level` (mildest first), `ratio` (targets per outlier, before rounding to whole rows),
        `fold`, `gmean`, `target_accuracy`, `outlier_accuracy`, `training_outliers` and
        `test_outliers`.

    Notes
    -----
    A binary classifier with no training outlier calls every row a target, and so scores 0. So does
    one that refuses to train on the few that are left, with a warning. A fold with no outlier to
    test on takes the outlier accuracy of the other folds together.

    References
    ----------
    Bellinger, Sharma and Japkowicz. One-class versus binary classification: which and when?

    Examples
    --------
    >>> import ocq
    >>> table = ocq.datasets.simulate_unimodal(targets=300, outliers=300)
    >>> rivals = [ocq.mahalanobis, "nearest neighbour"]
    >>> sweep = ocq.imbalance_sweep(
    ...     table, "label", target="target", classifiers=rivals, levels=5, progress=False
    ... )
    >>> sweep.pivot_table("gmean", "classifier", "level").round(2)
    level                 0     1     2     3     4
    classifier
    mahalanobis        0.90  0.90  0.90  0.90  0.90
    nearest neighbour  0.89  0.89  0.87  0.83  0.78
    """
    thin = check_choice("thin", thin, ("training", "all"))
    folds, levels = check_count("folds", folds, 2), check_count("levels", levels, 2)
    table, is_target = _with_targets(features, labels, target, columns)
    shares = level_shares(is_target, levels, check_number("towards", towards, 0, np.inf))
    # Reading the whole table first finds a bad column before any work is done.
    columns = _readable_columns(table, is_target, columns)
    entries = line_up(classifiers, len(columns), raw)
    generator = np.random.default_rng(rng)
    if test is None:
        test_table, splits = table, cross_validation(is_target, shares, folds, thin, generator)
    else:
        if not isinstance(test, tuple) or len(test) != 2:
            raise TypeError("test must be a pair: test=(features, labels).")
        if thin == "all":
            raise ValueError("thin='all' applies to cross-validation. Leave out thin= or test=.")
        test_table, test_is_target = _with_targets(*test, target, columns, prefix="test ")
        splits = repeats(is_target, test_is_target, shares, folds, generator)

    if min(len(split.train.targets) for split in splits) < FEWEST_POSITIVES or not all(
        len(split.test.targets) for split in splits
    ):
        raise ValueError(
            f"labels has only {is_target.sum()} rows of the target, and each of the {folds} folds "
            f"needs {FEWEST_POSITIVES} to train on and one to test on. Add rows, or change folds=."
        )

    seeds = generator.integers(2**31, size=folds).tolist()
    tasks = [
        (table, test_table, split, entries, columns, seed)
        for split, seed in zip(splits, seeds, strict=True)
    ]
    results = run_tasks(run_fold, tasks, n_jobs=n_jobs, progress=progress, unit="fold")
    fits = pd.concat([pd.DataFrame(rows).assign(fold=fold) for fold, rows in enumerate(results)])
    for name, refused in fits[fits["refusal"] != ""].groupby("classifier"):
        warnings.warn(
            f"{name!r} could not be trained in {len(refused)} fit(s) with up to "
            f"{refused['training_outliers'].max()} outlier(s), which score 0. "
            f"It said: {refused['refusal'].iloc[0]}",
            stacklevel=2,
        )
    return _tabulated(fits.reset_index(drop=True), entries, shares)


def _tabulated(fits: pd.DataFrame, entries: dict[str, Entry], shares: Floats) -> pd.DataFrame:
    counts = ["caught", "test_outliers"]
    pooled = fits.groupby(["classifier", "level"])[counts].transform("sum")
    tested = fits[counts].where(fits["test_outliers"] > 0, pooled, axis=0)
    outlier_accuracy = tested["caught"] / tested["test_outliers"]
    kinds = {n: "one-class" if isinstance(e, OneClass) else "binary" for n, e in entries.items()}
    table = fits.assign(
        kind=fits["classifier"].map(kinds),
        ratio=1 / shares[fits["level"]],
        gmean=np.sqrt(fits["target_accuracy"] * outlier_accuracy),
        outlier_accuracy=outlier_accuracy,
        place=fits["classifier"].map(list(entries).index),
    )
    return table.sort_values(["place", "level", "fold"], ignore_index=True)[_COLUMNS]


def _readable_columns(table: pd.DataFrame, is_target: Flags, columns: Any) -> tuple[Hashable, ...]:
    schema = learn_schema(table, columns, name="features")
    read_cells(schema, table, "features")
    empties = learn_empties(table[is_target], [column.position for column in schema.empties])
    refuse_telling_empties(empties, schema.source_labels, table[~is_target], "the outliers")
    return schema.labels


def _with_targets(
    features: Table, labels: Any, target: Any, columns: Any, prefix: str = ""
) -> tuple[pd.DataFrame, Flags]:
    frame, labels = split_labels(features, labels, "target", target, columns, prefix)
    return frame, (labels == target).to_numpy(dtype=bool)
