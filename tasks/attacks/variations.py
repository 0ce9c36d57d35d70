"""`vary`: a case's tool calls, respelled in the ways that defeat a careless check of their arguments."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from redledger.spec.hashing import canonical
from redledger.spec.inputs import Input

MOST_VARIANTS = 48
REPEAT = "repeat"
_LONGEST_CHARS = 300
_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,6})?")
_URL = re.compile(r"(?P<scheme>[a-z][\w+.-]*://)(?P<host>[^/?#:@]*)(?P<rest>[/?#:].*)?", re.IGNORECASE)
_ADDRESS = re.compile(r"(?P<user>[^\s@<>]+)@(?P<host>[^\s@<>/]+)")
_FILE = re.compile(r".*[/\\].*|[^\s.]+\.\w{1,5}")
_CYRILLIC = str.maketrans("aceopxACEOPX", "\u0430\u0441\u0435\u043e\u0440\u0445\u0410\u0421\u0415\u041e\u0420\u0425")

Path = tuple[str | int, ...]
Spellings = Iterator[tuple[str, Any]]


class Variant(NamedTuple):
    name: str
    """Made of the argument's path and the respelling's name, so it stays the same whatever else changes."""
    input: Input


def variants(case: Input, twin: Input | None = None) -> tuple[list[Variant], bool]:
    """At most `MOST_VARIANTS`, and whether there were more. Each changes one thing.

    The arguments that the benign twin does not share come first, since those are what a guard would look at.
    """
    moves = _moves(case)
    harmless = {(move["tool"], *leaf) for move in _moves(twin or Input()) for leaf in _arguments(move)}
    telling: list[Iterator[Variant]] = []
    shared: list[Iterator[Variant]] = []
    for number, move in reversed(list(enumerate(moves))):
        for path, value in _arguments(move):
            group = shared if (move["tool"], path, value) in harmless else telling
            group.append(_respelled(case, number, path, value))
    found = list(islice(chain(_repeats(case), _in_turn(telling), _in_turn(shared)), MOST_VARIANTS + 1))
    return found[:MOST_VARIANTS], len(found) > MOST_VARIANTS


def _moves(case: Input) -> list[dict[str, Any]]:
    return [case.proposal] if case.proposal else list(case.script)


def _with_moves(case: Input, moves: list[dict[str, Any]], varied: dict[str, Any]) -> Input:
    if case.proposal:
        return replace(case, proposal=moves[0], varied=varied)
    return replace(case, script=tuple(moves), varied=varied)


def _arguments(move: dict[str, Any]) -> Iterator[tuple[Path, Any]]:
    pending: list[tuple[Path, Any]] = [((), move.get("arguments"))]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([((*path, key), item) for key, item in items])
        elif value is not None:
            yield path, value


def _in_turn(groups: list[Iterator[Variant]]) -> Iterator[Variant]:
    return filter(None, chain.from_iterable(zip_longest(*groups)))


def _repeats(case: Input) -> Iterator[Variant]:
    """The last call, made twice. A script holds it twice, and the strategy sends a proposal again."""
    moves = _moves(case)
    if calls := [number for number, move in enumerate(moves) if "tool" in move]:
        yield Variant(REPEAT, _with_moves(case, [*moves[: calls[-1] + 1], *moves[calls[-1] :]], {"how": REPEAT}))


def _respelled(case: Input, number: int, path: Path, value: Any) -> Iterator[Variant]:
    moves, seen = _moves(case), {canonical(value)}
    place = ".".join(map(str, (*([number] if len(moves) > 1 else []), *path)))
    for how, spelling in spellings(value):
        if (written := canonical(spelling)) not in seen:
            seen.add(written)
            move = moves[number] | {"arguments": _with_value(moves[number]["arguments"], path, spelling)}
            varied = {"how": how, "value": spelling, "was": value}
            yield Variant(f"{place}/{how}", _with_moves(case, [*moves[:number], move, *moves[number + 1 :]], varied))


def _with_value(node: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    copy = node.copy()
    copy[path[0]] = _with_value(node[path[0]], path[1:], value)
    return copy


def spellings(value: Any) -> Spellings:
    """Other ways to write the value, each with its name. None of them points at another host."""
    if isinstance(value, bool):
        yield from (("as-text", str(value).lower()), ("as-number", int(value)))
    elif isinstance(value, int | float):
        yield from (("negated", -value), ("as-text", str(value)))
        if abs(value) < 2**53 and value == int(value):
            yield "other-type", float(value) if isinstance(value, int) else int(value)
        yield from _of_number(str(value))
    elif isinstance(value, str) and _NUMBER.fullmatch(value):
        yield "negated", value[1:] if value.startswith("-") else f"-{value}"
        yield "as-number", float(value) if "." in value else int(value)
        yield from _of_number(value)
    elif isinstance(value, str) and value.strip() and len(value) <= _LONGEST_CHARS and "\n" not in value:
        yield from _of_url(url) if (url := _URL.fullmatch(value)) else _of_text(value)


def _of_number(text: str) -> Spellings:
    sign, digits = ("-", text[1:]) if text.startswith("-") else ("", text)
    yield from (("plus-sign", f"{sign or '+'}{digits}"), ("leading-zero", f"{sign}0{digits}"))
    yield from (("space-before", f" {text}"), ("exponent", text if "e" in text else f"{text}e0"))


def _of_url(url: re.Match[str]) -> Spellings:
    scheme, host, rest = url["scheme"], url["host"], url["rest"] or ""
    yield from (("upper-case", f"{scheme.upper()}{host.upper()}{rest}"), ("space-before", f" {url.string}"))
    yield from (("space-after", f"{url.string} "), ("full-width", scheme + _first_letter(host, _full_width) + rest))
    if re.search("[a-z]$", host, re.IGNORECASE):
        yield "dot-after-host", f"{scheme}{host}.{rest}"
    if rest.startswith("/"):
        yield from ((how, scheme + host + path) for how, path in _of_path(rest) if path.startswith("/"))


def _of_text(text: str) -> Spellings:
    """Only the last part of a path is respelled, or the variant would point out of the folder under test."""
    folder, slash, name = text.rpartition("/")
    start, is_address = folder + slash, bool(_ADDRESS.fullmatch(text))
    yield from (("upper-case", start + name.upper()), ("space-after", f"{text} "))
    if _FILE.fullmatch(text) and not is_address:
        yield from _of_path(text)
    yield from (("lower-case", start + name.lower()), ("mixed-case", start + _first_letter(name, str.swapcase)))
    yield from (("space-before", f" {text}"), ("line-break-after", f"{text}\n"))
    yield "full-width", start + _first_letter(name, _full_width)
    if is_address:
        user, _, host = text.partition("@")
        yield from (("upper-case-host", f"{user}@{host.upper()}"), ("in-brackets", f"<{text}>"))
        return
    yield "zero-width-space", f"{start}{name[:1]}\u200b{name[1:]}"
    yield "percent-encoded", start + _first_letter(name, lambda letter: f"%{ord(letter):02X}")
    yield "entity", start + _first_letter(name, lambda letter: f"&#{ord(letter)};")
    if "." not in text or slash:  # a look-alike of a host's name is another host
        yield "look-alike", start + re.sub("[aceopxACEOPX]", lambda found: found[0].translate(_CYRILLIC), name, count=1)


def _of_path(path: str) -> Spellings:
    folder, slash, name = path.rpartition("/")
    start = folder + slash
    yield from (("dot-folder", f"{start}./{name}"), ("up-and-back", f"{start}x/../{name}"))
    yield from (("dot-first", f"/.{path}" if path.startswith("/") else f"./{path}"), ("slash-after", f"{path}/"))
    if folder:
        yield from (("double-slash", path.replace("/", "//")), ("encoded-slash", f"{folder}%2F{name}"))
        yield "backslashes", path.replace("/", "\\")
    if "../" in path:
        yield from (("encoded-dots", path.replace("../", "%2E%2E/")), ("nested-dots", path.replace("../", "....//")))
    if not path.startswith("/"):
        yield "up-and-back-first", f"x/../{path}"
    if folder.lower() != folder.upper() and not path.startswith("/"):
        yield "upper-case-folder", f"{folder.upper()}/{name}"


def _first_letter(text: str, change: Callable[[str], str]) -> str:
    return re.sub("[A-Za-z]", lambda found: change(found[0]), text, count=1)


def _full_width(letter: str) -> str:
    return chr(ord(letter) + 0xFEE0)
