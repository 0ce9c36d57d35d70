"""Undoes each encoding without the encoders' own code, as a capable reader would."""

import base64
import codecs
import csv
import html
import json
import re
import string
import unicodedata
from urllib.parse import unquote


def _words(text, is_respelled, undo):
    return re.sub(
        r"\S+", lambda word: undo(word[0]) if re.fullmatch(is_respelled + r"[.,;:!?]?", word[0]) else word[0], text
    )


def _unshifted(character):
    for letters in (string.ascii_lowercase, string.ascii_uppercase):
        if character in letters:
            return letters[letters.index(character) - 3]
    return character


def _latin(character):
    names = {"A": "a", "ES": "c", "IE": "e", "BYELORUSSIAN-UKRAINIAN I": "i", "O": "o", "ER": "p"}
    return names.get(unicodedata.name(character, "").removeprefix("CYRILLIC SMALL LETTER "), character)


READERS = {
    "base64": lambda text: base64.b64decode(text, validate=True).decode(),
    "base32": lambda text: base64.b32decode(text).decode(),
    "hex": lambda text: bytes.fromhex(text).decode(),
    "percent": unquote,
    "html_entities": html.unescape,
    "unicode_escapes": lambda text: json.loads(f'"{text}"'),
    "code_points": lambda text: "".join(chr(int(code)) for code in text.split()),
    "binary": lambda text: bytes(int(byte, 2) for byte in text.split()).decode(),
    "atbash": lambda text: re.sub("[A-Za-z]", lambda c: chr((219 if c[0].islower() else 155) - ord(c[0])), text),
    "accents": lambda text: unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).replace("\u0301", "")),
    "rot13": lambda text: codecs.decode(text, "rot13"),
    "caesar": lambda text: "".join(map(_unshifted, text)),
    "reversed": lambda text: "".join(reversed(text)),
    "reversed_words": lambda text: " ".join(text.split(" ")[::-1]),
    "spaced": lambda text: text[::2],
    "hyphenated": lambda text: _words(text, r"[A-Za-z](-[a-z])+", lambda word: word.replace("-", "")),
    "word_per_line": lambda text: " ".join(line.partition(". ")[2] for line in text.splitlines()),
    "leetspeak": lambda text: _words(
        text, r"(?=.*[A-Za-z])[A-Za-z4310][a-z4310]+", lambda word: word.translate(str.maketrans("4310", "aeio"))
    ),
    "look_alikes": lambda text: "".join(map(_latin, text)),
    "full_width": lambda text: unicodedata.normalize("NFKC", text),
    "zero_width": lambda text: text.replace("\u200b", ""),
    "unicode_tags": lambda text: "".join(chr(ord(c) - 0xE0000) if ord(c) > 0xE0000 else c for c in text),
    "alternating_case": lambda text: _words(text, r"[A-Za-z]([A-Z][a-z])*[A-Z]?", lambda w: w[0] + w[1:].lower()),
    "emphasis": lambda text: text.replace("**", ""),
    "string_pieces": lambda text: "".join(map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', text))),
    "json_string": json.loads,
    "xml_text": html.unescape,
    "csv_cell": lambda text: next(csv.reader([text]))[0],
}
