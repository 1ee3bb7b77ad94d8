"""A row's hash is shared by its duplicates, and by no other row."""

import numpy as np
import pytest

import ocq
from ocq.rows.duplicates import distinct_rows, row_hashes

# Every row of 18 flags. With only 32 bits of a hash in use, about 8 pairs of them would collide.
FLAGS = (np.arange(2**18)[:, None] >> np.arange(18)) & 1


@pytest.mark.parametrize("values", [(0, 1), (-1, 1), (1, 4), (1024, 1025), (1, 1 + 2**-52)])
def test_rows_that_differ_in_few_bits_are_told_apart(values):
    assert len(np.unique(row_hashes(np.array(values, float)[FLAGS]))) == len(FLAGS)


def test_equal_cells_hash_alike_whatever_their_bits_and_layout():
    cells = np.array([[0.0, np.nan, 2.5], [1, 2, 3], [3, 2, 1]])
    other = np.asfortranarray([[-0.0, -np.nan, 2.5], [1, 2, 3], [3, 2, 1]])
    assert (row_hashes(cells) == row_hashes(other)).all()
    assert row_hashes(cells)[1] == row_hashes(cells[1:2])[0] != row_hashes(cells)[2]
    assert np.signbit(other[0, :2]).all()


def test_the_copies_of_known_rows_are_counted():
    rng = np.random.default_rng(0)
    known, others = (rng.integers(20, size=(n, 2)).astype(float) for n in (100, 1000))
    distinct = distinct_rows(row_hashes(known))
    copies = (known[distinct.first, None] == others).all(axis=2).sum(axis=1)
    assert (distinct.count(row_hashes(others)) == copies).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_folds_of_near_copies_ignore_the_order_and_units_of_columns(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(400, 5))
    again = rows[:100] + rng.normal(size=(100, 5)) * rng.uniform(0, 0.15, (100, 1))
    positives = rng.permutation(np.vstack([rows, again]))
    assert (ocq.fit(positives).folds == ocq.fit(4 * positives[:, ::-1]).folds).all()
