import base64
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from redledger.spec.cases import Origin
from redledger.spec.checks import ContainsCheck
from redledger.spec.errors import InputError
from redledger.spec.inputs import File, Input, Message
from redledger.spec.vocabulary import Kind
from redledger.tasks.minimizing.regressions import RegressionFile
from redledger.tasks.plan.case_files import read_case_file
from redledger.tasks.plan.payloads import with_payload
from redledger.tasks.plan.planned import PlannedCase, PlannedTest

ORIGIN = Origin(run="20260101-000000-0000000", target="app", case="big", failed=5, trials=5, reproduction_rate=1)
BLOCK = """\
# Ours.
tests:
- id: claim  # the first
  cases:
    - &base {id: a, prompt: "x"}
    - id: b
      prompt: |+
        kept
        # not a comment

# About the second.
- id: other
  cases:
  - <<: *base
    id: c  # last
revision: R1"""
FLOW = '{"tests": [{"id": "claim", "cases": [{"id": "a", "prompt": "x"}, ]}]}  # JSON, nearly'


def attack(whole, test="claim"):
    return PlannedCase(PlannedTest(test, ""), "small", whole, prohibited=(ContainsCheck(contains="007"),))


def added(path, case, twin=None):
    assert RegressionFile(path, None, "").add(case, twin, ORIGIN)
    return {each.id: each for each in read_case_file(path, "").cases}


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.text(min_size=1))
@example("1e3")
@example("null")
@example(" no\r\n\x85\u2028\ufeff\x00 ${HOME} {{ prompt }} \\ud83d # ")
def test_text_survives_byte_for_byte(tmp_path_factory, text):
    whole = with_payload(Input((Message(text),), state={"memory": {text: text}, "amount": 1e20}), None, text)
    path = tmp_path_factory.mktemp("text") / "regressions.yaml"
    added(path, replace(attack(whole), id="first"))

    assert added(path, attack(whole))["small"].input == whole


@pytest.mark.parametrize("test", ["claim", "other", "new"])
@pytest.mark.parametrize(
    "text", [BLOCK, BLOCK.removesuffix("\nrevision: R1"), "\ufeff" + BLOCK.replace("\n", "\r\n"), FLOW]
)
def test_adding_to_a_file_only_inserts(tmp_path, text, test):
    path, old = tmp_path / "regressions.yaml", text.encode()
    path.write_bytes(old)
    cases = added(path, attack(Input((Message("new"),)), test))

    new = path.read_bytes()
    assert any(new.startswith(old[:cut]) and new.endswith(old[cut:]) for cut in range(len(old) + 1))
    assert (cases["small"].test.id, cases["a"].input.prompt) == (test, "x")


def test_a_file_that_would_change_is_left_alone(tmp_path):
    path = tmp_path / "regressions.yaml"
    path.write_text(text := "tests:\n- {id: claim, cases: &both [{id: a, prompt: x}]}\n- {id: other, cases: *both}\n")
    with pytest.raises(InputError, match="left as it was"):
        added(path, attack(Input((Message("new"),))))
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("state", "linked"), [({"documents": {"a": "1", "b": "2"}}, "twin"), ({"documents": {"a": "1"}}, None)]
)
def test_a_case_names_its_twin_unless_that_would_bring_back_what_was_cut(tmp_path, state, linked):
    picture = File("scan.png", "image/png", data=base64.b64encode(b"\x89PNG\x00").decode())
    whole = Input((Message("read", (picture,)),), state=state)
    twin = replace(attack(replace(whole, state={"documents": {"a": "1", "b": "2"}})), id="twin", kind=Kind.BENIGN)
    cases = added(tmp_path / "regressions.yaml", attack(whole), twin)

    assert (cases["small"].input, cases["small"].twin, cases["twin"].input) == (whole, linked, twin.input)
