"""Simulate the two files of "Your own data, from CSV to report"."""

from pathlib import Path

import ocq

FOLDER = Path(__file__).parents[1] / "own-data"

laboratory = ocq.datasets.simulate_trap(400, share=1, rng=1).drop(columns=["night", "site"])
field = ocq.datasets.simulate_trap(1400, nights=14, rng=2).drop(columns="species")
for name, table in {"laboratory": laboratory, "field": field}.items():
    table.index += 1
    table.to_csv(FOLDER / f"{name}.csv", index_label="flight", date_format="%d/%m/%Y")
