"""The real samples of the guide to trust: python book/studies/trust.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import ocq

RESULTS = Path(__file__).parents[1] / "results"
POSITIVES, OTHERS = 160, 240
PLOTTED = ("same", "writers", "overlap")


def mixed(rows: pd.DataFrame, positive: object) -> pd.DataFrame:
    own = rows["label"] == positive
    parts = rows[own].sample(POSITIVES, random_state=0), rows[~own].sample(OTHERS, random_state=0)
    return pd.concat(parts).sample(frac=1, random_state=0)


def labelled(rows: pd.DataFrame, positive: object) -> pd.DataFrame:
    return rows[rows["label"] == positive][:1000].drop(columns=["label", "panel"], errors="ignore")


def cases() -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    digits, insects = (
        ocq.datasets.load(name, origin=name == "pendigits").sample(frac=1, random_state=0)
        for name in ("pendigits", "wingbeats")
    )
    first, second = (digits[digits["panel"] == panel] for panel in (1, 2))
    fives = labelled(first[:5000], 5)
    mild = insects[10_000:].query("label == 3 and 20 <= temperature <= 23")[:400]
    return {
        "same": (fives, mixed(first[5000:], 5)),
        "writers": (fives, mixed(second, 5)),
        "overlap": (labelled(insects[:10_000], 2), mixed(insects[10_000:], 2)),
        "hidden": (labelled(insects[:10_000], 1), mixed(insects[10_000:], 1)),
        "mild": (labelled(insects[:10_000], 3), mild),
    }


def main() -> None:
    for name, tables in cases().items():
        diagnosis = ocq.diagnose(*tables)
        text = f"{diagnosis}\n".expandtabs(4)
        (RESULTS / f"trust_{name}.txt").write_text(text, encoding="utf-8")
        if name in PLOTTED:
            ocq.plot_diagnosis(diagnosis)
            plt.savefig(RESULTS / f"trust_{name}.png", dpi=100)


if __name__ == "__main__":
    main()
