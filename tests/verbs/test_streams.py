import tracemalloc
import warnings

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster
from scipy import stats

import ocq
from ocq.scoring import draw

FIGURES = ["n", "estimate", "conf_low", "conf_high"]


def chunks(table, size):
    return (table[at : at + size] for at in range(0, len(table), size))


@pytest.fixture(scope="module")
def large(frames):
    """More rows than a stream keeps, sorted by class, and by site within that."""
    positives, sample = frames(0.3, m=1000, n=80_000, shift=2)
    sample["site"] = np.select([sample.index < 40, sample.index < 30_000], [None, "fen"], "bog")
    return ocq.fit(positives), sample


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as workers, Client(workers):
        yield


@pytest.mark.parametrize("method", ["pat", "odin", "pat_odin"])
@pytest.mark.parametrize("by", [None, "site"])
def test_pat_and_odin_give_exactly_the_answer_in_memory(method, by, large):
    reference, sample = large
    whole = ocq.tidy(ocq.quantify(reference, sample, method=method, by=by))
    streamed = ocq.tidy(ocq.quantify(reference, chunks(sample, 7001), method=method, by=by))
    pd.testing.assert_frame_equal(streamed, whole, check_exact=True)


@pytest.mark.parametrize("method", ["pat", "odin"])
@pytest.mark.parametrize("by", [None, "site"])
def test_only_rows_with_empty_cells_are_counted_through_the_draw(method, by, large):
    reference, sample = large
    sample = sample.assign(b=sample["b"].mask(sample.index % 10 == 0))
    whole = ocq.tidy(ocq.quantify(reference, sample, method=method, by=by))
    streamed = ocq.tidy(ocq.quantify(reference, chunks(sample, 7001), method=method, by=by))
    assert streamed["n"].equals(whole["n"])
    # A tenth of the rows, read from about 1,500 of them: three binomial deviations over 0.75.
    assert np.allclose(
        streamed["estimate"], whole["estimate"], atol=0.1 * 3 * 0.5 / 1500**0.5 / 0.75
    )


@pytest.mark.parametrize("by", [None, "site"])
def test_the_default_agrees_on_a_file_sorted_by_class(by, large):
    reference, sample = large
    whole = ocq.tidy(ocq.quantify(reference, sample, by=by))
    streamed = ocq.tidy(ocq.quantify(reference, chunks(sample, 7001), by=by))
    assert streamed["n"].equals(whole["n"])
    assert streamed["estimate"].between(whole["conf_low"], whole["conf_high"]).all()
    assert whole["estimate"].between(streamed["conf_low"], streamed["conf_high"]).all()


def test_a_short_csv_in_chunks_is_the_table(tmp_path, frames):
    positives, sample = frames(0.4, shift=1.5)
    sample.loc[:49, "a"] = np.nan
    sample.loc[100:149] = np.nan
    sample.to_csv(tmp_path / "sample.csv", index=False)
    whole = ocq.quantify(positives, pd.read_csv(tmp_path / "sample.csv"))
    with pd.read_csv(tmp_path / "sample.csv", chunksize=50) as reader:
        assert repr(ocq.quantify(positives, reader)) == repr(whole)


def test_several_classes_share_one_reading(mixture):
    positives, sample = mixture(0.3)
    classes = {"near": positives, "far": positives + 4}
    assert ocq.quantify(classes, chunks(sample, 64)).equals(ocq.quantify(classes, sample))


@pytest.mark.parametrize("method", ["pat", "adaptive"])
def test_memory_does_not_grow_with_the_stream(method, mixture):
    reference = ocq.fit(mixture(1)[0])
    peaks = []
    for count in (10, 60):
        tracemalloc.start()
        ocq.quantify(
            reference,
            (mixture(0.5, n=10_000, seed=at + 1)[1] for at in range(count)),
            method=method,
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_a_flag_is_found_in_a_stream(large):
    _, sample = large
    table = sample[list("abcd")].assign(confirmed=sample.index < 500)
    with pytest.raises(ValueError, match="'confirmed' singles out"):
        ocq.quantify(table[table["confirmed"]], chunks(table, 9000), method="pat")


def test_bad_streams_are_named(large):
    reference, sample = large
    with pytest.raises(ValueError, match="used up"):
        ocq.quantify(reference, iter([]))
    with pytest.raises(ValueError, match="count from the first row"):
        ocq.quantify(reference, chunks(sample, 10), by=pd.Grouper(key="when", freq="3D"))
    with pytest.raises(TypeError, match="must name columns"):
        ocq.quantify(reference, chunks(sample, 10), by=sample["site"])


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table[list("abcd")],
        lambda table: table.drop(columns=list("efgh")),
        lambda table: table[table["e"] >= 1200][list("abcd")],
        lambda table: table[list("abcd")].repartition(npartitions=5),
    ],
    ids=["whole", "selected", "dropped", "filtered", "repartitioned"],
)
def test_dask_loses_no_row_when_it_fuses_files(change, frames, tmp_path):
    positives, sample = frames(0.4, n=9000)
    sample = sample.assign(**dict.fromkeys("efgh", np.arange(9000.0)))
    dd.from_pandas(sample, npartitions=18).to_parquet(tmp_path)
    table = change(dd.read_parquet(tmp_path))
    assert repr(ocq.quantify(positives, table)) == repr(ocq.quantify(positives, table.compute()))


def test_each_partition_is_computed_once(frames):
    positives, sample = frames(0.4)
    loaded = []

    def load(at):
        loaded.append(at)
        return sample[100 * at : 100 * at + 100]

    with dask.config.set(scheduler="synchronous"):
        assert ocq.quantify(positives, dd.from_map(load, range(4), meta=sample[:0])).n == 400
    assert sorted(loaded) == [0, 1, 2, 3]


def test_a_key_whose_type_changes_between_chunks(tmp_path, frames):
    positives, sample = frames(0.4)
    path = tmp_path / "sample.csv"
    sample.assign(site=["01"] * 399 + ["2b"]).to_csv(path, index=False)
    with pd.read_csv(path, chunksize=100) as reader, pytest.raises(ValueError, match="dtype="):
        ocq.quantify(positives, reader, by="site")
    with pd.read_csv(path, chunksize=100, dtype={"site": str}) as reader:
        assert ocq.quantify(positives, reader, by="site")["n"].tolist() == [399, 1]


def test_a_chunk_without_rows_needs_no_columns(frames):
    positives, sample = frames(0.4)
    parts = iter([pd.DataFrame(), sample.assign(site="fen")])
    assert ocq.quantify(positives, parts, by="site")["n"].tolist() == [400]


def test_periods_that_would_drift_between_chunks(frames):
    positives, sample = frames(0.4)
    when = pd.date_range("2024-03-29", periods=400, freq="20min", tz="Europe/Paris")
    sample = sample.assign(when=when, utc=when.tz_convert("UTC"), age=when - when[0])

    def counted(table, **period):
        return ocq.quantify(positives, table, by=pd.Grouper(**period), method="pat")

    with pytest.raises(ValueError, match="change of the clocks"):
        counted(chunks(sample, 70), key="when", freq="6h")
    with pytest.raises(ValueError, match="durations"):
        counted(chunks(sample, 70), key="age", freq="D")
    for period in (
        {"key": "when", "freq": "6h", "origin": "epoch"},
        {"key": "when", "freq": "h"},
        {"key": "when", "freq": "D"},
        {"key": "utc", "freq": "6h"},
    ):
        assert counted(chunks(sample, 70), **period).equals(counted(sample, **period))


def test_uneven_groups_with_empty_cells_match_in_a_table_shorter_than_the_draw(large):
    reference, sample = large
    sample = sample[:28_000].assign(b=sample["b"].mask(sample.index % 10 == 0))
    whole = ocq.quantify(reference, sample, method="pat", by="site")
    assert ocq.quantify(reference, chunks(sample, 7001), method="pat", by="site").equals(whole)


@pytest.mark.parametrize("freq", ["D", "2D", "6h", "7h", "W"])
@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_chunks_give_the_same_periods_or_are_refused(freq, zone, frames):
    positives, sample = frames(0.4, n=120)
    reference = ocq.fit(positives)
    sample["when"] = pd.date_range("2024-03-27 05:10", periods=120, freq="97min", tz=zone)
    for origin in ("start", "start_day", "end", "end_day", "epoch"):
        with warnings.catch_warnings(action="ignore"):  # pandas says when it has no use for origin
            options = {"by": pd.Grouper(key="when", freq=freq, origin=origin), "method": "pat"}
            whole = ocq.quantify(reference, sample, **options)
            try:
                assert ocq.quantify(reference, chunks(sample, 43), **options).equals(whole)
            except ValueError as error:
                assert "a stream does not know" in str(error)
                assert freq != "W" and (origin != "epoch" or freq == "2D")


@pytest.mark.parametrize(("method", "gaps"), [("adaptive", 0), ("pat", 0.5)])
def test_streamed_limits_keep_their_rate_when_the_draw_is_small(method, gaps, monkeypatch, frames):
    monkeypatch.setattr(draw, "DRAWN_ROWS", 150)
    monkeypatch.setattr(draw, "DRAWN_PER_GROUP", 150)
    results = []
    for seed in range(60):
        positives, sample = frames(0.4, m=500, n=6000, shift=3, seed=seed)
        sample["a"] = sample["a"].mask(np.random.default_rng(seed).random(6000) < gaps)
        results.append(ocq.quantify(positives, chunks(sample, 3500), method=method))
    table = ocq.tidy(results)
    assert (table["conf_high"] - table["conf_low"]).median() < 0.3
    for missed in (table["conf_low"] > 0.4, table["conf_high"] < 0.4):
        assert stats.binomtest(missed.sum(), 60, 0.025, "greater").pvalue > 0.01


# The cluster takes all Dask work from its first use on, and is slow, so its tests come last.
@pytest.mark.parametrize("method", ["pat", "adaptive"])
def test_parquet_on_a_cluster_matches_chunks(method, large, cluster, tmp_path):
    reference, sample = large
    sample = sample.assign(when=pd.date_range("2024-01-01", periods=len(sample), freq="5s"))
    dd.from_pandas(sample, npartitions=11).to_parquet(tmp_path)
    for by in (None, ["site", pd.Grouper(key="when", freq="D")]):
        found = ocq.quantify(reference, dd.read_parquet(tmp_path), method=method, by=by)
        expected = ocq.quantify(reference, chunks(sample, 30_000), method=method, by=by)
        found, expected = ocq.tidy(found), ocq.tidy(expected)
        assert found["n"].equals(expected["n"])
        if method == "pat":
            assert np.allclose(found[FIGURES], expected[FIGURES], atol=1e-4)
        # The default method learns from a draw, and partitions give another one than chunks.
        assert found["estimate"].between(expected["conf_low"], expected["conf_high"]).all()
        assert expected["estimate"].between(found["conf_low"], found["conf_high"]).all()


def test_a_dask_array_with_a_key_column(cluster, mixture):
    positives, sample = mixture(0.3)
    keyed = np.c_[sample, np.arange(400) % 2]
    expected = ocq.quantify(positives, sample, by=keyed[:, 4])
    found = ocq.quantify(positives, da.from_array(keyed, chunks=(90, 2)), by=4)
    assert np.allclose(found[FIGURES], expected[FIGURES])
    whole = ocq.quantify(positives, da.from_array(sample, chunks=90))
    assert repr(whole) == repr(ocq.quantify(positives, sample))
