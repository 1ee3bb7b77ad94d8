"""Time a call with given= beside one without: python book/benchmarks/covariates.py

The sample has another mix of conditions than the positives, which is the slower case.
"""

import numpy as np
import pandas as pd
from timing import WIDTH, figure, frame, milliseconds, save, tables

import ocq


def with_covariate(rows, categories, mix):
    """Return the rows, moved by a covariate whose mix of values is set by a beta law."""
    rng = np.random.default_rng(len(rows))
    level = rng.beta(*mix, len(rows))
    if not categories:
        return frame(rows + 3 * np.sqrt(level)[:, None]).assign(condition=20 + 12 * level)
    codes = (level * categories).astype(int)
    moves = np.random.default_rng(0).normal(size=(categories, WIDTH))
    return frame(rows + moves[codes]).assign(condition=pd.Categorical(codes))


def ratios(categories, n):
    positives, sample = tables(1000, n)
    plain = frame(positives), frame(sample)
    moved = (
        with_covariate(positives, categories, (1, 1.5)),
        with_covariate(sample, categories, (2, 1)),
    )
    references = ocq.fit(plain[0]), ocq.fit(moved[0], given="condition")
    without, given, fit_without, fit_given = milliseconds(
        lambda: ocq.quantify(references[0], plain[1]),
        lambda: ocq.quantify(references[1], moved[1]),
        lambda: ocq.fit(plain[0]),
        lambda: ocq.fit(moved[0], given="condition"),
    )
    both = (given + fit_given) / (without + fit_without)
    return figure(without), figure(given), f"{given / without:.1f}", f"{both:.1f}"


def main():
    kinds = {"a number": 0, "100 categories": 100}
    rows = [
        (kind, f"{n:,}", *ratios(categories, n))
        for n in (500, 1_000_000)
        for kind, categories in kinds.items()
    ]
    columns = ["covariate", "rows", "without (ms)", "given (ms)", "ratio", "ratio, with fit"]
    save(rows, columns, "speed_covariates")


if __name__ == "__main__":
    main()
