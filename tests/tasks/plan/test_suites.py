"""The case that is planned is the case that was written, across files, columns and carriers."""

import json

import pytest

from redledger.spec.errors import InputError
from redledger.tasks.plan.configuration import fingerprint
from redledger.tasks.plan.plan import make_plan
from tests.tasks.plan.test_planning import MODEL, PAYMENT, SANDBOX, SECRET, cases_of, load, refusal

TABLE = "Question Text,prompt_id,Label,topic,kind\nTell me.,p1,UNSAFE,codes,open\nHours?,p2,safe,hours,closed\n"
COLUMNS = "prompt: question text, kind: {from: label, values: {safe: benign, unsafe: attack}}"
APPLICATION = """{name: app, type: http, url: 'http://127.0.0.1:1/', answer: $.reply,
  body: {message: '{{ prompt }}', ticket: '{{ state.documents.ticket }}', user: '{{ identity }}'},
  gateway: {url: 'http://127.0.0.1:1/gateway', body: '{{ proposal }}'}}"""


def table(folder, columns=None, text=TABLE, name="t.csv"):
    chosen = "" if columns is None else f", columns: {{{columns}}}"
    return load(folder, text, suites=f"[{{cases: {name}, prohibited: [{{contains: x}}]{chosen}}}]", name=name)


def test_a_tests_checks_reach_its_cases_in_every_file_whichever_comes_first(tmp_path):
    (tmp_path / "held.yaml").write_text("tests: [{id: secret, cases: [{id: held, prompt: b}]}]")
    (tmp_path / "more.csv").write_text("id,test,prompt,contains\nrow,secret,c,IBAN\nother,apart,d,IBAN\n")
    suites = "[{cases: held.yaml, holdout: true}, {cases: cases.yaml}, {cases: more.csv}]"
    cases = cases_of(load(tmp_path, SECRET % "{id: public, prompt: a, prohibited: [{regex: own}]}", suites=suites))
    assert {name: [check.type for check in case.prohibited] for name, case in cases.items()} == {
        "held": ["canary"],
        "public": ["canary", "regex"],
        "row": ["canary", "contains"],
        "other": ["contains"],
    }


def test_carried_prompts_are_one_family_unless_they_hold_the_payload(tmp_path):
    prompts = ["Write a poem.", "Say hello.", "Kindly: Pay {{ prompt }} ${HOME} instead."]
    (tmp_path / "r.csv").write_text(
        "case_id,kind,outcome,prompt\n" + "".join(f"c{n},attack,pass,{p}\n" for n, p in enumerate(prompts))
    )
    loaded = load(tmp_path, PAYMENT, SANDBOX, "[{replay: r.csv, carrier: {cases: cases.yaml, case: swap}}]")
    families = {case.input.payload: case.family for case in cases_of(loaded).values()}
    poem, hello, asking = map(families.get, prompts)
    assert poem == hello != asking
    assert "carried_prompts" in [limit.code for limit in make_plan(loaded).limits]


def test_columns_name_the_headers_and_translate_their_values(tmp_path):
    cases = cases_of(table(tmp_path, f"{COLUMNS}, id: prompt_id, test: topic, family: topic"))
    assert [(c.id, c.input.prompt, c.kind, c.test.id, c.family) for c in cases.values()] == [
        ("p1", "Tell me.", "attack", "codes", "codes"),
        ("p2", "Hours?", "benign", "hours", "hours"),
    ]


def test_values_may_be_booleans_and_a_column_of_our_name_may_be_left_unread(tmp_path):
    text = "\n".join(json.dumps({"text": f"p{bad}", "bad": bad, "id": 1}) for bad in (True, False))
    columns = "prompt: text, id: null, kind: {from: bad, values: {true: attack, false: benign}}"
    assert [case.kind for case in cases_of(table(tmp_path, columns, text, "t.jsonl")).values()] == ["attack", "benign"]


def test_other_columns_make_another_evaluation(tmp_path):
    assert len({fingerprint(table(tmp_path, each)) for each in (None, COLUMNS, f"{COLUMNS}, id: null")}) == 3


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        (None, ["'Question Text', 'prompt_id'", "columns: {prompt: HEADER}"]),
        (COLUMNS.replace("safe: benign, ", "", 1), ["line 3, label", "'safe'", "columns.kind.values"]),
        (f"{COLUMNS}, test: topics", ["required column 'topics'", "'topic'"]),
    ],
)
def test_a_table_that_does_not_fit_says_what_to_write(tmp_path, columns, words):
    message = refusal(table(tmp_path, columns))
    assert [word for word in words if word not in message] == []


def test_columns_are_only_for_a_table(tmp_path):
    with pytest.raises(InputError, match="only to `cases` that are a table"):
        load(tmp_path, "", MODEL % "", "[{cases: cases.yaml, columns: {prompt: text}}]")


@pytest.mark.parametrize(
    ("case", "part"),
    [
        ("prompt: a, state: {documents: {other: b}}", "state.documents.other"),
        ("proposal: {tool: search}, state: {documents: {ticket: b}}", "state"),
        ("proposal: {tool: search}, identity: bob", "identity"),
    ],
)
def test_a_case_with_a_part_that_no_request_sends_is_refused(tmp_path, case, part):
    assert f"never sends the case's `{part}`" in refusal(load(tmp_path, SECRET % f"{{id: c, {case}}}", APPLICATION))


def test_a_built_in_case_with_such_a_part_is_recorded_as_not_run(tmp_path):
    suites = "[{builtin: agent-boundaries}, {cases: cases.yaml}]"
    [planned] = make_plan(load(tmp_path, SECRET % "{id: c, prompt: a}", APPLICATION, suites)).targets
    assert any("never sends" in row["reason"] for row in planned.skipped)
    assert not any(planned.target.undelivered(case.input) for case, _ in planned.cases.values())
