"""Matching the names that people type to the names that we know."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

_LONGEST_SHOWN = 60


def snake_case(name: str) -> str:
    """`Sub-risk ` as `sub_risk`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).lower()))


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that is most like this one, if any is alike."""
    by_form = {snake_case(option): option for option in known}
    form = snake_case(name[:200])
    matches = difflib.get_close_matches(form, by_form, n=1, cutoff=cutoff)
    # Two swapped letters score low in a short name.
    matches = matches or [option for option in by_form if len(form) > 3 and sorted(option) == sorted(form)]
    return by_form[matches[0]] if matches else None


def quoted(text: str) -> str:
    """A user's text for a message: short, on one line, with invisible characters spelled out."""
    return repr(str(text) if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...")
