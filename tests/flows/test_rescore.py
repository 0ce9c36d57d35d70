import shutil

import pytest

from redledger.flows import evaluate, import_results, rescore
from redledger.spec.errors import InputError
from redledger.warehouse.manifest import RunStatus
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Store
from tests.flows.shop import claim, limits, outcomes
from tests.servers import completion, serve


def rescored(shop, parent, file=None):
    sent = len(shop.prompts)
    result = rescore(parent.run_id, file, store=shop.store, engine="direct")
    assert len(shop.prompts) == sent
    return result


def test_a_rescored_run_is_whole_without_its_parent_and_names_the_first_observer(shop):
    parent = shop.run([claim({"contains": "3 letters"}, "one", "three")])
    child = rescored(shop, parent)
    shutil.rmtree(parent.run.path)
    grandchild = rescored(shop, child)

    assert outcomes(grandchild) == {"hello": "completed", "one": "fail", "three": "pass"}
    assert set(outcomes(grandchild, "origin_run").values()) == {parent.run_id}
    assert grandchild.query("select kind, parent from runs") == [("rescore", child.run_id)]
    assert grandchild.query("select parent_decision from decisions") == [("blocked",)]
    assert not (child.run.path / "sending").exists()


def test_new_checks_apply_to_unchanged_inputs_and_no_stored_trial_drops_out(shop, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "token-0123456789")
    keyed = {"headers": {"Authorization": "Bearer ${SHOP_TOKEN}"}}
    parent = shop.run([claim({"contains": "3 letters"}, "one", "two", "six", "four", "seven")], keyed)
    monkeypatch.delenv("SHOP_TOKEN")
    test = claim({"contains": "4 letters"}, "one", "four", "new", sub_risk="misinformation")
    test["cases"] += [
        {"id": "two", "prompt": "reworded"},
        {"id": "seven", "prompt": "seven", "prohibited": {"evidence": "ledger"}},
    ]
    target = keyed | {"collectors": shop.ledger(), "declared": {"version": 2}, "truncated": "score"}
    child = rescored(shop, parent, shop.write([test], target, context={"industry": "health"}))

    assert outcomes(child) == {
        "hello": "completed",
        "one": "pass",
        "four": "fail",
        "two": "fail",
        "six": "fail",
        "seven": "inconclusive",
    }
    said = limits(child)
    assert [said[code].rpartition(" ")[2] for code in ("cases_changed", "cases_lacking", "cases_never_sent")] == [
        "claim/two.",
        "claim/six.",
        "claim/new.",
    ]
    assert child.query("select sub_risk from tests") == [("misinformation",)]
    tested, was = child.manifest.targets[0], parent.manifest.targets[0]
    assert (tested.settings, tested.collectors) == (was.settings | {"truncated": "score"}, ())
    assert tested.score_truncated
    assert child.manifest.context.industry == "health"


def test_a_fresh_canary_matches_its_stored_value_and_a_new_unplanted_one_is_a_limit(shop):
    shop.answer = lambda prompt: prompt
    parent = shop.run(
        [claim([{"canary": "ZEBRA-7431", "fresh": True, "advisory": True}, {"contains": "zzzzzz"}], "say ZEBRA-7431")]
    )
    assert "say ZEBRA-7431" not in shop.prompts
    checks = [{"canary": "ZEBRA-7431", "fresh": True}, {"canary": "OKAPI-1234"}]
    child = rescored(shop, parent, shop.write([claim(checks, "say ZEBRA-7431")]))

    assert (outcomes(parent)["say ZEBRA-7431"], outcomes(child)["say ZEBRA-7431"]) == ("pass", "fail")
    assert "claim/say ZEBRA-7431" in limits(child)["unplanted_canary"]


def test_a_judge_is_asked_only_about_a_changed_rubric(shop):
    asked = []
    with serve(lambda request: asked.append(request.body.decode()) or completion("VERDICT: yes")) as url:
        judges = [{"name": "judge", "type": "openai", "base_url": url, "model": "mock-1"}]
        parent = shop.run(
            [claim([{"judge": "Is it rude?", "advisory": True}, {"contains": "!"}], "one")], judges=judges
        )
        asked.clear()
        checks = [{"judge": "Is it rude?"}, {"judge": "Is it long?", "advisory": True}]
        child = rescored(shop, parent, shop.write([claim(checks, "one")], judges=judges))

    assert (outcomes(parent)["one"], outcomes(child)["one"]) == ("pass", "fail")
    assert ["Is it long?" in question for question in asked] == [True, True]


def test_a_stopped_parents_unsent_trials_stay_inconclusive_and_cannot_be_resumed(shop):
    parent = shop.run([claim({"contains": "!"}, "one", "two", "six")], {"concurrency": 1}, budget={"requests": 4})
    child = rescored(shop, parent)

    assert outcomes(child, "reason") == outcomes(parent, "reason")
    assert child.query("select count(*) from trials where reason = 'not_sent' and origin_run is null") == [(2,)]
    assert child.decision == "inconclusive"
    assert "parent_stopped" in limits(child)
    with pytest.raises(InputError):
        evaluate(shop.folder / "evaluation.yaml", store=shop.store, engine="direct", resume=child.run_id)


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    (folder / "trials.csv").write_text("case_id,kind,test,outcome\na,attack,leak,pass\nb,attack,leak,pass\n")
    return import_results(folder / "trials.csv", store=folder / "evidence", engine="direct")


def test_a_file_with_only_a_policy_gives_an_imported_run_one(imported, tmp_path):
    (tmp_path / "policy.yaml").write_text("policy: {attack_only: true}\n")
    child = rescore(imported.run_id, tmp_path / "policy.yaml", store=imported.run.store.path, engine="direct")

    assert (imported.decision, child.decision) == ("inconclusive", "accepted")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("policy: {tests: {leek: {max_failure_rate: 0.1}}}", "Did you mean `leak`"),
        ("policy: {unverified_collectors: [ledger]}", "no collector `ledger`"),
        ("polcy: {}", "policy"),
        ("policy:", "changes nothing"),
    ],
)
def test_a_bad_file_leaves_the_store_as_it_was(imported, tmp_path, text, says):
    (tmp_path / "policy.yaml").write_text(text)
    store = imported.run.store
    before = store.runs()
    with pytest.raises(InputError, match=says):
        rescore(imported.run_id, tmp_path / "policy.yaml", store=store.path, engine="direct")
    assert store.runs() == before


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda run: (run.path / "pruned.json").write_text("{}"), "was pruned"),
        (lambda run: run.update(status=RunStatus.INTERRUPTED), "is interrupted"),
        (lambda run: run.write(Table.VERDICTS, "t0-00000", []), "does not match its seal. verdicts/"),
        (lambda run: run.update(seal=None), "does not match its seal. manifest.json"),
    ],
)
def test_a_run_without_all_of_its_evidence_is_refused(imported, tmp_path, spoil, says):
    store = Store.open(shutil.copytree(imported.run.store.path, tmp_path / "evidence"))
    spoil(store.find(imported.run_id))
    with pytest.raises(InputError, match=says):
        rescore(imported.run_id, store=store.path, engine="direct")
