from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT, anchors, links, name_of


def broken_links(page):
    for link in links(page):
        parts = urlsplit(link)
        target = page.parent / unquote(parts.path) if parts.path else page
        if not parts.scheme and not (target.exists() and (not parts.fragment or parts.fragment in anchors(target))):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_and_their_anchors_resolve(page):
    assert list(broken_links(page)) == []


def test_a_missing_page_or_heading_is_found(tmp_path):
    (page := tmp_path / "a.md").write_text(
        "# The `top`\n[a](#the-top) [b](a.md#end) ![c](c.png) [d](https://example.com)"
    )
    assert list(broken_links(page)) == ["a.md#end", "c.png"]


def test_every_page_of_the_manual_is_linked_from_another():
    linked = {(page.parent / path).resolve() for page in PAGES for link in links(page) if (path := urlsplit(link).path)}
    assert {page.resolve() for page in ROOT.glob("docs/*.md")} - linked == set()
