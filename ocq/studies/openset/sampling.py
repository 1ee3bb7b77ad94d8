"""Who goes where: halving the classes and drawing samples, all as row numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocq.checks import check_count, check_number
from ocq.types import Floats, Ints

# A choice of negative classes: how many to pick at random, or which (as positions).
Choice = int | list[int]

_PAPER_SIZE = 500


@dataclass(frozen=True)
class Draw:
    """One split's training rows and samples."""

    positives: Ints
    negatives: list[Ints]  # for each known class, in random order
    samples: Ints  # a sample to a row
    truth: Floats
    unknown: int


@dataclass(frozen=True)
class Protocol:
    """The rows of each class, and how to sample them."""

    positives: Ints
    negatives: list[Ints]
    known: Choice
    present: Choice
    size: int
    samples: int
    shares: Floats | None


def protocol_for(
    positives: Ints,
    negatives: list[Ints],
    *,
    known: Choice,
    present: Choice,
    sample_size: Any,
    samples: Any,
    shares: Any,
) -> Protocol:
    """Check the sampling options, and that every sample that may be drawn can be filled."""
    samples = check_count("samples", samples, 1)
    grid = None if shares is None else fractions("shares", shares, ends="[]")
    lowest, highest = (0.0, 1.0) if grid is None else (grid.min(), grid.max())
    spare_positives = _test_size(positives)
    spare_negatives = _fewest_negatives([_test_size(rows) for rows in negatives], known, present)
    if sample_size is None:
        size = min(_PAPER_SIZE, spare_positives, spare_negatives)
    else:
        size = check_count("sample_size", sample_size, 1)
    for kind, needed, spare in (
        ("positives", round(highest * size), spare_positives),
        ("negatives", size - round(lowest * size), spare_negatives),
    ):
        if needed > spare:
            raise ValueError(
                f"sample_size={size} needs up to {needed} {kind}, but the test half may hold only "
                f"{spare}. Use a sample_size of at most {min(spare_positives, spare_negatives)}, "
                "or a narrower range of shares."
            )
    return Protocol(positives, negatives, known, present, size, samples, grid)


def fractions(name: str, values: Any, *, ends: str) -> Floats:
    """Check a grid of numbers between 0 and 1."""
    if np.ndim(values) != 1 or not len(values):
        raise ValueError(f"{name} must be a list of numbers between 0 and 1, not {values!r}.")
    return np.array([check_number(name, value, 0, 1, ends=ends) for value in values])


def draw(protocol: Protocol, seed: int) -> Draw:
    """Halve each class and draw the samples of one split."""
    # With a stream apiece, changing the known classes leaves the halves and the samples alone.
    halving, choosing, sampling = np.random.default_rng(seed).spawn(3)
    train, test = zip(
        *(_halves(rows, halving) for rows in [protocol.positives, *protocol.negatives]), strict=True
    )
    order = choosing.permutation(len(protocol.negatives)).tolist()
    known = _chosen(protocol.known, order)
    present = _chosen(protocol.present, sorted(order, key=lambda c: c not in known))

    if protocol.shares is None:
        counts = sampling.integers(protocol.size + 1, size=protocol.samples)
    else:
        counts = np.repeat(np.rint(protocol.shares * protocol.size).astype(int), protocol.samples)
    pools = [test[0], *(test[1 + c] for c in present)]
    return Draw(
        positives=train[0],
        negatives=[train[1 + c] for c in known],
        samples=np.array([_sample(pools, count, protocol.size, sampling) for count in counts]),
        truth=counts / protocol.size,
        unknown=len(set(present) - set(known)),
    )


def _test_size(rows: Ints) -> int:
    return (len(rows) + 1) // 2


def _halves(rows: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    shuffled = rng.permutation(rows)
    return shuffled[_test_size(rows) :], shuffled[: _test_size(rows)]


def _chosen(choice: Choice, order: Sequence[int]) -> list[int]:
    return sorted(order[:choice] if isinstance(choice, int) else choice)


def _fewest_negatives(sizes: list[int], known: Choice, present: Choice) -> int:
    """Return the test negatives on hand under the least lucky choice of classes."""
    first = [] if isinstance(known, int) else known
    order = sorted(range(len(sizes)), key=lambda c: (c not in first, sizes[c]))
    return sum(sizes[c] for c in _chosen(present, order))


def _sample(pools: list[Ints], positives: int, size: int, rng: np.random.Generator) -> Ints:
    """Draw one sample; the first pool holds the positives."""
    room = np.array([len(pool) for pool in pools[1:]])
    counts = [positives, *_mix(size - positives, room, rng)]
    parts = [rng.choice(pool, k, replace=False) for pool, k in zip(pools, counts, strict=True)]
    return rng.permutation(np.concatenate(parts))


def _mix(total: int, room: Ints, rng: np.random.Generator) -> Ints:
    """Share `total` rows among classes by random weights; a full class passes on its excess."""
    weights, counts = 1 - rng.random(len(room)), np.zeros_like(room)
    while counts.sum() < total:
        open_weights = weights * (counts < room)
        counts += rng.multinomial(total - counts.sum(), open_weights / open_weights.sum())
        counts = np.minimum(counts, room)
    return counts
