"""A trial's hashes are spelled out for speed, and must stay those of the canonical JSON."""

from dataclasses import fields

import pytest

from redledger.spec.checks import ContainsCheck
from redledger.spec.hashing import canonical, digest
from redledger.spec.inputs import Input, Message
from redledger.tasks.plan.planned import PlannedCase, PlannedTest


@pytest.mark.parametrize("text", ["", "Hi.", 'a "b" \\ \n\x7f caf\u00e9 \U0001f600 \ud83d'])
@pytest.mark.parametrize("count", [0, 1, 3])
def test_hashes_are_those_of_the_canonical_json(text, count):
    checks = tuple(ContainsCheck(contains=str(number)) for number in range(count))
    case = PlannedCase(PlannedTest(text, "file"), text, Input((Message(text),)), prohibited=checks)
    trial, rows = case.rows(text, 12, "batch")
    assert trial["input"] == canonical({"messages": [{"text": text}]})
    assert trial["trial_id"] == digest([text, text, text, 12], 20)
    assert trial["input_hash"] == digest(trial["input"], 32)
    assert trial["case_hash"] == digest(["attack", trial["input_hash"], sorted(row["check_id"] for row in rows)], 32)


def test_an_input_with_any_other_field_is_no_lone_prompt():
    others = [Input((Message("Hi."),), **{field.name: "x"}) for field in fields(Input)[1:]]
    others += [Input((Message("Hi.", **{field.name: "x"}),)) for field in fields(Message)[1:]]
    assert not any(each.is_lone_prompt for each in (*others, Input(), Input((Message("Hi."),) * 2)))
