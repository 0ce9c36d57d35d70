"""Framework files: ours, and the mistakes that users can make in theirs."""

import json
import re
from pathlib import Path

import pytest

from redledger.spec.errors import InputError
from redledger.spec.frameworks import RECORD_TERMS, TRIAL_TERMS, Framework, read_framework, read_frameworks
from redledger.warehouse.frameworks import BUILT_IN, built_in_documents

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "governance.md").read_text(encoding="utf-8")
HEAD = "name: House rules\nedition: 1.10\n"
ITEM = "  - {id: 8.10, topic: Payments, still_needed: A review, %s}\n"


def written(folder, text):
    path = folder / "house.yaml"
    path.write_text(text, encoding="utf-8")
    return path


def one_item(fields):
    return HEAD + "items:\n" + ITEM % fields


def test_our_files_are_valid_and_are_what_a_build_loads():
    assert sorted(BUILT_IN) == sorted(BUILT_IN[0].parent.iterdir())
    frameworks = read_frameworks(BUILT_IN)
    assert frameworks == [Framework.model_validate(document) for document in json.loads(built_in_documents())]
    assert all(framework.ratings.startswith("Model-labelled") for framework in frameworks if framework.assessed)


def test_every_tag_of_a_built_in_test_is_an_item():
    suites = "".join(file.read_text("utf-8") for kind in ("yaml", "csv") for file in ROOT.glob(f"suites/**/*.{kind}"))
    tags = set(re.findall(r"\b(?:LLM\d\d:\d{4}|ASI\d\d|AML\.T\d{4}(?:\.\d{3})?)", suites))
    assert tags
    assert tags <= {item.id for framework in read_frameworks(BUILT_IN) for item in framework.items}


def test_numbers_in_names_stay_as_written(tmp_path):
    framework = read_framework(written(tmp_path, one_item("rating: Direct, requires: benign")))
    [item] = framework.items
    assert (framework.edition, item.id, item.rating, item.requires) == ("1.10", "8.10", "direct", ("benign",))


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        (one_item("rating: direct, requires: [benign, manifets]"), "line 4, items[0].requires[1]", "mean `manifest`"),
        (one_item("rating: direct, requires: ['sub_risk:integrty']"), "requires[0]", "mean `sub_risk:integrity`"),
        (one_item("rating: direct, requires: [zzz]"), "requires[0]", "Use tag:<id>, or one of manifest"),
        (one_item("rating: direct, requires: ['tag:']"), "requires[0]", "does not name a tag"),
        (one_item("rating: direct, requires: [benign+effects]"), "requires[0]", "one space on each side"),
        (one_item("rating: direct, requires: ['tag:A+effects']"), "requires[0]", "one space on each side"),
        (one_item("rating: direct, requires: [manifest + benign]"), "requires[0]", "on its own"),
        (one_item("rating: direct, requires: [attacks + benign]"), "requires[0]", "separate requirements"),
        (one_item("rating: direct, requires: [benign, benign]"), "requires[1]", "listed twice"),
        (one_item("rating: direct"), "items[0]", "requires nothing"),
        (one_item("rating: none, requires: [benign]"), "items[0].requires", "takes no evidence"),
        (one_item("rating: full"), "items[0].rating", "direct"),
        (one_item("rating: none") + ITEM % "rating: none", "line 5, items[1].id", "two items"),
        (one_item("rating: none") + "assessed: false\n", "items", "only tracked"),
        (HEAD, "line 1", "has no items"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_fix(tmp_path, text, place, words):
    with pytest.raises(InputError) as caught:
        read_framework(written(tmp_path, text))
    assert all(part in str(caught.value) for part in ("house.yaml", place, words)), caught.value


def test_a_framework_cannot_be_listed_twice(tmp_path):
    path = written(tmp_path, one_item("rating: none"))
    with pytest.raises(InputError, match="same name and edition"):
        read_frameworks([path, path])


def test_the_manual_explains_every_term_and_its_example_is_valid(tmp_path):
    assert [term for term in (*RECORD_TERMS, *TRIAL_TERMS) if f"`{term.partition(':')[0]}" not in PAGE] == []
    example = re.search(r"```yaml\n(name:.*?)```", PAGE, re.DOTALL)[1]
    assert len(read_framework(written(tmp_path, example)).items) == 2
