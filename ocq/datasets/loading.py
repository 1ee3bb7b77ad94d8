"""Reading a published data set from the user's folder or the cache, downloading it if need be."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

import pandas as pd

from ocq.checks import check_choice, check_flag
from ocq.datasets.published import PUBLISHED, Published
from ocq.datasets.sources import OpenML, WebFile

# What reading a file raises if it is cut short, garbled, or another file altogether.
_DAMAGE = (ValueError, KeyError, EOFError, BadZipFile, zlib.error)


def load(
    name: str, *, origin: bool = False, cache: str | os.PathLike[str] | None = None
) -> pd.DataFrame:
    """Load one of the papers' data sets.

    If the environment variable ``OCQ_DATA`` names a folder, ``<name>.csv.gz`` is read from it
    and nothing is downloaded. Otherwise the data set is downloaded once into the cache. Either
    way, a table with the wrong number of columns or the wrong class sizes is refused.

    Parameters
    ----------
    name : str
        A name from `catalogue`.
    origin : bool
        Whether to add the columns that say where each row came from: `sex` for arabic_digit,
        `recording` and `species` for anuran_calls, `writer` for handwritten_qg, and `panel` for
        pendigits. They are kept apart, in ``origin/<name>.csv.gz``. They are not measurements:
        `evaluate` leaves them out of the features, and you should drop them before `fit`.
    cache : path, optional
        The folder for downloads. By default ``ocq`` in the system's cache folder.

    Returns
    -------
    DataFrame
        The features, then the class in the column `label`, then any origin columns. Its ``attrs``
        hold the `credit`, the `positive` class, the `sample_size` that dos Reis et al. (2018)
        used, if any, and the names of any `origin` columns.

    Examples
    --------
    >>> import ocq
    >>> tumours = ocq.datasets.load("wbcd")
    >>> tumours.shape, tumours.attrs["positive"]
    ((569, 31), 'benign')
    >>> tumours.attrs["credit"]
    'Wolberg, Street and Mangasarian, UCI Machine Learning Repository'
    """
    facts = PUBLISHED[check_choice("name", name, PUBLISHED)]
    if check_flag("origin", origin) and not _origin_columns(facts):
        having = ", ".join(key for key, other in PUBLISHED.items() if _origin_columns(other))
        raise ValueError(
            f"The {name} data does not record where its rows came from, so leave out origin=. "
            f"These do: {having}."
        )
    if facts.source is None:
        table = _breast_cancer()
    else:
        table = _stored_table(name, facts, facts.source, origin, cache)
    table.attrs = {key: getattr(facts, key) for key in ("credit", "positive", "sample_size")}
    if origin:
        table.attrs["origin"] = _origin_columns(facts)
    return table


def _origin_columns(facts: Published) -> list[str]:
    return facts.source.origin_columns if facts.source else []


def _breast_cancer() -> pd.DataFrame:
    from sklearn.datasets import load_breast_cancer

    bundled = load_breast_cancer(as_frame=True)
    return bundled.data.assign(label=bundled.target_names[bundled.target])


def _stored_table(
    name: str,
    facts: Published,
    source: OpenML | WebFile,
    origin: bool,
    cache: str | os.PathLike[str] | None,
) -> pd.DataFrame:
    import pooch

    folder = Path(os.environ.get("OCQ_DATA") or cache or pooch.os_cache("ocq")).expanduser()
    path = folder / f"{name}.csv.gz"
    if not path.exists():
        _refuse_to_top_up(path, "the class in a column 'label'", source)
        with _explained_download(name, source, path):
            table = source.fetch(folder)
            _check(table, facts)
        _save(table, path)
    table = _read(name, path, partial(_check, facts=facts))
    if not origin:
        return table

    origin_path, columns = folder / "origin" / path.name, source.origin_columns
    if not origin_path.exists():
        _refuse_to_top_up(origin_path, f"the column(s) {columns} for each row of {path}", source)
        with _explained_download(name, source, path):
            origins = source.fetch_origin(folder, table)
        _save(origins, origin_path)
    return table.join(_read(name, origin_path, partial(_check_origin, columns, len(table))))


def _refuse_to_top_up(path: Path, content: str, source: OpenML | WebFile) -> None:
    if os.environ.get("OCQ_DATA"):
        raise FileNotFoundError(
            f"OCQ_DATA is set, but {path} does not exist. Put a gzipped CSV there, with "
            f"{content}, or unset OCQ_DATA to download {source.url}"
        )


@contextmanager
def _explained_download(name: str, source: OpenML | WebFile, path: Path) -> Iterator[None]:
    """Turn a failure into advice that can be followed, and keep no bad download."""
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = source.kept_file(path.parent)
    was_there = kept is not None and kept.exists()
    remedy = f"Try again later, or do it by hand. {source.by_hand(path)}, then load it again."
    try:
        yield
    except (OSError, HTTPException, *_DAMAGE) as error:
        if was_there:
            raise ValueError(_wrong_file(name, kept, error)) from error
        if isinstance(error, OSError | HTTPException):
            raise ConnectionError(f"Could not download {name}: {error}. {remedy}") from error
        if kept is not None:
            kept.unlink(missing_ok=True)
        # The libraries' own messages go on to give advice on files that no longer exist.
        cause = str(error).partition(". ")[0]
        raise ValueError(
            f"What came from {source.url} is not the {name} data: {cause}. {remedy}"
        ) from error


def _save(table: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    # Renaming a finished file into place means that an interrupted run leaves no half table.
    with TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        table.to_csv(draft, index=False)
        draft.replace(path)


def _read(name: str, path: Path, check: Callable[[pd.DataFrame], None]) -> pd.DataFrame:
    try:
        table = pd.read_csv(path)
        check(table)
    except (*_DAMAGE, OSError) as error:
        raise ValueError(_wrong_file(name, path, error)) from error
    return table


def _wrong_file(name: str, path: Path | None, error: Exception) -> str:
    return f"{path} does not hold the {name} data, or is damaged: {error}. Replace or delete it."


def _check_origin(columns: list[str], rows: int, origins: pd.DataFrame) -> None:
    if origins.columns.tolist() != columns:
        raise ValueError(f"its columns are {origins.columns.tolist()}, not {columns}")
    if len(origins) != rows:
        raise ValueError(f"it has {len(origins):,} rows, not {rows:,}")


def _check(table: pd.DataFrame, facts: Published) -> None:
    if "label" not in table:
        raise ValueError("it has no column 'label'")
    if table.shape[1] - 1 != facts.features:
        raise ValueError(f"it has {table.shape[1] - 1} features, not {facts.features}")
    sizes = table["label"].astype(str).value_counts(dropna=False).to_dict()
    for label in [*facts.class_sizes, *sizes]:
        found, expected = sizes.get(label, 0), facts.class_sizes.get(label, 0)
        if found != expected:
            raise ValueError(f"class {label} has {found:,} rows, not {expected:,}")
