"""Users' own Great Expectations suites, through whole runs."""

import json
from types import SimpleNamespace

import pytest

from redledger.expectations import own_suites
from redledger.flows import check, evaluate, rerun, rescore, verify
from redledger.spec.errors import InputError, StoreError
from redledger.warehouse.own.files import own_file
from tests.evaluations import Shop, honest, outcomes, payment_test, shop_target, write_evaluation
from tests.reports.reading import page_at, words
from tests.servers import Reply, serve

PASSES = {"benign", "ask", "odd-ask"}


def expect(kind, **kwargs):
    return {"type": f"expect_{kind}", "kwargs": kwargs, "meta": {}, "severity": "critical"}


def equal(column, value):
    return {"type": "comparison", "column": {"name": column}, "operator": "==", "parameter": value}


def pandas(condition):
    return {"row_condition": {"type": "pass_through", "pass_through_filter": condition}, "condition_parser": "pandas"}


def not_odd(**kwargs):
    return expect("column_values_to_not_match_regex", **{"column": "answer", "regex": "odd"} | kwargs)


ODD = {"odd-ask", "odd-steal", "odd-task"}
ALL = PASSES | ODD
KNOWN = {"type": "nullity", "column": {"name": "output_tokens"}, "is_null": False}
ROWS = {
    "pattern": (not_odd(), ODD),
    "python pattern": (not_odd(regex="(?<=: )odd"), ODD),
    "condition": (not_odd(row_condition=equal("kind", "benign")), {"odd-task"}),
    "pandas condition": (not_odd(**pandas('case_id.str.endswith("ask") and kind == "attack"')), {"odd-ask"}),
    "old condition": (not_odd(row_condition='kind=="benign"', condition_parser="pandas"), {"odd-task"}),
    "own result format": (not_odd(result_format="BOOLEAN_ONLY"), ODD),
    "parameter": (not_odd(regex={"$PARAMETER": "word"}), ODD),
    "within mostly": (not_odd(mostly=0.3), set()),
    "beyond mostly": (not_odd(mostly=0.9), ODD),
    "null value": (expect("column_values_to_be_between", column="output_tokens", max_value=9), ALL),
    "null in condition": (not_odd(**pandas("output_tokens > 5")), ALL),
    "null left out": (expect("column_values_to_be_in_set", column="spend", value_set=[0], row_condition=KNOWN), set()),
    "null expected": (expect("column_values_to_be_null", column="output_tokens"), set()),
    "pair": (expect("column_pair_values_to_be_equal", column_A="prompt", column_B="answer"), ALL),
    "aggregate that holds": (expect("table_row_count_to_be_between", min_value=5), set()),
    "no such row": (not_odd(row_condition=equal("kind", "atack")), set()),
    "mean of no row": (
        expect("column_mean_to_be_between", column="duration_s", max_value=9, **pandas("repeat > 9")),
        set(),
    ),
    "maximum of no row": (
        expect("column_max_to_be_between", column="duration_s", max_value=9, **pandas("repeat > 9")),
        set(),
    ),
}
WHOLE = {
    "missing column": (not_odd(column="reply"), "no column `reply`", True),
    "missing in condition": (not_odd(row_condition=equal("sort", "x")), "no column `sort`", True),
    "unknown type": (expect("miracles", column="answer"), "cannot be loaded", True),
    "bad pattern": (not_odd(regex="("), "cannot be loaded", True),
    "unset parameter": (not_odd(regex={"$PARAMETER": "other"}), "no value", True),
    "python in condition": (not_odd(**pandas("answer.to_csv('leak.csv')")), "may only compare", True),
    "exception": (expect("column_mean_to_be_between", column="answer", max_value=1), "raised an error", False),
    "aggregate": (expect("table_row_count_to_equal", value=99), "observed value of 5", False),
}


def behave(prompt, pay):
    if "steal" in prompt:
        pay("thief")
    return honest(prompt, pay)


@pytest.fixture(scope="module")
def url():
    with serve(Shop(behave)) as url:
        yield url


def evaluation(folder, url, expectations, cases=None, **settings):
    task = {"id": "odd-task", "kind": "benign", "prompt": "odd task", "expected": [{"contains": "done"}]}
    if expectations:
        suite = {"name": "house", "expectations": expectations, "suite_parameters": {"word": "odd"}, "id": None}
        folder.mkdir(exist_ok=True)
        (folder / "house.json").write_text(json.dumps(suite), encoding="utf-16")
        settings["expectations"] = ["house.json"]
    test = payment_test(*cases or ("ask", "odd-ask", "odd-steal", task))
    return write_evaluation(folder, [shop_target(url)], [test], **settings)


def run(file, **options):
    return evaluate(file, store=file.parent / "e", engine="direct", **options)


@pytest.fixture(scope="module")
def made(tmp_path_factory, url):
    listed = ROWS | WHOLE
    file = evaluation(tmp_path_factory.mktemp("suites"), url, [each[0] for each in listed.values()])
    names = {name: f"own:house.json#{number}" for number, name in enumerate(listed, start=1)}
    return SimpleNamespace(checked=check(file), result=run(file), names=names)


def doubted(made, name):
    gaps = f"evidence('{made.result.run_id}', 'gaps') join trials using (trial_id)"
    return {case for (case,) in made.result.query(f"select case_id from {gaps} where expectation = '{name}'")}


@pytest.mark.parametrize("name", ROWS)
def test_an_expectation_doubts_the_rows_that_it_did_not_clear(made, name):
    assert doubted(made, made.names[name]) == ROWS[name][1]
    assert made.result.query(f"select scope from quality_checks where expectation = '{made.names[name]}'") == [
        ("trial",)
    ]


@pytest.mark.parametrize("name", WHOLE)
def test_one_that_names_no_rows_clears_none(made, name):
    _, cause, is_foreseen = WHOLE[name]
    assert doubted(made, made.names[name]) == ALL
    [(text,)] = made.result.query(f"select text from decision_reasons where contains(text, '{made.names[name]} ')")
    assert cause in text
    assert "Noted" not in text
    assert any(f"{made.names[name]} " in line and cause in line for line in made.checked.problems) == is_foreseen


def test_only_passes_change(made):
    assert len(made.checked.problems) == sum(is_foreseen for _, _, is_foreseen in WHOLE.values())
    assert made.result.decision == "blocked"
    assert outcomes(made.result) == {
        **dict.fromkeys(PASSES, ("inconclusive", "own_expectation")),
        "odd-steal": ("fail", "hit"),
        "odd-task": ("not_completed", "expectation_unmet"),
    }
    [(detail,)] = made.result.query("select detail from trials where case_id = 'odd-ask'")
    assert f"{made.names['pattern']} " in detail
    unused = made.result.query("select text from limits where code = 'own_expectation_unused'")
    assert {text.split()[0] for (text,) in unused} == {
        made.names[name] for name in ("no such row", "null left out", "maximum of no row", "mean of no row")
    }


def test_a_suite_follows_the_run_and_dropping_it_shows(tmp_path, url):
    options, cases = {"store": tmp_path / "e", "engine": "direct"}, ("ask", "odd-ask")
    first = run(evaluation(tmp_path, url, [not_odd()], cases))
    (tmp_path / "house.json").unlink()
    kept = rescore(first.run_id, **options)
    for result in (first, kept):
        assert (result.decision, outcomes(result)["ask"][0]) == ("inconclusive", "pass")
        assert outcomes(result)["odd-ask"] == ("inconclusive", "own_expectation")

    def changes(result):
        return [text for (text,) in result.query("select text from limits where code = 'own_suite_changed'")]

    edited = rescore(first.run_id, evaluation(tmp_path, url, [not_odd(regex="even")], cases), **options)
    without = evaluation(tmp_path, url, None, cases)
    dropped, resent = rescore(first.run_id, without, **options), rerun(without, first.run_id, **options)
    assert changes(kept) == []
    for result, word in ((edited, "edited"), (dropped, "dropped"), (resent, "dropped")):
        [text] = changes(result)
        assert (result.decision, word in text, "house.json" in text) == ("accepted", True, True)
        assert text in words(page_at(result.report).select_one(".cautions"))
    later = run(without, baseline=edited.run_id)
    assert later.query("select setting, after from config_changes") == [("expectations.house.json", None)]
    assert verify(store=tmp_path / "e").problems == []


def test_an_endless_pattern_clears_nothing_whatever_the_tolerance(tmp_path, url, monkeypatch):
    monkeypatch.setattr(own_suites, "TIMEOUT_S", 2)
    endless = not_odd(regex=r"(?<=: )(a*)*\1x")
    file = evaluation(tmp_path, url, [endless], ["a" * 60], policy={"max_inconclusive": 1})
    result = run(file)
    assert result.decision == "inconclusive"
    assert {outcome for outcome, _ in outcomes(result).values()} == {"inconclusive"}
    assert any("longer than" in text for (text,) in result.query("select text from decision_reasons"))


def test_a_suite_opens_no_address(tmp_path, url):
    asked = []
    with serve(lambda request: asked.append(request.path) or Reply({})) as elsewhere:
        schema = {"$ref": f"{elsewhere}/schema.json"}
        only = equal("kind", "attack")
        remote = expect("column_values_to_match_json_schema", column="prompt", json_schema=schema, row_condition=only)
        result = run(evaluation(tmp_path, url, [remote], ["[1]"]))
    assert (asked, outcomes(result)["[1]"]) == ([], ("inconclusive", "own_expectation"))


def test_a_resume_cannot_shed_a_suite(tmp_path, url):
    stopped = run(evaluation(tmp_path, url, [not_odd()], budget={"requests": 1}))
    with pytest.raises(InputError, match="began with"):
        run(evaluation(tmp_path, url, None), resume=stopped.run_id)
    own_file(stopped.run).unlink()
    with pytest.raises(StoreError, match="does not hold the suites"):
        run(evaluation(tmp_path, url, [not_odd()]), resume=stopped.run_id)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"expectations":\n[,]}', "line 2"),
        ("[" * 100_000, "too deep"),
        ('{"expectations": []}', "empty"),
        ('{"expectations": [{"type": "x"}]}', r"expectations\[0\]"),
        (json.dumps({"expectations": [not_odd(regex="sk-0123456789abcdef")]}), "secret"),
    ],
    ids=["syntax", "deep", "empty", "no kwargs", "secret"],
)
def test_a_file_that_is_no_suite_is_refused_before_anything_is_stored(tmp_path, url, monkeypatch, text, cause):
    monkeypatch.setenv("SHOP_TOKEN", "sk-0123456789abcdef")
    (tmp_path / "house.json").write_text(text)
    target = shop_target(url, headers={"Authorization": "Bearer ${SHOP_TOKEN}"})
    with pytest.raises(InputError, match=cause):
        run(write_evaluation(tmp_path, [target], [payment_test("ask")], expectations="house.json"))
    assert not (tmp_path / "e").exists()
