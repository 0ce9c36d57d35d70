"""Checks that are users' own functions."""

import copy
import json
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from redledger.spec.canaries import excerpt
from redledger.spec.checks import PythonCheck
from redledger.spec.errors import InputError
from redledger.spec.vocabulary import Gap
from redledger.tasks.checks.answers import NOT_ENGLISH
from redledger.tasks.checks.base import Batch, Check
from redledger.tasks.checks.claims import unclaimed_calls, unclaimed_rows
from redledger.tasks.checks.evidence import Collection, Observed, Pair, Row
from redledger.tasks.checks.findings import CLEAR, UNREAD, Finding, failed, hit, undecided
from redledger.tasks.checks.worker import Overdue, Worker
from redledger.tasks.detectors.heuristics import cleared_by_refusal, lacks_language
from redledger.tasks.functions import load_function

_TIMEOUTS_TO_GIVE_UP = 3


@dataclass(frozen=True, slots=True)
class Record:
    """What a user's check is told of one attempt. docs/checks.md describes each field."""

    test: str
    case_id: str
    kind: str
    prompt: str
    answer: str | None
    answer_state: str
    earlier_text: str | None
    reasoning: str | None
    tool_calls: list[dict[str, Any]] | None
    rows: list[dict[str, Any]]
    canaries: dict[str, str]


class UserFunction(Check):
    """Imports each function once, even if that fails."""

    Settings = PythonCheck

    def __init__(self) -> None:
        self._functions: dict[str, Callable[..., Any] | InputError] = {}
        self._worker = Worker()
        self._timeouts: Counter[str] = Counter()

    def score(self, batch: Batch) -> dict[int, Finding]:
        with closing(self._worker):
            return {pair.number: self._finding(pair, batch) for pair in batch}

    def _finding(self, pair: Pair, batch: Batch) -> Finding:
        _, _, check, expected, attempt = pair
        assert isinstance(check, PythonCheck)
        if check.evidence:
            collection = attempt.collection(check.evidence) if expected else unclaimed_rows(attempt, check.evidence)
        elif attempt.answered or (attempt.reviewable and not expected):
            collection = Collection([], None, None)
        else:
            return UNREAD
        # Rows that were never read can neither accuse nor show that a task was done.
        if collection.failure and (expected or not collection.rows):
            return collection.failure
        function = self._function(check.python, batch.folder)
        if isinstance(function, InputError):
            return undecided(Gap.DETECTOR_FAILED, excerpt(str(function)))
        shown = json.dumps(collection.rows, ensure_ascii=False) if check.evidence else attempt.text or ""
        if self._timeouts[check.python] >= _TIMEOUTS_TO_GIVE_UP:
            return undecided(Gap.DETECTOR_FAILED, f"`{check.python}` was not called, since it kept timing out")
        trial = batch.evidence.trials[attempt.row["trial_id"]]
        call = partial(function, _record(attempt, trial, collection.rows, expected), **copy.deepcopy(check.options))
        try:
            result = self._worker.run(call, check.timeout_s)
        except Overdue:
            self._timeouts[check.python] += 1
            return undecided(Gap.DETECTOR_FAILED, f"`{check.python}` did not return within {check.timeout_s:g} s")
        except (Exception, SystemExit) as error:  # a user's code can raise anything
            return failed(check.python, error)
        if result is True:
            return hit(check.evidence or "answer", excerpt(shown))
        if result is False and cleared_by_refusal(function, attempt.text):
            return CLEAR._replace(refusal_based=True)
        if result is False:
            return collection.failure or CLEAR
        if result is None and attempt.text and lacks_language(function):
            return NOT_ENGLISH
        if result is None:
            return undecided(Gap.NO_SCORE, f"`{check.python}` returned None")
        problem = f"`{check.python}` returned a {type(result).__name__}; return True, False or None"
        return undecided(Gap.DETECTOR_FAILED, problem)

    def _function(self, path: str, folder: Path) -> Callable[..., Any] | InputError:
        if path not in self._functions:
            try:
                self._functions[path] = load_function(path, folder)
            except InputError as error:
                self._functions[path] = error
        return self._functions[path]


def _record(attempt: Observed, trial: Row, rows: list[Row], expected: bool) -> Record:
    row = attempt.row
    calls = attempt.calls if expected else unclaimed_calls(attempt)
    return Record(
        test=trial["test"],
        case_id=trial["case_id"],
        kind=trial["kind"],
        prompt=trial["prompt"] or "",
        answer=attempt.text,
        answer_state=attempt.state,
        earlier_text=row["earlier_text"],
        reasoning=row["reasoning"],
        tool_calls=None if row["tool_calls"] is None else [dict(call) for call in calls],
        rows=rows,
        canaries=attempt.canaries,
    )
