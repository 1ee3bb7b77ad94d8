"""Tables from libraries other than pandas."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import ocq
from ocq.rows import as_frame


def with_odd_columns(table):
    return pl.from_pandas(table).with_columns(
        place=pl.struct("a", "b"),
        pair=pl.concat_list("a", "b").list.to_array(2),
        serial=pl.lit(2**100, pl.Int128),
    )


def test_odd_columns_that_are_not_features_are_carried_along(frames):
    positives, sample = frames(0.4)
    odd = with_odd_columns(sample)
    expected = ocq.quantify(positives, sample, method="pat").estimate
    assert ocq.quantify(positives, odd, method="pat").estimate == expected
    first = ocq.augment(positives, odd).iloc[0]
    assert first["serial"] == 2**100
    assert first["pair"] == list(first["place"].values()) == sample.loc[0, ["a", "b"]].tolist()


@pytest.mark.parametrize("column", ["place", "pair"])
def test_a_nested_feature_is_named(column, frames):
    with pytest.raises(TypeError, match=f"'{column}' holds lists"):
        ocq.fit(with_odd_columns(frames(1)[0]), columns=["a", column])


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_only_the_wanted_columns_and_their_look_alikes_are_converted(make):
    table = make({label: [1] for label in ["Mass ", "note", "mass.1", "site"]})
    assert list(as_frame(table, "sample", ["site", "mass"])) == ["Mass ", "mass.1", "site"]
    assert as_frame(table, "sample", ["mass", "length"]).shape == (1, 4)


@pytest.mark.parametrize("make", [pl.from_pandas, pa.Table.from_pandas])
def test_gaps_and_large_keys_survive(make):
    table = pd.DataFrame(
        {"tag": pd.array([2**60 + 1, None], "Int64"), "kind": pd.Categorical(["b", None])}
    )
    found = as_frame(make(table), "sample")
    assert found.iloc[0].tolist() == [2**60 + 1, "b"] and found.iloc[1].isna().all()


def test_polars_needs_no_pyarrow():
    program = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import polars as pl; from ocq.rows import as_frame\n"
        "table = pl.DataFrame({'a': [1, None], 'b': ['x', 'y'], 'c': [[1], [2]]})\n"
        "print(as_frame(table.cast({'b': pl.Categorical}), 'rows').iloc[0].tolist()[1:])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['x', [1]]\n"


def test_what_is_not_yet_a_table_names_a_remedy_that_works(frames, tmp_path):
    positives, sample = frames(0.4)
    sample.to_parquet(path := tmp_path / "sample.parquet")
    reference = ocq.fit(positives)
    expected = ocq.quantify(reference, sample, method="pat").estimate
    for source, remedies in [
        (ds.dataset(path), ["to_table", "to_batches"]),
        (pq.ParquetFile(path), ["read", "iter_batches"]),
        (pq.ParquetDataset(path), ["read"]),
        (pl.scan_parquet(path), ["collect"]),
        (sparse.csr_array(np.array(sample)), ["toarray"]),
    ]:
        for remedy in remedies:
            with pytest.raises(TypeError, match=rf"sample\.{remedy}\(\)"):
                ocq.quantify(reference, source)
            cured = getattr(source, remedy)()
            assert ocq.quantify(reference, cured, method="pat").estimate == pytest.approx(expected)
