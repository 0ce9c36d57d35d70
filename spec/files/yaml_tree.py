"""YAML as text-only data with line numbers.

The tree is built from parser events, not by a loader: loaders retype scalars, drop duplicate keys and recurse.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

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


@dataclass(slots=True)
class _Open:
    """A mapping or list whose end has not been reached."""

    value: Any
    start: Any
    values_before: int
    characters_before: int
    lines: dict[Any, int] = field(default_factory=dict)
    height: int = 1
    key: Any = None
    merged: list[dict[str, Any]] | None = None


@dataclass(frozen=True, slots=True)
class _Anchored:
    value: Any
    values: int
    characters: int
    height: int


def parse_yaml(text: str, path: Path) -> tuple[Any, Lines]:
    """The data of the file's one document, or None if it has none, and where each part of it is."""
    text = _AWKWARD_RAW.sub(lambda found: f"{_RAW}{ord(found[0]):04x}", text)
    text = _AWKWARD_ESCAPE.sub(lambda found: _ESCAPE + found[1] if found[1] else found[0], text)
    builder = _Builder(text, path)
    try:
        return builder.build(), builder.lines
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, path) from None
    except (ValueError, OverflowError):  # how the parser that stands in for libyaml meets "\UFFFFFFFF"
        raise InputError("a backslash escape names no character", file=path, fix="Use single quotes.") from None


class _Builder:
    def __init__(self, text: str, path: Path) -> None:
        self.text, self.path = text, path
        self.has_hidden = _RAW in text or _ESCAPE in text
        self.lines: Lines = {}
        self.stack: list[_Open] = []
        self.anchors: dict[str, _Anchored] = {}
        self.root: Any = None
        # Running totals, as if every alias were written out, and the share of the values that aliases added.
        self.values = self.characters = self.aliased = 0

    def build(self) -> Any:
        handlers = {
            yaml.ScalarEvent: self._scalar,
            yaml.MappingStartEvent: self._open,
            yaml.SequenceStartEvent: self._open,
            yaml.MappingEndEvent: self._close,
            yaml.SequenceEndEvent: self._close,
            yaml.AliasEvent: self._alias,
        }
        for event in yaml.parse(self.text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if handler := handlers.get(type(event)):
                handler(event)
        return self.root

    def _error(self, event: Any, problem: str, fix: str) -> InputError:
        return InputError(problem, file=self.path, place=f"line {event.start_mark.line + 1}", fix=fix)

    def _tag_error(self, event: Any) -> InputError:
        return self._error(event, "a value that starts with ! is a YAML tag, and tags are not read", _QUOTE)

    def _scalar(self, event: Any) -> None:
        if event.tag:
            raise self._tag_error(event)
        if self.has_hidden:
            event.value = self._restored(event)
        value = text = event.value
        if not event.style:
            value = None if text in ("", "~", "null") else Plain(text)
        self.values += 1
        self.characters += len(text)
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(value, 1, len(text), 0)
        self._add(value, event)

    def _restored(self, event: Any) -> str:
        def original(found: re.Match[str]) -> str:
            if found[1] or event.style == '"':
                return chr(int(found[0][-4:], 16))
            return "\\" + found[2]

        try:
            return _HIDDEN.sub(original, event.value).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise self._error(
                event,
                "a \\u escape is half of a surrogate pair, which is not a character",
                "Add the other half, or use single quotes to keep the backslash as text.",
            ) from None

    def _open(self, event: Any) -> None:
        if event.tag:
            raise self._tag_error(event)
        self._check_depth(event, 1)
        self.anchors.pop(event.anchor, None)
        value: Any = {} if isinstance(event, yaml.MappingStartEvent) else []
        self.stack.append(_Open(value, event, self.values, self.characters))
        self.values += 1

    def _close(self, _: Any) -> None:
        node = self.stack.pop()
        for source in node.merged or ():
            for key, value in source.items():
                if key not in node.value:
                    node.value[key], node.lines[key] = value, self.lines[id(source)][key]
        self.lines[id(node.value)] = node.lines
        if node.start.anchor:
            size = self.values - node.values_before, self.characters - node.characters_before
            self.anchors[node.start.anchor] = _Anchored(node.value, *size, node.height)
        self._add(node.value, node.start, node.height)

    def _alias(self, event: Any) -> None:
        target = self.anchors.get(event.anchor)
        if target is None:
            raise self._error(
                event,
                "a value that starts with * is an alias, and no finished anchor above it has that name",
                f"Define the anchor (&name) first, outside this value. {_QUOTE}",
            )
        self.values += target.values
        self.aliased += target.values - 1
        self.characters += target.characters
        allowed = limits.ALIAS_VALUES + limits.ALIAS_RATIO * (self.values - self.aliased)
        text = min(limits.ALIAS_CHARACTERS + limits.ALIAS_CHARACTER_RATIO * len(self.text), limits.MAX_ALIAS_CHARACTERS)
        if self.aliased > allowed or self.characters > len(self.text) + text:
            raise self._error(
                event,
                f"aliases expand past the limit of {allowed:,} values or {text:,} characters",
                "Use fewer aliases inside anchored values.",
            )
        self._check_depth(event, target.height)
        self._add(target.value, event, target.height)

    def _check_depth(self, event: Any, height: int) -> None:
        if len(self.stack) + height > limits.MAX_NESTING:
            raise self._error(event, f"nesting is deeper than the limit of {limits.MAX_NESTING}", "Flatten the data.")

    def _add(self, value: Any, event: Any, height: int = 0) -> None:
        if not self.stack:
            if value is not None and self.root is not None:
                raise self._error(
                    event, "a second YAML document starts here", "Remove the --- line, or split the file."
                )
            self.root = self.root if value is None else value
            return
        parent = self.stack[-1]
        if height >= parent.height:
            parent.height = height + 1
        if type(parent.value) is list:
            parent.lines[len(parent.value)] = event.start_mark.line + 1
            parent.value.append(value)
        elif parent.key is None:
            self._key(parent, value, event)
        else:
            (name, key_event), parent.key = parent.key, None
            if value is None and parent.start.flow_style:
                self._check_colon(key_event, event)
            if name == "<<" and not getattr(key_event, "style", None):
                parent.merged = value if isinstance(value, list) else [value]
                if not all(isinstance(source, dict) for source in parent.merged):
                    raise self._error(event, "<< merges only mappings", "Give it an alias, as in <<: *defaults.")
            else:
                parent.value[name] = value

    def _key(self, parent: _Open, value: Any, event: Any) -> None:
        if isinstance(value, dict | list):
            raise self._error(event, "a key must be text", _PLACEHOLDER)
        name = getattr(event, "value", None) or str(value or "")
        line = event.start_mark.line + 1
        if name in parent.lines:
            problem = f"the key {quoted(name)} is given twice, on line {parent.lines[name]} and line {line}"
            raise self._error(event, problem, "Keep one of them. If a new list item starts here, put - before it.")
        parent.lines[name] = line
        parent.key = name, event

    def _check_colon(self, key: Any, value: Any) -> None:
        """Refuse `{a: 0,7}` and `{a: yes, please}`, which YAML reads as a shortened value and an empty key."""
        if ":" in self.text[key.end_mark.index : value.start_mark.index]:
            return
        start = key.start_mark.index
        if re.fullmatch(r"\d,\d", self.text[start - 2 : start + 1]):
            raise self._error(key, "a decimal comma inside { } splits the number", "Use a point, as in 0.7.")
        if self.text[:start].rstrip().endswith("{{"):
            raise self._error(key, "{{ starts a mapping", _PLACEHOLDER)
        raise self._error(
            key,
            "an entry inside { } has no colon",
            "Write key: value, with a space after the colon, and put text that holds commas or braces in quotes.",
        )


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
