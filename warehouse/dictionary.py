"""The data dictionary, which says which tables are public and what each column means."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml

from redledger.warehouse.models import FOLDER

_COMMON = "common.yaml"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Entry:
    comment: str
    columns: dict[str, str]


@cache
def dictionary() -> dict[str, Entry]:
    """Every public table, from the files in models_sql/dictionary.

    A file maps each table to its `comment` and `columns`. A column with no comment takes the one in common.yaml.
    """
    files: dict[str, Any] = {
        file.name: yaml.load(file.read_bytes(), _LOADER) for file in sorted((FOLDER / "dictionary").glob("*.yaml"))
    }
    common = files.pop(_COMMON)
    return {
        table: Entry(
            entry["comment"],
            {column: text or common[column] for column, text in {"run_id": None, **entry["columns"]}.items()},
        )
        for tables in files.values()
        for table, entry in tables.items()
    }
