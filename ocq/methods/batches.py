"""Counting ready scores, for many samples at once."""

import numpy as np

from ocq.blocks import in_blocks
from ocq.methods.counts import Counts, count_kept
from ocq.types import Floats


def count_batch(
    labelled: Floats, samples: Floats, cuts: Floats, *, population: bool, effect: float = 1.0
) -> Counts:
    """Count ready scores, with one sample to a row and a group for each."""
    groups, n = samples.shape
    return Counts(
        m=len(labelled),
        kept=count_kept(labelled, cuts),
        n=np.full(groups, n),
        passed=count_passing(samples, cuts),
        known=np.zeros(groups),
        labelled_effect=effect,
        sample_effect=np.full(groups, effect),
        unseen=np.full(groups, float(population)),
    )


def count_passing(samples: Floats, cuts: Floats) -> Floats:
    """Count the scores at or above each cut, for each row of a matrix."""
    n = samples.shape[1]
    words = -(-n // 64)

    def count_block(block: Floats) -> Floats:
        # Rows padded to whole 64-bit words can be packed and counted without a loop over them.
        padded = np.empty((len(block), 64 * words))
        padded[:, :n], padded[:, n:] = block, -np.inf
        bits = np.array([np.packbits(padded >= cut) for cut in cuts]).view(np.uint64)
        ones = np.bitwise_count(bits).reshape(-1, words) @ np.ones(words)
        return ones.reshape(len(cuts), len(block)).T

    return in_blocks(count_block, samples, 128 * words, least=1)
