"""The one way through the counting core: read, score, count, estimate."""

from collections.abc import Iterable

from ocq.methods.adaptive.shift import with_shift_of_others
from ocq.methods.audit.later_samples import scores_for, with_verdicts
from ocq.methods.counts import count
from ocq.methods.shares import Counted, Method
from ocq.rows.record import Survey
from ocq.rows.sparse import refuse_named_columns
from ocq.scoring.reference import Reference
from ocq.scoring.sample import prepared, read_sample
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
    refuse_named_columns(sample, "by, weights or cluster", survey.columns)
    references = [as_reference(one, survey.columns, columns, scorer, rng) for one in classes]
    references = with_shared_axes(references, sample)
    read = read_sample(references, sample, survey, method.cuts)
    samples = [prepared(reference, read) for reference in references]
    scores = [weighted_alike(*both, scores_for(method, *both)) for both in samples]
    counts = [
        count(rows, one, method.cuts(one.labelled), population=survey.population)
        for (_, rows), one in zip(samples, scores, strict=True)
    ]
    return [
        with_verdicts(method, Counted(*both, one, method.estimate(own)), survey.population)
        for both, one, own in zip(samples, scores, with_shift_of_others(counts), strict=True)
    ]
