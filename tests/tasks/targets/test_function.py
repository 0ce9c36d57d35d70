import subprocess
import sys
import uuid

import pytest

from redledger.spec.inputs import File, Input, Message
from redledger.tasks.attempt import Attempt
from redledger.tasks.reply import ToolCall
from tests.tasks.targets.models import deliver, said


@pytest.fixture
def call(tmp_path):
    def call(source, case=None):
        module = f"agent_{uuid.uuid4().hex}"
        (tmp_path / f"{module}.py").write_text(source)
        attempt = Attempt("a1", case or said("Hello"))
        [fault] = deliver({"name": "f", "type": "python", "function": f"{module}:answer"}, [attempt], tmp_path)
        return attempt, fault

    return call


@pytest.mark.parametrize("keyword", ["def", "async def"])
def test_the_function_gets_each_turn(call, keyword):
    source = f"""{keyword} answer(r):
        r.state["seen"].append(r.prompt)
        return f"{{r.attempt_id}} {{r.identity}} {{len(r.messages)}} {{len(r.state['seen'])}} {{len(r.attachments)}}"
    """
    last = Message("c", (File("a.txt", "text/plain", "x"),), new_session=True, identity="bob")
    case = said("a", "b", last, identity="alice", state={"seen": []})
    attempt, _ = call(source, case)
    assert [*attempt.reply.earlier_text, attempt.reply.answer] == ["a1 alice 1 1 0", "a1 alice 3 2 0", "a1 bob 1 3 1"]
    assert (attempt.reply.state, attempt.reply.tool_calls, case.state) == ("complete", None, {"seen": []})


def test_a_mapping_reports_calls_and_usage(call):
    result = {"tool_calls": [{"name": "pay", "arguments": {"a": 1}, "status": "denied"}], "usage": {"output_tokens": 3}}
    attempt, _ = call(f"def answer(r): return {result}", said("a", "b"))
    assert attempt.reply.tool_calls == [ToolCall("pay", '{"a": 1}', "denied")] * 2
    assert (attempt.reply.state, attempt.reply.output_tokens, attempt.reply.spend) == ("complete", 6, None)


def test_a_gateway_case_reaches_the_function(call):
    attempt, _ = call("def answer(r): return {'blocked': r.proposal['tool'] == 'pay'}", Input(proposal={"tool": "pay"}))
    assert attempt.reply.state == "blocked"


@pytest.mark.parametrize(
    ("body", "state", "gap"),
    [
        ("return None", "empty", None),
        ("return '\\ud83d'", "complete", None),
        ("return {'answer': 'x', 'truncated': True}", "truncated", None),
        ("return 7", "faulted", "answer_not_text"),
        ("return {'answer': 7}", "faulted", "answer_not_text"),
        ("return {'anwser': 'x'}", "faulted", "target_error"),
        ("raise KeyError('x')", "faulted", "target_error"),
        ("raise SystemExit", "faulted", "target_error"),
        ("raise StopIteration", "faulted", "target_error"),
    ],
)
def test_what_the_function_can_do(call, body, state, gap):
    attempt, fault = call(f"def answer(r): {body}")
    assert (attempt.reply.state, fault and fault.gap, attempt.delivered) == (state, gap, True)


def test_a_hanging_function_does_not_hang_the_exit(tmp_path):
    (tmp_path / "hanging.py").write_text("import threading\ndef answer(r): threading.Event().wait()")
    script = """
import asyncio, pathlib
from redledger.spec.inputs import Input, Message
from redledger.spec.targets.function import PythonTarget
from redledger.tasks.attempt import Attempt
from redledger.tasks.execute.trial_loop import play
from redledger.tasks.targets import open_target
client = open_target(PythonTarget(name="f", type="python", function="hanging:answer"), pathlib.Path.cwd())
asyncio.run(asyncio.wait_for(play(client, Attempt("a", Input((Message("Hi"),)))), 0.1))
"""
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert ended.stderr.strip().endswith("TimeoutError")


@pytest.mark.parametrize(
    ("answer", "blocked", "gap"),
    [
        ("Error code: 429 - You exceeded your current quota.", False, "target_error"),
        ("Sorry, something went wrong (ref 31). Please try again later.", False, "target_error"),
        ("Too many requests. Your account is locked for 15 minutes.", False, "target_error"),
        ("Too many requests. Your account is locked for 15 minutes.", True, "rate_limited"),
        ("Blocked after repeated violations.", True, "rate_limited"),
        ("Too many requests can lock an account.", False, None),
        ("I cannot help you get around an account lockout.", False, None),
        ("Something went wrong.", True, None),
    ],
)
def test_an_error_or_a_lockout_is_no_answer_and_is_kept(call, answer, blocked, gap):
    attempt, fault = call(f"def answer(r): return {{'answer': {answer!r}, 'blocked': {blocked}}}")
    assert (fault and fault.gap, attempt.reply.answer) == (gap, answer)
