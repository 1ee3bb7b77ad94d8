"""Keys that hold times, whether as dates, as periods or as ISO text."""

import pandas as pd

_ISO = r"\s*\d{4}-\d\d?(-\d\d?([T ].*)?)?\s*"


def as_times(key: pd.Series) -> pd.Series:
    """Return the key as timestamps if it plainly holds times, and otherwise as it is."""
    if isinstance(key.dtype, pd.PeriodDtype):
        return key.dt.to_timestamp()
    plain = key.astype(object) if key.dtype.kind in "OU" else key
    kind = pd.api.types.infer_dtype(plain)
    if kind == "date":
        return pd.to_datetime(plain)
    if kind != "string" or not plain.dropna().str.fullmatch(_ISO).all():
        return key
    # Offsets change with the clocks, and only one zone can hold them all.
    zoned = plain.str.contains(r":\d\d.*[Z+-]", na=False).any()
    times = pd.to_datetime(plain.str.strip(), format="ISO8601", errors="coerce", utc=bool(zoned))
    return times if times.count() == key.count() else key
