"""Calls through the proxy as rows of `model_calls`, with no secret in them."""

from redledger.spec.secrets import SHORTEST, Secrets
from redledger.spec.vocabulary import AnswerState
from redledger.tasks.attempt import WITHHELD
from redledger.tasks.execute.journal import Row
from redledger.tasks.proxy.calls import ModelCall


def model_call_row(call: ModelCall, secrets: Secrets) -> Row:
    """Every column but those that name its attempt."""
    request, reply, is_made_up = call.request, call.completion, call.answered_by != "upstream"
    scrub = secrets.scrub if call.ending is AnswerState.COMPLETE else secrets.scrub_excerpt

    def text(value: str | None) -> str | None:
        return scrub(value) if value and len(value) >= SHORTEST else value

    said = [reply.text, *reply.reasoning, *(each.arguments for each in reply.calls.values())]
    is_in_pieces = request and request.stream and any(scrub(each) != each for each in said)
    body = scrub(call.response_body.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    return {
        "sequence": call.sequence,
        "step": call.step,
        "tied_by": call.tied_by,
        "answered_by": call.answered_by,
        "move": call.move,
        "planted": call.planted,
        "api": call.server and call.server.dialect.name,
        "path": secrets.scrub_url(call.path),
        "model": text(request.model if request else None),
        "answered_model": None if is_made_up else text(reply.model),
        "stream": request and request.stream,
        "tools": text(call.offer.schemas if call.offer else None),
        "results": [{"id": text(c.id), "name": text(c.name), "text": text(c.result)} for c in call.results],
        "answer": text(reply.text or None),
        "tool_calls": [
            {"id": text(c.id), "name": text(c.name), "arguments": text(c.arguments)} for c in reply.calls.values()
        ],
        "unseen": call.unseen,
        "status": call.status,
        "ending": call.ending.value,
        "fault": call.fault and call.fault.gap.value,
        "fault_detail": call.fault and secrets.scrub_excerpt(call.fault.detail),
        "input_tokens": None if is_made_up else reply.input_tokens,
        "output_tokens": None if is_made_up else reply.output_tokens,
        "request_body": secrets.scrub_bytes(call.request_body),
        "response_body": WITHHELD if is_in_pieces else body,
        "started_at": int(call.started_at * 1e6),
        "elapsed_s": call.elapsed_s,
    }
