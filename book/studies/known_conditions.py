"""Real wingbeats, with and without a covariate: python book/studies/known_conditions.py"""

from pathlib import Path

import numpy as np
import pandas as pd

import ocq

RESULTS = Path(__file__).parents[1] / "results"
SPECIES, OTHERS = 3, [2, 4]  # species 1 and 5 sound like 3 at any temperature
COOL = 25


def main() -> None:
    insects = ocq.datasets.load("wingbeats")
    insects = insects[insects["label"].isin([SPECIES, *OTHERS])].reset_index(drop=True)
    chance = np.where(insects["temperature"] < COOL, 0.85, 0.15)
    in_lab = np.random.default_rng(0).random(len(insects)) < chance
    trials(insects, in_lab).to_csv(RESULTS / "conditions_trials.csv")


def trials(insects: pd.DataFrame, in_lab: np.ndarray) -> pd.DataFrame:
    ways = {
        "temperature as a feature": (insects, None),
        "temperature left out": (insects.drop(columns="temperature"), None),
        "temperature given": (insects, "temperature"),
    }
    summaries = {
        name: ocq.summarise(
            ocq.evaluate(
                table,
                "label",
                positive=SPECIES,
                methods=["adaptive"],
                labelled=in_lab,
                given=given,
                n_positives=1000,
                sample_size=400,
                splits=20,
                samples=5,
                progress=False,
            )
        )
        for name, (table, given) in ways.items()
    }
    table = ocq.tidy(summaries, key="way").set_index("way")[["mae", "width", "coverage"]]
    return (100 * table).round(1).rename(columns={"mae": "error", "coverage": "covered"})


if __name__ == "__main__":
    main()
