"""What PAT makes of each fold's training rows: which blend is best, and which rows are negative."""

import numpy as np

from ocq.scoring.learnt import constants
from ocq.types import Flags, Floats, Ints


def best_blend(scores: Floats, positives: Flags, unlabelled: Flags) -> tuple[Ints, Flags]:
    """Return each fold's choice among the `scores`, and the rows that it marks as negative.

    The best blend has the lowest upper bound on the share. Its lowest unlabelled rows are marked
    for as long as negatives clearly outnumber positives.
    """
    # Each row's table rides in the last two bits of its score, since a sort is five times as fast
    # as an argsort.
    levels = (scores * np.float32(-(2**16))).astype(np.int32) << 2
    keys = levels | (positives + 2 * unlabelled.astype(np.int32))
    keys.sort()
    # Cuts at every eighth row lose nothing that the noise would not hide.
    step = max(1, keys.shape[-1] // 200)
    ends = np.arange(step, keys.shape[-1], step)
    keys_cut = keys[..., : ends[-1]].reshape(*keys.shape[:2], -1, step)
    ones = np.ones(step, np.float32)
    kept = ((keys_cut & 1).astype(np.float32) @ ones).cumsum(axis=-1)
    passed = ((keys_cut & 2).astype(np.float32) @ (ones / 2)).cumsum(axis=-1)
    m, n = (marks.sum(axis=1, keepdims=True, dtype=np.float32) for marks in (positives, unlabelled))
    m, n = m + 1, np.maximum(n, 1)
    kept, passed = np.maximum(kept, 0.5) / m, passed / n
    shares = passed / kept
    # One variance for all cuts: each cut's own would favour those that are low by chance.
    typical = np.take_along_axis(shares, (kept >= 0.5).argmax(axis=-1)[..., None], -1).clip(
        1 / n, 1
    )
    noise = np.sqrt(typical / n + typical**2 / m)
    spreads = np.sqrt(1 / kept - 1)
    inside_a_tie = keys_cut[..., -1] >> 2 == keys[..., step::step] >> 2
    judged = np.where((kept < constants.LEAST_KEPT) | inside_a_tie, np.inf, shares)
    bounds = judged + constants.BLEND_CAUTION * noise * spreads
    if_tiny = np.interp(m + n, constants.TINY, (constants.SWITCH_IF_TINY, 0))
    bounds[1:] += noise[0] * (constants.SWITCH * spreads[1:] ** 2 + if_tiny)
    choice = bounds.min(axis=-1).argmin(axis=0)

    folds = np.arange(len(choice))
    best = choice, folds
    cut = (judged[best] + constants.MARK_CAUTION * noise[best] * spreads[best]).argmin(axis=-1)
    share = judged[best][folds, cut].clip(max=1)
    # The gain from marking everything below each cut, up to a constant.
    gain = constants.ROWS_PER_POSITIVE * share[:, None] * kept[best] - passed[best]
    last_unmarked = keys[best][folds, ends[gain.argmax(axis=-1)] - 1] | 3
    return choice, unlabelled & (levels[best] > last_unmarked[:, None])
