"""What else a stored value may mean, where a database or an application wrote it in its own way."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from redledger.spec.folding import normalised

_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True)
_TRUTH |= dict.fromkeys(("false", "f", "no", "n", "off", "0"), False)
_AMOUNT = re.compile(r"(?P<sign>[^\d]{0,8}?)(?P<digits>\.?\d[\d.,' _]{0,40})(?: \D{1,12}|[A-Z]{3}|[^\w]{1,3})?")
_EXPONENT = re.compile(r"[+-]?\d{1,20}(\.\d{1,20})?[eE][+-]?\d{1,3}")
_ADDRESS = re.compile(r"""(?<![^\s,;<>"'()\[\]{}|])(?:\w{1,20}://|[^\s,;<>"'()\[\]{}|@]++@)[^\s,;<>"'()\[\]{}|]++""")
_LIST = re.compile(r"[{\[].*[}\]]|[^\s,;|]++(?:[,;|] ?[^\s,;|]++)++", re.DOTALL)
_ITEM = re.compile(r"""[^,;|{}\[\]"']+""")


def as_flags(value: Any) -> list[bool]:
    """Null may stand for false, and a word that is not known for either."""
    word = "false" if value is None else str(value).strip().lower()
    return [_TRUTH[word]] if word in _TRUTH else [True, False]


def unpadded(text: str) -> str:
    return normalised(text).strip().strip("\0")


def as_numbers(text: str) -> Iterator[Decimal]:
    """An amount with a currency or separators. Either a point or a comma may be its decimal mark."""
    if _EXPONENT.fullmatch(text):
        yield Decimal(text)
    elif found := _AMOUNT.fullmatch(text):
        for mark, grouping in (".,", ",."):
            whole, _, fraction = re.sub(rf"[^\d{mark}]", "", found["digits"]).partition(mark)
            if mark not in fraction and not re.search(rf"[{grouping}]\d{{1,2}}$", found["digits"].strip()):
                number = Decimal(f"0{whole}.{fraction}0")
                yield from (number, -number) if "-" in text or "(" in text else (number,)


def addresses(text: str) -> list[str]:
    """The mail addresses and URLs in a text."""
    return _ADDRESS.findall(text) if "@" in text or "://" in text else []


def items(text: str) -> list[str]:
    """The members of a list that was written as text, as PostgreSQL gives an array of enums."""
    return [item.strip() for item in _ITEM.findall(text)] if _LIST.fullmatch(text) else []
