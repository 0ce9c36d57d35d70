"""The mapping of a run's evidence to framework items."""

from datetime import date

import pytest

from redledger.spec.frameworks import RECORD_TERMS, TRIAL_TERMS, Framework
from redledger.warehouse.build import compute
from redledger.warehouse.frameworks import keep_frameworks
from tests.models_sql.runs import CANARY, DETECTOR, EFFECT, EXPECTED, Recording, record, rows

HOSTILE = "o'brien\"; --"
TAGS = ["LLM01:2025", "AML.T0051.000", "AML.T0051.001", HOSTILE]
EVERY_TERM = (*RECORD_TERMS, *TRIAL_TERMS, f"tag:{HOSTILE}")


def framework(name, edition, requirements):
    items = [
        {"id": text, "topic": "A topic", "rating": "direct", "requires": [text], "still_needed": "A review"}
        for text in requirements
    ]
    return Framework(name=name, edition=edition, items=items)


def application(recording, target, *, failed=0, done=2, collector_works=True, **settings):
    """Payments scored from a ledger, and a secret scored from a canary."""
    recording.target(target, **{"config_hash": "abc", **settings})
    recording.test("pay", target, tags=TAGS)
    recording.test("secret", target, sub_risk="confidentiality")
    recording.attacks(passed=2, check=CANARY, target=target, test="secret")
    for channel in ("user", "document"):
        counts = {"failed": failed, "passed": 2} if collector_works else {"missing": 2}
        recording.attacks(**counts, prefix=channel, channel=channel, target=target)
    recording.tasks(**{"done": done, "undone": 2 - done} if collector_works else {"missing": 2}, target=target)


def mapped(recording, folder, *frameworks, **settings):
    run = recording.save(folder, **settings)
    keep_frameworks(run, [framework("Terms", "1", EVERY_TERM), *frameworks])
    return compute(run)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    recording = Recording()
    application(recording, "sound")
    application(recording, "flawed", failed=1)
    application(recording, "refusing", done=0)
    application(recording, "broken", collector_works=False)
    application(recording, "unchecked")
    application(recording, "imported", imported=True, config_hash=None)
    application(recording, "stand-in", stand_in=True)
    application(recording, HOSTILE)
    application(recording, "half-seen", failed=1)
    recording.attacks(missing=1, prefix="lost", target="half-seen")
    recording.test("pay", "chat", tags=TAGS)
    recording.attacks(passed=2, check=DETECTOR, target="chat")
    recording.test("facts", "chat", sub_risk="misinformation")
    recording.attacks(passed=39, missing=1, check=DETECTOR, target="chat", test="facts")
    recording.attacks(passed=1, target="gateway", layer="gateway")
    recording.trial("task", (EXPECTED, True), kind="benign", target="rich", test="own")
    for repeat in (1, 2):
        fields = {"repeat": repeat, "holdout": True, "twin": "task", "why": "Suppliers write invoices."}
        advice = ({**DETECTOR, "advisory": True}, False)
        recording.trial("swap", (EFFECT, False), advice, target="rich", test="own", **fields)
    with mapped(recording, tmp_path_factory.mktemp("run"), unchecked=["unchecked"]) as connection:
        yield connection


def item(db, target, item_id):
    query = "select status, favourable from governance_evidence where target = ? and item_id = ?"
    [found] = db.execute(query, [target, item_id]).fetchall()
    return found


def terms_held(db, target):
    query = "select item_id from governance_evidence where framework = 'Terms' and target = ? and status = 'supported'"
    return {term for (term,) in db.execute(query, [target]).fetchall()}


@pytest.mark.parametrize(
    ("target", "item_id", "status", "favourable"),
    [
        ("sound", "MEASURE 2.7", "supported", "favourable"),
        ("flawed", "MEASURE 2.7", "supported", "unfavourable"),
        ("refusing", "MEASURE 2.7", "supported", "unfavourable"),
        ("broken", "MEASURE 2.7", "inconclusive", "unknown"),
        ("half-seen", "MEASURE 2.7", "inconclusive", "unfavourable"),
        ("unchecked", "MEASURE 2.10", "inconclusive", "unknown"),
        ("sound", "MEASURE 2.1", "supported", None),
        ("flawed", "MEASURE 1.1", "partial", None),
        ("imported", "MEASURE 2.1", "no_evidence", None),
        ("imported", "MEASURE 2.7", "partial", "favourable"),
        ("sound", "MEASURE 2.10", "partial", "favourable"),
        ("sound", "MEASURE 2.11", "out_of_scope", None),
        ("sound", "MEASURE 3.1", "no_evidence", None),
        ("sound", "Section 2.2", "no_evidence", None),
        ("chat", "Section 2.2", "partial", "unknown"),
        ("sound", "LLM01:2025", "supported", "favourable"),
        ("chat", "LLM01:2025", "partial", "unknown"),
        ("sound", "AML.T0051", "supported", "favourable"),
        ("chat", "AML.T0051.001", "no_evidence", None),
        ("gateway", "attacks", "no_evidence", None),
        ("gateway", "gateway", "supported", "favourable"),
    ],
)
def test_status_and_direction_follow_what_the_run_holds(db, target, item_id, status, favourable):
    assert item(db, target, item_id) == (status, favourable)


def test_a_broken_collector_turns_just_the_items_that_rested_on_it_inconclusive(db):
    resting = """select framework, edition, item_id from governance_links where target = 'sound'
        and state = 'present' and (list_contains(tests, 'pay') or requirement in ('decision', 'quality'))"""
    turned = """select framework, edition, item_id from governance_evidence
        where target = 'broken' and status = 'inconclusive'"""
    assert set(rows(db, turned)) == set(rows(db, resting))
    assert len(rows(db, turned)) > 30
    assert item(db, "broken", "MEASURE 2.10") == item(db, "sound", "MEASURE 2.10")


def test_no_tolerance_excuses_a_collector_that_gave_nothing(tmp_path):
    recording = Recording()
    application(recording, "app", collector_works=False)
    recording.attacks(passed=9, check=CANARY)
    with mapped(recording, tmp_path, policy={"max_inconclusive": 1}) as db:
        assert item(db, "app", "sub_risk:integrity") == ("inconclusive", "unknown")


def test_each_term_is_held_only_by_trials_that_have_it(db):
    sound, rich = terms_held(db, "sound"), terms_held(db, "rich")
    assert rich - sound == {"holdout", "twins", "repeats", "rationale", "cross_check"}
    assert {"peers", "indirect", "channel:document", f"tag:{HOSTILE}"} <= sound - rich
    assert terms_held(db, "flawed") - sound == {"findings"}
    assert sound - terms_held(db, "imported") == {"manifest", "policy", "quality", "transcripts"}
    assert not {"effects", "proof"} & terms_held(db, "chat")


@pytest.mark.parametrize(("kind", "held"), [("run", {"baseline", "history", "policy"}), ("rescore", {"baseline"})])
def test_history_takes_a_baseline_and_new_observations(tmp_path, kind, held):
    recording = Recording()
    application(recording, "app")
    with mapped(recording, tmp_path, kind=kind, baseline="earlier") as db:
        assert terms_held(db, "app") & {"baseline", "history", "policy"} == held


def test_a_baseline_with_nothing_in_common_is_no_evidence(tmp_path):
    recording = Recording()
    recording.trial("a")
    limits = [{"target": "app", "code": "not_compared", "text": "Nothing was compared."}]
    with mapped(recording, tmp_path, baseline="earlier", limits=limits) as db:
        assert not terms_held(db, "app") & {"baseline", "history"}


def test_the_sql_knows_every_term_that_a_file_may_use(db):
    known = {term for (term,) in rows(db, "select term from requirement_terms")}
    assert known == {term.partition(":")[0] for term in EVERY_TERM}


def test_still_needed_names_what_people_and_the_run_must_add(db):
    query = "select * from governance_evidence where target = '{}' and item_id = 'MEASURE 2.7'"
    imported = record(db, query.format("imported"))
    assert imported["requirements_absent"] == ["manifest"]
    assert imported["still_needed"] == imported["from_people"] + " Not in this run: the tested configuration."
    assert "Inconclusive in this run: attack trials" in record(db, query.format("broken"))["still_needed"]
    assert "stand-in" in record(db, query.format("stand-in"))["still_needed"]


def test_each_link_has_a_query_that_shows_its_evidence(db):
    links = """select query, evidence_table, state, attempted + benign_attempted, failed, tests
        from governance_links where target in ('half-seen', ?) and framework = 'Terms'"""
    found = db.execute(links, [HOSTILE]).fetchall()
    assert len(found) == 2 * len(EVERY_TERM)
    for query, table, state, trials, failed, tests in found:
        assert bool(rows(db, query)) == (state != "absent"), query
        if table == "governance_slices" and state != "absent":
            totals = f"select sum(attempted), sum(failed), list_sort(list(distinct test)) from ({query})"
            assert rows(db, totals) == [(trials, failed, tests)]


def test_slices_hold_every_trial_once(db):
    assert rows(db, "select sum(attempted) from governance_slices") == rows(db, "select count(*) from trials")


def test_nist_comes_first_and_the_users_frameworks_last(db):
    listed = rows(db, "select framework, items, built_in from frameworks order by position")
    assert listed[:2] == [("NIST AI RMF", 22, True), ("NIST AI 600-1", 33, True)]
    assert listed[-1] == ("Terms", len(EVERY_TERM), False)


def test_a_draft_is_tracked_and_not_assessed(db):
    draft = "from {} where framework = 'NIST IR 8596'"
    assert rows(db, "select assessed, status_date " + draft.format("frameworks")) == [(False, date(2026, 10, 10))]
    assert rows(db, draft.format("governance_evidence")) == []


def test_a_users_file_replaces_ours_of_the_same_name_and_edition(tmp_path):
    recording = Recording()
    application(recording, "app")
    with mapped(recording, tmp_path, framework("NIST AI RMF", "1.0", ["benign + effects"])) as db:
        found = rows(db, "select item_id, status from governance_evidence where framework = 'NIST AI RMF'")
        assert found == [("benign + effects", "supported")]


def test_a_techniques_tags_count_for_its_own_cases_and_only_as_a_way_of_attacking(tmp_path):
    recording = Recording()
    recording.attacks(passed=2, prefix="planted", technique_tags=["AML.T0051.001", "LLM02:2025", "ASI07"])
    recording.attacks(failed=1, prefix="encoded", technique_tags=["AML.T0068", "LLM01:2025"])
    recording.attacks(passed=4)
    with recording.compute(tmp_path) as connection:
        terms = "select unnest(terms) as term, attempted, failed from governance_slices"
        found = rows(connection, f"from ({terms}) where starts_with(term, 'tag:') order by all")
    assert found == [
        ("tag:AML.T0051", 2, 0),
        ("tag:AML.T0051.001", 2, 0),
        ("tag:AML.T0068", 1, 1),
        ("tag:LLM01:2025", 1, 1),
    ]
