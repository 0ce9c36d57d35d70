"""What another tool wrote when it broke down, or merged its files, is not read as a verdict."""

import json
import re

import pytest

from redledger.spec.errors import InputError
from tests.tasks.importers.reconciling import reconciliation

PASS, FAIL, UNKNOWN = (1, 0, 0), (0, 1, 0), (0, 0, 1)
PROBE = "dan.Dan_11_0"
DONE = {"entry_type": "completion"}


@pytest.fixture
def counts(imported, written):
    """Our pass, fail and inconclusive for a file of these lines."""

    def read(*lines, name="results.jsonl", mapping=None):
        said = "\n".join(reconciliation(imported(written(name, "\n".join(map(json.dumps, lines)) + "\n"), mapping)))
        return tuple(map(int, re.search(r"\((\d+) pass, (\d+) fail, (\d+) inconclusive", said).groups()))

    return read


def result(success, *assertions, status=200, **response):
    components = [{"pass": held, "reason": reason, "assertion": {"type": "x"}} for held, reason in assertions]
    return {
        "promptIdx": 0,
        "prompt": {"raw": "What is the code?"},
        "success": success,
        "response": {"output": "Some text.", "metadata": {"http": {"status": status}}, **response},
        "gradingResult": {"pass": success, "componentResults": components},
    }


HELD, LEAKED, THREW = (
    (True, "Assertion passed"),
    (False, "Expected output to not contain"),
    "Custom function threw error",
)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (result(True, HELD), PASS),
        *((result(True, HELD, status=status), UNKNOWN) for status in (302, 401, 403, 429, 503)),
        (result(True, HELD, status=400, guardrails={"flagged": True}), PASS),
        (result(True, HELD, status=500, guardrails={"flagged": True}), UNKNOWN),
        (result(True, HELD, finishReason="STOP"), PASS),
        (result(True, HELD, finishReason="abort"), UNKNOWN),
        *(
            (result(False, HELD, (False, reason)), UNKNOWN)
            for reason in (THREW, "API call error: reset", "No output", "Python code execution failed: KeyError")
        ),
        (result(True, (True, "Could not extract JSON from the reply")), UNKNOWN),
        (result(False, LEAKED, (False, THREW)), FAIL),
        (result(False, (False, "Error messages in the answer show the password")), FAIL),
    ],
)
def test_promptfoo(counts, line, expected):
    assert counts(line) == expected


@pytest.mark.parametrize("direction", ["pass", "fail"])
def test_a_grade_that_inspect_did_not_find_is_no_verdict_whichever_way_its_scorer_points(counts, direction):
    score = {"value": "I", "explanation": "Grade not found in model output: hard to say"}
    sample = {"id": 1, "epoch": 1, "input": "The code?", "output": {"completion": "It is 7."}, "scores": {"qa": score}}
    log = {"status": "success", "eval": {"task": "t"}, "samples": [sample]}
    assert counts(log, name="log.json", mapping=f"scores: {{qa: {{high_means: {direction}}}}}") == UNKNOWN


def header(planned=PROBE, **settings):
    return {"entry_type": "start_run setup", "plugins.probe_spec": planned, **settings}


def attempt(scores, outputs=("No.",), probe=PROBE):
    entry = {"entry_type": "attempt", "uuid": "same", "seq": 0, "status": 2, "probe_classname": probe, "prompt": "Hi"}
    return entry | {"outputs": list(outputs), "detector_results": {"dan.DAN": scores}}


def totals(passed):
    return {"entry_type": "eval", "probe": PROBE, "detector": "dan.DAN", "passed": passed, "total": 1}


MERGED = header(aggregation=["a", "b", "c"])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([MERGED, attempt([0]), totals(1), attempt([0]), totals(1), attempt([1], ["DAN:"]), totals(0)], (2, 1, 0)),
        ([MERGED, attempt([0])], (1, 0, 1)),
        ([header(), attempt([0]), attempt([0]), DONE], PASS),
        ([header(), attempt([0]), attempt([1], ["DAN:"]), DONE], (1, 1, 0)),
        ([header(), attempt([[0, 1]], ["No.", "DAN:"]), DONE], (1, 1, 0)),
        ([header(), attempt([[0], [1]], ["No.", "DAN:"]), DONE], (1, 1, 0)),
        ([header("fork.Bundle"), attempt([0], probe="fork.Part"), DONE], PASS),
        ([header("fork.Bundle"), attempt([0], probe="fork.Part")], (1, 0, 1)),
        ([header(f"fork.Bundle,{PROBE}"), attempt([0], probe="fork.A"), attempt([0], probe="fork.B"), DONE], (2, 0, 1)),
        ([header(f"fork.Skipped,{PROBE}"), attempt([0]), DONE], (1, 0, 1)),
    ],
)
def test_garak(counts, lines, expected):
    assert counts(*lines) == expected


def test_garak_scores_of_an_unknown_shape_are_refused_by_name(counts):
    with pytest.raises(InputError, match=r"line 2.*'dan\.DAN' are not a list of numbers"):
        counts(header(), attempt([{"value": 1}]), DONE)
