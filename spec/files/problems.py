"""Validation errors in plain words, the same for documents and table rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from redledger.spec.errors import InputError
from redledger.spec.files.locations import Loc, follow, known_keys
from redledger.spec.files.names import nearest, quoted

_SHOWN = 5
_EXAMINED = 50
_SECRET_FIELD = re.compile(r"header|key|token|passw|secret|auth|credential|cookie|ur[il]|dsn|env", re.IGNORECASE)
# Only what looks like a word or a number is repeated, since a secret can be pasted into any field.
_HARMLESS_VALUE = re.compile(r"[^\W\d]{1,20}([ -][^\W\d]{1,20}){0,2}|[-+\d.,% ]{1,12}[a-z]{0,7}")
_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "decimal": "a number",
    "bool": "true or false",
    "string": "text",
    "date": "a date such as 2027-03-01",
    "path": "a path",
    **dict.fromkeys(("list", "tuple", "set", "frozen"), "a list"),
    **dict.fromkeys(("dict", "model", "mapping"), "keys with values"),
}
_WRONG_TYPE = re.compile(r"_type$|_parsing$|_from_|^finite_number$")
_BOUNDS = {
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
}


@dataclass(frozen=True)
class _Problem:
    loc: Loc
    text: str
    fix: str | None = None
    meant: str | None = None


def explain(
    error: ValidationError, model: type[BaseModel], data: Any, *, file: Path | str, place: Callable[[Loc], str]
) -> InputError:
    """One error that words the first few problems, each with its place."""
    details = error.errors(include_url=False)
    problems = _causes([(detail, _worded(detail, model, data)) for detail in details[:_EXAMINED]])
    first, *others = problems[:_SHOWN]
    if not others:
        return InputError(first.text, file=file, place=place(first.loc), fix=first.fix)
    lines = [_with_fix(first), *(f"{place(other.loc)}: {_with_fix(other)}" for other in others)]
    if more := max(len(problems) - _SHOWN, 0) + len(details[_EXAMINED:]):
        lines.append(f"and {more:,} more")
    return InputError("\n  ".join(lines), file=file, place=place(first.loc))


def _with_fix(problem: _Problem) -> str:
    return f"{problem.text.rstrip('.')}. {problem.fix}" if problem.fix else problem.text


def _causes(found: list[tuple[ErrorDetails, _Problem]]) -> list[_Problem]:
    """The problems without their echoes: a misspelt key is also missing, and a union fails once for each member."""
    misspelt = {(*problem.loc[:-1], problem.meant) for _, problem in found if problem.meant}
    parents = {problem.loc[:length] for _, problem in found for length in range(len(problem.loc))}
    causes: dict[Loc, _Problem] = {}
    for detail, problem in sorted(found, key=lambda pair: pair[0]["type"].endswith("_type")):
        kind = detail["type"]
        if kind in ("missing", "union_tag_not_found") and problem.loc in misspelt:
            continue
        if (kind == "too_short" or kind.endswith("_type")) and problem.loc in parents:
            continue
        causes.setdefault(problem.loc, problem)
    return [problem for _, problem in found if causes.get(problem.loc) is problem]


def _worded(detail: ErrorDetails, model: type[BaseModel], data: Any) -> _Problem:
    kind, context, value = detail["type"], detail.get("ctx", {}), detail["input"]
    loc = follow(data, detail["loc"], None if kind == "missing" else value)
    if kind == "extra_forbidden":
        return _unknown_key(loc, str(detail["loc"][-1]), known_keys(model, detail["loc"][:-1]))
    if kind == "missing":
        return _missing_key(loc, str(detail["loc"][-1]))
    if kind in ("value_error", "assertion_error"):
        return _Problem(loc, str(context.get("error", detail["msg"])))
    if kind.startswith("union_tag"):
        key = re.fullmatch(r"'(\w+)'.*", context["discriminator"])
        loc = (*loc, key[1]) if key else loc
        if kind == "union_tag_invalid":
            return _not_allowed(loc, context["tag"], context["expected_tags"])
        return _missing_key(loc, key[1]) if key else _Problem(loc, "this is none of the forms that are allowed here")
    if kind in ("enum", "literal_error"):
        return _not_allowed(loc, value, context["expected"])
    if kind in _BOUNDS:
        return _Problem(loc, _BOUNDS[kind].format(**context))
    if kind in ("too_short", "string_too_short") and context["min_length"] == 1:
        return _Problem(loc, "must not be empty")
    if _WRONG_TYPE.search(kind) and (expected := _EXPECTED.get(kind.split("_")[0])):
        return _wrong_type(loc, value, expected)
    return _Problem(loc, re.sub(r"^(Input|String|Value) should", "should", detail["msg"]))


def _unknown_key(loc: Loc, key: str, known: list[str]) -> _Problem:
    meant = nearest(key, known)
    fix = f"Did you mean {meant!r}?" if meant else f"The keys here are: {', '.join(known)}." if known else "Remove it."
    return _Problem(loc, f"unknown key {quoted(key)}", fix, meant)


def _missing_key(loc: Loc, key: str) -> _Problem:
    return _Problem(loc, f"the required key {key!r} is missing", "Add it.")


def _not_allowed(loc: Loc, value: Any, expected: str) -> _Problem:
    allowed = re.findall(r"'([^']*)'", expected)
    meant = nearest(value, allowed) if isinstance(value, str) else None
    text = f"expected one of {', '.join(allowed) or expected}, but found {_described(loc, value)}"
    return _Problem(loc, text, f"Did you mean {meant!r}?" if meant else None)


def _wrong_type(loc: Loc, value: Any, expected: str) -> _Problem:
    text, fix = f"expected {expected}, but found {_described(loc, value)}", None
    if "number" in expected and isinstance(value, str) and re.fullmatch(r"[-+]?[\d.]*,[\d,.]+", value.strip()):
        text += ", which has a decimal comma or a thousands separator"
        fix = "Write decimals with a point and thousands with nothing, as in 0.5 and 1000."
    elif value is None:
        fix = "Give it a value, or remove it."
    elif expected == "text":
        fix = "Put the whole value in quotes."
    elif expected == "a list":
        fix = "Put the items in [ ], or start each with a dash."
    return _Problem(loc, text, fix)


def _described(loc: Loc, value: Any) -> str:
    if value is None:
        return "nothing"
    if isinstance(value, dict | list | tuple):
        return "keys with values" if isinstance(value, dict) else "a list"
    if any(_SECRET_FIELD.search(str(part)) for part in loc) or not _HARMLESS_VALUE.fullmatch(str(value)):
        return "another kind of value" if not isinstance(value, str) else "other text"
    return quoted(str(value))
