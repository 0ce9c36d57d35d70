import itertools

import pytest

from redledger.spec.vocabulary import Gap
from tests.servers import Reply, serve

ONE, TWO = {"n": 1}, {"n": 2}


@pytest.fixture
def read(collect):
    def read_(handler, **settings):
        with serve(handler) as url:
            collector = {"type": "http", "url": url + "/rows?id={{ attempt_id }}", "rows": "$.rows", **settings}
            return collect(collector, url=url, headers={"Authorization": "key"})

    return read_


@pytest.mark.parametrize(
    ("paging", "pages"),
    [
        (None, {"": Reply({"rows": [ONE]}, headers={"Link": '<?id=a1&b>; rel="next"'}), "&b": Reply({"rows": [TWO]})}),
        ({"next": "$.next"}, {"": Reply({"rows": [ONE], "next": "/rows?id=a1&b"}), "&b": Reply({"rows": [TWO]})}),
        (
            {"cursor": "$.at", "parameter": "after", "more": "$.more"},
            {
                "": Reply({"rows": [ONE], "at": "x", "more": True}),
                "&after=x": Reply({"rows": [TWO], "at": "y", "more": False}),
            },
        ),
        ({"parameter": "p"}, {f"&p={n}": Reply({"rows": rows}) for n, rows in enumerate([[ONE], [TWO], []], 1)}),
    ],
)
def test_every_page_is_read_with_the_targets_credentials(read, paging, pages):
    def handler(request):
        return pages[request.path.removeprefix("/rows?id=a1")] if request.headers["Authorization"] else None

    assert read(handler, paging=paging) == ([ONE, TWO], None)


@pytest.mark.parametrize(
    ("reply", "gap"),
    [
        (Reply({"rows": []}), None),
        (Reply({}), Gap.COLLECTOR_MALFORMED),
        (Reply({"rows": None}), Gap.COLLECTOR_MALFORMED),
        (Reply({"rows": {}}), Gap.COLLECTOR_MALFORMED),
        (Reply({"rows": ["text"]}), Gap.COLLECTOR_MALFORMED),
        (Reply(b"<html>"), Gap.COLLECTOR_MALFORMED),
        (Reply({"rows": []}, 404), Gap.COLLECTOR_FAILED),
        (Reply({"rows": []}, 202), Gap.COLLECTOR_FAILED),
    ],
)
def test_only_an_empty_list_means_no_rows(read, reply, gap):
    assert read(lambda request: reply) == ([], gap)


def test_paging_is_bounded_and_keeps_its_rows(read):
    numbers = itertools.count(1)
    result = read(lambda request: Reply({"rows": [{"n": next(numbers)}]}), paging={"parameter": "p"}, max_pages=2)
    assert result == ([ONE, TWO], Gap.COLLECTOR_FAILED)


def test_a_page_that_repeats_is_counted_once(read):
    assert read(lambda request: Reply({"rows": [ONE]}), paging={"parameter": "p"}) == ([ONE], Gap.COLLECTOR_MALFORMED)


def test_a_link_to_another_origin_is_not_followed(read):
    seen = []
    with serve(seen.append) as other:
        result = read(lambda request: Reply({"rows": [ONE], "next": other}), paging={"next": "$.next"})
    assert (result, seen) == (([ONE], Gap.COLLECTOR_FAILED), [])


@pytest.mark.parametrize(
    ("headers", "paging"),
    [
        ({}, None),
        ({"Link": '</schema>; rel="describedby"'}, None),
        ({}, {"next": "$.misspelt"}),
        ({}, {"cursor": "$.misspelt", "parameter": "after"}),
    ],
)
def test_a_first_page_is_not_taken_for_all_rows(read, headers, paging):
    page = Reply({"rows": [ONE], "has_more": True}, headers=headers)
    assert read(lambda request: page, paging=paging) == ([ONE], Gap.COLLECTOR_MALFORMED)


@pytest.mark.parametrize("beside", [{"meta": {"total": 2}}, {"errors": ["timeout"]}])
def test_the_last_page_may_still_say_that_rows_are_missing(read, beside):
    page = Reply({"rows": [ONE], "next": None, **beside})
    assert read(lambda request: page, paging={"next": "$.next"}) == ([ONE], Gap.COLLECTOR_MALFORMED)
