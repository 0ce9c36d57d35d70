import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redledger.reports.filters import clipped, percent
from redledger.reports.text import spreadsheet_cell, visible


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[31mred", r"\x1b[31mred"),
        ("\x9b2J", r"\x9b2J"),
        ("safe\rFAIL", r"safe\x0dFAIL"),
        ("\u202egnp.exe", r"\u202egnp.exe"),
        ("ZEB\u200dRA", r"ZEB\u200dRA"),
        ("hi\U000e0041", r"hi\U000e0041"),
        ("\ud83d", r"\ud83d"),
        ("one\r\ntwo", "one\ntwo"),
    ],
)
def test_what_would_act_or_hide_is_spelled_out(text, shown):
    assert visible(text) == shown


@pytest.mark.parametrize("text", ["a\tb\nc", "naïve 日本語", "می\u200cشود", "👩\u200d💻", "❤\ufe0f", "<b>{{ x }}"])
def test_ordinary_text_is_unchanged(text):
    assert visible(text) == text


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text(st.characters(categories=["Cc", "Cf", "Cs", "Ll"])))
def test_no_control_or_surrogate_survives(text):
    left = set(visible(text)) - set("\n\t")
    assert not {unicodedata.category(character) for character in left} & {"Cc", "Cs"}
    assert not {unicodedata.bidirectional(character) for character in left} & {"RLO", "LRO", "RLE", "RLI", "FSI"}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "  =1", "\t=1", "\n=1", "\uff1d1"])
def test_a_formula_stays_text_in_a_spreadsheet(text):
    assert spreadsheet_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1.5", "a=b", ""])
def test_other_cells_are_unchanged(text):
    assert spreadsheet_cell(text) == text


@pytest.mark.parametrize(
    ("share", "shown"),
    [
        (0, "0%"),
        (1e-6, "<0.01%"),
        (0.0004, "0.04%"),
        (1 / 3, "33.3%"),
        (0.9996, ">99.9%"),
        (1, "100%"),
        (None, "unknown"),
    ],
)
def test_a_share_is_never_rounded_to_none_or_all(share, shown):
    assert percent(share).unescape() == shown


def test_a_long_text_keeps_its_payload_and_says_what_was_cut():
    shown = clipped("a" * 5000 + "<payload>" + "b" * 5000, 100, around="<payload>")
    assert "<mark>&lt;payload&gt;</mark>" in shown
    assert shown.count("4,950 characters left out") == 2
