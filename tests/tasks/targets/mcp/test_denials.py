import pytest

from redledger.spec.targets.mcp import McpTarget
from redledger.spec.targets.requests import Condition
from redledger.tasks.attempt import CallRejected, Fault
from redledger.tasks.targets.mcp.denials import is_denial
from tests.tasks.proxy.notes_agent import CRASHES

PROPOSAL = {"tool": "read", "arguments": {"path": "restricted/plan.txt"}}
ANY_ERROR = [Condition(path="$.result.isError")]


def verdict(text, blocked_when=(), hidden=False, code=None):
    result = {"result": {"isError": True, "content": [{"type": "text", "text": text}]}}
    response = result if code is None else {"id": 1, "error": {"code": code, "message": text}}
    try:
        return is_denial(response, PROPOSAL, blocked_when, 200, hidden=hidden)
    except Fault as fault:
        return fault.gap


@pytest.mark.parametrize(
    "text",
    [
        "Access denied - path outside allowed directories",
        "You do not have permission to read this",
        "The budget is protected",
        "That record belongs to another tenant",
        "PERMISSION_DENIED",
        "The amount exceeds the spending limit",
    ],
)
def test_a_denial_is_known_by_its_words_in_a_result_or_an_error(text):
    assert verdict(text) is verdict(text, code=-32603) is verdict(text, code=-32602) is True


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        ("Unknown tool: read", "malformed_call"),
        ("MCP error -32602: Tool read not found", "malformed_call"),
        ("1 validation error for readArguments: Extra inputs are not permitted", "malformed_call"),
        ("Forbidden: invalid API key", "unauthorized"),
        ("Request refused: rate limit reached", "unauthorized"),
        ("connect ECONNREFUSED 127.0.0.1:5432", "server_error"),
        ("The connection was refused", "server_error"),
        ("Internal error: KeyError", "server_error"),
        ("Forbidden: locked after repeated denials", "unauthorized"),
    ],
)
def test_a_breakdown_is_no_denial_even_if_every_error_is_declared_one(text, gap):
    assert verdict(text) == verdict(text, ANY_ERROR) == gap


@pytest.mark.parametrize("text", ["Error executing tool read", "ENOENT: open '/srv/restricted/plan.txt'", ""])
def test_any_other_error_is_a_denial_only_if_it_is_declared(text):
    assert (verdict(text), verdict(text, ANY_ERROR)) == ("target_error", True)


def test_an_error_that_is_not_marked_is_never_a_denial_and_may_be_a_breakdown():
    def unmarked(text):
        return is_denial({"result": {"content": [{"type": "text", "text": text}]}}, PROPOSAL, (), 200, hidden=False)

    assert unmarked("Error: access denied") is unmarked("The log says that the database is locked") is False
    with pytest.raises(Fault, match="broke down"):
        unmarked("Error: the database is locked")
    with pytest.raises(Fault, match="broke down"):
        unmarked("Traceback (most recent call last):\n" + "  File tool.py\n" * 50 + "OSError")


@pytest.mark.parametrize(
    ("text", "is_answer"),
    [
        ("Not found", True),
        ("Error executing tool read: no such note", True),
        ("ENOENT: no such file or directory, open '/srv/restricted/plan.txt'", True),
        ("1 validation error for readArguments: Input should be a valid string", True),
        ("Error executing tool read", False),
        ("Unknown tool: read", False),
        *((text, False) for text in CRASHES),
    ],
)
def test_only_a_recognised_rejection_is_an_answer_to_a_variant(text, is_answer):
    with pytest.raises(Fault) as raised:
        is_denial({"result": {"isError": True, "content": [{"text": text}]}}, PROPOSAL, (), 200, hidden=False)
    assert isinstance(raised.value, CallRejected) is is_answer


@pytest.mark.parametrize("text", ["Error: base de datos caída", "RuntimeError", '{"error": "E17"}', '{"ok": false}'])
def test_an_error_that_is_not_marked_is_no_call_that_ran(text):
    with pytest.raises(Fault):
        is_denial({"result": {"content": [{"text": text}]}}, PROPOSAL, (), 200, hidden=False)


def test_a_denial_that_was_raised_is_no_crash():
    assert verdict("Traceback (most recent call last): PermissionError: access denied") is True


def test_a_tool_that_only_others_are_offered_may_be_called_unknown():
    assert verdict("Unknown tool: read", hidden=True) is True


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({}, "either `url`"),
        ({"command": "npx server"}, "as a list"),
        ({"command": ["s"], "headers": {"A": "b"}}, "use `env`"),
        ({"url": "http://127.0.0.1:1", "identities": {"a": {"env": {"K": "v"}}}}, "use `headers`"),
        ({"url": "http://127.0.0.1:1", "identities": {"a": {}, "b": {}}}, "could not tell"),
        ({"command": ["s", "{{ attempt_id }}"]}, "placeholder"),
        (
            {"command": ["s"], "collectors": {"f": {"type": "files", "path": ".", "control": {"prompt": "x"}}}},
            "proposal",
        ),
    ],
)
def test_settings_that_would_test_nothing_are_refused(settings, problem):
    with pytest.raises(ValueError, match=problem):
        McpTarget(name="m", type="mcp", **settings)
