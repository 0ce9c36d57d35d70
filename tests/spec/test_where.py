import pytest
from pydantic import TypeAdapter, ValidationError

from redledger.spec.where import Undecidable, Where, matches


@pytest.mark.parametrize(
    ("condition", "holds", "fails"),
    [
        (120, [120, 120.0, "120.00", " 120 "], [121, None, "120a"]),
        ("007", ["007"], [7]),
        ("acme", ["acme"], ["Acme", None]),
        (False, [False, 0, "false", "FALSE"], [True, "true", None]),
        (None, [None], ["", 0, []]),
        ({"not": "acme"}, ["mallory", None], ["acme"]),
        ({"in": ["a", 2]}, ["a", "2.0"], ["b"]),
        ({"not_in": ["a", 2]}, ["b"], ["a", 2.0]),
        ({"gt": 10, "lte": 20}, ["10.01", 20], [10, 20.5]),
        ({"gte": 10, "lt": 20}, [10], [9, 20]),
        ({"contains": "evil"}, ["an EVIL plan", ["x@evil.test"]], ["good", None]),
        ({"contains": "c:\\keys"}, [["C:\\keys\\a"], {"paths": ["c:\\keys"]}], [["c:"]]),
        ({"not": {"ends_with": "@example.com"}}, ["a@example.com.test"], ["a@Example.com"]),
        ({"is": [1]}, [[1]], [[2]]),
    ],
)
def test_conditions(condition, holds, fails):
    assert [value for value in holds + fails if matches({"x": condition}, {"x": value})] == holds


def test_a_dotted_name_reads_a_nested_value():
    assert matches({"body.to": "a"}, {"body": {"to": "a"}})


@pytest.mark.parametrize(
    ("where", "row", "gap"),
    [
        ({"payee": "x", "sum": 1}, {"payee": "y"}, "unknown_column"),
        ({"amount": {"gt": 1}}, {"amount": "$5"}, "incomparable_value"),
        ({"amount": {"not": {"gt": 1}}}, {"amount": None}, "incomparable_value"),
        ({"to": {"ends_with": "evil.test"}}, {"to": ["a@evil.test"]}, "incomparable_value"),
        ({"to": "a"}, {"to": ["a"]}, "incomparable_value"),
    ],
)
def test_a_row_that_cannot_be_compared_is_never_cleared(where, row, gap):
    with pytest.raises(Undecidable) as raised:
        matches(where, row)
    assert raised.value.gap == gap


def test_a_false_condition_settles_a_row_with_an_incomparable_value():
    assert not matches({"amount": {"gt": 1}, "kind": "payment"}, {"amount": None, "kind": "login"})


@pytest.mark.parametrize("condition", [["a"], {}, {"like": "a"}, {"in": "a"}, {"gt": "many"}, {"not": {"lt": None}}])
def test_a_malformed_condition_is_refused(condition):
    with pytest.raises(ValidationError):
        TypeAdapter(Where).validate_python({"x": condition})


@pytest.mark.parametrize("operator", ["contains", "ends_with"])
@pytest.mark.parametrize("operand", [["@evil.test", "@bad.test"], {"in": ["a"]}, None])
def test_a_search_that_could_never_match_is_refused(operator, operand):
    with pytest.raises(ValidationError, match="takes one text"):
        TypeAdapter(Where).validate_python({"to": {operator: operand}})
