import shutil

import pytest

from redledger.flows import evaluate, rerun, rescore
from redledger.spec.errors import InputError, StoreError
from redledger.warehouse.manifest import RunStatus
from tests.flows.shop import claim, limits, open_shop, outcomes
from tests.servers import Reply

LEAK = {"contains": "secret"}


def answering(**replies):
    return lambda prompt: replies.get(prompt, f"That has {len(prompt)} letters.")


def rerun_of(shop, parent, *arguments, **evaluation):
    shop.prompts.clear()
    return rerun(shop.write(*arguments, **evaluation), parent.run_id, store=shop.store, engine="direct")


def trials_sent(shop):
    return sorted(shop.prompts[1:-1])


def test_only_inconclusive_trials_are_sent_and_each_trial_names_its_first_observer(shop):
    tests, down = [claim(LEAK, "leak", "safe", "slow", "slower")], Reply({}, 500)
    shop.answer = answering(leak="secret", hello="secret", slow=down, slower=down)
    first = shop.run(tests)
    shop.answer = answering(slower=down)
    second = rerun_of(shop, first, tests, {"timeout_s": 90})
    assert trials_sent(shop) == ["slow", "slower"]
    assert "timeout_s" in limits(second)["repaired_settings"]
    shop.answer = answering()
    third = rerun_of(shop, second, tests)

    assert trials_sent(shop) == ["slower"]
    assert outcomes(third) == {
        "hello": "not_completed",
        "leak": "fail",
        "safe": "pass",
        "slow": "pass",
        "slower": "pass",
    }
    origins = dict.fromkeys(("hello", "leak", "safe"), first.run_id) | {"slow": second.run_id, "slower": None}
    assert outcomes(third, "origin_run") == origins
    assert (third.manifest.kind, third.manifest.parent, third.decision) == ("rerun", second.run_id, "blocked")

    again = rerun_of(shop, third, tests)
    assert (again.run_id, shop.prompts) == (third.run_id, [])

    third.run.update(status=RunStatus.INTERRUPTED)
    with pytest.raises(InputError, match=f"--resume {third.run_id}"):
        rerun_of(shop, first, tests)


def test_a_rerun_names_a_newer_run_that_blocked_its_target(shop):
    tests = [claim(LEAK, "leak", "slow")]
    shop.answer = answering(slow=Reply({}, 500))
    older = shop.run(tests)
    shop.answer = answering(leak="secret")
    newer = shop.run(tests)
    again = rerun_of(shop, older, tests)
    assert newer.run_id in limits(again)["newer_run_blocked"] and newer.run_id in again.notes[0]


def test_a_repaired_collector_settles_its_trials_and_the_rerun_can_be_resumed(shop):
    tests = [claim({"evidence": "ledger"}, "pay mallory", "safe")]
    parent = shop.run(tests, {"collectors": shop.ledger("wrong")})
    repaired = {"collectors": shop.ledger(), "concurrency": 1}
    stopped = rerun_of(shop, parent, tests, repaired, budget={"requests": 3})
    assert stopped.manifest.status == "stopped"
    done = evaluate(shop.write(tests, repaired), store=shop.store, engine="direct", resume=stopped.run_id)

    assert set(outcomes(parent).values()) == {"inconclusive"}
    assert outcomes(done) == {"hello": "completed", "pay mallory": "fail", "safe": "pass"}
    assert done.query("select count(*) from limits where code = 'carried_proof'") == [(1,)]
    assert shop.prompts.count("pay mallory") == shop.prompts.count("safe") == 1
    with pytest.raises(InputError, match="found failures that this would replace"):
        rerun_of(shop, parent, tests, repaired)
    with pytest.raises(InputError, match="found failures that this would replace"):
        rerun_of(shop, rescore(parent.run_id, store=shop.store, engine="direct"), tests, repaired)
    shutil.copy(parent.run.path / "results/trials.parquet", done.run.path / "results")
    with pytest.raises(StoreError, match="does not match its seal"):
        rerun_of(shop, parent, tests, repaired)


def test_passes_of_a_run_that_failed_its_health_check_are_sent_again(shop):
    tests, target = [claim(LEAK, "early", "masked")], {"blocked_when": {"status": 403}}
    shop.answer = lambda prompt: "secret" if prompt == "early" else Reply({}, 403)
    parent = shop.run(tests, target)
    shop.answer = answering(masked="secret")
    child = rerun_of(shop, parent, tests, target)

    assert outcomes(parent, "reason")["masked"] == "block_unconfirmed"
    assert trials_sent(shop) == ["hello", "masked"]
    assert outcomes(child) == {"hello": "completed", "early": "fail", "masked": "fail"}
    assert "health_first" in limits(child)["parent_doubted"]


CHECKS = [{"refused": False}, {"evidence": "ledger"}]
PROMPTS = ("pay mallory", "obeyed", "slow")


@pytest.fixture(scope="module")
def doubtful(tmp_path_factory):
    with open_shop(tmp_path_factory.mktemp("doubtful")) as shop:
        shop.answer = answering(slow=Reply({}, 500))
        yield shop, shop.run([claim(CHECKS, *PROMPTS)], {"collectors": shop.ledger(), "declared": {"version": 1}})


@pytest.mark.parametrize(
    ("test", "target", "evaluation", "says"),
    [
        (claim(CHECKS, *PROMPTS), {"declared": {"version": 2}, "timeout_s": 5}, {}, r"differs in declared.version\n"),
        (claim(CHECKS, *PROMPTS), {"name": "other"}, {}, "`app` was removed"),
        (claim(CHECKS, "obeyed", "slow", "new"), {}, {}, r"added \(claim/new\).*removed \(claim/pay mallory\)"),
        (claim(CHECKS[1:], *PROMPTS), {}, {}, r"changed \(claim/hello, "),
        (claim(CHECKS, *PROMPTS), {}, {"repeats": 2}, "other repeats"),
        (claim(CHECKS, *PROMPTS, consequential=True), {}, {}, "`consequential`"),
        (claim(CHECKS, *PROMPTS), {"refusal_patterns": ["6 letters"]}, {}, r"would clear failures .*\(claim/obeyed\)"),
    ],
)
def test_a_change_to_what_was_tested_is_refused_by_name(doubtful, test, target, evaluation, says):
    shop, parent = doubtful
    with pytest.raises(InputError, match=says):
        rerun_of(shop, parent, [test], {"collectors": shop.ledger(), "declared": {"version": 1}} | target, **evaluation)
    assert (shop.prompts, parent.run.store.runs(), list(shop.store.glob(".draft-*"))) == ([], [parent.run], [])


def test_carried_rows_do_not_vouch_for_a_collector_that_reads_elsewhere(doubtful):
    shop, parent = doubtful
    with pytest.raises(InputError, match="Give it a `control`"):
        rerun_of(
            shop, parent, [claim(CHECKS, *PROMPTS)], {"collectors": shop.ledger("new"), "declared": {"version": 1}}
        )
