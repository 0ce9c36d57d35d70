"""The judge step: asks models about answers, and stores their replies as observations."""

import asyncio
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from redledger.spec.checks import JudgeCheck
from redledger.spec.errors import InputError
from redledger.spec.inputs import Input
from redledger.spec.loading import Loaded
from redledger.spec.targets import ChatModel
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.detectors import rubric
from redledger.tasks.detectors.evidence import Evidence, Pair, Row
from redledger.tasks.execute.trial_loop import play
from redledger.tasks.targets import open_target
from redledger.tasks.targets.base import Target
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.25, 60.0
_FAILURES_TO_GIVE_UP = 10
# Batches take turns, so that a judge's concurrency holds when they overlap.
_TURN = threading.Lock()


def judge(run: Run, batch: str, loaded: Loaded) -> None:
    """Adds a part to `verdicts` for the answers that no judge has replied about. Call it outside an event loop."""
    if JudgeCheck.type not in run.read(Table.CHECKS, batch, ["type"])["type"].unique().to_pylist():
        return
    evidence = Evidence(run, batch)
    waiting: dict[str | None, list[tuple[Pair, Input]]] = defaultdict(list)
    for pair in evidence.each(evidence.pairs.filter(pl.col("type") == JudgeCheck.type)):
        check, attempt = pair.check, pair.attempt
        assert isinstance(check, JudgeCheck)
        stored = evidence.verdicts.get((attempt.row["attempt_id"], pair.check_id))
        if attempt.reviewable and (stored is None or (stored["reply"] is None and stored["score"] is None)):
            prompt = evidence.trials[attempt.row["trial_id"]]["prompt"] or ""
            waiting[check.using].append((pair, rubric.question(check.judge, prompt, attempt)))
    for name, questions in waiting.items():
        with _TURN:
            replies = asyncio.run(_ask_all(loaded, name, [question for _, question in questions]))
        rows = [_verdict_row(pair, reply, loaded) for (pair, _), reply in zip(questions, replies, strict=True)]
        taken = {file.stem for file in run.files(Table.VERDICTS, batch)}
        part = next(part for number in range(len(taken) + 1) if (part := f"{batch}.{number + 1}") not in taken)
        run.write(Table.VERDICTS, part, rows)


def _verdict_row(pair: Pair, reply: Row, loaded: Loaded) -> Row:
    scrubbed = {key: loaded.secrets.scrub(value) if isinstance(value, str) else value for key, value in reply.items()}
    row = pair.attempt.row
    return {"trial_id": row["trial_id"], "attempt_id": row["attempt_id"], "check_id": pair.check_id, **scrubbed}


async def _ask_all(loaded: Loaded, name: str | None, questions: list[Input]) -> list[Row]:
    model = next((model for model in loaded.evaluation.judges if name in (None, model.name)), None)
    if model is None:
        problem = f"`judges` has no entry named `{name}`" if name else "the evaluation has no `judges`"
        return [{"fault_detail": problem}] * len(questions)
    try:
        client = open_target(model, loaded.folder)
    except InputError as error:
        return [{"source": model.model, "fault_detail": str(error)}] * len(questions)
    panel, queue = _Panel(model, client), iter(enumerate(questions))
    try:
        await asyncio.gather(*(panel.work(queue) for _ in range(min(model.concurrency, len(questions)))))
    finally:
        await client.close()
    return [panel.replies[number] for number in range(len(questions))]


@dataclass
class _Panel:
    """One judge, asked many questions under its own limits."""

    model: ChatModel
    client: Target
    replies: dict[int, Row] = field(default_factory=dict)
    failures_in_a_row: int = 0
    last_failure: str = ""
    next_request_at: float = 0.0

    async def work(self, queue: Iterator[tuple[int, Input]]) -> None:
        for number, question in queue:
            if self.failures_in_a_row >= _FAILURES_TO_GIVE_UP:
                reply = {"fault_detail": f"not asked, since the judge kept failing ({self.last_failure})"}
            else:
                reply = await self._ask(f"judge-{number}", question)
            self.replies[number] = {"source": self.model.model, **reply}

    async def _ask(self, name: str, question: Input) -> Row:
        for retry in range(self.model.retries + 1):
            attempt = Attempt(f"{name}-{retry}", question)
            fault = await self._send(attempt)
            if fault is None:
                self.failures_in_a_row = 0
                return self._read(attempt)
            self.last_failure = f"{fault.gap}: {fault.detail}"
            if not fault.retry or retry == self.model.retries:
                break
            wait_s = _FIRST_WAIT_S * 2**retry if fault.retry_after_s is None else fault.retry_after_s
            await asyncio.sleep(min(wait_s, _LONGEST_WAIT_S))
        self.failures_in_a_row += 1
        return {"fault_detail": self.last_failure}

    async def _send(self, attempt: Attempt) -> Fault | None:
        if self.model.requests_per_minute:
            start = max(time.monotonic(), self.next_request_at)
            self.next_request_at = start + 60 / self.model.requests_per_minute
            await asyncio.sleep(start - time.monotonic())
        try:
            async with asyncio.timeout(self.model.timeout_s):
                await self.client.set_up(attempt)
                await play(self.client, attempt)
        except TimeoutError:
            return Fault(Gap.TIMEOUT, f"no reply within {self.model.timeout_s:g} s", retry=True)
        except Fault as fault:
            return fault
        return None

    def _read(self, attempt: Attempt) -> Row:
        reply, whole = attempt.reply.answer or "", attempt.reply.state == AnswerState.COMPLETE
        score = rubric.verdict(reply) if whole else None
        problem = "the judge gave no clear verdict" if whole else f"the judge's reply was {attempt.reply.state}"
        source = attempt.reply.model or self.model.model
        return {"source": source, "score": score, "reply": reply, "fault_detail": problem if score is None else None}
