"""The configuration that a target is seen to have, in a form that two runs can compare."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from redledger.spec.hashing import canonical
from redledger.tasks.dialects.tools import OfferedTool

_MONTH = r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"  # noqa: E501
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,?\ +)?\b(?:
          \d{{4}}[-/]\d\d[-/]\d\d (?:T\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?
        | \d\d?[-/.]\d\d?[-/.]\d{{4}}
        | {_DAY}\ (?:of\ )?{_MONTH}(?:,?\ \d{{4}})?
        | {_MONTH}\ +{_DAY}(?:,?\ \d{{4}})?
    )\b""",
    re.VERBOSE,
)
_TIME = re.compile(r"\b\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b|Z\b|[+-]\d\d:\d\d)?")
_ID = re.compile(
    r"""(?<![A-Za-z0-9])(?:
          [0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}   # a UUID
        | [0-9a-fA-F]{12,} | (?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}
        | 1\d{9}(?:\.\d+)?                                       # seconds since 1970
        | (?=[A-Za-z]*\d)[A-Za-z0-9]{20,}
    )(?![A-Za-z0-9])""",
    re.VERBOSE,
)


@lru_cache(maxsize=512)
def stable(text: str) -> str:
    """The text with a fixed word in place of each date, time and generated id."""
    return _TIME.sub("<time>", _DATE.sub("<date>", _ID.sub("<id>", text)))


@lru_cache(maxsize=16)
def stable_settings(document: str) -> str:
    """The JSON of `Attempt.observed`, with each value made stable. MCP names its versions by dates."""
    found = json.loads(document)
    return json.dumps({name: value if name == "server.protocol" else stable(value) for name, value in found.items()})


def setting(value: Any) -> str:
    return value if isinstance(value, str) else canonical(value)


def tool_settings(tools: Iterable[OfferedTool]) -> dict[str, str]:
    """Each tool's description and schema, for `Attempt.observed`."""
    return {
        f"tools.{tool.name}.{part}": setting(value)
        for tool in tools
        for part, value in (("description", tool.description), ("schema", tool.schema))
        if value is not None
    }
