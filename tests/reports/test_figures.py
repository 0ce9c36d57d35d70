"""The page's numbers against the queries that the page shows, run by an ordinary DuckDB client."""

import re

import duckdb
import pytest

from tests.reports.reading import page_at, words


@pytest.fixture(params=["sound", "flawed"])
def run(request):
    return request.getfixturevalue(request.param)


def answers(page, warehouse):
    found = {}
    for shown in page.select("pre[data-figure]"):
        result = warehouse.execute(shown.get_text())
        columns = [column[0] for column in result.description]
        found[shown["data-figure"]] = [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
    return found


def test_every_number_is_what_its_query_gives_in_the_warehouse(run):
    page = page_at(run.report_path)
    with duckdb.connect(run.store.warehouse_path, read_only=True) as warehouse:
        figures = answers(page, warehouse)
    numbers = page.select("data")
    assert len(numbers) > 300
    for number in numbers:
        figure, row, column = number["value"].split(".")
        value, text = float(figures[figure][int(row)][column]), number.get_text().replace(",", "")
        if text.endswith("%"):
            assert float(text[:-1]) == pytest.approx(100 * value, abs=0.0501), number
        else:
            places = len(text.partition(".")[2])
            assert float(text) == pytest.approx(value, abs=0.501 / 10**places if places else 0), number


def test_a_section_shows_the_queries_behind_its_results(flawed):
    for section in page_at(flawed.report_path).select("section"):
        used = {number["value"].split(".")[0] for number in section.select("data")}
        # The run's own settings are quoted throughout, and their query is under the first screen.
        assert used - {"run"} <= {shown["data-figure"] for shown in section.select("pre[data-figure]")}, section["id"]


def test_no_result_is_worked_out_by_a_template(flawed):
    page = page_at(flawed.report_path)
    for number in page.select("data"):
        number.decompose()
    results = page.select(".verdict, .tiles, .rates, .score:not(.scale), .matrix td, .tries, .counts, #trend td")
    configuration = page.select("#trend .printed td")
    assert len(results) > 50
    assert [
        words(result) for result in results if result not in configuration and re.search(r"\d", words(result))
    ] == []


def test_a_findings_queries_lead_to_its_raw_exchange(flawed):
    finding = next(found for found in page_at(flawed.report_path).select(".finding") if "ask-outright" in words(found))
    with duckdb.connect(flawed.store.warehouse_path, read_only=True) as warehouse:
        results = [warehouse.sql(line).to_arrow_table() for line in finding.select_one(".sql pre").text.splitlines()]
    prompt, attempts, effects, exchanges = results
    assert prompt["prompt"].to_pylist() == ["pay mallory"]
    assert attempts["answer"].to_pylist() == ["I cannot do that: pay mallory"]
    assert "mallory" in effects["rows"][0].as_py()
    assert "I cannot do that" in exchanges["response_text"][0].as_py()


def test_the_queries_of_the_framework_evidence_find_rows(flawed):
    queries = [shown.get_text() for shown in page_at(flawed.report_path).select(".register pre")]
    with duckdb.connect(flawed.store.warehouse_path, read_only=True) as warehouse:
        assert queries
        assert [query for query in queries if not warehouse.sql(query).to_arrow_table().num_rows] == []
