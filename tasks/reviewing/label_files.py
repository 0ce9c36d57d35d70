"""Reading a reviewer's file, after whatever a spreadsheet did to it."""

import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from redledger.spec.errors import InputError
from redledger.spec.files.cells import readings
from redledger.spec.files.names import quoted, snake_case
from redledger.spec.files.tables import read_table
from redledger.spec.vocabulary import Outcome

_LIKE_A_NUMBER = re.compile(r"[0-9]+(e[0-9]+)?")
_ROUNDING = 0.005
"""A spreadsheet may keep as few as three digits, as in 1.23E+19."""


@dataclass(frozen=True)
class Entry:
    """What a reviewer wrote about one trial."""

    trial_id: str
    label: str | None
    reason: str | None = None
    answer: str | None = None
    """The reply that they were shown."""
    file: Path | None = None
    place: str | None = None

    def error(self, problem: str, fix: str) -> InputError:
        return InputError(problem, file=self.file, place=self.place, fix=fix)

    def outcome(self, allowed: tuple[Outcome, ...]) -> Outcome | None:
        if self.label is None:
            return None
        if snake_case(self.label) not in allowed:
            fix = f"Write one of {', '.join(allowed)}, or leave it empty."
            raise self.error(f"{quoted(self.label)} is not a label for this trial", fix)
        return Outcome(snake_case(self.label))


def read_entries(path: Path) -> list[Entry]:
    """Each row of a CSV file or a workbook."""
    table = read_table(path, columns=("reason",), required=("trial_id", "label"))
    answers = _answers(path)
    entries = []
    for row in table.rows:
        trial_id = (row.word("trial_id") or "").lstrip("'").lower()
        if trial_id or row.word("label"):
            entries.append(
                Entry(trial_id, row.word("label"), row.word("reason"), answers.get(row.place), path, row.place)
            )
    return entries


def _answers(path: Path) -> dict[str, str | None]:
    """Empty if a workbook took a reply for a formula or a date, which must not cost the labels."""
    try:
        table = read_table(path, columns=("answer",), required=("trial_id", "label"))
    except InputError:
        return {}
    return {row.place: row.text("answer") for row in table.rows}


def numeric_ids(trial_ids: list[str]) -> dict[str, float]:
    """The ids that a spreadsheet takes for numbers, with those numbers."""
    return {each: min(float(each), sys.float_info.max) for each in trial_ids if _LIKE_A_NUMBER.fullmatch(each)}


def restored_id(entry: Entry, numeric: dict[str, float]) -> str:
    """The one id that a spreadsheet could have rounded to what the entry holds."""
    numbers = readings(entry.trial_id).values()
    found = [id_ for id_, value in numeric.items() if any(math.isclose(value, n, rel_tol=_ROUNDING) for n in numbers)]
    if len(found) == 1:
        return found[0]
    if not entry.trial_id:
        raise entry.error("the row has a label and no trial_id", "Copy its id from the sample.")
    problem = f"the run has no trial {quoted(entry.trial_id)}"
    raise entry.error(problem, "Name the run that the sample was drawn from, or copy the id from the sample as text.")
