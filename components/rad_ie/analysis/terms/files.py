"""The list of terms that a user marks, and checks on the files that the command writes."""

from pathlib import Path

from rad_ie.analysis.learning.labels import YES_NO, parse_labels
from rad_ie.errors import InputError
from rad_ie.tables.formats import FORMATS
from rad_ie.tables.side import read_side_table


def read_accepted(path: Path, encoding: str = "utf-8") -> list[str]:
    """The terms marked in the `accept` column, or all of them if there is no such column."""
    names = {"term": ("term", "terms")}, {"accept": ("accept", "accepted")}
    table = read_side_table(path, *names, encoding=encoding).dropna(subset="term")
    if "accept" in table:
        marks = parse_labels(table["accept"].fillna("no"), YES_NO | {"x": True}, str(path))
        table = table[marks.astype(bool)]
    if table.empty:
        raise InputError(f"{path} accepts no term: put yes in its accept column.")
    return table["term"].tolist()


def check_outputs(table: Path | None, vectors: Path | None, overwrite: bool) -> None:
    """Called before the work, so that neither it nor a marked list is lost."""
    if table and table.suffix[1:].lower() not in FORMATS:
        raise InputError(f"-o must end in .{', .'.join(FORMATS)}.")
    for path in filter(None, (table, vectors)):
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. --overwrite replaces it.")
        path.parent.mkdir(parents=True, exist_ok=True)
