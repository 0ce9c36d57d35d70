"""What a user's model reads, from DuckDB's syntax tree of it. Nothing is run here."""

import json
from collections.abc import Iterator
from typing import Any

from redledger.warehouse.connections import Connection

_TABLE_FUNCTIONS = ("generate_series", "json_each", "json_tree", "range", "unnest")
"""Those that only turn their arguments into rows. Others read files, change settings or hide what is read."""

Reference = tuple[str, str]
"""A schema, which is empty if none was written, and a table."""


class ModelError(Exception):
    """Why a model cannot be built."""


def references(connection: Connection, sql: str) -> set[Reference]:
    """The tables that it reads. Raises ModelError unless it is one query that reads nothing but tables."""
    [(text,)] = connection.execute("select json_serialize_sql(?)", [sql]).fetchall()
    try:
        tree = json.loads(text)
        if tree["error"] and tree["error_type"] == "parser":
            line = sql.count("\n", 0, int(tree["position"])) + 1 if "position" in tree else None
            raise ModelError(tree["error_message"] + (f" on line {line}" if line else ""))
        if tree["error"] or len(tree["statements"]) != 1:
            raise ModelError("a model is exactly one `select`, in which a `pivot` lists its values with `in`")
        return set(_tables(tree, frozenset()))
    except RecursionError:
        raise ModelError("it is nested too deeply; split it into several models") from None


def _tables(node: Any, steps: frozenset[str]) -> Iterator[Reference]:
    """`steps` are the names that `with` has given so far. A step may be named for the table that it reads."""
    if isinstance(node, list):
        for item in node:
            yield from _tables(item, steps)
    if not isinstance(node, dict):
        return
    match node.get("type"):
        case "BASE_TABLE":
            schema = ".".join(filter(None, (node.get("catalog_name"), node["schema_name"]))).lower()
            if schema or node["table_name"].lower() not in steps:
                yield schema, node["table_name"].lower()
        case "TABLE_FUNCTION" if (name := node["function"].get("function_name", "").lower()) not in _TABLE_FUNCTIONS:
            raise ModelError(f"it reads from `{name}`, and a model reads only tables, {', '.join(_TABLE_FUNCTIONS)}")
        case "RECURSIVE_CTE_NODE":
            steps |= {node["cte_name"].lower()}
    for step in node.get("cte_map", {}).get("map", ()):
        yield from _tables(step["value"], steps)
        steps |= {step["key"].lower()}
    yield from _tables([value for key, value in node.items() if key != "cte_map"], steps)
