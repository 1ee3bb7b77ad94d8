"""Time grouping by a thousand days beside grouping by a thousand numbered sites.

Run as: python book/benchmarks/periods.py
"""

from functools import partial

import numpy as np
import pandas as pd
from timing import frame, milliseconds, tables

import ocq


def main():
    positives, sample = map(frame, tables(1000, 300_000))
    reference = ocq.fit(positives)
    seconds = np.random.default_rng(0).integers(1000 * 86_400, size=len(sample))
    for dtype in ("datetime64[us, UTC]", "timestamp[us, tz=UTC][pyarrow]"):
        when = pd.Series(pd.to_datetime(seconds, unit="s", utc=True)).astype(dtype)
        keyed = sample.assign(when=when, site=seconds // 86_400)
        count = partial(ocq.quantify, reference, keyed, method="pat")
        daily = partial(count, by=pd.Grouper(key="when", freq="D"))
        days, sites = milliseconds(daily, partial(count, by="site"))
        print(f"{dtype}: days cost {days / sites:.1f} times as much as sites (target: under 3)")


if __name__ == "__main__":
    main()
