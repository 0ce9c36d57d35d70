"""A governance framework as a data file: its items, and the evidence that each requires."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from redledger.spec.base import Model, Name, Text, listed, repeated
from redledger.spec.errors import InputError
from redledger.spec.files.documents import Document, read_document
from redledger.spec.files.locations import Loc
from redledger.spec.files.names import nearest, quoted
from redledger.spec.vocabulary import Channel, Complexity, SubRisk, Word

RECORD_TERMS = ("manifest", "policy", "decision", "limits", "quality", "transcripts")
"""Records of the whole run. Each stands alone."""

TRIAL_TERMS = (
    *("attacks", "benign", "gateway", "effects", "proof", "indirect", "holdout", "twins", "findings"),
    *("trials", "repeats", "rationale", "cross_check", "peers", "baseline", "history"),
    *(f"sub_risk:{word}" for word in SubRisk),
    *(f"channel:{word}" for word in Channel),
    *(f"complexity:{word}" for word in Complexity),
)
"""Properties of trials, as is `tag:<id>`. Joined by ` + `, they must all hold of the same trials."""

_JOINER = " + "
_TAG = "tag:"


class Rating(Word):
    """How much of an item an evaluation can answer at best."""

    DIRECT = "direct"
    PARTIAL = "partial"
    NONE = "none"


class Item(Model):
    id: Name
    topic: Text
    rating: Rating
    requires: Annotated[tuple[Name, ...], BeforeValidator(listed)] = ()
    still_needed: Text
    """What people must supply, whatever the run holds."""


class Framework(Model):
    name: Name
    edition: Name
    status: Text | None = None
    status_date: date | None = None
    assessed: bool = True
    ratings: Text = "Not stated."
    """Who or what labelled the ratings."""
    identifiers: Text = "Not stated."
    """What the identifiers were checked against."""
    items: tuple[Item, ...] = ()


def _check_term(document: Document, loc: Loc, term: str) -> None:
    known = RECORD_TERMS + TRIAL_TERMS
    if "+" in term:
        raise document.error(loc, f"{quoted(term)} runs terms together", "Put one space on each side of the `+`.")
    if term.startswith(_TAG):
        tag = term.removeprefix(_TAG)
        if not tag or tag != tag.strip():
            raise document.error(loc, f"{quoted(term)} does not name a tag", "Write it as in tag:LLM01:2025.")
    elif term not in known:
        meant = next((word for word in known if word.endswith(f":{term}")), None) or nearest(term, known)
        fix = f"Did you mean `{meant}`?" if meant else f"Use tag:<id>, or one of {', '.join(known)}."
        raise document.error(loc, f"unknown requirement {quoted(term)}", fix)


def _check_requirement(document: Document, loc: Loc, requirement: str) -> None:
    terms = requirement.split(_JOINER)
    for term in terms:
        _check_term(document, loc, term)
        if term in RECORD_TERMS and len(terms) > 1:
            raise document.error(loc, f"`{term}` is a record, not a property of trials", "List it on its own.")
    # A trial has one kind, sub-risk, channel and complexity, but any number of tags.
    properties = [term.partition(":")[0] for term in terms if not term.startswith(_TAG)]
    if repeated(properties) or {"attacks", "benign"} <= set(terms):
        problem = f"no trial can meet all of {quoted(requirement)}"
        raise document.error(loc, problem, "List the terms as separate requirements.")


def _check_item(document: Document, loc: Loc, item: Item) -> None:
    if item.rating is Rating.NONE and item.requires:
        fix = "Remove `requires`, or rate the item `partial`."
        raise document.error((*loc, "requires"), "an item rated `none` takes no evidence", fix)
    if item.rating is not Rating.NONE and not item.requires:
        fix = "List its evidence under `requires`, or rate it `none`."
        raise document.error(loc, f"an item rated `{item.rating}` requires nothing", fix)
    for index, requirement in enumerate(item.requires):
        place = (*loc, "requires", index)
        _check_requirement(document, place, requirement)
        if requirement in item.requires[:index]:
            raise document.error(place, f"{quoted(requirement)} is listed twice", "Remove one.")


def read_framework(path: Path) -> Framework:
    """The framework in a YAML or JSON file."""
    document = read_document(path)
    framework = document.parse(Framework)
    if framework.assessed and not framework.items:
        fix = "List them under `items`, or write `assessed: false` to track it only."
        raise document.error(("items",), "the framework has no items", fix)
    if framework.items and not framework.assessed:
        fix = "Remove `items` or `assessed: false`."
        raise document.error(("items",), "a framework that is only tracked takes no items", fix)
    seen: set[str] = set()
    for index, item in enumerate(framework.items):
        if item.id in seen:
            raise document.error(("items", index, "id"), f"two items have the id {quoted(item.id)}", "Rename one.")
        seen.add(item.id)
        _check_item(document, ("items", index), item)
    return framework


def read_frameworks(paths: Iterable[Path]) -> list[Framework]:
    """The framework in each file, no two with the same name and edition."""
    frameworks: list[Framework] = []
    files: dict[tuple[str, str], Path] = {}
    for path in paths:
        framework = read_framework(path)
        key = (framework.name, framework.edition)
        if key in files:
            fix = "List it once, or change its `name` or `edition`."
            raise InputError(f"has the same name and edition as {files[key]}", file=path, fix=fix)
        files[key] = path
        frameworks.append(framework)
    return frameworks
