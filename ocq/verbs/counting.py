"""The one way through the counting core: read, score, count, estimate."""

from collections.abc import Iterable

from ocq.methods.adaptive.shift import with_shift_of_others
from ocq.methods.audit.later_samples import with_verdicts
from ocq.methods.counts import Counts, count
from ocq.methods.shares import Counted, Method
from ocq.rows.record import Rows, Survey
from ocq.scoring.reference import Reference, fixed_scores
from ocq.scoring.sample import prepared, read_sample
from ocq.scoring.scores import Scores
from ocq.scoring.sparse.references import with_shared_axes
from ocq.scoring.weighting import weighted_alike
from ocq.types import Scorer, Seed, Table
from ocq.verbs.arguments import Columns, as_reference


def count_classes(
    method: Method,
    classes: Iterable[Reference | Table],
    sample: Table,
    survey: Survey,
    columns: Columns = None,
    scorer: Scorer | None = None,
    rng: Seed = 0,
) -> list[Counted]:
    """Count each class in one sample. A class that is still a table is fitted first."""
    references = [as_reference(one, survey.columns, columns, scorer, rng) for one in classes]
    if any(one.sparse for one in references):
        references = with_shared_axes(references, sample, survey)
    read = read_sample(references, sample, survey, method.cuts)
    samples = [prepared(reference, read) for reference in references]
    scores = [_score(method, *both) for both in samples]
    counts = [
        count(rows, one, method.cuts(one.labelled), population=survey.population)
        for (_, rows), one in zip(samples, scores, strict=True)
    ]
    return [
        _estimate(method, *both, one, own, survey.population)
        for both, one, own in zip(samples, scores, with_shift_of_others(counts), strict=True)
    ]


def _score(method: Method, reference: Reference, rows: Rows) -> Scores:
    scores = (fixed_scores if method.gives_way_to(reference) else method.score)(reference, rows)
    return weighted_alike(reference, rows, scores) if rows.weighted else scores


def _estimate(
    method: Method,
    reference: Reference,
    rows: Rows,
    scores: Scores,
    counts: Counts,
    population: bool,
) -> Counted:
    found, verdicts = Counted(reference, rows, scores, method.estimate(counts)), reference.verdicts
    return with_verdicts(verdicts, method, found, population) if verdicts else found
