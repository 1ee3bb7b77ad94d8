"""From a sample's rows to the counts that a method reads."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ocq.methods.adaptive import adaptive_cuts, adaptive_rule
from ocq.methods.limits import Design
from ocq.methods.rules import (
    Limits,
    Reading,
    Rule,
    as_estimate,
    count_passing,
    passing_from_bins,
)
from ocq.results import Estimate, counted
from ocq.types import Floats, Ints
from ocq.verbs.keys import refuse_floating_periods
from ocq.verbs.membership import holds_labelled_rows, refuse_flag
from ocq.verbs.pooling import Pooled, pooled_scores
from ocq.verbs.reference import Reference
from ocq.verbs.samples import Sample, Scored, count_bins, read_sample, score_sample
from ocq.verbs.streams import (
    DRAWN_PER_GROUP,
    DRAWN_ROWS,
    Digest,
    digest,
    digest_stream,
    is_stream,
)


@dataclass(frozen=True, eq=False)
class Tally:
    """Counts for one sample or, if `keys` is set, for each group on a first axis."""

    rule: Rule
    passed: Any
    examined: Any  # the rows that `passed` is out of
    n: Any
    design: Design
    notes: tuple[str, ...] = ()
    keys: pd.DataFrame | None = None
    empty_cells: Any = 0
    known: Any = 0  # labelled positives among the rows
    pooled: Pooled | None = None


def tally_all(
    jobs: list[tuple[Reference, Rule | None]], table: Any, by: list[Any], population: bool = False
) -> list[Tally]:
    """Tally a table or a stream for each reference. A rule of None is learnt from the sample."""
    if is_stream(table):
        tallies = _tally_stream(jobs, table, by)
    else:
        tallies = [tally(ref, rule, read_sample(ref, table, by)) for ref, rule in jobs]
    if population:
        return [replace(one, design=replace(one.design, population=True)) for one in tallies]
    return tallies


def _tally_stream(
    jobs: list[tuple[Reference, Rule | None]], table: Any, by: list[Any]
) -> list[Tally]:
    if any(pd.api.types.is_list_like(spec) or hasattr(spec, "to_delayed") for spec in by):
        raise TypeError("With chunks or Dask, by must name columns of the sample.")
    refuse_floating_periods(by)
    cuts = [adaptive_cuts(np.sort(ref.scores)) if rule is None else rule.cuts for ref, rule in jobs]
    digests = digest_stream([(ref, at) for (ref, _), at in zip(jobs, cuts, strict=True)], table, by)
    return [_tally(*job, part.drawn, part) for job, part in zip(jobs, digests, strict=True)]


def tally(reference: Reference, rule: Rule | None, sample: Sample) -> Tally:
    surely_drawn = DRAWN_ROWS if sample.keys is None else DRAWN_PER_GROUP
    if rule is not None and sample.gaps is not None and len(sample.cells) > surely_drawn:
        # Filling looks at other rows, so only the stream's own path can give the stream's answer.
        whole = digest(reference, rule.cuts, sample)
        return _tally(reference, rule, whole.drawn, whole)
    return _tally(reference, rule, sample, None)


def _tally(reference: Reference, rule: Rule | None, sample: Sample, whole: Digest | None) -> Tally:
    """Tally `sample`, which is all the rows or else the draw of `whole`."""
    scored = score_sample(reference, sample)
    pooled, scores = None, scored.scores
    design = reference.design
    known = _known_rows(reference, sample, scored, whole)
    if rule is None:
        pooled = pooled_scores(reference, sample, scored)
        rule = adaptive_rule(np.sort(pooled.positives))
        scores, design = pooled.sample, pooled.design
    notes = _notes(reference, sample, known, whole)
    if whole is None and sample.keys is None and sample.gaps is None:
        size, passed = len(scores), count_passing(scores, rule.cuts)
        return Tally(rule, passed, size, size, design, notes, None, 0, known.item(), pooled)

    bins, width = rule.cuts.searchsorted(scores, side="right"), len(rule.cuts) + 1
    gaps = np.zeros(len(bins), int) if sample.gaps is None else sample.gaps
    counts = count_bins(sample, bins, width)
    n = examined = counts.sum(axis=1)
    gappy = count_bins(sample, np.sign(gaps), 2)[:, 1]
    empty_cells = count_bins(sample, 0 * bins, 1, gaps)[:, 0].astype(int)
    # Each filled row is to some degree a draw from the others.
    unseen = np.minimum(1, gappy / np.maximum(1, n - gappy))
    if whole is not None and whole.counts.sum() > len(bins):
        n, empty_cells = whole.counts.sum(axis=1), whole.empty_cells
        if pooled is None:
            counts, examined = _exact_counts(whole, bins, gaps > 0), n
            unseen = unseen + whole.counts[:, -1] / n * (whole.counts[:, -1] / gappy.clip(1) - 1)
        else:
            counts = _weighted_counts(whole, bins, width)
            unseen = unseen + 1 - examined / n
            notes += (f"The score was learnt from {counted(len(bins), 'row')} drawn at random.",)

    figures = [passing_from_bins(counts), examined, n, empty_cells, known, unseen]
    if sample.keys is None:
        figures = [figures[0][0], *(figure.sum().item() for figure in figures[1:])]
    passed, examined, n, empty_cells, known, unseen = figures
    design = replace(design, unseen=unseen if np.any(unseen) else None)
    return Tally(rule, passed, examined, n, design, notes, sample.keys, empty_cells, known, pooled)


def reading_of(counts: Tally) -> Reading:
    """Read the counts by their rule. No share falls below that of the rows known to be positive."""
    reading = counts.rule.read(counts.passed, counts.examined, counts.design)
    if counts.keys is None and not counts.known:
        return reading
    floor = counts.known / counts.n
    share = np.maximum(reading.share, floor)
    return replace(reading, share=share, limits=partial(_floored, reading.limits, floor))


def estimate_of(counts: Tally, reading: Reading, conf_level: float) -> Estimate:
    result = as_estimate(counts.rule, reading, counts.examined, conf_level, counts.design)
    if counts.notes or counts.examined is not counts.n:
        return replace(result, n=counts.n, notes=result.notes + counts.notes)
    return result


def _floored(limits: Limits, floor: Any, tail: float) -> tuple[Any, Any, Any]:
    centre, low, high = limits(tail)
    return np.maximum(centre, floor), np.maximum(low, floor), high


def _exact_counts(whole: Digest, bins: Ints, gappy: Any) -> Floats:
    """Add the rows with empty cells to the complete ones, in the proportions that the draw has."""
    complete = whole.counts[:, :-1]
    filled = count_bins(whole.drawn, bins, complete.shape[1], gappy)
    # A group whose draw has no such row spreads them like its other rows.
    filled = np.where(filled.any(axis=1, keepdims=True), filled, complete)
    return complete + filled * (whole.counts[:, -1] / filled.sum(axis=1))[:, None]


def _weighted_counts(whole: Digest, bins: Ints, width: int) -> Floats:
    """Count the draw, weighted to match the exact counts by the scorer's own bins."""
    drawn = count_bins(whole.drawn, whole.bins, whole.counts.shape[1])
    groups = 0 if whole.drawn.groups is None else whole.drawn.groups
    weights = (whole.counts / drawn.clip(1))[groups, whole.bins]
    counts = count_bins(whole.drawn, bins, width, weights)
    return counts * (drawn.sum(axis=1) / counts.sum(axis=1))[:, None]


_NONE_KNOWN = np.zeros(1, int)


def _known_rows(reference: Reference, sample: Sample, scored: Scored, whole: Digest | None) -> Ints:
    """Count, in each group, the rows that are certainly labelled positives."""
    if whole is None and len(scored.twin_rows) < len(reference.scores):
        return _NONE_KNOWN
    distinct = len(reference.twins.first)
    copies = np.bincount(scored.twin_places, minlength=distinct) if whole is None else whole.copies
    refuse_flag(reference, sample, scored, copies)
    if not holds_labelled_rows(reference, copies):
        return _NONE_KNOWN
    if sample.keys is None:
        return np.array([len(reference.scores)])
    certain = np.zeros(len(sample.cells), int)
    certain[scored.twin_rows] = (copies == reference.twins.copies)[scored.twin_places]
    return count_bins(sample, certain, 2)[:, 1]


def _notes(
    reference: Reference, sample: Sample, known: Ints, whole: Digest | None
) -> tuple[str, ...]:
    notes = []
    if known is not _NONE_KNOWN:
        notes.append("The labelled positives are rows of this sample, and count in its share.")
    in_sample = 0 if sample.gaps is None else sample.gaps.sum()
    in_sample = in_sample if whole is None else whole.empty_cells.sum()
    places = {"in the sample": in_sample, "among the positives": reference.empty_cells}
    if in_sample or reference.empty_cells:
        where = [f"{counted(count, 'empty cell')} {at}" for at, count in places.items() if count]
        notes.append(f"Filled from similar rows: {' and '.join(where)}.")
    if not reference.schema.all_numbers:
        for label, names, codes in zip(
            reference.columns, reference.schema.categories, sample.cells.T, strict=True
        ):
            if names and not (codes < len(names)).any():
                notes.append(
                    f"No row has a value of {label!r} that the positives have. If the two tables "
                    "only spell it differently, the estimate is far too low."
                )
    return tuple(notes)
