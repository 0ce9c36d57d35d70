"""Defines the macros that auditors use, so that they work under whatever name a client attaches the warehouse.

DuckDB looks for a macro that another calls in the client's current database, and not beside the caller. So each call
of one of ours by another is written out in place.
"""

import re
from functools import cache

from redledger.warehouse.connections import Connection, literal
from redledger.warehouse.models import FOLDER

_MACRO = re.compile(r"create or replace macro (\w+)\((.*?)\) as( table)?\s+(.*?);\n", re.DOTALL)
_HOME = "$home"


@cache
def _statements() -> str:
    text = "\n".join(file.read_text(encoding="utf-8") for file in sorted((FOLDER / "auditing").glob("*.sql")))
    defined: dict[str, tuple[list[str], str]] = {}

    def written_out(call: re.Match[str]) -> str:
        if call[1] not in defined:
            return call[0]
        parameters, body = defined[call[1]]
        arguments = dict(zip(parameters, re.findall(r"[^,\s]+", call[2]), strict=True))
        return "(" + re.sub(r"'[^']*'|\w+", lambda word: arguments.get(word[0], word[0]), body) + ")"

    statements = []
    for name, parameters, table, body in _MACRO.findall(text):
        defined[name] = (re.findall(r"\w+", parameters), re.sub(r"\b(\w+)\(([^()]*)\)", written_out, body))
        statements.append(f"create or replace macro {name}({parameters}) as{table} {defined[name][1]}")
    return ";\n".join(statements)


def define_audit_macros(connection: Connection, home: str = ".") -> None:
    """`home` is where the macros look for the store if the client neither opened the file itself nor names a folder."""
    connection.execute(_statements().replace(_HOME, literal(home)))


def home_of(definition: str) -> str:
    """The `home` in `store_folder`, as DuckDB prints that macro."""
    found = re.search(r", '((?:[^']|'')*)'\)$", definition)
    return found[1].replace("''", "'") if found else "."
