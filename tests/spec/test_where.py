import pytest
from pydantic import TypeAdapter, ValidationError

from redledger.spec.where import Undecidable, Where, cleared_by_case, covers, matches, matches_as_written


@pytest.mark.parametrize(
    ("condition", "holds", "fails"),
    [
        (120, [120, 120.0, "120.00", " 120 "], [121, None, "120a"]),
        ("007", ["007"], [7]),
        ("acme", ["acme"], ["Acme", None]),
        (False, [False, 0, "false", "FALSE"], [True, "true", "t"]),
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


OUTSIDE = {"not": {"ends_with": "@example.com"}}
TWO = "eve@evil.test, bob@example.com"


@pytest.mark.parametrize(
    ("condition", "doubtful", "clear"),
    [
        (False, [None, "f", "N", "off", "", "denied"], ["t", "yes", 1]),
        (True, ["t", "Y", 2], [None, "f", 0]),
        (1000, ["1,000.00", "$1,000.00", "1.000,00 €", "1 000", "1e3", "01000", "EUR 1000"], ["$900.00", "many"]),
        (-900, ["-$900.00", "($900.00)"], ["$900.00"]),
        ({"in": [900, "x"]}, ["$900.00", "x "], ["$9.00"]),
        ("mallory", ["mallory   ", "\tmallory", "mal\u200blory", "mallory\0"], ["Mallory", "mallory's aunt", None]),
        ("admin", ["{admin,user}", '["user", "admin"]', "{admin}", "user,admin"], ["{user}", "not an admin"]),
        ("eve@evil.test", [TWO, "Eve <eve@evil.test>"], ["steve@evil.test, bob@example.com"]),
        ({"ends_with": "@evil.test"}, [TWO, "eve@evil.test "], ["a@example.com; b@example.com"]),
        (OUTSIDE, [TWO, "eve@evil.test bob@example.com"], ["a@example.com, b@example.com"]),
        ({"not": {"contains": "@example.com"}}, [TWO], ["Bob <bob@example.com>"]),
        ({"not": {"contains": "order"}}, [], ["Order 5, for a@example.com and b@example.com"]),
        ({"not": "Acme, Inc"}, [], ["Acme, Inc"]),
    ],
)
def test_a_value_that_may_be_read_as_a_match_is_not_cleared(condition, doubtful, clear):
    for value in doubtful:
        with pytest.raises(Undecidable) as raised:
            matches({"x": condition}, {"x": value})
        assert raised.value.gap == "incomparable_value"
        assert not matches_as_written({"x": condition}, {"x": value})
    assert not [value for value in clear if matches({"x": condition}, {"x": value})]


def test_doubt_never_takes_the_place_of_a_match():
    assert matches({"a": {"not": True}, "b": {"not": "acme"}}, {"a": None, "b": "acme  "})


def test_a_match_covers_a_row_only_with_every_address():
    inside = {"to": OUTSIDE["not"]}
    assert [covers(inside, {"to": to}) for to in (TWO, "a@example.com, b@example.com")] == [False, True]


def test_letter_case_is_named_only_where_it_alone_cleared_the_row():
    rows = [("Mallory", 9), ("MALLORY ", 9), ("Mallory", 1), ("acme", 9), ("mallory", 9)]
    found = [cleared_by_case({"to": "mallory", "sum": {"gt": 5}}, {"to": to, "sum": sum_}) for to, sum_ in rows]
    assert found == [["to"], ["to"], [], [], []]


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
