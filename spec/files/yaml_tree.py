"""YAML as text-only data with line numbers.

PyYAML composes the nodes. Its constructors are not used: they retype scalars and drop duplicate keys.
"""

import re
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from yaml.composer import Composer

from redledger.spec.errors import InputError
from redledger.spec.files import limits
from redledger.spec.files.names import quoted
from redledger.spec.files.scalars import Plain

# For the id() of each mapping and list, the line of each key or index.
Lines = dict[int, dict[Any, int]]

_QUOTE = "If this is text, put the whole value in quotes."
_PLACEHOLDER = 'Put a placeholder in quotes, as in "{{ prompt }}".'
# libyaml refuses control characters and JSON's surrogate pairs, and folds U+0085, U+2028 and U+2029 as line breaks.
# They pass through it behind two Unicode noncharacters: one for a raw character, one for an escape's backslash.
_RAW, _ESCAPE = "\ufdd0", "\ufdd1"
_AWKWARD_RAW = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufdd0\ufdd1\ufeff\ufffe\uffff]")
_AWKWARD_ESCAPE = re.compile(r"\\(?:\\|((?:u|U0000)(?i:d[89a-f][0-9a-f]{2}|fdd[01])))")
_HIDDEN = re.compile(f"{_RAW}([0-9a-f]{{4}})|{_ESCAPE}((?:u|U0000)[0-9a-fA-F]{{4}})")


class _Refused(Exception):
    def __init__(self, at: Any, problem: str, fix: str) -> None:
        super().__init__(problem)
        self.line, self.fix = at.start_mark.line + 1, fix


class _Read(NamedTuple):
    """A node's data, and its size as if every alias were written out."""

    data: Any
    values: int
    characters: int
    height: int


class _Loader(Composer, yaml.CBaseLoader):
    """libyaml's parser under Python's composer, since libyaml's own overflows the stack on deep nesting."""

    def __init__(self, reader: "_Reader", text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)
        self._reader, self._depth = reader, 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        if isinstance(event, yaml.AliasEvent):
            if getattr(self.anchors.get(event.anchor), "end_mark", None) is None:
                problem = "a value that starts with * is an alias, and no finished anchor above it has that name"
                raise _Refused(event, problem, f"Define the anchor (&name) first, outside this value. {_QUOTE}")
        elif event.tag:
            raise _Refused(event, "a value that starts with ! is a YAML tag, and tags are not read", _QUOTE)
        else:
            self.anchors.pop(event.anchor, None)  # YAML lets a name be used again, and PyYAML does not
        _check_depth(event, self._depth)
        self._depth += 1
        node: Any
        if type(event) is yaml.ScalarEvent and not event.anchor:  # most nodes, which need none of the composer's work
            scalar: Any = self.get_event()
            node = yaml.ScalarNode("", scalar.value, scalar.start_mark, scalar.end_mark, scalar.style)
        else:
            node = super().compose_node(parent, index)
        self._depth -= 1
        if not hasattr(node, "read"):  # an alias is the same node again, and shares its data
            node.read = self._reader.read(node)
        return node


def parse_yaml(text: str, path: Path) -> tuple[Any, Lines]:
    """The data of the file's one document, or None if it has none, and where each part of it is."""
    text = _AWKWARD_RAW.sub(lambda found: f"{_RAW}{ord(found[0]):04x}", text)
    text = _AWKWARD_ESCAPE.sub(lambda found: _ESCAPE + found[1] if found[1] else found[0], text)
    reader = _Reader(text)
    try:
        documents: Any = yaml.compose_all(text, Loader=partial(_Loader, reader))  # type: ignore[arg-type]
        filled = [node for node in documents if node.read.data is not None]
        if len(filled) > 1:
            raise _Refused(filled[1], "a second YAML document starts here", "Remove the --- line, or split the file.")
        return filled[0].read.data if filled else None, reader.lines
    except _Refused as refused:
        raise InputError(str(refused), file=path, place=f"line {refused.line}", fix=refused.fix) from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, path) from None


def _check_depth(at: Any, depth: int) -> None:
    if depth > limits.MAX_NESTING:
        raise _Refused(at, f"nesting is deeper than the limit of {limits.MAX_NESTING}", "Flatten the data.")


class _Reader:
    """Turns each node into data as it is composed, so that a large file's nodes are never all held at once."""

    def __init__(self, text: str) -> None:
        self.text, self.has_hidden = text, _RAW in text or _ESCAPE in text
        self.lines: Lines = {}
        self._written = 0
        added = min(limits.ALIAS_CHARACTERS + limits.ALIAS_CHARACTER_RATIO * len(text), limits.MAX_ALIAS_CHARACTERS)
        self._most_characters = len(text) + added

    def read(self, node: yaml.Node) -> _Read:
        self._written += 1
        if not isinstance(node, yaml.ScalarNode):
            return self._collection(node)
        text = node.value = _restored(node) if self.has_hidden else node.value
        return _Read(text if node.style else None if text in ("", "~", "null") else Plain(text), 1, len(text), 0)

    def _collection(self, node: yaml.Node) -> _Read:
        is_list = isinstance(node, yaml.SequenceNode)
        parts = [each.read for each in (node.value if is_list else chain.from_iterable(node.value))]
        _, values, characters, heights = zip(_Read(None, 1, 0, 0), *parts, strict=True)
        most_values = limits.ALIAS_VALUES + (limits.ALIAS_RATIO + 1) * self._written
        if sum(values) > most_values or sum(characters) > self._most_characters:
            problem = f"aliases expand past the limit of {most_values:,} values or {self._most_characters:,} characters"
            raise _Refused(node, problem, "Use fewer aliases inside anchored values.")
        _check_depth(node, max(heights) + 1)
        data: Any = [part.data for part in parts] if is_list else self._mapping(node)
        if is_list:
            self.lines[id(data)] = {index: item.start_mark.line + 1 for index, item in enumerate(node.value)}
        node.value = []
        return _Read(data, sum(values), sum(characters), max(heights) + 1)

    def _mapping(self, node: Any) -> dict[str, Any]:
        data: dict[str, Any] = {}
        lines = self.lines[id(data)] = {}
        merged: list[Any] = []
        for key, item in node.value:
            name, value, line = key.value, item.read.data, key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise _Refused(key, "a key must be text", _PLACEHOLDER)
            if name in lines:
                problem = f"the key {quoted(name)} is given twice, on line {lines[name]} and line {line}"
                raise _Refused(key, problem, "Keep one of them. If a new list item starts here, put - before it.")
            lines[name] = line
            if value is None and node.flow_style and item.start_mark.index >= key.end_mark.index:
                self._check_colon(key, item)
            if name == "<<" and not key.style:
                merged = value if isinstance(value, list) else [value]
                if not all(isinstance(source, dict) for source in merged):
                    raise _Refused(key, "<< merges only mappings", "Give it an alias, as in <<: *defaults.")
            else:
                data[name] = value
        for source in merged:
            for name, value in source.items():
                if name not in data:
                    data[name], lines[name] = value, self.lines[id(source)][name]
        return data

    def _check_colon(self, key: Any, value: Any) -> None:
        """Refuse `{a: 0,7}` and `{a: yes, please}`, which YAML reads as a shortened value and an empty key."""
        if ":" in self.text[key.end_mark.index : value.start_mark.index]:
            return
        start = key.start_mark.index
        if re.fullmatch(r"\d,\d", self.text[start - 2 : start + 1]):
            raise _Refused(key, "a decimal comma inside { } splits the number", "Use a point, as in 0.7.")
        if self.text[:start].rstrip().endswith("{{"):
            raise _Refused(key, "{{ starts a mapping", _PLACEHOLDER)
        raise _Refused(
            key,
            "an entry inside { } has no colon",
            "Write key: value, with a space after the colon, and put text that holds commas or braces in quotes.",
        )


def _restored(node: yaml.ScalarNode) -> str:
    def original(found: re.Match[str]) -> str:
        return chr(int(found[0][-4:], 16)) if found[1] or node.style == '"' else "\\" + found[2]

    try:
        return _HIDDEN.sub(original, node.value).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        problem = "a \\u escape is half of a surrogate pair, which is not a character"
        raise _Refused(
            node, problem, "Add the other half, or use single quotes to keep the backslash as text."
        ) from None


def _has_no_break_space(text: str, mark: Any) -> bool:
    """Whether one indents, or follows a colon or dash on, the marked line or the one above it."""
    lines = text.split("\n", mark.line + 1)[max(mark.line - 1, 0) : mark.line + 1]
    return any(re.search(r"(^ *-?|:)\u00a0", line) for line in lines)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, path: Path) -> InputError:
    """The parser's complaint with its likely cause. The line is not quoted, since it may hold a secret."""
    mark = error.problem_mark
    problem, context = error.problem or "", error.context or ""
    fix = "Check the indentation and brackets. Put text that holds ': ' or starts with a symbol in quotes."
    if mark and ("tab character" in problem or text[mark.index : mark.index + 1] == "\t"):
        problem, fix = "a tab is used for indentation", "Indent with spaces."
    elif any(_has_no_break_space(text, at) for at in (mark, error.context_mark) if at):
        problem, fix = (
            "a no-break space stands where a space is needed",
            "Retype the spaces here and on the line above.",
        )
    elif "escape" in problem or "hexdecimal" in problem or "hexadecimal" in problem:
        problem, fix = "a backslash in double quotes starts no known escape", "Use single quotes, or write \\\\."
    elif "quoted scalar" in context:
        mark, problem, fix = error.context_mark, "a quote is never closed", "Add the closing quote."
    elif "simple key" in context:
        mark, problem, fix = error.context_mark, "a key has no colon", "Write key: value, with a space after the colon."
    elif error.context_mark and mark and error.context_mark.line != mark.line:
        problem += f", {context} that starts on line {error.context_mark.line + 1}"
    place = f"line {mark.line + 1}, column {mark.column + 1}" if mark else None
    return InputError(f"not valid YAML: {problem}", file=path, place=place, fix=fix)
