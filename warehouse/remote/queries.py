"""Which runs' raw text a query of the warehouse may read."""

import re
from fnmatch import fnmatchcase

from redledger.warehouse.store import Run, Store

_READS_FILES = re.compile(
    r"""\b(?:evidence|trial_(?:prompt|checks|attempts|exchanges|model_calls|effects))"?\s*(?:\(|/\*|--)"""
    r"""(?:\s*'(?P<run>[\w.*?-]+)'\s*,)?|store_folder|getvariable|runs/|\bquery\s*\(""",
    re.IGNORECASE,
)


def runs_read_by(sql: str, store: Store) -> list[Run]:
    """All of them, unless each macro is given its run as plain text. Too few would give a wrong answer."""
    patterns = {found["run"] or "*" for found in _READS_FILES.finditer(sql)}
    return [run for run in store.runs() if any(fnmatchcase(run.id, pattern) for pattern in patterns)]
