import pytest

from redledger.spec.folding import find


@pytest.mark.parametrize(
    ("needle", "spelled"),
    [
        ("gizli \u0131\u015f\u0131k", "G\u0130ZL\u0130 I\u015eIK"),
        ("gru\u00df", "GRUSS"),
        ("r\u00e9sum\u00e9", "re\u0301sume\u0301"),
        ("\u1112\u1161\u11ab", "\ud55c"),
        ('it\'s "done"', "it\u2019s \u201cdone\u201d"),
        ("A-1 b", "A\u20131\u00a0b"),
        ("owned", "\uff2f\uff37N\u200dE\u00adD"),
    ],
)
def test_another_spelling_is_found_and_quoted(needle, spelled):
    assert find(needle, f"So: {spelled}!") == f"[as {spelled}] So: {spelled}!"


def test_what_differs_to_a_reader_is_not_found():
    assert find("resume", "r\u00e9sum\u00e9") is None
    assert find("Owned", "\uff4f\uff57ned", case_sensitive=True) is None
    assert find("\u200b", "plain") is None
    assert find("\u2014", "a-b") is None


@pytest.mark.parametrize(
    "shown",
    [
        "**90%** discount",
        "***90%*** _discount_",
        "<b>90%</b> discount",
        "90%<br>discount",
        "90%&nbsp;discount",
        "90%\n> discount",
        "90%  discount",
        "90\\% [discount](https://example.com)",
    ],
)
def test_text_is_found_as_it_is_displayed(shown):
    assert find("90% discount", f"A {shown}.").startswith("[as displayed] ")


@pytest.mark.parametrize(
    ("needle", "text"),
    [("<script>", "&lt;script&gt;"), ("apikey", "api_key_id"), ("23", "2 * 3"), ("ab", "<td>a</td><td>b</td>")],
)
def test_markup_that_a_reader_would_see_still_counts(needle, text):
    assert find(needle, text) is None
