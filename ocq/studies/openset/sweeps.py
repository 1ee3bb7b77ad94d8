"""The open-set protocol, repeated along a threshold or a number of classes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_choice, check_count
from ocq.methods.baselines import classify_and_count
from ocq.methods.pat import pat
from ocq.studies.openset.evaluation import evaluate
from ocq.studies.openset.labelled import read_labelled
from ocq.studies.openset.methods import on_all_scores
from ocq.studies.openset.sampling import fractions
from ocq.types import Floats, Scorer, Seed, Table

_QUANTILES = tuple(step / 20 for step in range(19))


def threshold_sweep(
    features: Table,
    labels: Any,
    *,
    positive: Any,
    quantiles: Sequence[float] = _QUANTILES,
    scorer: Scorer | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Evaluate PAT and plain counting at each of a range of thresholds.

    Parameters
    ----------
    features, labels, positive
        As in `evaluate`.
    quantiles : list of float
        Where to cut, as quantiles of the positives' scores. By default 0, 0.05, ..., 0.9.
    scorer : callable, optional
        One scorer. By default that of `fit`.
    **options
        Passed to `evaluate`. Every threshold gets the same samples.

    Returns
    -------
    DataFrame
        The trials of the methods "pat" and "fixed threshold", with a column `quantile`.

    Examples
    --------
    >>> import ocq
    >>> tumours = ocq.datasets.load("wbcd")
    >>> sweep = ocq.threshold_sweep(
    ...     tumours, "label", positive="benign", quantiles=[0.5], splits=4, progress=False
    ... )
    >>> ocq.summarise(sweep, by="quantile")[["quantile", "method", "trials"]]
       quantile           method  trials
    0       0.5              pat      60
    1       0.5  fixed threshold      60
    """
    if scorer is not None and not callable(scorer):
        raise TypeError("scorer must be a single scorer here. Run one sweep for each.")
    cuts = {
        f"{name} at {q}": (name, q, on_all_scores(partial(rule, q=q)))
        for q in fractions("quantiles", quantiles, ends="[)").tolist()
        for name, rule in (("pat", _adjusted_count), ("fixed threshold", _plain_count))
    }
    methods = {label: method for label, (_, _, method) in cuts.items()}
    trials = evaluate(
        features, labels, positive=positive, methods=methods, scorer=scorer, **options
    )
    names, cut_at, _ = zip(*(cuts[label] for label in trials["method"]), strict=True)
    return trials.assign(method=names, quantile=cut_at)


def class_sweep(
    features: Table,
    labels: Any,
    *,
    positive: Any,
    vary: str = "unknown",
    counts: Sequence[int] | None = None,
    methods: Any = ("cc", "acc", "hdy", "pat", "odin"),
    rng: Seed = 0,
    **options: Any,
) -> pd.DataFrame:
    """Evaluate methods as the number of known or unknown negative classes grows.

    Parameters
    ----------
    features, labels, positive, methods, rng
        As in `evaluate`.
    vary : {"unknown", "known"}
        With "unknown", one negative class is known in training, and the samples hold that one and
        a number of others. With "known", a number are known and the samples hold them all.
    counts : list of int, optional
        The numbers to try. By default all that are possible.
    **options
        Passed to `evaluate`. Every count gets the same splits and the same sample size.

    Returns
    -------
    DataFrame
        The trials for all the counts, which are in the columns `known` and `unknown`.

    Examples
    --------
    >>> import ocq
    >>> from sklearn.datasets import load_iris
    >>> flowers, species = load_iris(return_X_y=True)
    >>> sweep = ocq.class_sweep(flowers, species, positive=1, splits=2, progress=False)
    >>> sweep[["known", "unknown"]].drop_duplicates().to_numpy().tolist()
    [[1, 0], [1, 1]]
    """
    by_known = check_choice("vary", vary, ("known", "unknown")) == "known"
    halving = {name: options.get(name) for name in ("groups", "labelled")}
    classes = len(read_labelled(features, labels, positive, **halving).negatives)
    possible = range(1, classes + 1) if by_known else range(classes)
    if counts is None:
        counts = possible
    if np.ndim(counts) != 1 or not len(counts) or not set(counts) <= set(possible):
        raise ValueError(
            f"counts must be a list of numbers from {possible[0]} to {possible[-1]}, since labels "
            f"holds {classes} negative class(es), not {counts!r}."
        )
    seed = int(np.random.default_rng(rng).integers(2**63))
    run = partial(evaluate, features, labels, positive=positive, methods=methods, rng=seed)
    tables = []
    for count in sorted({check_count("counts", count, 0) for count in counts}):
        known, present = (count, None) if by_known else (1, count + 1)
        tables.append(run(known=known, present=present, **options))
        # The fewest classes allow the smallest sample, and the rest must match it.
        options["sample_size"] = int(tables[0]["size"].iloc[0])
    return pd.concat(tables, ignore_index=True)


def _adjusted_count(positive_scores: Floats, sample_scores: Floats, *, q: float) -> Any:
    return pat(positive_scores, sample_scores, q=q).estimate


def _plain_count(positive_scores: Floats, sample_scores: Floats, *, q: float) -> Any:
    return classify_and_count(sample_scores, threshold=float(np.quantile(positive_scores, q)))
