"""The kinds of place that a data set comes from. Each gives a table with a `label` column."""

import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZipFile

import numpy as np
import pandas as pd

# Seconds of silence from a server before giving up. A slow but steady download never reaches it.
_PATIENCE = 30.0


@dataclass(frozen=True)
class OpenML:
    """A data set on OpenML, whose default target is the class."""

    data_id: int
    panels: tuple[int, ...] = ()  # the sizes of the files that OpenML joined end to end

    @property
    def url(self) -> str:
        return f"https://www.openml.org/d/{self.data_id}"

    def fetch(self, cache: Path) -> pd.DataFrame:
        from sklearn.datasets import fetch_openml

        # A scratch folder leaves no broken download behind. The default parser fails on classes
        # that are whole numbers (scikit-learn issue 34892).
        with TemporaryDirectory(dir=cache) as scratch, _socket_timeout():
            features, labels = fetch_openml(
                data_id=self.data_id,
                data_home=scratch,
                as_frame=True,
                return_X_y=True,
                parser="liac-arff",
                n_retries=1,
            )
        # This parser reads every number as a float.
        return features.convert_dtypes().assign(label=labels)

    @property
    def origin_columns(self) -> list[str]:
        return ["panel"] if self.panels else []

    def fetch_origin(self, cache: Path, table: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"panel": np.repeat(np.arange(len(self.panels)) + 1, self.panels)})

    def kept_file(self, cache: Path) -> None:
        return None

    def by_hand(self, prepared: Path) -> str:
        return (
            f"Get the table from {self.url}, name its class column 'label', "
            f"and save it as a gzipped CSV at {prepared}"
        )


@dataclass(frozen=True)
class WebFile:
    """A CSV file on the web, alone or as the `member` of a zip archive."""

    url: str
    label: str
    sha256: str | None = None
    member: str | None = None
    header: tuple[str, ...] | None = None  # for a file that has none
    drop: tuple[str, ...] = ()
    classes: Mapping[object, object] = field(default_factory=dict)  # those to keep, and new names
    origin: Mapping[str, str] = field(default_factory=dict)  # columns on each row's origin, renamed
    numbered: tuple[str, ...] = ()  # columns of people's names, which give way to numbers

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def origin_columns(self) -> list[str]:
        return list(self.origin.values())

    def fetch(self, cache: Path) -> pd.DataFrame:
        return self._whole(cache).drop(columns=[*self.drop, *self.origin])

    def fetch_origin(self, cache: Path, table: pd.DataFrame) -> pd.DataFrame:
        """Return the origin of each row of `table`, which an earlier `fetch` gave."""
        whole = self._whole(cache)
        features = table.columns.drop("label")
        if len(whole) != len(table) or not np.allclose(whole[features], table[features]):
            raise ValueError("its rows are not those of the table in the cache")
        numbers = {name: pd.factorize(whole[name])[0] + 1 for name in self.numbered}
        return whole[list(self.origin)].assign(**numbers).rename(columns=self.origin)

    def kept_file(self, cache: Path) -> Path:
        return cache / self.file_name

    def by_hand(self, prepared: Path) -> str:
        return f"Fetch {self.url} and save it as {self.kept_file(prepared.parent)}"

    def _whole(self, cache: Path) -> pd.DataFrame:
        import pooch

        kept = self.kept_file(cache)
        # pooch would fetch it again, which fails just where files are saved by hand.
        if self.sha256 and kept.exists() and pooch.file_hash(kept) != self.sha256:
            raise ValueError("its checksum is not the published file's")
        downloader = pooch.HTTPDownloader(timeout=_PATIENCE)
        path = pooch.retrieve(self.url, self.sha256, self.file_name, cache, downloader=downloader)
        if self.member is None:
            table = self._read(path)
        else:
            with ZipFile(path) as archive, archive.open(self.member) as file:
                table = self._read(file)
        labels = table.pop(self.label)
        if self.classes:
            labels = labels[labels.isin(list(self.classes))].map(self.classes)
        return table.loc[labels.index].assign(label=labels)

    def _read(self, file: str | IO[bytes]) -> pd.DataFrame:
        if self.header is None:
            return pd.read_csv(file)
        # read_csv(names=...) would turn surplus columns into an index, and hide them.
        return pd.read_csv(file, header=None).set_axis(self.header, axis="columns")


@contextmanager
def _socket_timeout() -> Iterator[None]:
    """`fetch_openml` takes no timeout, so its sockets can only inherit the default."""
    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_PATIENCE)
    try:
        yield
    finally:
        socket.setdefaulttimeout(before)
