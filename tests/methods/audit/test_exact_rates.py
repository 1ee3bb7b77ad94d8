"""Every way the picks can fall, against every way the positives can lie."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from ocq.methods.audit.joining import corners
from ocq.methods.audit.limits import Slices, _allowed, _margin
from ocq.methods.audit.share import audited_share
from ocq.methods.audit.slices import one_per_slice
from ocq.methods.audit.worst_case import at_least, at_most
from ocq.rows.audit_table import AuditDesign, Pick


class Script:
    """A generator that gives the answers it is told to, and then the lowest."""

    def __init__(self, answers):
        self.answers, self.choices = list(answers), []

    def integers(self, *bounds):
        options = range(*bounds)
        self.choices.append(len(options))
        self.answers += [0] * (len(self.choices) - len(self.answers))
        return options[self.answers[len(self.choices) - 1]]


def law_of_picks(rows, slices):
    """Run the real sampler down every path that its random numbers can take."""
    law, answers = defaultdict(float), []
    while True:
        script = Script(answers)
        picks = tuple(one_per_slice(rows, slices, script).tolist())
        law[picks] += 1 / np.prod(script.choices)
        answers = script.answers
        while answers and answers[-1] + 1 == script.choices[len(answers) - 1]:
            answers.pop()
        if not answers:
            return law
        answers[-1] += 1


def every_layout(rows):
    return np.array(list(product([0.0, 1.0], repeat=rows)))


def outcomes(rows, focus, rounds, tail, population=False):
    """Yield each outcome's chance, and its estimate and limits under every layout."""
    design, layouts = AuditDesign(0, rows, rows, focus, 0, 0, 0, 0, 0, 0, 0), every_layout(rows)
    laws = []
    for number, sizes in enumerate(rounds, 1):
        for start, stop, size in zip((0, focus), (focus, rows), sizes, strict=True):
            law = law_of_picks(stop - start, size).items()
            laws.append([([(start + rank, number) for rank in picks], p) for picks, p in law])
    for combination in product(*laws):
        ranks = defaultdict(dict)
        for draws, _ in combination:
            for row, number in draws:
                ranks[row][number] = row + 1
        picks = [Pick(0, row, own, design) for row, own in ranks.items()]
        seen, places = np.unique(layouts[:, list(ranks)], axis=0, return_inverse=True)
        figures = np.array([audited_share(picks, verdicts, tail, population) for verdicts in seen])
        yield np.prod([p for _, p in combination]), figures[places.ravel()].T


@pytest.mark.parametrize(("rows", "slices"), [(7, 3), (8, 3), (5, 4), (6, 2)])
def test_the_picks_have_the_law_that_the_limits_rely_on(rows, slices):
    law = law_of_picks(rows, slices)
    picked = np.array([np.isin(np.arange(rows), picks) for picks in law])
    chances = np.array(list(law.values()))
    assert (picked.sum(axis=1) == slices).all()
    assert chances @ picked == pytest.approx(slices / rows)
    for picks, chance in law.items():
        assert law[tuple(rows - 1 - rank for rank in picks[::-1])] == pytest.approx(chance)
    # A count is a sum of independent trials if its generating polynomial has real roots alone.
    for layout in every_layout(rows):
        roots = np.roots(np.bincount((picked @ layout).astype(int), chances)[::-1])
        assert np.abs(roots.imag).max(initial=0) < 1e-4


@pytest.mark.parametrize(
    ("rows", "focus", "rounds", "tail"),
    [
        (12, 0, [(0, 2)], 0.025),
        (8, 0, [(0, 3)], 0.2),
        (6, 0, [(0, 4)], 0.25),
        (6, 0, [(0, 2), (0, 1)], 0.3),
        (7, 2, [(1, 1)], 0.4),
    ],
)
def test_each_limit_keeps_its_rate_under_every_layout(rows, focus, rounds, tail):
    truth = every_layout(rows).mean(axis=1)
    too_low = too_high = mean = 0
    for chance, (estimate, low, high) in outcomes(rows, focus, rounds, tail):
        too_low += chance * (high < truth)
        too_high += chance * (low > truth)
        mean += chance * estimate
    assert max(too_low.max(), too_high.max()) <= tail + 1e-12
    assert too_low.max() > 0 or tail < 0.1
    if len(rounds) == 1:
        assert mean == pytest.approx(truth)


def test_population_limits_keep_their_rate_whichever_rows_the_ranking_favours():
    rows, tail = 6, 0.3
    shares, totals = np.linspace(0.01, 0.99, 99), every_layout(rows).sum(axis=1)
    missed = sum(
        chance * (high[:, None] < shares)
        for chance, (_, _, high) in outcomes(rows, 0, [(0, 2)], tail, population=True)
    )
    rate = sum(
        binom.pmf(k, rows, shares) * missed[totals == k].max(axis=0) for k in range(rows + 1)
    )
    assert 0 < rate.max() <= tail


def law_of_sum(chances):
    law = np.ones(1)
    for chance in chances:
        law = np.convolve(law, [1 - chance, chance])
    return law


def test_no_trials_have_heavier_tails_than_the_worst_case():
    rng, counts = np.random.default_rng(0), np.arange(7)[None]
    for _ in range(200):
        chances = rng.beta(0.4, 0.4, 6)
        law, given = law_of_sum(chances), (np.array([chances.sum()]), np.array([6]))
        assert (law.cumsum() <= at_most(counts, *given) + 1e-9).all()
        assert (law[::-1].cumsum()[::-1] <= at_least(counts, *given) + 1e-9).all()
    assert at_most(np.array([[1]]), np.array([3.0]), np.array([6])) == pytest.approx(7 / 64)


@pytest.mark.parametrize("cut", [0, 50, 200, 350])
def test_a_margin_is_enough_at_full_size_and_has_little_to_spare(cut):
    slices, rng = Slices(400, (40,)), np.random.default_rng(cut)
    above, margin = cut // 10, _margin(slices, cut, 0.025)
    allowed = _allowed(slices, cut, np.arange(above + 1), 0.025).clip(max=40 - above)

    def scatter(strays, count):
        """Fill some slices, and spread the other strays evenly over some of the rest."""
        full = rng.integers(strays // 10 + 1) * rng.integers(2)
        left = strays - 10 * full
        over = rng.choice([count - full, rng.integers(-(-left // 10), count - full + 1)])
        sizes = [10] * full + np.bincount(np.arange(left) % max(over, 1)).tolist()
        return law_of_sum(np.pad(sizes, (0, count - len(sizes))) / 10)

    rates = []
    for negatives in np.resize(np.arange(min(cut, 400 - cut - margin) + 1), 500):
        positives = scatter(negatives + margin, 40 - above)
        rates.append(scatter(negatives, above) @ positives.cumsum()[allowed])
    assert 0.015 < max(rates) <= 0.025


@pytest.mark.parametrize("angle", [0.01, 0.8, 1.5])
def test_the_corners_of_a_joined_limit_spend_the_whole_rate_and_no_more(angle):
    first, second = corners(0.05, angle)
    one, other = np.random.default_rng(0).random((2, 200_000, 1))
    assert ((one < first) | (other < second)).all(axis=1).mean() == pytest.approx(0.05, abs=0.002)
