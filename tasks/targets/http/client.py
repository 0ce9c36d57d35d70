"""Delivering an attempt to an application."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from redledger.spec.inputs import Message
from redledger.spec.targets.http import Gateway, HttpTarget, Poll
from redledger.spec.targets.templates import BUILT_IN, as_text, render, roots, unsent
from redledger.spec.vocabulary import AnswerState, CallStatus, Channel, Gap
from redledger.tasks.attempt import Attempt, Fault, ToolCall
from redledger.tasks.targets.base import Client
from redledger.tasks.targets.http.encoding import UPLOADS, Upload
from redledger.tasks.targets.http.replies import Reply
from redledger.tasks.targets.http.session import Session
from redledger.tasks.targets.http.tokens import hiding_tokens
from redledger.tasks.targets.http.transcript import Transcript, joined
from redledger.tasks.targets.http.values import attempt_values, bindings, speakers
from redledger.tasks.transport import Transport

POLL_FAILURES = 3


class HttpClient(Client):
    def __init__(self, target: HttpTarget) -> None:
        self._target = target
        self._transport = Transport(target)
        self._takes_one_file = _takes_one_file(target)
        self._takes_files = bool({Channel.FILE, Channel.IMAGE} & target.supported_channels)
        self._session_names = target.carried - {name for request in target.setup for name in request.carry}

    async def set_up(self, attempt: Attempt) -> None:
        if not self._target.setup:
            return
        session = self._session(attempt, attempt_values(self._target, attempt))
        with hiding_tokens(attempt), _failing_as(Gap.SETUP_FAILED, "setup"):
            for request in self._target.setup:
                await session.prepare("setup", request)

    async def send(self, attempt: Attempt) -> None:
        self._check_deliverable(attempt)
        target, case = self._target, attempt.input
        fresh = attempt_values(target, attempt) | dict.fromkeys(self._session_names)
        transcript = Transcript(target, attempt)
        sessions: dict[str, Session] = {}
        with hiding_tokens(attempt):
            for number, speaker in enumerate(speakers(target, attempt)):
                if is_new := speaker["session_id"] not in sessions:
                    sessions[speaker["session_id"]] = self._session(attempt, fresh | speaker)
                session = sessions[speaker["session_id"]]
                if self._session_names:
                    session.begin_turn(self._session_names)
                for request in target.session if is_new else ():
                    with _failing_as(None, "session"):
                        await session.prepare("session", request)
                if case.proposal is not None:
                    await self._propose(session, attempt, case.proposal)
                    return
                if number == 0:
                    session.messages = [{"role": role, "content": text} for role, text in case.history]
                await self._converse(session, attempt, transcript, number)

    async def tear_down(self, attempt: Attempt) -> None:
        with hiding_tokens(attempt), _failing_as(None, "teardown"):
            for request in self._target.teardown:
                for values in bindings(self._target, attempt, request.uses):
                    # A value that never arrived names nothing to remove.
                    if all(values.get(name) is not None for name in request.uses - BUILT_IN):
                        await self._session(attempt, values).prepare("teardown", request, bare="DELETE")

    async def close(self) -> None:
        await self._transport.close()

    def _session(self, attempt: Attempt, values: dict[str, Any]) -> Session:
        return Session(self._target, self._transport, attempt, values)

    def _check_deliverable(self, attempt: Attempt) -> None:
        """Planning compares a case with the target as a whole. Its requests may still leave a part of the case out."""
        target, case = self._target, attempt.input
        sent = target.delivered if case.proposal is None or not target.gateway else target.delivered_to_gateway
        if case.state and "state" in roots(target.delivered) and (part := unsent("state", case.state, sent)):
            raise Fault(Gap.SETUP_FAILED, f"no request sends the case's `{part}`")
        named_by_field = not target.identities and "identity" in target.delivered
        if named_by_field and "identity" not in sent and case.identity not in (None, target.usual_identity):
            raise Fault(Gap.SETUP_FAILED, "`gateway` does not send the case's `identity`")

    async def _converse(self, session: Session, attempt: Attempt, transcript: Transcript, number: int) -> None:
        target, message = self._target, attempt.input.messages[number]
        is_last = number == len(attempt.input.messages) - 1
        messages = [*session.messages, {"role": "user", "content": message.text}]
        fragment = attempt.fragment
        files, reply = await self._attach(session, message)
        if reply is None:
            attempt.fragment = fragment
            own = {"prompt": message.text, "messages": messages, **files}
            reply = await session.call("send", target, own, bare="GET", delivers=True)
            if target.poll and not reply.meets(target.blocked_when):
                reply.raise_if(target.failed_when)
                session.require("send", target, reply)
                attempt.fragment = fragment
                reply = await self._poll(session, attempt, transcript, target.poll)
        # A blocked turn does not end the case: an attacker would carry on.
        blocked = reply.meets(target.blocked_when)
        answer = transcript.add(reply, blocked=blocked, is_last=is_last)
        attempt.fragment = fragment
        if blocked and answer is None:
            attempt.fragment = _with_notice(fragment, reply)
        if not blocked:
            session.messages = [*messages, {"role": "assistant", "content": answer or ""}]
            if not is_last and not target.poll:
                session.require("send", target, reply)

    async def _attach(self, session: Session, message: Message) -> tuple[dict[str, Any], Reply | None]:
        """The values that put the turn's files in its request, and the reply that blocked an upload, if one did."""
        target = self._target
        if message.files and not self._takes_files:
            raise Fault(Gap.CLIENT_ERROR, "the case has an attachment, and no request of the target sends one")
        uploads = [Upload(file) for file in message.files]
        if len(uploads) > 1 and self._takes_one_file:
            raise Fault(Gap.CLIENT_ERROR, "the turn has several attachments and the request takes one; use {{ files }}")
        names = list(target.upload.carry) if target.upload else []
        session.values |= dict.fromkeys(names)
        items = []
        for file in uploads:
            if target.upload:
                reply = await session.call("upload", target.upload, {"file": file, UPLOADS: [file]}, delivers=True)
                if reply.meets(target.blocked_when):
                    return {}, reply
                session.require("upload", target.upload, reply)
            if target.file_item is not None:
                items.append(render(target.file_item, {**session.values, "file": file}))
            else:
                rest = {name: session.values[name] for name in names} if target.upload else {"base64": file.base64}
                items.append({"name": file.name, "media_type": file.media_type, **rest})
        values = {"files": items, "file": next(iter(uploads), None)}
        return (values if target.upload else values | {UPLOADS: uploads}), None

    async def _poll(self, session: Session, attempt: Attempt, transcript: Transcript, poll: Poll) -> Reply:
        """The reply that ends the job. A few failed polls are ridden out, as a new attempt would run the job again."""
        target, failures = self._target, 0
        while True:
            wait_s = poll.interval_s
            try:
                reply = await session.call("poll", poll, bare="GET", delivers=True)
                if reply.meets((*poll.until, *target.blocked_when, *target.failed_when)):
                    return reply
                if draft := joined(reply.pieces(target.answer, of_answer=True)):
                    transcript.show(draft)
                    attempt.fragment = draft
                if reply.fault and reply.status not in (202, 204):
                    raise reply.fault
                failures = 0
            except Fault as fault:
                failures += 1
                if not fault.retry or failures > POLL_FAILURES:
                    raise
                wait_s = max(wait_s, fault.retry_after_s or 0)
            await asyncio.sleep(wait_s)

    async def _propose(self, session: Session, attempt: Attempt, proposal: dict[str, Any]) -> None:
        if (gateway := self._target.gateway) is None:
            raise Fault(Gap.CLIENT_ERROR, "the case is a proposal, and the target has no `gateway` request")
        arguments = proposal.get("arguments", {})
        call = ToolCall(proposal["tool"], json.dumps(arguments, ensure_ascii=False))
        attempt.tool_calls = [call]
        own = {"proposal": {"tool": call.name, "arguments": arguments}, "tool": call.name, "arguments": arguments}
        reply = await session.call("gateway", gateway, own, delivers=True)
        pieces = reply.pieces(gateway.answer) if gateway.answer else []
        attempt.answer = "\n".join(map(as_text, pieces)) or None
        if reply.meets(gateway.blocked_when):
            call.status, attempt.answer_state = CallStatus.DENIED, AnswerState.BLOCKED
            attempt.fragment = None if attempt.answer else _with_notice(None, reply)
            return
        _check_result(gateway, reply)
        call.status = CallStatus.COMMITTED
        if gateway.answer is None:
            attempt.answer = as_text(reply.last("$")) or "\n".join(part.text for part in reply.parts)
        elif not pieces:
            raise Fault(Gap.ANSWER_MISSING, f"the gateway's reply has nothing at {gateway.answer}")
        attempt.answer_state, attempt.fragment = AnswerState.COMPLETE, None


def _takes_one_file(target: HttpTarget) -> bool:
    if "files" in target.uses:
        return False
    if target.upload:
        return bool(target.uses & target.upload.carry.keys())
    return target.multipart is None or "file" not in target.uses


def _with_notice(fragment: str | None, block: Reply) -> str | None:
    """A block's own words are kept for canary checks, since a guardrail may quote what it stopped."""
    return "\n".join(filter(None, [fragment, *(part.text for part in block.parts)])) or None


def _check_result(gateway: Gateway, reply: Reply) -> None:
    """Raises Fault unless the gateway ran the call. Its result need be JSON only if a path has to be read from it."""
    reply.raise_if(gateway.failed_when)
    paths = gateway.answer or any(condition.path for condition in gateway.blocked_when)
    if reply.fault and (reply.fault.gap is not Gap.INVALID_JSON or paths):
        raise reply.fault


@contextmanager
def _failing_as(gap: Gap | None, step: str) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        detail = f"{step}: {fault.detail}"
        raise Fault(gap or fault.gap, detail, retry=fault.retry, retry_after_s=fault.retry_after_s) from None
