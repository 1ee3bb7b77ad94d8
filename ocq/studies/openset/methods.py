"""The methods that `evaluate` can run, built in or the user's own, all in one form."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ocq.checks import check_choice
from ocq.methods.baselines import acc, bft, classify_and_count, hdy
from ocq.methods.batches import count_batch
from ocq.scorers.one_class_svm import one_class_svm
from ocq.scorers.probes import name_of
from ocq.studies.openset.split import Split
from ocq.types import Floats, Scorer, Table
from ocq.verbs.quantify import METHODS, method_named, quantify


@dataclass(frozen=True)
class Contender:
    """`run` gives a row for each sample of a split: the estimate, then its two limits."""

    name: str
    run: Callable[[Split, Scorer | None], Floats]
    takes_scorer: bool = False
    oracle: bool = False


@dataclass(frozen=True)
class Entry:
    """A method and its scorer, under the name that their trials carry."""

    name: str
    method: Contender
    scorer: Scorer | None


def on_scores(function: Callable[[Floats, Floats], Any]) -> Contender:
    """Mark a method for `evaluate` as one that works on scores rather than rows.

    Parameters
    ----------
    function : callable
        ``function(positive_scores, sample_scores)`` gives one sample's share, an `Estimate`, or
        ``(estimate, low, high)``. The scores come from the `scorer` of `evaluate`.

    Returns
    -------
    A method to list in `evaluate`.

    Examples
    --------
    >>> import ocq
    >>> from functools import partial
    >>> methods = {f"q = {q}": ocq.on_scores(partial(ocq.pat, q=q)) for q in (0.1, 0.5)}
    >>> tumours = ocq.datasets.load("wbcd")
    >>> trials = ocq.evaluate(tumours, "label", positive="benign", methods=methods, progress=False)
    >>> ocq.summarise(trials)["method"].tolist()
    ['q = 0.1', 'q = 0.5']
    """
    return Contender(_name_of(function, "function"), partial(_each_scores, function), True)


def with_negatives(learn: Callable[[Table, Table], Callable[[Table], Any]]) -> Contender:
    """Mark a method for `evaluate` as one that also learns from the known negative classes.

    Parameters
    ----------
    learn : callable
        ``learn(positives, negatives)`` is called once for each split. It returns a function that
        gives one sample's share, an `Estimate`, or ``(estimate, low, high)``.

    Returns
    -------
    A method to list in `evaluate`.

    Examples
    --------
    >>> import numpy as np, ocq
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> def bayes(positives, negatives):
    ...     classes = np.repeat([1, 0], [len(positives), len(negatives)])
    ...     model = GaussianNB().fit(np.vstack([positives, negatives]), classes)
    ...     return lambda sample: model.predict(sample).mean()
    >>> flowers, species = load_iris(return_X_y=True)
    >>> method = ocq.with_negatives(bayes)
    >>> trials = ocq.evaluate(flowers, species, positive=0, methods=[method], progress=False)
    >>> ocq.summarise(trials)[["method", "mae"]].round(2)
      method  mae
    0  bayes  0.0
    """
    return Contender(_name_of(learn, "learn"), partial(_learnt, learn))


def on_all_scores(function: Callable[[Floats, Floats], Floats]) -> Contender:
    """Like `on_scores`, for a function that takes a batch of samples and gives only shares."""
    return Contender(_name_of(function, "function"), partial(_all_scores, function), True)


def entries(methods: Any, scorer: Any) -> list[Entry]:
    """Pair each method with each scorer that it can use."""
    scorers: dict[str, Any] = {"": None}
    if scorer is not None:
        scorers = _named("scorer", scorer, lambda item: (_name_of(item, "scorer"), item))
    found = []
    for name, method in _named("methods", methods, _as_method).items():
        if method.oracle and "oracle" not in name:
            name = f"{name} (oracle)"
        if method.takes_scorer and len(scorers) > 1:
            found += [Entry(f"{name} + {key}", method, each) for key, each in scorers.items()]
        else:
            found.append(Entry(name, method, next(iter(scorers.values()))))
    return found


def _named(argument: str, given: Any, read: Callable[[Any], tuple[str, Any]]) -> dict[str, Any]:
    """Read one item, a list or a dict, as a dict from distinct names."""
    if isinstance(given, Mapping):
        pairs = [(str(name), read(item)[1]) for name, item in given.items()]
    elif isinstance(given, Iterable) and not isinstance(given, str):
        pairs = [read(item) for item in given]
    else:
        pairs = [read(given)]
    names = [name for name, _ in pairs]
    if not names:
        raise ValueError(f"{argument} is empty. Give at least one.")
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"{argument} has two named {name!r}. Pass a dict that names each.")
    return dict(pairs)


def _as_method(item: Any) -> tuple[str, Contender]:
    if isinstance(item, Contender):
        method = item
    elif not callable(item):
        method = _BUILT_IN[check_choice("methods", item, _BUILT_IN)]
    elif getattr(getattr(item, "func", item), "__module__", "").startswith("ocq.methods"):
        name = _name_of(item, "methods")
        raise TypeError(
            f"ocq.{name} takes scores, and a function in methods is given rows. "
            "Name the method as a string, or wrap the function in ocq.on_scores."
        )
    else:
        method = Contender(_name_of(item, "methods"), partial(_each_sample, item))
    return method.name, method


def _name_of(function: Any, argument: str) -> str:
    if not callable(function):
        raise TypeError(f"{argument} must be a function, not {function!r}.")
    return name_of(function)


def _answer(result: Any) -> tuple[float, ...]:
    """Check what a method returned for one sample. NaN limits stand for no interval."""
    if hasattr(result, "conf_low"):
        result = (result.estimate, result.conf_low, result.conf_high)
    parts = tuple(result) if isinstance(result, tuple | list) else (result, np.nan, np.nan)
    if len(parts) != 3 or not all(isinstance(part, Real) for part in parts):
        raise TypeError(
            f"A method must return a share, an Estimate or (estimate, low, high), not {result!r}."
        )
    estimate, low, high = map(float, parts)
    if np.isnan(estimate):
        return np.nan, np.nan, np.nan
    if not 0 <= estimate <= 1:
        raise ValueError(f"A method gave the estimate {estimate}. Return a share from 0 to 1.")
    if not (low <= high or np.isnan([low, high]).all()):
        raise ValueError(f"A method gave the limits {low} and {high}. Return low, then high.")
    return estimate, low, high


def _answers(results: Iterable[Any]) -> Floats:
    answers: list[tuple[float, ...]] = []
    try:
        for result in results:
            answers.append(_answer(result))
    except Exception as error:
        error.add_note(f"It was counting sample {len(answers)}.")
        raise
    return np.array(answers)


def _each_sample(function: Callable[..., Any], split: Split, _: Scorer | None) -> Floats:
    return _answers(function(split.positives(), sample) for sample in split.samples())


def _each_scores(function: Callable[..., Any], split: Split, scorer: Scorer | None) -> Floats:
    positives, samples = split.scores(scorer)
    # Copies, because other methods share these scores and a user's function may sort in place.
    return _answers(function(positives.copy(), sample.copy()) for sample in samples)


def _all_scores(function: Callable[..., Floats], split: Split, scorer: Scorer | None) -> Floats:
    return _without_limits(function(*split.scores(scorer)))


def _learnt(learn: Callable[..., Any], split: Split, _: Scorer | None) -> Floats:
    return _answers(map(learn(split.positives(), split.negatives(most=None)), split.samples()))


def _without_limits(shares: Floats) -> Floats:
    return np.column_stack([shares, np.full((len(shares), 2), np.nan)])


def _quantified(method: str, split: Split, scorer: Scorer | None) -> Floats:
    """Give what `quantify` would for each sample, from one batch of scores where it can."""
    reference = split.reference(scorer, with_covariates=True)
    chosen = method_named(method, {})
    if method == "adaptive" or split.has_gaps or split.given or reference.varieties:
        count = partial(quantify, reference, method=method, conf_level=split.conf_level)
        return _answers(map(count, split.samples()))
    labelled, samples = split.scores(scorer)
    cuts = chosen.cuts(labelled)
    counts = count_batch(labelled, samples, cuts, population=False, effect=reference.effect)
    shares = chosen.estimate(counts)
    return np.column_stack([shares.estimate, *shares.limits((1 - split.conf_level) / 2)])


def _one_class_count(split: Split, _: Scorer | None) -> Floats:
    return _without_limits(classify_and_count(split.scores(one_class_svm)[1]))


def _count(split: Split, _: Scorer | None) -> Floats:
    return _without_limits(classify_and_count(split.svm_scores))


def _adjusted_count(split: Split, _: Scorer | None) -> Floats:
    return _without_limits(acc(*split.svm.held_out_scores(), split.svm_scores))


def _hellinger(split: Split, _: Scorer | None) -> Floats:
    negatives = split.reference(one_class_svm).score(split.negatives())
    positives, samples = split.scores(one_class_svm)
    return _without_limits(hdy(positives, negatives, samples))


def _best_threshold(split: Split, scorer: Scorer | None) -> Floats:
    return _without_limits(bft(*split.scores(scorer), split.draw.truth))


_BUILT_IN = {
    method.name: method
    for method in (
        *(Contender(name, partial(_quantified, name), takes_scorer=True) for name in METHODS),
        Contender("ocsvm_cc", _one_class_count),
        Contender("cc", _count),
        Contender("acc", _adjusted_count),
        Contender("hdy", _hellinger),
        Contender("bft", _best_threshold, takes_scorer=True, oracle=True),
    )
}
