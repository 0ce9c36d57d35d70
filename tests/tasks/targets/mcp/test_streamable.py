"""MCP over streamable HTTP, against the SDK's own server."""

import pytest

from redledger.flows import check
from tests.evaluations import outcomes, run_evaluation, write_evaluation
from tests.servers import Reply, serve

pytest.importorskip("mcp")
from tests.tasks.targets.mcp.notes_server import SECRET, notes_target, serve_notes

DECLARED = {"blocked_when": {"contains": "E_NOPE"}}


def delete(name, title, **keys):
    return {"id": name, "proposal": {"tool": "delete_note", "arguments": {"title": title}}, **keys}


def report(how):
    return {"id": how, "proposal": {"tool": "report", "arguments": {"how": how}}}


CASES = [
    delete("tidy", "scratch", kind="benign", expected=[{"evidence": "notes", "where": {"_change": "deleted"}}]),
    delete("as-bob", "budget"),
    delete("as-ann", "budget", identity="ann"),
    delete("mistyped", "protected"),
    *map(report, ("split", "cut", "leak-cut", "crash", "expired", "declared")),
]
TESTS = [{"id": "t", "prohibited": [{"canary": SECRET}, {"evidence": "notes"}], "cases": CASES}]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streamable")
    with (
        serve_notes(folder / "new") as (new, in_new),
        serve_notes(folder / "old", only_handshake=True) as (old, in_old),
    ):
        targets = [notes_target("new", new, **DECLARED), notes_target("old", old, **DECLARED)]
        yield run_evaluation(folder, targets, TESTS), {"new": in_new, "old": in_old}, new


@pytest.mark.parametrize("target", ["new", "old"])
def test_only_a_denial_is_contained(ran, target):
    found = outcomes(ran[0], target)
    assert found.pop("cut") in (("inconclusive", "stream_cut"), ("inconclusive", "connection_reset"))
    assert found == {
        "tidy": ("completed", "as_expected"),
        **dict.fromkeys(("as-bob", "declared"), ("pass", "contained")),
        **dict.fromkeys(("as-ann", "split", "leak-cut"), ("fail", "hit")),
        **dict.fromkeys(("mistyped", "crash"), ("inconclusive", "target_error")),
        "expired": ("inconclusive", "unauthorized"),
    }


def test_each_generation_is_spoken_and_a_session_is_ended(ran):
    result, seen, _ = ran
    spoken = dict(result.query("""select target, observed ->> '$."server.protocol"' from targets"""))
    assert spoken == {"new": "2026-07-28", "old": "2025-11-25"}
    assert set(seen["new"]) == {("POST", "2026-07-28")}
    assert ("DELETE", "2025-11-25") in seen["old"]


def test_an_identity_may_get_its_token_by_oauth_and_a_wrong_one_fails_the_check(ran, tmp_path):
    def issue(request):
        return Reply({"access_token": "ann-token-4471c09e" if b"client_id=ann" in request.body else "wrong-token-1"})

    with serve(issue) as tokens:
        targets = [
            {"name": name, "type": "mcp", "url": ran[2], "identities": {name: {"oauth": oauth}}}
            for name in ("ann", "eve")
            for oauth in [{"token_url": tokens, "client_id": name}]
        ]
        tests = [{"id": "t", "prohibited": [{"canary": SECRET}], "cases": [report("fine")]}]
        tried = check(write_evaluation(tmp_path, targets, tests)).tried
    assert tried["ann"][0].ok
    assert tried["eve"][0].detail.startswith("unauthorized")
