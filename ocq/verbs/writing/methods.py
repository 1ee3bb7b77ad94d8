"""The sentences on the data, the method and the assumptions."""

from collections.abc import Callable, Sequence

from ocq.results import Procedure, counted
from ocq.verbs.writing.words import joined, level

PAPER = (
    "dos Reis, D., Maletzke, A., Cherman, E. and Batista, G. (2018). One-class quantification. "
    "ECML PKDD, 273-289. https://doi.org/10.1007/978-3-030-10925-7_17"
)
_CITED = "(dos Reis et al. 2018)"
_EXCLUSIVE = (
    "The classes were taken to exclude one another, so their shares and that of the rest add up "
    "to 100%, and each upper limit allows for drift only as far as some class showed signs of it."
)
_REGRESSION = (
    "In the regression, a row's passing a threshold on the score stood in for its class, scaled by "
    "the rate at which the labelled positives pass. The limits allow for the error of that rate, "
    "and for any disagreement between a strict and a lenient threshold."
)


def method_sentences(procedures: Sequence[Procedure]) -> list[str]:
    """Say what was counted, how, and by which program."""
    first = procedures[0]
    return [
        _aim(procedures),
        *_by_class(procedures, _labelled, _refitted, _method, _conditions),
        *[_EXCLUSIVE] * first.exclusive,
        *[_REGRESSION] * bool(first.formula),
        *_by_class(procedures, _design),
        _scope(first),
        *_by_class(procedures, _assumption, _software),
    ]


def _by_class(procedures: Sequence[Procedure], *topics: Callable[[Procedure], str]) -> list[str]:
    """Say once what holds for every class, and name the classes where they differ."""
    sentences = []
    for topic in topics:
        names: dict[str, list[str]] = {}
        for one in procedures:
            names.setdefault(topic(one), []).append(str(one.name))
        for text, own in names.items():
            if text and len(names) > 1:
                text = f"For {joined(own)}, {text[0].lower()}{text[1:]}"
            sentences.append(text)
    return sentences


def _aim(procedures: Sequence[Procedure]) -> str:
    first = procedures[0]
    rows = counted(first.n, "row")
    if first.keys:
        sample = (
            f"a sample of {rows}, in {counted(first.n_groups, 'group')} by {joined(first.keys)}"
        )
    elif first.n_groups > 1:
        sample = f"each of {first.n_groups:,} samples of {counted(first.n / first.n_groups, 'row')}"
    else:
        sample = f"a sample of {rows}"
    if first.formula:
        return (
            "We fitted a logistic regression of one class's share (the positives') on "
            f"{first.formula}, in {sample} whose classes were unknown."
        )
    if first.name is None:
        return f"We estimated the share of one class (the positives) in {sample}."
    names = joined(str(one.name) for one in procedures)
    return f"We estimated the share of each class ({names}) in {sample}."


def _labelled(one: Procedure) -> str:
    units = f" from {one.n_units:,} individuals or batches" if one.n_units else ""
    features = f", with {counted(one.n_features, 'feature')} each" if one.n_features else ""
    names = f" ({joined(one.features)})" if one.features else ""
    labelled = counted(one.n_positives, "labelled positive")
    return f"Our examples were {labelled}{units}{features}{names}."


def _refitted(one: Procedure) -> str:
    return one.refit and f"The reference was refitted to rows checked by eye. {one.refit}"


def _method(one: Procedure) -> str:
    if one.verb == "audit":
        return (
            f"The sample was ranked by likeness to those, as in one-class quantification {_CITED}, "
            f"and {counted(one.n_verdicts, 'row')} picked at random from slices of the ranking "
            "were checked by eye. Each verdict stands for its slice."
        )
    if one.by_verdicts:
        return (
            f"We extended one-class quantification {_CITED} by a score learnt from the audited "
            "positives and negatives, and corrected the count for that score's held-out errors."
        )
    if one.method != "adaptive":
        scores = f"cross-validated scores ({one.scorer})" if one.scorer else "ready scores"
        return f"We applied one-class quantification {_CITED} to {scores}, by {one.method}."
    scores = "takes ready scores"
    if one.scorer:
        scores = f"learns a score from both tables (base scorer: {one.scorer})"
    return (
        f"We used ocq's adaptive method, an extension of one-class quantification {_CITED} that "
        f"{scores} and combines the counts at all thresholds."
    )


def _conditions(one: Procedure) -> str:
    if not one.given:
        return ""
    return (
        f"The features were adjusted for their trend with {joined(one.given)} among the positives."
    )


def _design(one: Procedure) -> str:
    sentences = ["The rows were weighted by their sampling weights."] * one.weighted
    if one.cluster is not None:
        clusters = "clusters" if one.n_clusters is None else counted(one.n_clusters, "cluster")
        named = one.cluster and f" ({one.cluster})"
        sentences.append(f"The limits allow for the rows' having been drawn in {clusters}{named}.")
    return " ".join(sentences)


def _scope(one: Procedure) -> str:
    scope = "the rows of this sample, not the population behind it"
    if one.population:
        drawn = "rows" if one.cluster is None else "clusters"
        scope = f"the population, from which the {drawn} are taken to be independent draws"
    return f"The {level(one.conf_level)} confidence limits concern {scope}."


def _assumption(one: Procedure) -> str:
    source = "audited" if one.by_verdicts else "labelled"
    drift = f"Drift, or change between the {source} positives and the sample's,"
    if one.verb == "audit":
        return f"{drift} cannot bias an audit. {one.assumption}"
    return f"{drift} was {'' if one.allows_drift else 'not '}allowed for. {one.assumption}"


def _software(one: Procedure) -> str:
    seeds = [
        f"{'an unrecorded random seed' if seed is None else f'random seed {seed}'} for {name}"
        for name, seed in one.seeds.items()
    ]
    if {*one.seeds.values()} == {0}:
        seeds = ["random seed 0"]
    return f"The analysis used ocq {one.version}, with {joined(seeds or ['no random numbers'])}."
