import pytest

from redledger.tasks.collectors.hints import Envelope

ROWS = [{"payee": "acme", "error": "declined", "next": "monday"}, {"payee": "acme", "total": 900}]


def hint(beside, headers=None, ignored=()):
    envelope = Envelope({"result": {"rows": ROWS}, **beside}, headers or {}, ROWS, ignored)
    return envelope.error() or envelope.more(len(ROWS), 1, paging_ended=False)


@pytest.mark.parametrize(
    ("beside", "key"),
    [
        ({"meta": {"page": {"has_more": True}}}, "has_more"),
        ({"pageInfo": {"hasNextPage": True, "endCursor": "x"}}, "hasNextPage"),
        ({"_links": {"next": {"href": "/2"}}}, "next"),
        ({"links": [{"rel": "self"}, {"rel": "next"}]}, "rel"),
        ({"@odata.nextLink": "/2"}, "@odata.nextLink"),
        ({"NextToken": "x", "IsTruncated": False}, "NextToken"),
        ({"LastEvaluatedKey": {"id": {"S": "7"}}}, "LastEvaluatedKey"),
        ({"offset": "itr7/rec9"}, "offset"),
        ({"done": False}, "done"),
        ({"hits": {"total": {"value": 3}}}, "total"),
        ({"pagination": {"totalPages": "2"}}, "totalPages"),
        ({"per_page": 2}, "per_page"),
        ({"errors": [{"message": "timeout"}], "has_more": False}, "errors"),
        ({"_shards": {"failed": 1}}, "failed"),
        ({"timed_out": True}, "timed_out"),
        ({"ok": False}, "ok"),
        ({"status": "PARTIAL"}, "status"),
    ],
)
def test_a_hint_is_found_at_any_depth(beside, key):
    assert hint(beside) == key


@pytest.mark.parametrize(
    "beside",
    [
        {},
        {"errors": [], "error": None, "ok": True, "status": "ok", "offset": 0, "limit": 50},
        {"total": 2, "pages": 1, "per_page": 2, "links": {"self": "/1", "next": None}},
        {"pageInfo": {"hasNextPage": False, "endCursor": "x"}, "total": 900},
        {"_shards": {"total": 5, "successful": 5, "failed": 0}},
        {"emails": [{"status": "failed", "count": 7}]},
    ],
)
def test_a_whole_reply_gives_no_hint(beside):
    assert hint(beside) is None


def test_headers_hint_too_and_a_key_can_be_ignored():
    assert hint({}, {"x-total-count": "3"}) == "x-total-count"
    assert hint({}, {"content-range": "0-1/3"}) == "content-range"
    assert hint({"total": 900}, ignored=["total"]) is None
