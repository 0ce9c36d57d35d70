"""The SQL models: plain `select` files, one a table, built in the order that their references imply."""

import json
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from importlib import resources
from pathlib import Path

from redledger.warehouse.connections import Connection, connect, file_literal, identifier, literal

FOLDER = Path(str(resources.files("redledger.models_sql")))
LAYERS = ("staging", "marts", "governance")
_VIEW_MARK = "-- materialized: view"


@dataclass(frozen=True)
class SqlModel:
    name: str
    sql: str
    reads: frozenset[str]
    """The tables that it depends on, directly or through other models. Those outside `main` carry their schema."""

    @property
    def is_view(self) -> bool:
        """A large model that only picks columns is not worth a copy in memory."""
        return _VIEW_MARK in self.sql.splitlines()


def _references(connection: Connection, name: str, sql: str) -> set[str]:
    [(tree,)] = connection.execute(f"select json_serialize_sql({literal(sql)})").fetchall()
    tables: set[str] = set()
    own_steps: set[str] = set()

    def note(node: dict[str, object]) -> dict[str, object]:
        if node.get("type") == "BASE_TABLE":
            schema = node["schema_name"]
            tables.add(f"{schema}.{node['table_name']}" if schema not in ("", "main") else str(node["table_name"]))
        elif isinstance(step := node.get("key"), str):
            own_steps.add(step)
        return node

    parsed = json.loads(tree, object_hook=note)
    if parsed["error"]:
        raise ValueError(f"model {name} is not one select statement: {parsed['error_message']}")
    return tables - own_steps


@cache
def models() -> tuple[SqlModel, ...]:
    """Every model, each after those that it reads."""
    files = [file for layer in LAYERS for file in sorted((FOLDER / layer).rglob("*.sql"))]
    texts = {file.stem: file.read_text(encoding="utf-8").rstrip().removesuffix(";") for file in files}
    if len(texts) < len(files):
        raise ValueError("two SQL models have the same name")
    with connect() as connection:
        direct = {name: _references(connection, name, sql) for name, sql in texts.items()}
    found: dict[str, SqlModel] = {}
    for name in TopologicalSorter({name: sorted(reads) for name, reads in direct.items()}).static_order():
        if name in texts:
            inherited = (found[other].reads for other in direct[name] if other in found)
            found[name] = SqlModel(name, texts[name], frozenset(direct[name]).union(*inherited))
    return tuple(found.values())


def reference_data() -> dict[str, str]:
    """The query that reads each table of reference data."""
    options = (
        "header = true, delim = ',', quote = '\"', escape = '\"', hive_partitioning = false, buffer_size = 2000000"
    )
    files = sorted((FOLDER / "data").glob("*.csv"))
    return {file.stem: f"from read_csv({file_literal(file)}, {options})" for file in files}


def define_macros(connection: Connection, folder: str = "macros") -> None:
    for file in sorted((FOLDER / folder).glob("*.sql")):
        connection.execute(file.read_text(encoding="utf-8"))


def create(connection: Connection, name: str, sql: str, *, view: bool = False, run_id: str | None = None) -> None:
    """Builds one table. Given a run's id, that becomes its first column."""
    if run_id is not None:
        sql = f"select {literal(run_id)} as run_id, columns(lambda name: name <> 'run_id') from (\n{sql}\n)"
    connection.execute(f"create {'view' if view else 'table'} {identifier(name)} as\n{sql}")
