"""Sending in a run that is published as it goes: no trial leaves before the store knows that it may have.

Another machine that resumes the run has only what was published. Each claimed trial whose whole record is not among
that gets an attempt with the fault `record_lost`. Sending it again can then show a failure, and never a pass.
"""

import asyncio
import json
import secrets
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from redledger.spec.errors import StoreError
from redledger.spec.vocabulary import AnswerState, Gap, Purpose
from redledger.tasks.execute import parts
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Row, replay, writing
from redledger.tasks.execute.recorder import now_us
from redledger.warehouse import claims
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run, sync_folder

_AHEAD_S = 1.5
"""A claim is for about this long's trials. Shorter ones cost more requests, and longer ones lose more with a worker."""
_LOST = "it may have been sent by a worker that vanished before it published what it saw"


class Claims:
    """One target's, in one process."""

    def __init__(self, run: Run, token: str, fewest: int) -> None:
        self.run, self.token, self.size = run, token, fewest
        self._fewest = fewest

    @classmethod
    def of(cls, run: Run, slots: int) -> "Claims | None":
        """None for a run in a local store."""
        holder = claims.holder_path(run)
        return cls(run, holder.read_text(), slots) if holder.exists() else None

    def learn(self, trials: int, took_s: float) -> None:
        self.size = max(self._fewest, min(2 * self.size, int(trials * _AHEAD_S / max(took_s, 1e-3))))


class Leave:
    """To send these jobs in order. Leaving the block withdraws the claims, so the journal must hold all that was sent.

    It then raises StoreError if leave was refused, which lets the attempts in flight end first.
    """

    def __init__(self, target: Claims, batch: str, jobs: Sequence[Job], earlier: Mapping[str, int]) -> None:
        self._target, self._batch, self._jobs, self._earlier = target, batch, jobs, earlier
        self._asked: list[tuple[Path, int]] = []
        self._claimed = self._granted = self._last_size = 0
        self._granted_at = 0.0
        self._refusal = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        for claim, _size in self._asked:
            claim.unlink(missing_ok=True)
            claims.answer_path(claim).unlink(missing_ok=True)
        if self._refusal and not error_type:
            raise StoreError(self._refusal, fix=f"Run again with `--resume {self._target.run.id}`.")

    async def covers(self, index: int) -> bool:
        """Whether the job may be sent. The next claim is made early, so that sending seldom waits."""
        if index < self._granted:
            return True
        if self._asked:
            self._target.learn(self._last_size, time.monotonic() - self._granted_at)
        else:
            self._ask()
        claim, self._last_size = self._asked[-1]
        self._granted_at = time.monotonic()
        while (answer := _answer(claim)) is None:  # noqa: ASYNC110 - it comes from another thread or process
            await asyncio.sleep(claims.POLL_S)
        if answer:
            self._refusal = answer
            return False
        self._granted = self._claimed
        if self._claimed < len(self._jobs):
            self._ask()
        return True

    def _ask(self) -> None:
        run, jobs = self._target.run, self._jobs[self._claimed : self._claimed + self._target.size]
        claim = claims.folder(run) / f"{self._target.token}.{self._batch}.{secrets.token_hex(4)}{claims.CLAIM}"
        with writing(run):  # not synced: it counts only once it is in the bucket
            scratch = claim.with_suffix(".new.tmp")
            scratch.write_text(json.dumps({job.trial_id: self._earlier.get(job.trial_id, 0) for job in jobs}))
            scratch.replace(claim)
        self._asked.append((claim, len(jobs)))
        self._claimed += len(jobs)


def _answer(claim: Path) -> str | None:
    try:
        return claims.answer_path(claim).read_text(encoding="utf-8")
    except FileNotFoundError:
        return None


def record_lost(run: Run) -> None:
    """Turns the claims that another machine left into attempts. It comes before any sending."""
    if not claims.holder_path(run).exists():
        return
    _drop_half_stored(run)
    left = sorted(claims.folder(run).glob(f"*{claims.CLAIM}"))
    by_batch: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for claim in left:
        by_batch[claim.name.split(".")[1]] |= json.loads(claim.read_bytes())
    for batch, claimed in by_batch.items():
        if rows := _lost_attempts(run, batch, claimed):
            sync_folder(run.write(Table.ATTEMPTS, f"{batch}.lost-{secrets.token_hex(4)}", rows).parent)
    for claim in left:
        claim.unlink()


def _drop_half_stored(run: Run) -> None:
    """A part that was published without its attempts is ahead of its journal, from which it is written again."""
    stored = {file.name for file in run.files(Table.ATTEMPTS)}
    for table in (Table.EXCHANGES, Table.EFFECTS, Table.MODEL_CALLS):
        for file in run.files(table):
            batch, _, number = file.stem.partition(".")
            if number.isdigit() and batch != parts.loose_batch(batch) and file.name not in stored:
                file.unlink()


def _lost_attempts(run: Run, batch: str, claimed: Mapping[str, int]) -> list[Row]:
    """An attempt whose effects had not been read may have been torn down since, so only a collected one is whole."""
    rows = run.read(Table.ATTEMPTS, batch, ["trial_id", "attempt", "final"]).to_pylist()
    for path in parts.journals(run, batch):
        entries = [] if parts.is_stored(run, path) else replay(path)
        rows += [entry.row | {"final": entry.row.get("final") and entry.notes.get("collected")} for entry in entries]
    last: dict[str, Row] = {row["trial_id"]: row for row in sorted(rows, key=lambda row: row["attempt"])}
    now, lost = now_us(), []
    for trial in run.read(Table.TRIALS, batch, ["trial_id", "target"]).to_pylist():
        known = last.get(trial["trial_id"], {"attempt": 0})
        if trial["trial_id"] in claimed and not (known["attempt"] > claimed[trial["trial_id"]] and known["final"]):
            lost.append(
                trial
                | {
                    "attempt_id": "a" + secrets.token_hex(12),
                    "purpose": Purpose.TRIAL.value,
                    "attempt": known["attempt"] + 1,
                    "final": False,
                    "started_at": now,
                    "finished_at": now,
                    "delivered": True,
                    "answer_state": AnswerState.FAULTED.value,
                    "fault": Gap.RECORD_LOST.value,
                    "fault_detail": _LOST,
                    "canaries": "{}",
                }
            )
    return lost
