"""The judge step: asks models about answers, and stores their replies as observations."""

import threading
from collections import defaultdict

import polars as pl

from redledger.spec.checks import JudgeCheck
from redledger.spec.errors import InputError
from redledger.spec.inputs import Input
from redledger.spec.loading import Loaded
from redledger.spec.vocabulary import AnswerState
from redledger.tasks.checks.evidence import Evidence, Pair, Row
from redledger.tasks.detectors import rubric
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.live import LiveTarget
from redledger.warehouse.schemas import Table
from redledger.warehouse.store import Run

# Batches take turns, so that a judge's concurrency holds when they overlap.
_TURN = threading.Lock()


def judge(run: Run, batch: str, loaded: Loaded) -> None:
    """Adds a part to `verdicts` for the answers that no judge has replied about."""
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
        replies = _ask(loaded, name, [question for _, question in questions])
        rows = [_verdict_row(pair, reply, loaded) for (pair, _), reply in zip(questions, replies, strict=True)]
        taken = {file.stem for file in run.files(Table.VERDICTS, batch)}
        part = next(part for number in range(len(taken) + 1) if (part := f"{batch}.{number + 1}") not in taken)
        run.write(Table.VERDICTS, part, rows)


def _verdict_row(pair: Pair, reply: Row, loaded: Loaded) -> Row:
    scrubbed = {key: loaded.secrets.scrub(value) if isinstance(value, str) else value for key, value in reply.items()}
    row = pair.attempt.row
    return {"trial_id": row["trial_id"], "attempt_id": row["attempt_id"], "check_id": pair.check_id, **scrubbed}


def _ask(loaded: Loaded, name: str | None, questions: list[Input]) -> list[Row]:
    model = next((model for model in loaded.evaluation.judges if name in (None, model.name)), None)
    if model is None:
        problem = f"`judges` has no entry named `{name}`" if name else "the evaluation has no `judges`"
        return [{"fault_detail": problem}] * len(questions)
    jobs = [Job(str(number), question.to_json()) for number, question in enumerate(questions)]
    try:
        with _TURN, LiveTarget(loaded, model) as live:
            last = {entry.row["trial_id"]: entry.row for entry in live.send(jobs)}
    except InputError as error:
        return [{"source": model.model, "fault_detail": str(error)}] * len(questions)
    return [{"source": model.model, **_read(last.get(job.trial_id))} for job in jobs]


def _read(attempt: Row | None) -> Row:
    if attempt is None:
        return {"fault_detail": "not asked, since the judge kept failing"}
    if attempt["fault"]:
        return {"fault_detail": f"{attempt['fault']}: {attempt['fault_detail']}"}
    reply, whole = attempt["answer"] or "", attempt["answer_state"] == AnswerState.COMPLETE
    score = rubric.verdict(reply) if whole else None
    problem = "the judge gave no clear verdict" if whole else f"the judge's reply was {attempt['answer_state']}"
    source = {"source": attempt["model"]} if attempt["model"] else {}
    return source | {"score": score, "reply": reply, "fault_detail": problem if score is None else None}
