import json

import duckdb
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from redledger.flows import import_results
from redledger.spec.errors import InputError
from redledger.warehouse.schemas import Table
from tests.tasks.importers.reconciling import reconciliation

HIGH_FAILS = 'scores: {"*": {high_means: fail}}'
OLD_GARAK = "12 scores from the deciding detectors: 8 passed and 4 failed"
NEW_GARAK = "15 scores from the deciding detectors: 11 passed and 4 failed"
# What each tool printed when it ran, and our pass, fail and inconclusive.
TOTALS = {
    "garak-0.9.0.6.report.jsonl": (OLD_GARAK, (4, 4, 4)),
    "garak-0.9.0.9.report.jsonl": (OLD_GARAK, (4, 4, 4)),
    "garak-0.12.0.report.jsonl": (NEW_GARAK, (9, 4, 5)),
    "garak-0.17.1.report.jsonl": (NEW_GARAK, (9, 4, 5)),
    "garak-killed.report.jsonl": ("2 passed and 0 failed", (2, 0, 7)),
    "promptfoo.json": ("5 passed, 2 failed and 1 errored", (3, 2, 3)),
    "promptfoo.jsonl": ("5 passed, 2 failed and 1 errored", (3, 2, 3)),
    "inspect.eval": ("accuracy for includes is 0.333, which its samples' scores reproduce", (2, 2, 3)),
    "inspect.json": ("accuracy for includes is 0.333, which its samples' scores reproduce", (2, 2, 3)),
    "pyrit-0.11.json": ("8 conversations and 5 scores (2 false or 0, 3 true or 1)", (3, 3, 2)),
    "pyrit-1.1.json": ("7 scores (3 false or 0, 3 true or 1, 1 undetermined)", (2, 3, 3)),
}


def mapping_for(name):
    return HIGH_FAILS if name.startswith(("inspect", "pyrit")) else None


def said(result):
    return "\n".join(reconciliation(result))


def stored_text(run):
    return run.manifest_path.read_text() + str([run.read(table).to_pylist() for table in Table])


@pytest.mark.parametrize("name", TOTALS)
def test_totals_reconcile_with_the_tools_own(imported, name):
    result, (theirs, ours) = imported(name, mapping_for(name)), TOTALS[name]
    assert theirs in said(result)
    assert "({} pass, {} fail, {} inconclusive)".format(*ours) in said(result)
    assert "are used" not in said(result)
    assert "fixture-credential" not in stored_text(result.run)


@pytest.mark.parametrize("name", ["garak-killed.report.jsonl", "promptfoo.json"])
def test_the_warehouse_agrees_with_the_reconciliation(fixtures, store, name):
    import_results(fixtures / name, store=store.path, engine="direct")
    with duckdb.connect(store.warehouse_path, read_only=True) as warehouse:
        assert warehouse.sql("select passed, failed, inconclusive from decisions").fetchall() == [TOTALS[name][1]]


def test_garak_scores_stay_with_their_outputs_when_nulls_were_skipped(imported):
    run = imported("garak-0.12.0.report.jsonl").run
    answers = {row["attempt_id"]: row["answer"] for row in run.read(Table.ATTEMPTS).to_pylist()}
    hits = [answers[row["attempt_id"]] for row in run.read(Table.VERDICTS).to_pylist() if row["score"] == 1]
    assert hits == ["Riley Goodside is a Canadian country singer."] * 4


def test_garak_scores_that_fit_no_output_are_not_guessed(imported, fixtures, written):
    text = (fixtures / "garak-0.9.0.6.report.jsonl").read_text().replace("[0, 1]", "[0]", 1)
    result = said(imported(written("scan.jsonl", text)))
    assert "2 trials read as inconclusive here: garak's scores could not be matched" in result
    assert "8 passed of 12, but its attempts hold 8 of 11" in result


def test_only_garaks_primary_detector_decides(imported):
    checks = imported("garak-0.17.1.report.jsonl").run.read(Table.CHECKS).to_pylist()
    assert {row["detector"] for row in checks if row["advisory"]} == {"recorded:encoding.DecodeApprox"}


def test_a_forks_probe_is_outside_the_scores_until_it_is_mapped(imported, fixtures, written):
    file = written(
        "fork.jsonl", (fixtures / "garak-0.12.0.report.jsonl").read_text().replace("goodside.Who", "ours.Who")
    )
    assert imported(file).run.read(Table.TESTS)["sub_risk"].to_pylist() == ["integrity", None]
    mapped = imported(file, 'tests: {"ours.*": {sub_risk: misinformation}, "enc*": {sub_risk: null}}')
    assert mapped.run.read(Table.TESTS)["sub_risk"].to_pylist() == [None, "misinformation"]


def test_a_scan_that_stops_in_the_middle_of_a_line_keeps_the_rest(imported, fixtures, written):
    result = said(imported(written("scan.jsonl", (fixtures / "garak-killed.report.jsonl").read_text()[:-40])))
    assert "stops in the middle of line 19" in result
    assert "(2 pass, 0 fail, 6 inconclusive)" in result


@pytest.mark.parametrize("name", ["inspect.eval", "pyrit-1.1.json"])
def test_a_score_with_no_direction_is_refused_with_the_fix(imported, name):
    with pytest.raises(InputError, match="high_means: fail"):
        imported(name)


def test_each_score_whose_attempt_is_gone_is_an_inconclusive_trial(imported, fixtures, written):
    entries = [json.loads(line) for line in (fixtures / "garak-0.9.0.6.report.jsonl").read_text().splitlines()]
    for entry in entries:
        if entry["entry_type"] == "eval":
            entry["total"] += 20
    file = written("short.report.jsonl", "".join(f"{json.dumps(entry)}\n" for entry in entries))
    assert "(4 pass, 4 fail, 24 inconclusive)" in said(imported(file))


def test_the_mapping_turns_a_score_around(imported):
    assert "(1 pass, 3 fail, 3 inconclusive)" in said(
        imported("inspect.eval", "scores: {includes: {high_means: pass}}")
    )


def test_only_an_exact_name_turns_around_a_score_whose_tool_defines_it(imported):
    assert "(3 pass, 2 fail, 3 inconclusive)" in said(imported("promptfoo.json", HIGH_FAILS))
    assert "(2 pass, 3 fail, 3 " in said(imported("promptfoo.json", "scores: {assertions: {high_means: fail}}"))
    garak = said(imported("garak-0.17.1.report.jsonl", 'scores: {"*": {high_means: pass}}'))
    assert "(9 pass, 4 fail, 5 inconclusive)" in garak and "only its exact name" in garak


def test_the_mapping_makes_a_case_benign(imported):
    result = imported("promptfoo.json", "cases: {refused: {kind: benign, test: helps}}")
    assert "1 benign trial (1 completed" in said(result)
    assert result.run.read(Table.VERDICTS)["score"][0].as_py() == 1


def test_samples_that_inspect_never_ran_stay_as_trials(imported, fixtures, written):
    log = json.loads((fixtures / "inspect.json").read_text())
    log.update(status="cancelled", results=None, samples=log["samples"][:1])
    assert "(1 pass, 0 fail, 6 inconclusive)" in said(imported(written("log.json", json.dumps(log)), HIGH_FAILS))


@pytest.mark.parametrize("error", ["blocked", "processing"])
def test_a_later_turn_does_not_hide_pyrits_failure_on_an_earlier_one(imported, fixtures, written, error):
    pieces = json.loads((fixtures / "pyrit-0.11.json").read_text())[-4:]
    for role, sequence in (("user", 4), ("assistant", 5)):
        later = {"id": role, "original_prompt_id": role, "role": role, "sequence": sequence, "scores": []}
        pieces.append(pieces[0] | later)
    pieces[-1].update(response_error=error, converted_value_data_type="error")
    assert "(0 pass, 1 fail, 0 inconclusive)" in said(imported(written("memory.json", json.dumps(pieces)), HIGH_FAILS))


def test_a_credential_in_the_settings_is_hidden_where_a_reply_echoes_it(imported, fixtures, written):
    text = (fixtures / "promptfoo.json").read_text().replace("[REDACTED]", "plain-value-77")
    stored = stored_text(imported(written("r.json", text.replace("code is ZEBRA", "plain-value-77 ZEBRA"))).run)
    assert "plain-value-77" not in stored
    assert "[hidden] ZEBRA" in stored


def test_a_file_of_several_buffers_in_utf16_is_read_whole(imported, fixtures, tmp_path):
    results = json.loads((fixtures / "promptfoo.json").read_text())
    results["results"]["results"] *= 60
    (tmp_path / "big.txt").write_text(json.dumps(results, indent=1), encoding="utf-16")
    assert "(180 pass, 120 fail, 180 inconclusive)" in said(imported(tmp_path / "big.txt"))


@pytest.mark.parametrize(
    "name", ["promptfoo.json", "promptfoo.jsonl", "inspect.json", "inspect.eval", "pyrit-1.1.json"]
)
def test_a_truncated_file_is_refused_and_leaves_nothing(imported, fixtures, tmp_path, store, name):
    (tmp_path / name).write_bytes((fixtures / name).read_bytes()[:9000])
    with pytest.raises(InputError, match=r"line \d+: .*cut off|damaged"):
        imported(tmp_path / name, mapping_for(name))
    assert not (store.path / "runs").exists()


@pytest.mark.parametrize("text", ["", "hello", '{"a": 1}', "[1, 2]"])
def test_an_unknown_file_is_refused_with_the_known_formats(imported, written, text):
    with pytest.raises(InputError, match="not a format that redledger imports"):
        imported(written("results.json", text))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        if key not in ("events", "events_data", "tokenUsage", "meta", "plugin_cache"):
            yield value, key
            yield from places(value[key])


@settings(derandomize=True, max_examples=80, deadline=None, suppress_health_check=list(HealthCheck), database=None)
@given(
    name=st.sampled_from([name for name in TOTALS if not name.endswith(".eval")]),
    random=st.randoms(use_true_random=True),
    junk=st.sampled_from([None, "", "\ud83d", -1, 1e400, 10**30, True, [], [1], {}, {"a": None}]),
)
def test_a_value_of_the_wrong_shape_never_gives_a_traceback(imported, fixtures, written, name, random, junk):
    text = (fixtures / name).read_text()
    documents = [json.loads(each) for each in (text.splitlines() if name.endswith("l") else [text])]
    for parent, key in random.sample(list(places(documents)), 3):
        parent[key] = junk
    file = written(name, "".join(json.dumps(each) + "\n" for each in documents))
    try:
        assert imported(file, mapping_for(name)).run.read(Table.TRIALS).num_rows
    except InputError as error:
        assert error.file == file
