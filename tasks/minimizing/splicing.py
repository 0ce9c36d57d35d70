"""Adding to a case file's text. Loading and dumping it would lose its comments and layout."""

import re
import sys
import textwrap
from typing import Any

import yaml

from redledger.tasks.minimizing.entries import Entry

# PyYAML refuses these, or reads them as line breaks. Only positions are wanted of it, so any letter can stand in.
_AWKWARD = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_.-]*")


class _Dumper(yaml.SafeDumper):
    """Quotes all text but plain words, and writes no aliases, whose names could clash with the file's."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, str):
            return self.represent_scalar("tag:yaml.org,2002:str", str(data), None if _WORD.fullmatch(data) else '"')
        node: yaml.Node = super().represent_data(data)
        return node


def dump(data: Any, *, flow: bool = False) -> str:
    """YAML with each text on one line, which therefore survives being indented."""
    width = sys.maxsize
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=width, default_flow_style=flow)


def with_cases(text: str, position: int | None, test: Entry) -> str:
    """The file's text with the test's cases added to its test at this position, or with None as a new test."""
    plain = _AWKWARD.sub("x", text)
    listed, items = _under(yaml.compose(plain, yaml.SafeLoader), "tests"), [test]
    if position is not None:
        listed, items = _under(listed.value[position], "cases"), test["cases"]
    tokens = [
        token
        for token in yaml.scan(plain, yaml.SafeLoader)
        if listed.start_mark.index <= token.start_mark.index < listed.end_mark.index - bool(listed.flow_style)
        and not isinstance(token, yaml.BlockEndToken)
    ]
    end = tokens[-1].end_mark
    if listed.flow_style:
        comma = "" if isinstance(tokens[-1], yaml.FlowEntryToken) else ","
        return f"{text[: end.index]}{comma} {dump(items, flow=True).strip()[1:-1]}{text[end.index :]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    dash = next(token for token in tokens if isinstance(token, yaml.BlockEntryToken))
    added = textwrap.indent(dump(items), " " * dash.start_mark.column).replace("\n", newline)
    at = end.index if end.column == 0 else text.find("\n", end.index) + 1
    return text[:at] + added + text[at:] if at else text + newline + added


def _under(mapping: Any, key: str) -> Any:
    for name, value in mapping.value:
        if name.value == key:
            return value
    raise yaml.YAMLError(f"`{key}` is merged in from elsewhere")
