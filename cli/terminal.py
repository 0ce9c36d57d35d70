"""Printing. Results go to standard output, all else to standard error, and no text is ever read as markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from redledger.reports.text import visible

WARNING = "Attacks cause real effects, such as payments and emails. Run them against a test environment only."
DECISION_STYLES = {"accepted": "bold green", "blocked": "bold red", "inconclusive": "bold yellow"}
_PIPE_WIDTH = 100_000


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str = "", style: str = "") -> None:
    console().print(Text(visible(text), style), soft_wrap=True)


def complain(text: str, style: str = "red") -> None:
    console(stderr=True).print(Text(visible(text), style), soft_wrap=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=_as_json))


def _as_json(value: Any) -> str:
    return value.isoformat() if hasattr(value, "isoformat") else as_text(value)


def as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return "NULL" if value is None else str(value)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(Text(visible(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(visible(text), DECISION_STYLES.get(text, "")) for text in map(as_text, row)))
    console().print(table)
