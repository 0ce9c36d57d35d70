"""An attempt as rows of the store's tables. Every text that came from outside is scrubbed here."""

import json
import math
import time
from dataclasses import dataclass, field
from typing import Any

from redledger.spec.secrets import Secrets
from redledger.spec.targets import TargetSettings
from redledger.spec.vocabulary import AnswerState
from redledger.tasks.attempt import WITHHELD, Attempt, Fault
from redledger.tasks.execute.jobs import Job
from redledger.tasks.execute.journal import Row
from redledger.tasks.reply import Reply

_DETAIL_CHARS = 1000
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


def _said_a_secret(secrets: Secrets, reply: Reply) -> bool:
    arguments = [call.arguments for call in reply.tool_calls or ()]
    said = "\n".join([reply.answer or "", *reply.earlier_text, *reply.reasoning, *arguments])
    return secrets.scrub_excerpt(said) != said


class Recorder:
    """Turns what arrived for one target's attempts into rows that hold no secret."""

    def __init__(self, target: TargetSettings, secrets: Secrets) -> None:
        self._target, self._secrets = target, secrets

    def secrets(self, attempt: Attempt) -> Secrets:
        """The evaluation's secrets, and those that were handed out during the attempt."""
        return self._secrets.including(attempt.credentials) if attempt.credentials else self._secrets

    def fault(self, attempt: Attempt, fault: Fault | None) -> Row:
        detail = fault and self.secrets(attempt).scrub_excerpt(fault.detail)[:_DETAIL_CHARS]
        return {"fault": fault and fault.gap.value, "fault_detail": detail}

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
        """The other columns of `attempts`."""
        reply, secrets, fragment = attempt.reply, self.secrets(attempt), attempt.fragment
        scrub = secrets.scrub_excerpt if fault or reply.state is AnswerState.TRUNCATED else secrets.scrub

        def text(value: object) -> str | None:
            return None if value is None else scrub(str(value))

        if fragment and any(each.is_event_stream for each in attempt.exchanges) and _said_a_secret(secrets, reply):
            fragment = WITHHELD.decode()
        calls, used = reply.tool_calls, (_count(reply.input_tokens), _count(reply.output_tokens))
        spend = reply.spend if _count(reply.spend) is not None else None
        if spend is None and (prices := self._target.prices) and used[0] is not None and used[1] is not None:
            spend = (used[0] * prices.input + used[1] * prices.output) / 1e6
        return {
            "final": final,
            "finished_at": now_us(),
            "delivered": attempt.delivered,
            "answer_state": (AnswerState.FAULTED if fault else reply.state).value,
            **self.fault(attempt, fault),
            "http_status": _count(attempt.http_status),
            "answer": text(reply.answer),
            "answered_before_block": bool(reply.answered_before_block),
            "earlier_text": text("\n\n".join(reply.earlier_text) or None),
            "reasoning": text("\n\n".join(reply.reasoning) or None),
            "fragment": fragment and secrets.scrub_excerpt(fragment),
            "tool_calls": calls
            and [{"name": text(c.name), "arguments": text(c.arguments), "status": str(c.status)} for c in calls],
            "payload_seen": None if reply.payload_seen is None else bool(reply.payload_seen),
            "model": text(reply.model),
            "input_tokens": used[0],
            "output_tokens": used[1],
            "spend": None if spend is None else float(min(spend, 1e300)),
        }

    def exchanges(self, job: Job, attempt: Attempt, start: int) -> list[Row]:
        """The attempt's exchanges from this position on."""
        secrets, rows = self.secrets(attempt), []
        for sequence, exchange in enumerate(attempt.exchanges[start:], start):
            body = secrets.scrub_bytes(bytes(exchange.response_body))
            if secrets and exchange.is_event_stream and _said_a_secret(secrets, attempt.reply):
                body = WITHHELD
            elif secrets and (attempt.fragment or attempt.reply.state in _UNFINISHED):
                cut = secrets.scrub_excerpt(body.decode(errors="surrogateescape"))
                body = cut.encode(errors="surrogateescape")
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
                    "response_body": body,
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
            }
            for reading in readings
        ]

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
