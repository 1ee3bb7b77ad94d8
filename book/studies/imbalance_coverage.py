"""How often do the two ratios' intervals miss? python book/studies/imbalance_coverage.py"""

from functools import partial
from pathlib import Path

import pandas as pd

import ocq

TABLES = 200
RESULT = Path(__file__).parents[1] / "results" / "imbalance_coverage.csv"


def main() -> None:
    sweep = partial(
        ocq.imbalance_sweep,
        labels="label",
        target="target",
        classifiers=[ocq.mahalanobis, "decision tree"],
        progress=False,
    )
    simulate = partial(ocq.datasets.simulate_bimodal, targets=200, outliers=200)
    sweeps = [sweep(simulate(rng=seed), rng=seed) for seed in range(TABLES)]
    test = (ocq.datasets.simulate_bimodal(targets=3000, outliers=3000, rng=TABLES), "label")
    tested = [sweep(simulate(rng=seed), test=test) for seed in range(TABLES)]
    keys = ["classifier", "kind", "level", "ratio", "fold"]
    average = pd.concat(sweeps).groupby(keys, as_index=False)["gmean"].mean()
    rows = []
    for rule in (ocq.deterioration_ratio, ocq.crossover):
        found = ocq.tidy([rule(each) for each in sweeps])
        truths = {
            "same table": [rule(each).estimate for each in tested],
            "average table": rule(average).estimate,
        }
        for name, truth in truths.items():
            too_high, too_low = found["conf_low"] > truth, found["conf_high"] < truth
            misses = {"too_high": too_high.mean(), "too_low": too_low.mean()}
            rows.append({"rule": rule.__name__, "truth": name, **misses})
    pd.DataFrame(rows).round(3).to_csv(RESULT, index=False)


if __name__ == "__main__":
    main()
