import numpy as np
import pytest

from ocq.studies.imbalance.splits import cross_validation, level_shares, repeats

IS_TARGET = np.random.default_rng(0).permutation(np.arange(768) < 500)
SHARES = level_shares(IS_TARGET, 20, 0.001)


def rows(part, level):
    return {*part.targets, *part.outliers[: part.counts[level]]}


def splits(thin):
    return cross_validation(IS_TARGET, SHARES, 10, thin, np.random.default_rng(0))


def test_levels_follow_the_papers_formula():
    r = 268 / 500
    assert list(SHARES) == pytest.approx([r - (r - 0.001) / 20 * i for i in range(20)])


@pytest.mark.parametrize("thin", ["training", "all"])
def test_the_first_level_is_a_stratified_cross_validation(thin):
    tested = []
    for split in splits(thin):
        assert rows(split.train, 0) == set(range(768)) - rows(split.test, 0)
        assert IS_TARGET[split.test.targets].sum() == 50
        assert (~IS_TARGET[split.test.outliers]).sum() in (26, 27)
        tested += rows(split.test, 0)
    assert sorted(tested) == list(range(768))


def test_thinning_the_training_rows_leaves_the_test_rows_whole():
    for split in splits("training"):
        assert rows(split.test, 19) == rows(split.test, 0)
        assert np.abs(split.train.counts - SHARES * 450).max() < 1.5


@pytest.mark.parametrize("level", [5, 19])
def test_the_papers_way_cross_validates_one_thinned_table(level):
    tables = [rows(split.train, level) | rows(split.test, level) for split in splits("all")]
    assert all(table == tables[0] for table in tables)
    assert len(tables[0]) == 500 + round(SHARES[level] * 500)
    assert np.ptp([split.test.counts[level] for split in splits("all")]) <= 1
    assert sum(len(rows(split.test, level)) for split in splits("all")) == len(tables[0])


def test_repeats_keep_different_outliers():
    first, second = repeats(IS_TARGET, IS_TARGET[:100], SHARES, 2, np.random.default_rng(0))
    assert rows(first.train, 0) == rows(second.train, 0)
    assert rows(first.train, 19) != rows(second.train, 19)
    assert rows(first.test, 19) == set(range(100))
