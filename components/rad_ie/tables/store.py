"""A finished output folder: read its tables, and add further ones in its format."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
from filelock import FileLock

from rad_ie.errors import InputError
from rad_ie.tables.columns import TABLES, Columns
from rad_ie.tables.files import draft_of, publish, read_json, write_json
from rad_ie.tables.formats import FORMATS
from rad_ie.tables.frames import kind_of, paused_collector, to_frame, to_rows

FORMAT_VERSION = 1
MANIFEST = "run.json"
UNFINISHED = "unfinished"
LOCK = ".lock"
_PIECE_ROWS = 50_000


def write_table(frame: pd.DataFrame, path: Path, columns: Columns | None = None) -> None:
    """Write a table, less its index, in the format that the file's name ends in."""
    format, draft = FORMATS[path.suffix[1:].lower()], draft_of(path)
    columns = columns or {name: kind_of(frame[name]) for name in frame.columns}
    with draft.open("wb") as sink:
        sink.write(format.header(columns))
        for start in range(0, len(frame), _PIECE_ROWS):
            rows = to_rows(frame.iloc[start : start + _PIECE_ROWS], columns)
            sink.write(format.encode(rows, columns))
    publish(format.finish(draft), path)
    draft.unlink(missing_ok=True)


class Store:
    def __init__(self, path: str | PathLike[str]) -> None:
        """Open the folder that a finished `rad-ie extract` wrote."""
        self.path = Path(path)
        self.manifest = self._read_manifest()

    @classmethod
    def create(cls, path: str | PathLike[str], format: str = "csv", **about: Any) -> Self:
        """Mark a folder as finished output, with no tables unless `about` lists them."""
        Path(path).mkdir(parents=True, exist_ok=True)
        manifest = {"format_version": FORMAT_VERSION, "format": format, "tables": {}}
        write_json(Path(path, MANIFEST), manifest | about)
        return cls(path)

    def _read_manifest(self) -> dict[str, Any]:
        file = self.path / MANIFEST
        if not file.is_file():
            if (self.path / UNFINISHED).is_dir():
                raise InputError(f"{self.path} is unfinished: run the same `rad-ie extract` again.")
            raise InputError(f"{self.path} has no {MANIFEST}: give the -o of `rad-ie extract`.")
        try:
            manifest = read_json(file)
            version = manifest["format_version"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{file} is damaged, or not from `rad-ie extract`.") from None
        if version != FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, and this release reads version "
                f"{FORMAT_VERSION}: extract again, or use the release that wrote it."
            )
        return manifest

    @property
    def format(self) -> str:
        return self.manifest["format"]

    def __contains__(self, table: str) -> bool:
        return table in self.manifest["tables"]

    def file(self, table: str) -> Path:
        return self.path / f"{table}.{self.format}"

    def columns(self, table: str) -> Columns:
        if table not in self:
            raise InputError(f"{self.path} has no table {table}.")
        return dict(self.manifest["tables"][table]["columns"])

    def read(self, table: str, columns: Iterable[str] | None = None) -> pd.DataFrame:
        """Read a table, or the named columns of it, with the same types from every format."""
        kinds, file = self.columns(table), self.file(table)
        if columns is not None:
            names = list(columns)
            if missing := [name for name in names if name not in kinds]:
                raise InputError(f"{file} has no column {', '.join(missing)}.")
            kinds = {name: kinds[name] for name in names}
        changed = InputError(f"{file} is missing, or has been changed since it was written.")
        try:
            with paused_collector():
                frame = to_frame(FORMATS[self.format].read(file, kinds), kinds)
        except (ValueError, KeyError, TypeError, FileNotFoundError):
            # The parser's own message would quote the row.
            raise changed from None
        if len(frame) != self.manifest["tables"][table]["rows"]:
            raise changed
        return frame

    def write(self, table: str, frame: pd.DataFrame, kinds: Columns | None = None) -> Path:
        """Add or replace a table, less its index. `kinds` overrides what the values suggest."""
        given = TABLES.get(table, {}) | (kinds or {})
        columns = {name: given.get(name) or kind_of(frame[name]) for name in frame.columns}
        file = self.file(table)
        with FileLock(self.path / LOCK):
            write_table(frame, file, columns)
            # Another command may have added a table since this one opened the folder.
            self.manifest = self._read_manifest()
            self.manifest["tables"][table] = {"rows": len(frame), "columns": columns}
            write_json(self.path / MANIFEST, self.manifest)
        return file
