"""The open-set protocol of dos Reis et al. (2018)."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ocq.checks import check_conf_level, check_count
from ocq.studies.openset.labelled import choice_of, read_labelled
from ocq.studies.openset.methods import Entry, entries
from ocq.studies.openset.sampling import Protocol, draw, protocol_for
from ocq.studies.openset.split import Split
from ocq.studies.parallel import run_tasks
from ocq.types import Scorer, Seed, Table


def evaluate(
    features: Table,
    labels: Any,
    *,
    positive: Any,
    methods: Any = ("adaptive", "pat", "odin"),
    scorer: Scorer | Sequence[Scorer] | Mapping[str, Scorer] | None = None,
    groups: Any = None,
    labelled: Any = None,
    given: Any = None,
    n_positives: int | Sequence[int] | None = None,
    sample_size: int | None = None,
    splits: int = 20,
    samples: int = 15,
    shares: Sequence[float] | None = None,
    known: int | Sequence[Any] | None = None,
    present: int | Sequence[Any] | None = None,
    conf_level: float = 0.95,
    rng: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Test quantifiers on samples of known make-up, drawn from a labelled table.

    Each split halves every class at random. The methods learn from one half. Samples come from
    the other, each with its own share of positives and its own random mix of the negative classes.
    No row occurs twice in a sample, and every method gets the same samples.

    Random halves are alike in every way, which flatters a method. To test it under drift, where
    the sample's positives differ a little from the labelled ones, give `groups` or `labelled`.

    Parameters
    ----------
    features : table
        A row per observation. The columns named in `labels`, `groups` and `labelled` are not
        used as features, nor are those that ``datasets.load(origin=True)`` added.
    labels : array, Series or column name
        The class of each row. A Series is matched to a DataFrame by index.
    positive : label
        The class to count.
    methods : list, or dict from name to method
        Any of these:

        - a method of `quantify`: "adaptive", "pat", "odin" or "pat_odin";
        - "ocsvm_cc": the share of rows that a one-class SVM (nu = 0.5) accepts;
        - "cc", "acc": plain and adjusted counts by a binary SVM, which is trained on up to 500
          rows of the positive class and of each known class;
        - "hdy": `hdy` on one-class SVM scores, with up to 500 rows of each known class;
        - "bft": `bft`, an oracle that sees each split's true shares, and is labelled as one;
        - your own ``function(positives, sample)`` of rows, which returns a share, an `Estimate`
          or ``(estimate, low, high)``. See also `on_scores` and `with_negatives`. If it gives NaN
          for a sample, the study goes on, and a warning names the trial.
    scorer : scorer, or a list or dict of them, optional
        By default that of `fit`. Given several, each method that takes a scorer is run with each,
        under a name such as "pat + mahalanobis".
    groups : array, Series or column name, optional
        Each row's writer, recording or site. A group then falls wholly in one half, so samples
        come from groups that the methods have never seen. The methods are not told the groups.
    labelled : array, Series or column name, optional
        True for the rows that may be labelled. Every split then learns from those rows and draws
        its samples from the others, in place of halving.
    given : column name or list of them, optional
        Covariates, which the methods of `quantify` allow for as in `fit`. To every other method
        they are columns like the rest.
    n_positives : int or list of int, optional
        How many of the training positives the methods get, picked afresh in each split. By
        default all. Several numbers are each tried on the same samples.
    sample_size : int, optional
        By default 500, or as many as the test half can fill.
    splits : int
        The number of random halvings.
    samples : int
        The number of samples from each split; with `shares`, the number at each share.
    shares : list of float, optional
        A grid of true shares, each met to the nearest row. By default they are uniform on [0, 1].
    known : int or list of labels, optional
        The negative classes that may be learnt from: how many, picked afresh in each split, or
        which. By default all. One-class methods use none of them.
    present : int or list of labels, optional
        The negative classes that samples are drawn from: how many, taking the known ones first,
        or which. By default all.
    conf_level : float
        The level of the built-in methods' intervals.
    rng : int or Generator
        The seed for the splits and the samples.
    n_jobs : int, optional
        How many splits joblib runs at once. The result does not depend on it.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    DataFrame
        A row per method and sample: `method`, `split`, `sample`, `truth` (the share drawn),
        `estimate`, `conf_low` and `conf_high` (empty for a method with no interval), the sample's
        `size`, and the numbers of negative classes `known` in training and `unknown` in testing.
        If you gave `n_positives`, a column of that name follows.

    See Also
    --------
    summarise, compare

    References
    ----------
    dos Reis, Maletzke, Cherman and Batista (2018). One-class quantification. ECML PKDD.

    Examples
    --------
    >>> import ocq
    >>> tumours = ocq.datasets.load("wbcd")
    >>> rivals = ["pat", "ocsvm_cc"]
    >>> trials = ocq.evaluate(
    ...     tumours, "label", positive="benign", methods=rivals, splits=5, progress=False
    ... )
    >>> len(trials)
    150
    >>> ocq.compare(trials)["better"].item()
    'pat'
    """
    table = read_labelled(features, labels, positive, groups=groups, labelled=labelled, given=given)
    chosen = entries(methods, scorer)
    conf_level = check_conf_level(conf_level)
    splits = check_count("splits", splits, 1)
    seeds = np.random.default_rng(rng).integers(2**63, size=splits).tolist()
    protocol = protocol_for(
        [table.positives, *table.negatives.values()],
        table.halving,
        seeds,
        known=choice_of("known", known, table.negatives, least=0),
        present=choice_of("present", present, table.negatives, least=1),
        sample_size=sample_size,
        samples=samples,
        shares=shares,
        n_positives=n_positives,
    )
    tasks = [
        (table.features, table.given, protocol, chosen, conf_level, number, seed)
        for number, seed in enumerate(seeds)
    ]
    results = run_tasks(_run_split, tasks, n_jobs=n_jobs, progress=progress, unit="split")
    trials = pd.concat(results, ignore_index=True)
    _report_failures(trials)
    return trials


def _report_failures(trials: pd.DataFrame) -> None:
    failed = trials[trials["estimate"].isna()]
    if len(failed) == len(trials):
        raise ValueError("Every estimate is NaN. A method must return a share from 0 to 1.")
    for name, rows in failed.groupby("method", sort=False):
        split, sample = rows[["split", "sample"]].iloc[0]
        warnings.warn(
            f"The method {name!r} gave NaN for {len(rows)} sample(s), the first being sample "
            f"{sample} of split {split}. ocq.summarise counts them as failed.",
            stacklevel=3,
        )


def _run_split(
    features: Table,
    given: list[Any],
    protocol: Protocol,
    chosen: list[Entry],
    conf_level: float,
    number: int,
    seed: int,
) -> pd.DataFrame:
    drawn = draw(protocol, seed)
    if protocol.n_positives is None:
        return _trials(Split(features, drawn, conf_level, given), chosen, number)
    tables = []
    for count in protocol.n_positives:
        fewer = replace(drawn, positives=drawn.positives[:count])
        split = Split(features, fewer, conf_level, given)
        tables.append(_trials(split, chosen, number).assign(n_positives=count))
    return pd.concat(tables)


def _trials(split: Split, chosen: list[Entry], number: int) -> pd.DataFrame:
    answers = []
    for entry in chosen:
        try:
            answers.append(entry.method.run(split, entry.scorer))
        except Exception as error:
            error.add_note(f"This happened in the method {entry.name!r}, on split {number}.")
            raise
    estimate, low, high = np.concatenate(answers).T
    count, size = split.draw.samples.shape
    return pd.DataFrame(
        {
            "method": np.repeat([entry.name for entry in chosen], count),
            "split": number,
            "sample": np.tile(np.arange(count), len(chosen)),
            "truth": np.tile(split.draw.truth, len(chosen)),
            "estimate": estimate,
            "conf_low": low,
            "conf_high": high,
            "size": size,
            "known": len(split.draw.negatives),
            "unknown": split.draw.unknown,
        }
    )
