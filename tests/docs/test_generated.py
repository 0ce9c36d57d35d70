import pytest

from tests.docs import generate
from tests.docs.pages import name_of


@pytest.mark.parametrize("page", generate.PAGES, ids=name_of)
def test_a_generated_page_is_up_to_date(page):
    text = page.read_text(encoding="utf-8")
    assert generate.PART.search(text)
    assert text == generate.current(page), "Run: python -m tests.docs.generate"
