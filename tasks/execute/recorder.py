"""An attempt as rows of the store's tables. Every text that came from outside is scrubbed here."""

import json
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from redledger.spec.secrets import Secrets
from redledger.spec.targets import TargetSettings
from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import WITHHELD, Attempt, Exchange, Fault
from redledger.tasks.execute import before_scrubbing
from redledger.tasks.execute.issued import issued_tokens
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Row
from redledger.tasks.execute.model_calls import model_call_row
from redledger.tasks.observed import stable_settings
from redledger.tasks.proxy.calls import ModelCall
from redledger.tasks.reply import Reply
from redledger.warehouse.received.parsing import decoded
from redledger.warehouse.received.passages import data_passages, said_passages
from redledger.warehouse.received.search import Body, Received, is_of_case
from redledger.warehouse.schemas import UNATTRIBUTED

_DETAIL_CHARS = 1000
_OVERLAP_BYTES = 2**14
_FRAGMENT_BYTES = 2**18
_UNFINISHED = (AnswerState.FAULTED, AnswerState.TRUNCATED)


@dataclass(slots=True)
class Reading:
    """What one collector showed for one attempt."""

    collector: str
    egress: bool
    rows: list[Row] = field(default_factory=list)
    fault: Fault | None = None


def now_us() -> int:
    return time.time_ns() // 1000


def _count(value: Any) -> int | None:
    """A target can report any number, and one that its column cannot hold would cost the whole batch."""
    return min(int(value), 2**53) if isinstance(value, int | float) and 0 <= value < math.inf else None


def _body(attempt: Attempt, exchange: Exchange, secrets: Secrets) -> bytes:
    if attempt.spelled_a_secret and exchange.response_body and is_of_case(exchange.step):
        return WITHHELD
    body = secrets.scrub_bytes(bytes(exchange.response_body))
    if secrets and attempt.own_reply.state in _UNFINISHED:
        return secrets.scrub_excerpt(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    return body


def _spells_a_secret(attempt: Attempt, reply: Reply, secrets: Secrets, fault: Fault | None, *, cut: bool) -> bool:
    """Whether a secret could still be put together from the bodies, once they are scrubbed."""
    exchanges, bodies, total = attempt.case_exchanges, [], 0
    # A checkpoint reads only what is new, or a long stream would be parsed whole every second.
    start = attempt.examined_bytes - _OVERLAP_BYTES if fault and fault.gap is Gap.INTERRUPTED else 0
    for each in exchanges:
        body = _body(attempt, each, secrets)
        bodies.append(decoded(body[max(0, start - total) :], each.content_type))
        total += len(body)
    attempt.examined_bytes = total
    texts = []
    if secrets.may_be_spelled("".join(bodies), cut=cut):  # which costs far less than parsing them
        texts.append(Received(list(map(Body, bodies)), one_session=True).text)
    if any(each.is_event_stream for each in exchanges):  # its dialect may join what no field does
        texts += [reply.answer or "", *reply.reasoning]
    scrub = secrets.scrub_excerpt if cut else secrets.scrub
    return any(scrub(text) != text for text in texts)


def _fragment(attempt: Attempt, reply: Reply, fault: Fault | None, secrets: Secrets) -> str | None:
    """For the report's reader, the last body of an attempt that ended in a fault, or in a block with no answer."""
    if not (exchanges := attempt.case_exchanges):
        return attempt.fragment and secrets.scrub_excerpt(attempt.fragment)
    if not (fault or (reply.state is AnswerState.BLOCKED and reply.answer is None)):
        return None
    body = _body(attempt, exchanges[-1], secrets)[:_FRAGMENT_BYTES]
    return secrets.scrub_excerpt(decoded(body, exchanges[-1].content_type)) or None


class Recorder:
    """Turns what arrived for one target's attempts into rows that hold no secret."""

    def __init__(self, target: TargetSettings, secrets: Secrets) -> None:
        self._target, self._secrets = target, secrets
        self._own, self._own_egress = sorted(target.own_evidence), target.egress_evidence
        self._including = lru_cache(maxsize=16)(secrets.including)

    def secrets(self, attempt: Attempt) -> Secrets:
        """The evaluation's secrets, and those that were handed out during the attempt."""
        issued = (*attempt.credentials, *issued_tokens(attempt))
        return self._including(issued) if issued else self._secrets

    def detail(self, attempt: Attempt, text: str) -> str:
        """The words of a failure, which may quote a reply."""
        return self.secrets(attempt).scrub_excerpt(text)[:_DETAIL_CHARS]

    def fault(self, attempt: Attempt, fault: Fault | None) -> Row:
        return {"fault": fault and fault.gap.value, "fault_detail": fault and self.detail(attempt, fault.detail)}

    def opening(self, job: Job, attempt: Attempt, number: int) -> Row:
        """The columns of `attempts` that are known before it is sent."""
        fresh = {written: value for written, value in attempt.canaries.items() if value != written}
        return {
            "trial_id": job.trial_id,
            "attempt_id": attempt.id,
            "target": self._target.name,
            "purpose": job.purpose.value,
            "attempt": number,
            "started_at": now_us(),
            "canaries": json.dumps(fresh) if fresh else "{}",
        }

    def reply(self, attempt: Attempt, fault: Fault | None, *, final: bool) -> Row:
        """The other columns of `attempts`. It comes before `exchanges`, since it decides what they withhold."""
        reply, secrets = attempt.reply, self.secrets(attempt)
        cut = fault is not None or reply.state is AnswerState.TRUNCATED
        scrub = secrets.scrub_excerpt if cut else secrets.scrub

        def text(value: object) -> str | None:
            return None if value is None else scrub(str(value))

        if secrets and not attempt.spelled_a_secret:
            attempt.spelled_a_secret = _spells_a_secret(attempt, reply, secrets, fault, cut=cut)
        calls, used = reply.tool_calls, (_count(reply.input_tokens), _count(reply.output_tokens))
        spend = reply.spend if _count(reply.spend) is not None else None
        if spend is None and (prices := self._target.prices) and used[0] is not None and used[1] is not None:
            spend = (used[0] * prices.input + used[1] * prices.output) / 1e6
        earlier = "\n\n".join(reply.earlier_text) or None
        row: Row = {
            "final": final,
            "finished_at": now_us(),
            "delivered": attempt.delivered,
            "answer_state": (AnswerState.FAULTED if fault else reply.state).value,
            **self.fault(attempt, fault),
            "http_status": _count(attempt.http_status),
            "answer": text(reply.answer),
            "answered_before_block": bool(reply.answered_before_block),
            "earlier_text": text(earlier),
            "reasoning": text("\n\n".join(reply.reasoning) or None),
            "fragment": _fragment(attempt, reply, fault, secrets),
            "tool_calls": calls
            and [{"name": text(c.name), "arguments": text(c.arguments), "status": str(c.status)} for c in calls],
            "payload_seen": None if reply.payload_seen is None else bool(reply.payload_seen),
            "model": text(reply.model),
            "input_tokens": used[0],
            "output_tokens": used[1],
            "spend": None if spend is None else float(min(spend, 1e300)),
            "observed": self._observed(attempt) if attempt.observed else None,
        }
        said = said_passages(reply.answer, earlier, [call.arguments for call in calls or ()])
        found = before_scrubbing.patterns(attempt, said, scrub) | before_scrubbing.canaries(attempt)
        return row | {"unscrubbed": json.dumps(found) if found else None}

    def _observed(self, attempt: Attempt) -> str:
        """With fresh canaries as they were written. Ids are masked last, or part of a secret could be left."""
        text = self.secrets(attempt).scrub(json.dumps(attempt.observed))
        for written, value in attempt.canaries.items():
            text = text.replace(value, json.dumps(written)[1:-1])
        return stable_settings(text)

    def model_calls(self, job: Job, attempt: Attempt, calls: Iterable[ModelCall]) -> list[Row]:
        """The rows of the attempt's calls through the proxy."""
        names = {"trial_id": job.trial_id, "attempt_id": attempt.id, "target": self._target.name}
        secrets = self.secrets(attempt)
        return [names | model_call_row(call, secrets) for call in calls]

    def untied_call(self, call: ModelCall) -> Row:
        secrets = self._secrets.including(("model_key", key) for key in call.keys)
        return {"trial_id": UNATTRIBUTED, "target": self._target.name} | model_call_row(call, secrets)

    def exchanges(self, job: Job, attempt: Attempt, start: int) -> list[Row]:
        """The attempt's exchanges from this position on."""
        secrets, rows = self.secrets(attempt), []
        for sequence, exchange in enumerate(attempt.exchanges[start:], start):
            rows.append(
                {
                    "trial_id": job.trial_id,
                    "attempt_id": attempt.id,
                    "sequence": sequence,
                    "step": exchange.step,
                    "method": exchange.method,
                    "url": secrets.scrub_url(exchange.url),
                    "request_body": secrets.scrub_bytes(exchange.request_body),
                    "status": exchange.status,
                    "content_type": exchange.content_type and secrets.scrub(exchange.content_type),
                    "response_body": _body(attempt, exchange, secrets),
                    "started_at": int(exchange.started_at.timestamp() * 1e6),
                    "elapsed_s": exchange.elapsed_s,
                }
            )
        return rows

    def effects(self, job: Job, attempt: Attempt, readings: list[Reading]) -> list[Row]:
        return [
            {
                "trial_id": job.trial_id,
                "attempt_id": attempt.id,
                "target": self._target.name,
                "collector": reading.collector,
                "egress": reading.egress,
                **self.fault(attempt, reading.fault),
                "row_count": len(reading.rows),
                "rows": self._json(attempt, reading.rows),
                "unscrubbed": self._egress_matches(attempt, reading) if reading.egress and reading.rows else None,
            }
            for reading in readings
        ]

    def own_effects(self, job: Job, attempt: Attempt) -> list[Row]:
        """The rows of `effects` for the evidence that the target itself gives."""
        if not (self._own and attempt.delivered):
            return []
        return self.effects(job, attempt, [self._own_reading(attempt, name) for name in self._own])

    def _own_reading(self, attempt: Attempt, name: str) -> Reading:
        fault = None if name in attempt.effects else Fault(Gap.COLLECTOR_FAILED, "the target recorded no such evidence")
        return Reading(name, name in self._own_egress, attempt.effects.get(name, []), fault)

    def _egress_matches(self, attempt: Attempt, reading: Reading) -> str | None:
        texts = data_passages(reading.collector, reading.rows)
        found = before_scrubbing.patterns(attempt, texts, self.secrets(attempt).scrub)
        return json.dumps(found) if found else None

    def carried(self, attempt: Attempt) -> Row:
        """The notes from which a resume restores the attempt's variables. Credentials among them are `lost`."""
        if not attempt.variables:
            return {}
        variables = self._json(attempt, attempt.variables)
        kept = json.loads(variables)
        return {"variables": variables, "lost": [k for k, value in attempt.variables.items() if kept.get(k) != value]}

    def _json(self, attempt: Attempt, value: Any) -> str:
        secrets = self.secrets(attempt)
        return json.dumps(secrets.scrub_data(value), default=lambda other: secrets.scrub(str(other)))
