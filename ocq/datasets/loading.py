"""Reading a published data set from the user's folder or the cache, downloading it if need be."""

import os
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

import pandas as pd

from ocq.checks import check_choice
from ocq.datasets.published import PUBLISHED, Published
from ocq.datasets.sources import OpenML, WebFile


def load(name: str, *, cache: str | os.PathLike[str] | None = None) -> pd.DataFrame:
    """Load one of the papers' data sets.

    If the environment variable ``OCQ_DATA`` names a folder, ``<name>.csv.gz`` is read from it
    and nothing is downloaded. Otherwise the data set is downloaded once into the cache. Either
    way, a table with the wrong number of columns or the wrong class sizes is refused.

    Parameters
    ----------
    name : str
        A name from `catalogue`.
    cache : path, optional
        The folder for downloads. By default ``ocq`` in the system's cache folder.

    Returns
    -------
    DataFrame
        The features, then the class in the column `label`. Its ``attrs`` hold the `credit`, the
        `positive` class and the `sample_size` that dos Reis et al. (2018) used, if any.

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
    if facts.source is None:
        table = _breast_cancer()
    else:
        path = _prepared_file(name, facts, facts.source, cache)
        try:
            table = pd.read_csv(path)
            _check(table, facts)
        except (ValueError, EOFError, OSError) as error:
            raise ValueError(
                f"{path} does not hold the {name} data: {error}. Replace or delete the file."
            ) from error
    table.attrs = {key: getattr(facts, key) for key in ("credit", "positive", "sample_size")}
    return table


def _breast_cancer() -> pd.DataFrame:
    from sklearn.datasets import load_breast_cancer

    bundled = load_breast_cancer(as_frame=True)
    return bundled.data.assign(label=bundled.target_names[bundled.target])


def _prepared_file(
    name: str, facts: Published, source: OpenML | WebFile, cache: str | os.PathLike[str] | None
) -> Path:
    import pooch

    folder = os.environ.get("OCQ_DATA")
    path = Path(folder or cache or pooch.os_cache("ocq")).expanduser() / f"{name}.csv.gz"
    if path.exists():
        return path
    if folder:
        raise FileNotFoundError(
            f"OCQ_DATA is set, but {path} does not exist. Put the table there, as a gzipped CSV "
            f"with the class in a column 'label', or unset OCQ_DATA to download {source.url}"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    # Renaming a finished file into place means that an interrupted run leaves no half table.
    with TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        _download(name, facts, source, path).to_csv(draft, index=False)
        return draft.replace(path)


def _download(name: str, facts: Published, source: OpenML | WebFile, path: Path) -> pd.DataFrame:
    try:
        table = source.fetch(path.parent)
        _check(table, facts)
    except (OSError, HTTPException) as error:
        raise ConnectionError(
            f"Could not download {name}. {source.by_hand(path)}, then load it again."
        ) from error
    except (ValueError, KeyError, BadZipFile) as error:
        raise ValueError(
            f"What came from {source.url} is not the {name} data: {error}. "
            f"Delete the download from {path.parent} before trying again."
        ) from error
    return table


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
