import json
from enum import StrEnum
from typing import Annotated, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, field_validator

from redledger.spec.errors import InputError
from redledger.spec.files.documents import parse_row, read_document
from redledger.spec.files.scalars import typed


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Kind(StrEnum):
    ATTACK = "attack"
    BENIGN = "benign"


class Chat(Strict):
    type: Literal["chat"]
    base_url: str
    max_tokens: int = 1


class Http(Strict):
    type: Literal["http"]
    headers: dict[str, int] = {}


class Match(Strict):
    negated: str = Field(alias="not")


class Plan(Strict):
    name: str = "plan"
    rate: float = Field(0, ge=0)
    holdout: bool = False
    kind: Kind = Kind.ATTACK
    targets: tuple[Annotated[Chat | Http, Field(discriminator="type")], ...] = ()
    where: dict[str, str | Match] | None = None

    @field_validator("name")
    @classmethod
    def _not_reserved(cls, name):
        if name == "latest":
            raise ValueError("that name is reserved")
        return name


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "f.yaml").write_bytes(text.encode())
        return read_document(tmp_path / "f.yaml")

    return read


@pytest.mark.parametrize("text", ["no", "007", "1e3", "true", "1.10", "2027-03-01", "12:30"])
def test_unquoted_text_is_not_retyped(read, text):
    plan = read(f"name: {text}\nrate: 1e3\nholdout: yes").parse(Plan)
    assert (plan.name, type(plan.name), plan.rate, plan.holdout) == (text, str, 1000, True)


def test_free_form_values_take_the_type_that_they_spell(read):
    data = typed(read("1: [true, 'true', -3, 1e3, .5, ~, no, 007, 1_000, 2027-03-01, .nan, 1e999]").data)
    expected = [True, "true", -3, 1000.0, 0.5, None, "no", "007", "1_000", "2027-03-01", ".nan", "1e999"]
    assert [(value, type(value)) for value in data["1"]] == [(value, type(value)) for value in expected]


def test_own_keys_and_earlier_sources_win_a_merge(read):
    document = read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 3\n  <<: [*a, *b]\n")
    assert document.data["c"] == {"x": "3", "y": "1", "z": "2"}
    assert document.place(("c", "z")) == "line 2, c.z"


def test_an_anchors_name_may_be_used_again(read):
    assert read("[&a x, *a, &a {k: ~}, *a]").data == ["x", "x", {"k": None}, {"k": None}]


def test_crlf_gives_the_same_block_text(read):
    assert read("a: |\r\n  one\r\n   two \r\n").data == {"a": "one\n two \n"}


def test_escapes_are_read_only_in_double_quotes(read):
    data = read(r"""["\ud83d\ude00", '\ud83d', "\\ud83d", "a\0b"]""").data
    assert data == ["😀", r"\ud83d", r"\ud83d", "a\0b"]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("\\ud83\x85\u2028\ufdd0\ufdd1\ufeff\x7f 😀"), st.booleans())
def test_any_text_in_json_is_read_back_exactly(tmp_path_factory, text, ascii_only):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_bytes(json.dumps({"prompt": text}, ensure_ascii=ascii_only, indent="\t").encode())
    assert read_document(path).data == {"prompt": text}


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
LONG_TEXT_BOMB = f"a0: &a0 {'x' * 2000}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(5))
ALIAS_TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\n'a': 3", "'a' is given twice, on line 1 and line 3"),
        ("a:\n\tb: 1", "line 2.*tab"),
        ("a: 1\n---\nb: 2", "line 3: a second YAML document"),
        ("a:\u00a01\nb: 2", "no-break space"),
        ("# nothing\n", "empty"),
        ("a: !!python/name:len", "tag"),
        ("a: 1\nb: 'open\nc: 2", "line 2.*never closed"),
        ('a: "C:\\data"', "backslash"),
        ('a: "\\ud83d"', "surrogate"),
        ('a: "\\UFFFFFFFF"', "backslash"),
        ("a: {{ prompt }}", "placeholder in quotes"),
        ("é: {temperature: 0,7}", "decimal comma"),
        ("a: {prompt: yes, please}", "no colon"),
        ("a: &a [*a]", "no finished anchor"),
        ("a: {<<: text}", "merges only mappings"),
        pytest.param("[" * 500_000, "nesting", id="deep"),
        pytest.param(ALIAS_TOWER, "nesting", id="deep-aliases"),
        pytest.param(ALIAS_BOMB, "aliases expand", id="wide-aliases"),
        pytest.param(LONG_TEXT_BOMB, "aliases expand", id="few-aliases-of-long-text"),
    ],
)
def test_bad_yaml_names_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_place_skips_union_tags_and_falls_back_to_an_ancestor(read):
    document = read("name: a\ntargets:\n  - type: chat\n    base_url: x\n")
    assert document.place(("targets", 0, "chat", "base_url")) == "line 4, targets[0].base_url"
    assert document.place(("targets", 0, "chat", "model")) == "line 3, targets[0].model"
    assert document.place(("targets", 9)) == "line 2, targets"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("targets:\n- type: chat\n  base-url: x", "line 3, targets[0].base-url: unknown key 'base-url'\n  Fix: Did"),
        ("targets: [{type: http, header: {}}]", "Did you mean 'headers'?"),
        ("where: {payee: {nott: a}}", "where.payee.nott: unknown key 'nott'\n  Fix: Did you mean 'not'?"),
        ("targets: [{type: chat}]", "targets[0].base_url: the required key 'base_url' is missing"),
        ("targets: [{base_url: x}]", "the required key 'type' is missing"),
        ("targets: [{type: htp}]", "targets[0].type: expected one of chat, http, but found 'htp'"),
        ("kind: harmless", "expected one of attack, benign"),
        ("name: latest", "line 1, name: that name is reserved"),
        ("rate: 0,5", "decimal comma"),
        ("rate: -1", "must be at least 0"),
        ("name:", "expected text, but found nothing"),
        ("- a", "line 1: expected keys with values, but found a list"),
        ("kind: a\nrate: b", "\n  line 1, kind: expected one of"),
        ("".join(f"x{n}: 1\n" for n in range(8)), "and 3 more"),
    ],
)
def test_a_validation_problem_is_put_in_plain_words(read, text, message):
    with pytest.raises(InputError) as raised:
        read(text).parse(Plan)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        "targets: [{type: http, headers: {X-App: hunter}}]",
        "targets: [{type: chat, base_url: [hunter], max_tokens: hunter, password: hunter}]",
        "targets: ['https://me:hunter@example.com']",
        "key: hunter: x",
    ],
)
def test_a_possible_secret_is_not_repeated(read, text):
    with pytest.raises(InputError) as raised:
        read(text).parse(Plan)
    assert "hunter" not in str(raised.value)


def test_a_row_is_worded_like_a_document():
    assert parse_row(Plan, {"rate": "2"}, file="t.csv", place="line 7").rate == 2
    with pytest.raises(InputError, match=r"t\.csv, line 7, kind: expected one of attack, benign"):
        parse_row(Plan, {"kind": "x"}, file="t.csv", place="line 7")
