"""Who goes where: the training rows and the samples of a split, all as row numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocq.checks import check_count, check_number
from ocq.rows.scores import FEWEST_POSITIVES
from ocq.studies.openset.halving import Halves, Halving
from ocq.types import Floats, Ints

# A choice of negative classes: how many to pick at random, or which (as positions).
Choice = int | list[int]

_PAPER_SIZE = 500


@dataclass(frozen=True)
class SplitRows:
    """One split's training rows and samples."""

    positives: Ints
    negatives: list[Ints]  # for each known class, in random order
    samples: Ints  # a sample to a row
    truth: Floats
    unknown: int


@dataclass(frozen=True)
class Protocol:
    """The rows of each class, and how to sample them."""

    classes: list[Ints]  # the positives first
    halving: Halving
    known: Choice
    present: Choice
    size: int
    samples: int
    shares: Floats | None
    n_positives: list[int] | None


def protocol_for(
    classes: list[Ints],
    halving: Halving,
    seeds: Sequence[int],
    *,
    known: Choice,
    present: Choice,
    sample_size: Any,
    samples: Any,
    shares: Any,
    n_positives: Any,
) -> Protocol:
    """Check the sampling options, and that every sample that may be drawn can be filled."""
    samples = check_count("samples", samples, 1)
    grid = None if shares is None else fractions("shares", shares, ends="[]")
    lowest, highest = (0.0, 1.0) if grid is None else (grid.min(), grid.max())
    # Groups differ in size, so the halves do too, and the least lucky split sets the limits.
    sizes = np.array([_sizes(halving(classes, _streams(seed)[0])) for seed in seeds])
    training_positives, spare_positives = sizes[:, 0].min(axis=0).tolist()
    spare_negatives = min(
        _fewest_negatives(row, known, present) for row in sizes[:, 1:, 1].tolist()
    )
    for kind, found, least in (
        ("positives to learn from", training_positives, FEWEST_POSITIVES),
        ("positives to sample", spare_positives, 1),
        ("negatives to sample", spare_negatives, 1),
    ):
        if found < least:
            raise ValueError(
                f"A split is left with {found} {kind}, and needs at least {least}. "
                "Check groups= or labelled=, and any classes named in present=."
            )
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
    counts = None if n_positives is None else _positive_counts(n_positives, training_positives)
    return Protocol(classes, halving, known, present, size, samples, grid, counts)


def _positive_counts(given: Any, available: int) -> list[int]:
    counts = list(given) if np.ndim(given) else [given]
    counts = sorted({check_count("n_positives", count, FEWEST_POSITIVES) for count in counts})
    if not counts:
        raise ValueError("n_positives is empty. Give at least one number.")
    if counts[-1] > available:
        raise ValueError(
            f"n_positives asks for {counts[-1]} labelled positives, but the training half may "
            f"hold only {available}. Ask for at most that many."
        )
    return counts


def fractions(name: str, values: Any, *, ends: str) -> Floats:
    """Check a grid of numbers between 0 and 1."""
    if np.ndim(values) != 1 or not len(values):
        raise ValueError(f"{name} must be a list of numbers between 0 and 1, not {values!r}.")
    return np.array([check_number(name, value, 0, 1, ends=ends) for value in values])


def draw(protocol: Protocol, seed: int) -> SplitRows:
    """Halve each class and draw the samples of one split."""
    halving, choosing, sampling = _streams(seed)
    train, test = zip(*protocol.halving(protocol.classes, halving), strict=True)
    order = choosing.permutation(len(protocol.classes) - 1).tolist()
    known = _chosen(protocol.known, order)
    present = _chosen(protocol.present, sorted(order, key=lambda c: c not in known))

    if protocol.shares is None:
        counts = sampling.integers(protocol.size + 1, size=protocol.samples)
    else:
        counts = np.repeat(np.rint(protocol.shares * protocol.size).astype(int), protocol.samples)
    # A class whose rows all fell in the test half is unknown, whatever was asked for.
    known = [c for c in known if len(train[1 + c])]
    present = [c for c in present if len(test[1 + c])]
    pools = [test[0], *(test[1 + c] for c in present)]
    return SplitRows(
        positives=train[0],
        negatives=[train[1 + c] for c in known],
        samples=np.array([_sample(pools, count, protocol.size, sampling) for count in counts]),
        truth=counts / protocol.size,
        unknown=len(set(present) - set(known)),
    )


def _streams(seed: int) -> list[np.random.Generator]:
    """With a stream apiece, changing the known classes leaves the halves and the samples alone."""
    return np.random.default_rng(seed).spawn(3)


def _sizes(halves: Halves) -> list[tuple[int, int]]:
    return [(len(training), len(test)) for training, test in halves]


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
