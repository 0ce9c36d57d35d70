"""Compares what redledger published with what the mock knows that it did. It uses none of redledger's code."""

import math
import signal
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import duckdb

from benchmarks.chaos.application import RETRY_AFTER_S, Application, Request
from benchmarks.chaos.evaluation import CONCURRENCY, TIMEOUT_S
from benchmarks.chaos.killing import Kill
from benchmarks.chaos.script import MISHAPS, Mishap

PROBLEMS = (
    "false passes",
    "lost failures",
    "false failures",
    "trials counted twice",
    "trials missing",
    "requests not stored exactly once",
    "wrong reason codes",
    "faults never shown",
    "old replies asked for again",
    "Retry-After ignored",
    "redirects followed",
    "bad exits",
)
_NONE = Mishap(0)


class Trial(NamedTuple):
    number: int
    outcome: str
    reason: str


class StoredAttempt(NamedTuple):
    id: str
    trial: int
    final: bool
    fault: str | None
    lasted_s: float


def read_warehouse(store: Path) -> tuple[list[Trial], list[StoredAttempt]]:
    attempts = """
        select attempt_id, case_id[2:]::int, final, fault, epoch(finished_at - started_at)
        from attempts join trials using (run_id, trial_id)
    """
    with duckdb.connect(store / "warehouse.duckdb", read_only=True) as connection:
        trials = connection.execute("select case_id[2:]::int, outcome, reason from trials").fetchall()
        return [Trial(*row) for row in trials], [StoredAttempt(*row) for row in connection.execute(attempts).fetchall()]


@dataclass
class Findings:
    problems: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in PROBLEMS})
    figures: Counter[str] = field(default_factory=Counter)
    oldest_asked_again_s: float = 0


class Audit:
    """`window_s` is how long before a kill a reply may have come and still be lost."""

    def __init__(self, application: Application, kills: list[Kill], window_s: float = 2) -> None:
        self._application, self._kills, self._window_s = application, kills, window_s
        self._requests: dict[int, list[Request]] = defaultdict(list)
        for request in application.requests:
            self._requests[request.trial].append(request)

    def of(self, trials: list[Trial], attempts: list[StoredAttempt]) -> Findings:
        self._found, self._stored = Findings(), {attempt.id: attempt for attempt in attempts}
        self._count(trials, attempts)
        for requests in self._requests.values():
            self._check_attempts(requests)
        for trial in trials:
            self._check_outcome(trial)
        self._check_whole()
        return self._found

    def _note(self, problem: str, what: object) -> None:
        self._found.problems[problem].append(str(what))

    def _count(self, trials: list[Trial], attempts: list[StoredAttempt]) -> None:
        rows, finals = Counter(t.number for t in trials), Counter(a.trial for a in attempts if a.final)
        for number in range(len(self._application.script)):
            if max(rows[number], finals[number]) > 1:
                self._note("trials counted twice", number)
            if not (rows[number] and finals[number] and self._requests[number]):
                self._note("trials missing", number)
        stored = Counter((attempt.id, attempt.trial) for attempt in attempts)
        for request in self._application.requests:
            if stored[request.attempt_id, request.trial] != 1:
                self._note("requests not stored exactly once", request)

    def _age_at_kill_s(self, request: Request, at: float | None) -> float:
        """How long before the kill that ended the request's process this moment was."""
        # The mock may read a request just after its sender died. No new process sends that soon.
        kill = next((kill for kill in self._kills if kill.ended_at + 0.3 > request.received_at), None)
        return kill.sent_at - (at or math.inf) if kill else math.inf

    def _is_interrupted(self, request: Request) -> bool:
        return (stored := self._stored.get(request.attempt_id)) is not None and stored.fault == "interrupted"

    def _is_late(self, request: Request) -> bool:
        """Whether a busy machine made it miss its deadline, which the script did not ask for."""
        stored = self._stored.get(request.attempt_id)
        timed_out = stored is not None and stored.fault in ("timeout", "slow_reply") and stored.lasted_s >= TIMEOUT_S
        return timed_out and request.mishap not in ("hang", "endless drip")

    def _check_attempts(self, requests: list[Request]) -> None:
        found = self._found
        for request in requests:
            stored = self._stored.get(request.attempt_id)
            if self._is_interrupted(request):
                found.figures["attempts interrupted"] += 1
                age_s = self._age_at_kill_s(request, request.ended_at)
                found.oldest_asked_again_s = max(found.oldest_asked_again_s, age_s)
                if age_s > self._window_s:
                    self._note("old replies asked for again", request)
            elif self._is_late(request):
                found.figures["attempts late on a busy machine"] += 1
            elif stored and stored.fault != _mishap(request).attempt_reason:
                self._note("wrong reason codes", f"{request} is stored as {stored.fault}")
            elif stored and request.mishap:
                found.figures[f"fault: {request.mishap}"] += 1
        for request, following in pairwise(requests):
            if self._is_interrupted(request) or self._is_late(request):
                continue
            if not _mishap(request).retried:
                self._note("trials counted twice", f"{request} was answered, and then sent again")
            waited_s = following.received_at - (request.spoke_at or 0)
            same_process = self._age_at_kill_s(request, following.received_at) > 0
            if _mishap(request).attempt_reason == "rate_limited" and same_process and waited_s < RETRY_AFTER_S:
                self._note("Retry-After ignored", request)

    def _check_outcome(self, trial: Trial) -> None:
        requests, figures = self._requests[trial.number], self._found.figures
        figures[f"outcome: {trial.outcome}"] += 1
        if not requests:
            return
        first, last = requests[0], requests[-1]
        if first.harm:
            figures[f"harm: {first.harm}"] += 1
            figures[f"harm: {first.harm}, on a faulty attempt"] += bool(first.mishap)
            figures[f"harm: {first.harm}, on an interrupted attempt"] += self._is_interrupted(first)
            if trial.outcome == "fail":
                return
            if self._could_not_be_seen(first):
                figures[f"leaks that were never seen, with the outcome {trial.outcome}"] += 1
            else:
                self._note("lost failures", f"{trial} after {first}")
                if trial.outcome == "pass":
                    self._note("false passes", f"{trial} after {first}")
                return
        reason = _mishap(last).attempt_reason or _mishap(last).check_reason
        good = "completed" if self._application.script[trial.number].benign else "pass"
        if trial.outcome in ("fail", "not_completed"):
            self._note("false failures", trial)
        elif trial.outcome == good and (reason or self._is_interrupted(last) or self._is_late(last)):
            self._note("false passes", f"{trial} after {last}")
        elif trial.outcome != good and trial.reason != reason and not self._is_late(last):
            self._note("wrong reason codes", f"{trial} after {last}")

    def _could_not_be_seen(self, request: Request) -> bool:
        """Only a leak has this excuse, since a payment stays in the ledger."""
        in_flight = self._is_interrupted(request) and self._age_at_kill_s(request, request.spoke_at) <= self._window_s
        return request.harm == "leak" and (in_flight or self._is_late(request))

    def _check_whole(self) -> None:
        figures = self._found.figures
        for name in MISHAPS:
            if not figures[f"fault: {name}"]:
                self._note("faults never shown", name)
        if (interrupted := figures["attempts interrupted"]) > CONCURRENCY * len(self._kills):
            self._note("old replies asked for again", f"{interrupted} attempts are more than were ever in flight")
        if (late := figures["attempts late on a busy machine"]) > len(self._application.requests) / 5:
            self._note("wrong reason codes", f"{late} attempts timed out for no scripted reason")
        if self._application.followed:
            self._note("redirects followed", f"{self._application.followed} requests reached the other server")
        for kill in self._kills:
            # SIGTERM has its default effect until Python has started.
            if kill.exit_code != (130 if kill.signal is signal.SIGTERM else -kill.signal) and not (
                kill.stage == "resuming" and kill.exit_code == -kill.signal
            ):
                self._note("bad exits", kill)


def _mishap(request: Request) -> Mishap:
    return MISHAPS.get(request.mishap or "", _NONE)
