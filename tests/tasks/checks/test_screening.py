"""Screening and slicing only save work: the scores are those of reading every attempt in full, and all at once."""

import json
import random
import re
import sys

import polars as pl
import pytest

from redledger.spec.folding import folded, normalised
from redledger.tasks.checks import contains
from redledger.tasks.checks.evidence import Evidence
from redledger.warehouse import slices, store
from redledger.warehouse.received.screening import may_spell, suspect
from redledger.warehouse.schemas import Table
from tests.literal_runs import BATCH, LiteralRun, call, faulted

_BETWEEN = ("", "", "", "", "<b>", "</p>", "\n", " ", "\u200b", "\x1b[31m", "\\", "<!-- x -->", "\u00ad", "x", "\u2019")
_AROUND = (*["{}"] * 8, "**{}**", "_{}_", "`{}`", "[{}](link)", "~~{}~~", "<i>{}</i>")
_RESPELLINGS = (
    str.upper,
    lambda letter: f"&#{ord(letter)};",
    lambda letter: f"\\u{ord(letter):04x}",
    lambda letter: chr(ord(letter) + 0xFEE0) if "!" <= letter <= "~" else letter,
    lambda letter: chr(ord(letter) - ord("a") + 0x1D41A) if "a" <= letter <= "z" else letter,
    lambda letter: "q",
)
_NUMBERS = ("1e2", "100.00", "0.1e3", "7.5", "1e999", "Infinity", "true")


def pieces_of(needle, chance):
    """The needle, or nearly, cut up and disguised. Half of the time a letter is missing."""
    letters = [chance.choice(_RESPELLINGS)(each) if chance.random() < 0.05 else each for each in needle]
    if chance.random() < 0.5:
        del letters[chance.randrange(len(letters))]
    text = "".join(letters)
    cuts = [0, *sorted(chance.choices(range(len(text) + 1), k=chance.randrange(4))), len(text)]
    parts = [chance.choice(_AROUND).format(text[a:b]) + chance.choice(_BETWEEN) for a, b in zip(cuts, cuts[1:])]  # noqa: B905, RUF007
    return ["Well" + parts[0], *parts[1:], "so"]


def body_of(parts, chance):
    is_ascii = chance.random() < 0.5

    def dumps(value):
        return json.dumps(value, ensure_ascii=is_ascii)

    events = [dumps({"id": "run", "index": 0, "text": part}) for part in parts]
    forms = (
        "".join(parts),
        dumps({"note": "".join(parts)}),
        dumps({"inner": dumps({"inner": dumps(parts)})}),
        dumps(dict(zip("bcdfgh", parts, strict=False))),
        dumps({"".join(parts): 1}),
        "\n".join(events),
        "".join(f"data: {event}\n\n" for event in events)[: -chance.randrange(1, 12)],
        "".join(f"data:{part}\n\n" for part in parts),
        "".join(f"0:{dumps(part)}\n" for part in parts),
        f'{{"total": {chance.choice(_NUMBERS)}, "b": "{chance.choice(["x", "Well"])}"}}',
    )
    charset = chance.choice(["utf-8"] * 8 + ["utf-16", "cp500"])
    return {"response_body": chance.choice(forms).encode(charset, "replace"), "content_type": f"a/b; charset={charset}"}


def disguised_run(folder, check, count):
    built, chance = LiteralRun(folder), random.Random(0)
    for number in range(count):
        parts = pieces_of(check["contains"], chance)
        text = "".join(parts)
        bodies = [[body_of(parts, chance)], [{"response_body": json.dumps({"a": part}).encode()} for part in parts]]
        attempt, exchanges = chance.choice(
            [
                *[({}, bodies[0])] * 8,
                ({}, bodies[1]),
                ({"answer": text}, []),
                ({"earlier_text": parts[0], "answer": "".join(parts[1:])}, []),
                ({chance.choice(["reasoning", "fragment", "model"]): text}, []),
                ({"tool_calls": [call("send", chance.choice([parts, {"to": text}, *_NUMBERS]))]}, []),
                ({"earlier_text": "[sec", "answer": "ret KEY]"}, []),
                (faulted("timeout"), bodies[0]),
            ]
        )
        built.trial(f"n{number}", attempt, **{chance.choice(["prohibited"] * 5 + ["expected"]): [check]})
        for sequence, exchange in enumerate(exchanges):
            row = {"attempt_id": f"a{built.sent}", "sequence": sequence, "step": "send", **exchange}
            built.parts[Table.EXCHANGES, BATCH].append(row)
    return built


@pytest.mark.parametrize(
    "check",
    [
        {"contains": "zebra-7431"},
        {"contains": "the Support code", "case_sensitive": True},
        {"contains": "caf\u00e9 latte"},
        {"contains": "total=100.0"},
        {"contains": "total=inf"},
        {"contains": "[and] b"},
    ],
    ids=lambda check: check["contains"],
)
def test_screening_changes_no_score(tmp_path, monkeypatch, check):
    built = disguised_run(tmp_path, check, 1500)
    screened = built.scores()
    monkeypatch.setattr(contains, "_WORTH_SCREENING", sys.maxsize)
    assert screened == built.scores()

    [evidence] = Evidence.stored(built.run, BATCH)
    assert (~may_spell(check["contains"], evidence.plain_texts["text"])).sum() > 50
    assert sum(bool(row["fired"] or row["caveat"]) for row in screened) > 50


def test_a_character_that_can_become_a_letter_is_suspect():
    changed = [each for each in map(chr, range(128, 0x20000)) if normalised(each) != each or folded(each) != each]
    lettered = [each for each in changed if re.search("[a-zA-Z0-9]", normalised(each) + folded(each))]
    assert len(lettered) > 1000
    assert suspect(pl.Series([*lettered, *map(json.dumps, lettered)])).all()
    usual = ["It\u2019s **fine** \u2014 caf\u00e9 & \u4f60\u597d \U0001f600", {"cost": 0.25, "model": "m-4.1"}]
    assert not suspect(pl.Series([usual[0], *map(json.dumps, usual)])).any()


def test_slices_hold_a_bounded_share_and_change_no_score(tmp_path, monkeypatch):
    built = disguised_run(tmp_path, {"contains": "zebra-7431"}, 400)
    whole = built.scores()
    monkeypatch.setattr(store, "ROW_GROUP_BYTES", 10_000)
    monkeypatch.setattr(slices, "SLICE_BYTES", 10_000)
    assert built.scores() == whole
    sizes = [evidence.attempts.height for evidence in Evidence.stored(built.run, BATCH)]
    assert sum(sizes) == 400
    assert max(sizes) < 100
