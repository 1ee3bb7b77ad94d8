"""Tables from libraries other than pandas."""

import datetime
import io
import subprocess
import sys

import dask.dataframe as dd
import duckdb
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
        (duckdb.read_parquet(str(path)), ["df", "to_arrow_reader"]),
        (pl.scan_parquet(path), ["collect"]),
        (sparse.csr_array(np.array(sample)), ["toarray"]),
    ]:
        for remedy in remedies:
            with pytest.raises(TypeError, match=rf"sample\.{remedy}\(\)"):
                ocq.quantify(reference, source)
            cured = getattr(source, remedy)()
            assert ocq.quantify(reference, cured, method="pat").estimate == pytest.approx(expected)


def test_record_batches_keep_large_keys_apart(frames):
    positives, sample = frames(0.4)
    reference, keys = ocq.fit(positives), pa.array([2**60, 2**60 + 1, 2**60 + 1, None] * 100)
    table = pa.table({**sample, "tag": keys})
    for rows, by in [
        (table.to_batches()[0], "tag"),
        (iter(table.to_batches(150)), "tag"),
        (table.to_reader(150), "tag"),
        (sample, keys),
    ]:
        found = ocq.quantify(reference, rows, by=by, method="pat")
        assert found["n"].tolist() == [100, 200, 100] and found.iloc[1, 0] == 2**60 + 1
    for tables in (table.to_batches(150), [pl.from_arrow(table)] * 2):
        with pytest.raises(TypeError, match=r"list of tables.*iter\(sample\)"):
            ocq.quantify(reference, tables)


def test_a_day_is_a_baseline_in_any_form(frames):
    positives, sample = frames(0.4, m=100, n=100)
    first = datetime.date(2024, 5, 1)
    polar = pl.from_pandas(sample).with_columns(day=pl.Series([first, first.replace(day=2)] * 50))
    zoned = sample.assign(day=pd.to_datetime(polar["day"].to_list()).tz_localize("Asia/Tokyo"))
    reference = ocq.fit(positives)
    for table, against in [
        (polar, first),
        (polar, pl.date(2024, 5, 1)),
        (polar.to_arrow(), "2024-05-01"),
        (polar.to_arrow(), pa.scalar(first)),
        (zoned, first),
    ]:
        pairs = ocq.share_difference(reference, table, by="day", against=against, drift=False)
        assert [(row.day_a.day, row.day_b.day) for row in pairs.itertuples()] == [(2, 1)]


def test_chunks_across_a_clock_change_never_list_a_month_twice(frames):
    positives, sample = frames(0.4)
    sample["when"] = pd.date_range("2024-03-21 02:00", periods=400, freq="h", tz="Europe/Paris")
    options = {"by": pd.Grouper(key="when", freq="MS"), "method": "pat"}

    def chunks():  # the clocks change between the two
        text = io.StringIO(sample.to_csv(index=False))
        return pd.read_csv(text, parse_dates=["when"], chunksize=240)

    with pytest.raises(ValueError, match=r"'when' has 2024-03-01.*two offsets.*tz_convert"):
        ocq.quantify(positives, chunks(), **options)
    cured = (
        chunk.assign(when=pd.to_datetime(chunk["when"], utc=True).dt.tz_convert("Europe/Paris"))
        for chunk in chunks()
    )
    assert ocq.quantify(positives, cured, **options)["n"].tolist() == [261, 139]


def test_dask_reads_only_the_parquet_columns_in_use(frames, tmp_path):
    positives, sample = frames(0.4)
    sample = sample.assign(Site=["fen", "wood"] * 200, w=[1, 3] * 200, audio=range(400))
    sample.to_parquet(path := tmp_path / "sample.parquet")
    # Any reading of the unused column now fails.
    unused = pq.ParquetFile(path).metadata.row_group(0).column(6)
    with path.open("r+b") as file:
        file.seek(unused.dictionary_page_offset)
        file.write(bytes(unused.total_compressed_size))
    with pytest.raises(OSError):
        dd.read_parquet(path).compute()
    options = {"by": "site", "weights": "w", "method": "pat"}
    found = ocq.quantify(positives, dd.read_parquet(path), **options)
    pd.testing.assert_frame_equal(
        found, ocq.quantify(positives, sample, **options), check_dtype=False
    )
