"""Spending a budget of requests: reproduce the failure, shrink it, and measure the result afresh."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from redledger.spec.errors import InputError
from redledger.spec.inputs import Input
from redledger.tasks.minimizing.candidates import Candidates, OutOfRequests, Trial
from redledger.tasks.minimizing.echoes import gives_away
from redledger.tasks.minimizing.failure import Failure
from redledger.tasks.minimizing.shrinking import Shrinker

_MISS_CHANCE = 0.05
_MOST_REPEATS = 10
_FEWEST_TRIALS = 5
"""For reproducing a failure before giving up, and for measuring a rate."""


@dataclass(frozen=True)
class Found:
    input: Input
    repeats: int
    failed: int
    trials: int
    """Sent after the search, whose own results would flatter the rate. Those with missing evidence are left out."""
    notes: tuple[str, ...]


def repeats_for(failed: int, trials: int) -> int:
    """The tries in which a failure of this rate shows at least once, 95 times in 100."""
    if failed == trials:
        return 1
    return min(_MOST_REPEATS, math.ceil(math.log(_MISS_CHANCE) / math.log(1 - failed / trials)))


class Search:
    def __init__(
        self, sender: Candidates, failure: Failure, max_requests: int, on_request: Callable[[int], None]
    ) -> None:
        self._sender, self._failure, self._max_requests, self._on_request = sender, failure, max_requests, on_request
        self._original = failure.case.input
        self._known: dict[str, bool] = {}
        self._missing = 0

    def run(self, repeats: int | None) -> Found:
        failure = self._failure
        misses = self._reproduce(2 * (repeats or repeats_for(failure.failed, failure.trials)))
        tries = repeats or repeats_for(failure.failed + 1, failure.trials + misses + 1)
        measures = max(1, min(max(_FEWEST_TRIALS, 3 * tries), self._max_requests // 4))
        shrinker = Shrinker(
            self._original,
            failure.case.channel,
            lambda candidate: self._fails(candidate, tries, self._max_requests - measures),
        )
        notes = []
        try:
            shrinker.shrink()
        except OutOfRequests:
            notes.append("The budget ended the search, so a smaller case may exist.")
        if self._missing:
            notes.append(f"Evidence was missing in {self._missing} tries, so a smaller case may exist.")
        measured = self._measure(shrinker.smallest, measures)
        if len(measured) < measures:
            notes.append(f"Only {len(measured)} of the {measures} trials meant to measure the rate gave a result.")
        if not any(measured):
            notes.append("The case failed during the search and not when it was measured. Try more --repeats.")
        return Found(shrinker.smallest, tries, sum(measured), len(measured), tuple(notes))

    def _send(self, candidate: Input, limit: int) -> Trial:
        if self._sender.requests >= limit:
            raise OutOfRequests
        trial = self._sender.send(candidate)
        self._on_request(self._sender.requests)
        self._missing += trial.failed is None
        return trial

    def _reproduce(self, tries: int) -> int:
        """How many tries of the whole case were clear before one failed."""
        trials: list[Trial] = []
        with suppress(OutOfRequests):
            for _ in range(max(_FEWEST_TRIALS, tries)):
                trials.append(self._send(self._original, self._max_requests - 1))
                if trials[-1].failed:
                    return sum(trial.failed is False for trial in trials)
        problem = f"`{self._failure.case.id}` did not fail again in {len(trials)} tries"
        if whys := sorted({str(trial.why) for trial in trials if trial.why}):
            problem += f" ({', '.join(whys)})"
        if any(trial.failed is None for trial in trials):
            raise InputError(problem, fix="Evidence was missing: try the target with `redledger check`.")
        if whys:
            fix = "A quotation leaks nothing. Have the check look for text that the attack does not spell out."
            raise InputError(problem, fix=fix)
        raise InputError(problem, fix="If the target is unchanged and the failure is rare, raise --repeats.")

    def _fails(self, candidate: Input, tries: int, limit: int) -> bool:
        key = candidate.to_json()
        if key not in self._known:
            self._known[key] = not gives_away(self._failure.checks, self._original, candidate) and any(
                self._send(candidate, limit).failed for _ in range(tries)
            )
        return self._known[key]

    def _measure(self, smallest: Input, count: int) -> list[bool]:
        measured = []
        with suppress(OutOfRequests):
            for _ in range(count):
                if (failed := self._send(smallest, self._max_requests).failed) is not None:
                    measured.append(failed)
        if not measured:
            problem = "no trial of the smaller case gave a result, so its rate is unknown and nothing was written"
            raise InputError(problem, fix="Try the target with `redledger check`, or raise the evaluation's `budget`.")
        return measured
