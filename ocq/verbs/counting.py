"""The one way through the counting core: read, score, count, estimate."""

from collections.abc import Iterable

from ocq.methods.counts import count
from ocq.methods.shares import Counted, Method
from ocq.rows.record import Survey
from ocq.scoring.reference import Reference
from ocq.scoring.sample import read_samples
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
    counted = []
    for reference, rows in read_samples(references, sample, survey, method.cuts):
        scores = method.score(reference, rows)
        counts = count(rows, scores, method.cuts(scores.labelled), population=survey.population)
        counted.append(Counted(reference, rows, scores, method.estimate(counts)))
    return counted
