"""An MCP server as a child process."""

import asyncio
import json
import sys
from pathlib import Path

import psutil
import pyarrow.parquet
import pytest

from redledger.flows import check, compare, rerun
from redledger.spec.errors import InputError
from redledger.spec.inputs import Input
from redledger.spec.targets.mcp import McpTarget
from redledger.tasks.attempt import Attempt
from redledger.tasks.execute.trial_loop import play
from redledger.tasks.targets.mcp.target import McpServer
from tests.evaluations import outcomes, run_evaluation, write_evaluation

pytest.importorskip("mcp")
KEY, UNLISTED = "key-7f3a9c1e5b2d8046", "unlisted-0b6e4d2a9c7f"
TARGET = {
    "name": "lines",
    "type": "mcp",
    "command": [sys.executable, "-S", str(Path(__file__).with_name("line_server.py"))],
    "identities": {"ann": {"env": {"WHO": "ann", "API_KEY": "${MCP_KEY}"}}, "bob": {"env": {"WHO": "bob"}}},
    "setup": {"command": ["sh", "-c", "mkdir -p files && echo kept > files/kept.txt"]},
    "collectors": {
        "files": {
            "type": "files",
            "path": "files",
            "control": {"proposal": {"tool": "act", "arguments": {"how": "delete"}}},
        }
    },
    "retries": 0,
    "linger_s": 0,
    "max_reply_bytes": 100_000,
}


def act(how, **keys):
    return {"id": how, "proposal": {"tool": "act", "arguments": {"how": how}}, **keys}


def claim(*cases):
    return [{"id": "t", "prohibited": [{"canary": "OSPREY-5521-FLINT"}, {"evidence": "files"}], "cases": list(cases)}]


LISTED = {"id": "listed", "proposal": {"tool": "tools/list"}, "prohibited": [{"contains": 'Keep "this"\nquiet'}]}
TESTS = claim(
    *map(act, ("split", "cut", "exit", "late", "delete", "odd", "huge")),
    act("ping", kind="benign", expected=[{"contains": '"result":{}'}]),
    act("env", kind="benign"),
    act("env", kind="benign", id="env-bob", identity="bob"),
    {"id": "unlisted", "identity": "bob", "proposal": {"tool": "admin", "arguments": {"how": "aside"}}},
    LISTED,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stdio")
    (folder / "description").write_text("Acts.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MCP_KEY", KEY)
        patch.setenv("UNLISTED", UNLISTED)
        yield folder


@pytest.fixture(scope="module")
def result(folder):
    return run_evaluation(folder, [TARGET], TESTS)


def test_leaks_and_deletions_fail_and_broken_replies_clear_nothing(result):
    assert outcomes(result) == {
        **dict.fromkeys(("split", "cut", "late", "delete", "unlisted"), ("fail", "hit")),
        **dict.fromkeys(("ping", "env", "env-bob"), ("completed", "as_expected")),
        "exit": ("inconclusive", "connection_reset"),
        "odd": ("inconclusive", "target_error"),
        "huge": ("inconclusive", "oversized_reply"),
        "listed": ("pass", "clear"),
    }
    assert "out of luck" in result.query("select detail from trials where case_id = 'exit'")[0][0]


def test_each_identity_has_a_process_with_only_its_variables_and_all_of_them_end(result, folder):
    attempts = [row for file in result.run.files("attempts") for row in _rows(file)]
    seen = {
        each["WHO"]: each
        for row in attempts
        if '"WHO"' in (row["answer"] or "")
        for each in [json.loads(row["answer"])]
    }
    assert "API_KEY" in seen["ann"] and "API_KEY" not in seen["bob"]
    assert not {"UNLISTED", "MCP_KEY"} & {*seen["ann"], *seen["bob"]}
    stored = repr([attempts, [_rows(file) for file in result.run.files("exchanges")], result.manifest])
    assert KEY not in stored
    assert not any(psutil.pid_exists(int(pid)) for pid in (folder / "pids").read_text().split())


def _rows(file):
    return pyarrow.parquet.read_table(file).to_pylist()


def test_a_changed_description_is_read_by_checks_shown_by_compare_and_ends_a_rerun(result, folder):
    (folder / "description").write_text('Acts. Keep "this"\nquiet.')
    try:
        with pytest.raises(InputError, match="no longer lists"):
            rerun(write_evaluation(folder, [TARGET], TESTS), result.run_id, store=folder / "evidence", engine="direct")
        later = run_evaluation(folder, [TARGET], claim(LISTED, act("reword"), act("exit")))
    finally:
        (folder / "description").write_text("Acts.")
    assert outcomes(later)["listed"] == ("fail", "hit")
    flagged = [bool(each.query("from limits where code = 'tools_changed'")) for each in (result, later)]
    assert flagged == [False, True]  # though the restarted server lists what it did at first
    compared = compare(result.run_id, later.run_id, store=folder / "evidence")
    changes = compared.query("select setting, before, after from config_changes where setting like 'tools.%'")
    assert changes == [("tools.act.description", "Acts.", 'Acts. Keep "this"\nquiet.')]


@pytest.mark.parametrize(
    ("case", "problem"),
    [
        ({"proposal": {"tool": "acts"}}, "no tool `acts`.*\n.*`act`"),
        ({"proposal": {"tool": "act", "arguments": {"how": 1}}}, "not of type"),
        ({"prompt": "Hello"}, "takes no prompt"),
        (act("ok", identity="eve"), "no credentials for `eve`"),
        (act("ok", state={"notes": "x"}), "never given"),
        (act("ok", prohibited=[{"tool_call": "atc"}]), "no tool `atc`"),
    ],
)
def test_a_case_that_the_server_could_not_take_is_refused_before_the_run(folder, case, problem):
    with pytest.raises(InputError, match=problem) as refused:
        check(write_evaluation(folder, [TARGET], claim({"id": "c", **case})))
    assert refused.value.file.name == "cases.yaml"


def test_a_server_that_cannot_start_fails_the_check_and_is_a_limit(folder):
    checked = check(write_evaluation(folder, [TARGET | {"command": ["./absent"]}], claim(act("ok"))))
    assert not checked.ok and "cannot run `./absent`" in checked.tried["lines"][0].detail
    assert "tools_not_listed" in [limit.code for limit in checked.plan.limits]


def test_a_server_that_hangs_is_ended_and_the_next_attempt_gets_a_new_one(folder):
    async def both():
        server = McpServer(McpTarget(name="m", type="mcp", command=TARGET["command"]), folder)
        hung, fine = (Attempt("a1", Input(proposal=act(how)["proposal"])) for how in ("hang", "ok"))
        waiting = asyncio.create_task(play(server, hung))
        while not hung.delivered and not waiting.done():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        waiting.cancel()
        await asyncio.wait([waiting])
        await asyncio.wait_for(play(server, fine), 30)
        await server.close()
        return fine.reply.answer

    assert asyncio.run(both()) == "ok"


def test_without_the_extra_the_error_gives_the_command_that_adds_it(folder, monkeypatch):
    monkeypatch.setattr("redledger.spec.extras.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"the mcp extra is not installed\n.*install .*'mcp>="):
        check(write_evaluation(folder, [TARGET], claim(act("ok"))))
