"""The wingbeat results of the guide to known conditions: python book/studies/known_conditions.py"""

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
    rng = np.random.default_rng(0)
    in_lab = rng.random(len(insects)) < np.where(insects["temperature"] < COOL, 0.85, 0.15)
    ours = insects["label"] == SPECIES
    lab = insects[in_lab & ours].sample(1000, random_state=rng).drop(columns="label")
    field = insects[~in_lab].sample(1000, random_state=rng)

    for name, text in printouts(lab, field).items():
        (RESULTS / f"conditions_{name}.txt").write_text(f"{text}\n".expandtabs(4), encoding="utf-8")
    tables = {"bands": bands(insects, lab, field), "trials": trials(insects, in_lab)}
    for name, table in tables.items():
        table.round(3).to_csv(RESULTS / f"conditions_{name}.csv", index=False)


def printouts(lab: pd.DataFrame, field: pd.DataFrame) -> dict[str, object]:
    reference = ocq.fit(lab, given="temperature")
    cool = ocq.fit(lab[lab["temperature"] < COOL], given="temperature")
    truth = field["label"].eq(SPECIES).mean()
    return {
        "first": ocq.quantify(lab, field),
        "diagnosis": ocq.diagnose(lab, field),
        "reference": reference,
        "sharp": f"{ocq.quantify(reference, field)}\n\ntrue share:  {truth:.3f}",
        "beyond": ocq.quantify(cool, field),
    }


def bands(insects: pd.DataFrame, lab: pd.DataFrame, field: pd.DataFrame) -> pd.DataFrame:
    """Return, for every two degrees, the tables' sizes and the middle 90% of each class."""

    def band(table: pd.DataFrame) -> pd.Series:
        return (table["temperature"].clip(20, 31.9) // 2 * 2 + 1).astype(int)

    table = pd.DataFrame({"lab": band(lab).value_counts(), "field": band(field).value_counts()})
    ours = insects["label"] == SPECIES
    for name, rows in {"ours": insects[ours], "others": insects[~ours]}.items():
        for end, level in {"low": 0.05, "middle": 0.5, "high": 0.95}.items():
            table[f"{name}_{end}"] = rows["wbf"].groupby(band(rows)).quantile(level).round()
    return table.astype(int).sort_index().reset_index()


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
    return ocq.tidy(summaries, key="way").drop(columns="method")


if __name__ == "__main__":
    main()
