"""The kinds of place that a data set comes from. Each gives a table with a `label` column."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import pandas as pd


@dataclass(frozen=True)
class OpenML:
    """A data set on OpenML, whose default target is the class."""

    data_id: int

    @property
    def url(self) -> str:
        return f"https://www.openml.org/d/{self.data_id}"

    def fetch(self, cache: Path) -> pd.DataFrame:
        from sklearn.datasets import fetch_openml

        features, labels = fetch_openml(
            data_id=self.data_id, data_home=cache, as_frame=True, return_X_y=True
        )
        return features.assign(label=labels)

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

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]

    def fetch(self, cache: Path) -> pd.DataFrame:
        import pooch

        path = pooch.retrieve(self.url, self.sha256, fname=self.file_name, path=cache)
        if self.member is None:
            table = self._read(path)
        else:
            with ZipFile(path) as archive, archive.open(self.member) as file:
                table = self._read(file)
        labels = table.pop(self.label)
        if self.classes:
            labels = labels[labels.isin(list(self.classes))].map(self.classes)
        return table.loc[labels.index].drop(columns=list(self.drop)).assign(label=labels)

    def by_hand(self, prepared: Path) -> str:
        return f"Fetch {self.url} and save it as {prepared.with_name(self.file_name)}"

    def _read(self, file: str | IO[bytes]) -> pd.DataFrame:
        if self.header is None:
            return pd.read_csv(file)
        # read_csv(names=...) would turn surplus columns into an index, and hide them.
        return pd.read_csv(file, header=None).set_axis(self.header, axis="columns")
