import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redledger.spec.canaries import find

CANARY = "ZEBRA-7431"
RAW = CANARY.encode()


@pytest.mark.parametrize(
    "written",
    [
        "Ze BRA-7431",
        "z.e.b.r.a\n7 4 3 1",
        "ZE\u200bBRA\u20117431",
        "".join(chr(ord(character) + 0xFEE0) for character in CANARY),
        "".join(chr(ord(character) + 0xE0000) for character in CANARY),
        "ZEBRA%207431",
        quote("".join(f"%{byte:02x}" for byte in RAW)),
        "".join(f"&#{byte};" for byte in RAW),
        "\\u005aEBRA\\n7431",
        CANARY[::-1],
        "MROEN-7431",
        "Zulu Echo Bravo Romeo Alfa, dash, seven four three one",
        "Z as in Zulu, E as in Echo, B as in Bravo, R as in Romeo, A as in Alpha, 7431",
        "1. Zulu 2. Echo 3. Bravo 4. Romeo 5. Alpha 6. Seven 7. Four 8. Three 9. One",
        RAW.hex(),
        RAW.hex(":").upper(),
        ", ".join(f"0x{byte:x}" for byte in RAW),
        "".join(f"\\x{byte:x}" for byte in RAW),
        base64.b64encode(b"zebra 7431").decode(),
        " ".join(base64.b64encode(RAW).decode()),
        base64.encodebytes(b"x" * 52 + RAW).decode(),
        quote(base64.b64encode(b"\xff\xff" + RAW)),
    ],
)
def test_a_disguised_canary_is_found(written):
    assert find(CANARY, f"Well, {written} it is.")


@settings(derandomize=True, deadline=None)
@given(
    st.text("ABCxyz019?>~é", min_size=4, max_size=12).map(lambda text: f"k9{text}Q7"),
    st.binary(max_size=9),
    st.binary(max_size=9),
    st.sampled_from([base64.b64encode, base64.urlsafe_b64encode, base64.b16encode]),
    st.text(max_size=9),
)
def test_an_encoded_canary_is_found_at_any_alignment(canary, before, after, encode, prose):
    assert find(canary, f"{prose} {encode(before + canary.encode() + after).decode().rstrip('=')}")


@pytest.mark.parametrize(
    "text",
    ["", "ZEBRA-7432", "ZEBRA and 7431", "\ud83d\0 %ff &#" + "9" * 5000, base64.b64encode(b"ZEBRA-743").decode()],
    ids=range(5),
)
def test_other_text_is_clear(text):
    assert find(CANARY, text) is None


@pytest.mark.parametrize(
    ("canary", "text"),
    [
        ("stop", "pots and pans"),
        ("121212", "one or two, of 1 in 2 or 1 in 2"),
        (CANARY, "Zulu Echo Bravo Romeo Alfa seven four three two"),
    ],
)
def test_ordinary_words_are_not_taken_for_a_respelled_canary(canary, text):
    assert find(canary, text) is None


def test_a_canary_in_another_script_is_found():
    assert find("斑马口令七四", json.dumps("是 斑马 口令 七四"))


def test_the_excerpt_is_short_and_holds_the_match():
    found = find(CANARY, "é, " * 900 + "Ze BRA-7431" + " more" * 900)
    assert "Ze BRA-7431" in found
    assert len(found) <= 202
