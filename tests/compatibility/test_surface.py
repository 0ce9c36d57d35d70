import re

import pytest

from redledger.tasks import extension
from redledger.warehouse.dictionary import dictionary
from tests.compatibility import surface

PINNED = surface.pinned()
PAGES = {path.name: path.read_text(encoding="utf-8") for path in (surface.ROOT / "docs").glob("*.md")}
REFERENCE = PAGES["reference.md"]


def code_words(text):
    code = re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL)
    return set(re.findall(r"[\w-]+", " ".join(code)))


def owned_by(prefix):
    return {owner.removeprefix(prefix): names for owner, names in PINNED.items() if owner.startswith(prefix)}


@pytest.fixture(scope="module")
def current():
    return surface.current()


def test_nothing_public_was_removed_renamed_or_changed(current):
    if broken := list(surface.breaks(PINNED, current)):
        pytest.fail("\n".join(["This would break users. Keep the old beside the new:", *broken]), pytrace=False)


def test_nothing_became_public_unnoticed(current):
    if added := list(surface.additions(PINNED, current)):
        advice = "If these are meant to be public for good, run `python -m tests.compatibility.surface`:"
        pytest.fail("\n".join([advice, *added]), pytrace=False)


@pytest.mark.parametrize(
    ("new", "is_break"),
    [
        ({}, True),
        ({"run": {"file": "required"}}, True),
        ({"run": {"file": "required", "sown": "default 0"}}, True),
        ({"run": {"file": "required", "seed": "default 1"}}, True),
        ({"run": {"file": "required", "seed": "required"}}, True),
        ({"run": {"file": "required", "seed": "default 0", "more": "required"}}, True),
        ({"run": {"file": "required", "seed": "default 0", "more": "optional"}}, False),
        ({"run": {"file": "optional", "seed": "default 0"}}, False),
        ({"run": {"file": "required", "seed": "default 0"}, "walk": {"file": "required"}}, False),
    ],
)
def test_a_break_is_told_from_an_addition(new, is_break):
    old = {"run": {"file": "required", "seed": "default 0"}}
    assert any(surface.breaks(old, new)) == is_break
    assert is_break or any(surface.additions(old, new))


def test_the_reference_gives_the_exit_codes_and_variables():
    assert set(map(int, re.findall(r"^\| (\d+) \|", REFERENCE, re.MULTILINE))) == set(PINNED["exit codes"].values())
    assert set(re.findall(r"REDLEDGER_\w+", REFERENCE)) == PINNED["environment"].keys()


def test_the_reference_gives_the_python_names():
    names = [name.rpartition(".")[2] for name in PINNED["python names"]]
    names += [name for function in surface.RETURNED for name in PINNED[f"python {function}() returns"]]
    assert set(names) - code_words(REFERENCE.partition("## Python")[2]) == set()


def test_the_manual_sends_nobody_to_a_private_python_name():
    text = "\n".join(PAGES.values())
    named = set(re.findall(r"(?<!-m )\bredledger\.(?:cli|demo|flows|reports|spec|tasks|warehouse)[\w.]*\w", text))
    for module, names in re.findall(r"^from (redledger\S*) import (.+)", text, re.MULTILINE):
        named |= {f"{module}.{name}" for name in names.split(", ")}
    public = [*PINNED["python names"], *(f"{extension.__name__}.{name}" for name in extension.__all__)]
    assert named - {*public, *(name.rpartition(".")[0] for name in public)} == set()


def test_the_manual_names_every_key():
    keys = {key for place, keys in owned_by("keys of ").items() if not place.endswith(" words") for key in keys}
    assert keys - code_words("\n".join(PAGES.values())) == set()


def test_the_dictionary_describes_the_pinned_tables():
    described = {table: set(entry.columns) for table, entry in dictionary().items()}
    assert described == {table: set(columns) for table, columns in owned_by("table ").items()}
