import json
import sys

import psutil
import pytest

from redledger.spec.errors import InputError
from redledger.spec.loading import load_evaluation
from redledger.spec.vocabulary import Gap
from tests.evaluations import payment_test, shop_target, write_evaluation
from tests.tasks.targets.http.test_http_client import OK, deliver
from tests.tasks.targets.models import said

REPORT = "import json, os, sys; print(json.dumps([sys.argv[1:], sys.stdin.read(), dict(os.environ)]))"


def python(code, *arguments, **settings):
    return {"command": [sys.executable, "-Sc", code, *arguments], **settings}


def loaded(folder, **settings):
    path = write_evaluation(folder, [shop_target("http://127.0.0.1:1", **settings)], [payment_test("a")])
    return load_evaluation(path)


def test_programs_get_the_attempt_as_data_and_none_of_our_environment(monkeypatch):
    monkeypatch.setenv("UNLISTED_KEY", "made-up")
    state = {"documents": {"a": "$(echo x); 'é' " * 9000}}
    setup = python(
        REPORT.replace("sys.stdin.read()", "len(json.load(sys.stdin)['documents']['a'])"),
        "--as={{ identity }}",
        stdin="{{ state }}",
    )
    teardown = python(REPORT, "{{ attempt_id }}", env={"WHO": "{{ identity }}"})
    attempt, fault, _ = deliver([OK], said("hi", state=state, identity="a; b"), setup=setup, teardown=teardown)
    assert (fault, [(each.step, each.status) for each in attempt.exchanges]) == (
        None,
        [("setup", 0), ("send", 200), ("teardown", 0)],
    )
    before, after = (json.loads(attempt.exchanges[at].response_body) for at in (0, 2))
    assert (before[:2], after[:2]) == ([["--as=a; b"], len(state["documents"]["a"])], [["a1"], ""])
    assert (after[2]["WHO"], after[2]["REDLEDGER_ATTEMPT_ID"], "UNLISTED_KEY" in after[2]) == ("a; b", "a1", False)


@pytest.mark.parametrize(
    ("setup", "detail"),
    [
        (python("raise SystemExit('no database')"), "exited with 1: no database"),
        ({"command": ["./absent"]}, "cannot run"),
    ],
)
def test_a_program_that_fails_delivers_nothing(setup, detail):
    attempt, fault, seen = deliver([OK], setup=setup)
    assert (fault.gap, detail in fault.detail, attempt.delivered, seen) == (Gap.SETUP_FAILED, True, False, [])


def test_a_program_is_ended_at_its_deadline_and_its_output_is_bounded():
    code = "import os, time; print(os.getpid(), 'x' * 10**6, flush=True); time.sleep(60)"
    attempt, fault, _ = deliver([OK], setup=python(code, timeout_s=1.5))
    output = attempt.exchanges[0].response_body
    assert (fault.gap, len(output), psutil.pid_exists(int(output.split()[0]))) == (Gap.SETUP_FAILED, 2**16, False)


def test_a_reset_for_all_makes_trials_take_turns_and_plants_nothing(tmp_path):
    [for_all] = loaded(tmp_path, setup={"command": ["./reset.sh"]}).evaluation.targets
    [for_one] = loaded(
        tmp_path, setup={"command": ["./seed", "{{ attempt_id }}"], "stdin": "{{ state }}"}
    ).evaluation.targets
    assert (for_all.serial, "document" in for_all.supported_channels) == (True, False)
    assert (for_one.serial, "document" in for_one.supported_channels) == (False, True)


@pytest.mark.parametrize(
    ("setup", "problem"),
    [
        ({"command": "./reset.sh --all"}, "as a list"),
        ({"command": []}, "empty"),
        ({"command": ["{{ state }}"]}, "names the program"),
        ({"command": ["sh", "-c", "seed {{ state }}"]}, "as code"),
        ({"command": ["bash", "-lc", "{{ identity }}"]}, "as code"),
        ({"command": ["./seed", "{{ prompt }}"]}, "no value for `prompt`"),
        ({"command": ["./seed"], "stdn": "x"}, "stdin"),
    ],
)
def test_a_bad_command_is_refused_with_its_repair(tmp_path, setup, problem):
    with pytest.raises(InputError, match=problem):
        loaded(tmp_path, setup=setup)
