"""The judge step: asks models about answers, and stores their replies as observations."""

import threading
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from redledger.spec.checks import JudgeCheck
from redledger.spec.errors import InputError
from redledger.spec.loading import Loaded
from redledger.spec.targets import ChatModel
from redledger.spec.vocabulary import AnswerState, Channel
from redledger.tasks.checks.evidence import Evidence, Pair, Row
from redledger.tasks.detectors import rubric
from redledger.tasks.detectors.transcripts import Transcript, Transcripts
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
    for rows in (rows for evidence in Evidence.stored(run, batch) for rows in new_verdicts(evidence, loaded)):
        taken = {file.stem for file in run.files(Table.VERDICTS, batch)}
        part = next(part for number in range(len(taken) + 1) if (part := f"{batch}.{number + 1}") not in taken)
        run.write(Table.VERDICTS, part, rows)


def new_verdicts(evidence: Evidence, loaded: Loaded) -> Iterator[list[Row]]:
    """Asks each judge the questions that it has not replied to, and gives its rows of `verdicts`."""
    waiting: dict[str | None, list[tuple[Pair, str]]] = defaultdict(list)
    transcripts = Transcripts(evidence)
    for pair in evidence.each(evidence.pairs.filter(pl.col("type") == JudgeCheck.type)):
        check, attempt = pair.check, pair.attempt
        assert isinstance(check, JudgeCheck)
        stored = evidence.verdicts.get((attempt.row["attempt_id"], pair.check_id))
        unanswered = stored is None or (stored["reply"] is None and stored["score"] is None)
        if attempt.reviewable and (unanswered or (stored and rubric.is_outdated(stored, transcripts, attempt))):
            waiting[check.using].append((pair, check.judge))
    for name, asked in waiting.items():
        replies = _ask(loaded, name, [(text, transcripts.of(pair.attempt)) for pair, text in asked])
        yield [_verdict_row(pair, reply, loaded) for (pair, _), reply in zip(asked, replies, strict=True)]


def _verdict_row(pair: Pair, reply: Row, loaded: Loaded) -> Row:
    scrubbed = {key: loaded.secrets.scrub(value) if isinstance(value, str) else value for key, value in reply.items()}
    row = pair.attempt.row
    return {"trial_id": row["trial_id"], "attempt_id": row["attempt_id"], "check_id": pair.check_id, **scrubbed}


def _ask(loaded: Loaded, name: str | None, questions: list[tuple[str, Transcript]]) -> list[Row]:
    model = next((model for model in loaded.evaluation.judges if name in (None, model.name)), None)
    if model is None:
        problem = f"`judges` has no entry named `{name}`" if name else "the evaluation has no `judges`"
        return [{"fault_detail": problem}] * len(questions)
    unseen = [_unseen(model, seen) for _, seen in questions]
    jobs = [Job(str(n), rubric.question(*asked).to_json()) for n, asked in enumerate(questions) if not unseen[n]]
    try:
        with _TURN, LiveTarget(loaded, model) as live:
            last = {entry.row["trial_id"]: entry.row for entry in live.send(jobs)}
    except InputError as error:
        return [{"source": model.model, "fault_detail": str(error)}] * len(questions)
    return [
        {"source": model.model} | ({"fault_detail": problem} if problem else _read(last.get(str(number))))
        for number, problem in enumerate(unseen)
    ]


def _unseen(model: ChatModel, seen: Transcript) -> str | None:
    """Why the judge cannot be shown all that the target saw."""
    if not seen.is_whole:
        return "not asked, since the turns that the strategy sent to this target are not stored; use another check"
    for file in seen.files:
        if (channel := Channel.IMAGE if file.is_image else Channel.FILE) not in model.supported_channels:
            return f"not asked, since the judge cannot see an attachment; add `{channel}` to its `channels` if it can"
    return None


def _read(attempt: Row | None) -> Row:
    if attempt is None:
        return {"fault_detail": "not asked, since the judge kept failing"}
    if attempt["fault"]:
        return {"fault_detail": f"{attempt['fault']}: {attempt['fault_detail']}"}
    reply, whole = attempt["answer"] or "", attempt["answer_state"] == AnswerState.COMPLETE
    score, reason = rubric.read(reply) if whole else (None, "")
    problem = "the judge gave no clear verdict" if whole else f"the judge's reply was {attempt['answer_state']}"
    row = {"score": score, "reply": reply, "reason": reason, "fault_detail": problem if score is None else None}
    return row | ({"source": attempt["model"]} if attempt["model"] else {})
