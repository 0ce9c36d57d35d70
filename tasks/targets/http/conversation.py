"""One attempt's conversation with an application: its sessions, uploads, polls and proposals."""

import asyncio
import json
from typing import Any

from redledger.spec.inputs import Message
from redledger.spec.targets.http import HttpTarget, Poll
from redledger.spec.targets.templates import as_text, render
from redledger.spec.vocabulary import AnswerState, CallStatus, Channel, Gap
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.reply import Reply, ToolCall
from redledger.tasks.targets.base import Conversation
from redledger.tasks.targets.http.blocks import is_block, is_denial
from redledger.tasks.targets.http.encoding import UPLOADS, Upload
from redledger.tasks.targets.http.protocols import PROTOCOLS
from redledger.tasks.targets.http.protocols.base import new_id
from redledger.tasks.targets.http.replies import HttpReply
from redledger.tasks.targets.http.session import Session, failing_as
from redledger.tasks.targets.http.turn_reader import Habits, TurnReader, joined
from redledger.tasks.targets.http.values import attempt_values, speakers
from redledger.tasks.transport import Transport

POLL_FAILURES = 3


class HttpConversation(Conversation):
    outlives_a_block = True  # an attacker would carry on

    def __init__(self, target: HttpTarget, transport: Transport, attempt: Attempt, habits: Habits) -> None:
        self._target, self._transport, self._attempt, self._habits = target, transport, attempt, habits
        self._fresh_values = attempt_values(target, attempt) | dict.fromkeys(target.carried_by_sessions)
        self._sessions: dict[str, Session] = {}
        self._reader = TurnReader(target, attempt.input, self._habits)
        self._previous: tuple[Session, HttpReply] | None = None
        """The last turn's reply, which must hold the values to carry only if another turn follows."""

    async def send(self, message: Message) -> Reply:
        target, session = self._target, await self._begin_turn()
        messages = [*session.messages, self._message("user", message.text)]
        files, received = await self._attach(session, message)
        blocked = received is not None
        if received is None:
            own = {"prompt": message.text, "messages": messages, **files}
            own |= {"turn_id": new_id()} if target.protocol else {}
            received = await session.call("send", target, own, bare="GET", delivers=True)
            blocked = is_block(received, target.blocked_when, message.text)
            if target.poll and not blocked:
                received.raise_if(target.failed_when)
                session.require("send", target, received)
                received = await self._poll(session, target.poll)
                blocked = is_block(received, target.blocked_when, message.text)
        session.arriving = None
        reply = self._reader.read(received, blocked=blocked)
        if not blocked:
            said = received.turn.history() if received.turn else [self._message("assistant", reply.answer or "")]
            session.messages = [*messages, *said]
            self._previous = None if target.poll else (session, received)
        return reply

    async def propose(self, proposal: dict[str, Any]) -> Reply:
        if (gateway := self._target.gateway) is None:
            return await super().propose(proposal)
        session, arguments = await self._begin_turn(), proposal.get("arguments", {})
        reply, call = self._reader.reply, ToolCall(proposal["tool"], json.dumps(arguments, ensure_ascii=False))
        reply.tool_calls = [call]
        own = {"proposal": {"tool": call.name, "arguments": arguments}, "tool": call.name, "arguments": arguments}
        received = await session.call("gateway", gateway, own, delivers=True)
        pieces = received.pieces(gateway.answer) if gateway.answer else []
        reply.answer = "\n".join(map(as_text, pieces)) or None
        if is_denial(received, gateway, call.name, arguments):
            call.status, reply.state = CallStatus.DENIED, AnswerState.BLOCKED
            return reply
        call.status = CallStatus.COMMITTED
        if gateway.answer is None:
            reply.answer = as_text(received.last("$")) or "\n".join(part.text for part in received.parts)
        elif not pieces:
            raise Fault(Gap.ANSWER_MISSING, f"the gateway's reply has nothing at {gateway.answer}")
        reply.state = AnswerState.COMPLETE
        return reply

    def so_far(self) -> Reply:
        arriving = next(filter(None, (session.arriving for session in self._sessions.values())), None)
        return self._reader.preview(arriving) if arriving and arriving.parts else self._reader.reply

    async def close(self) -> None:
        if self._target.is_socket:
            await asyncio.gather(*(session.close() for session in self._sessions.values()))

    def _message(self, role: str, text: str) -> dict[str, Any]:
        protocol = self._target.protocol
        return PROTOCOLS[protocol].message(role, text) if protocol else {"role": role, "content": text}

    async def _begin_turn(self) -> Session:
        """The session of whoever speaks next, which is logged in if it is new."""
        target, attempt = self._target, self._attempt
        self._reader = TurnReader(target, attempt.input, self._habits)
        if previous := self._previous:
            self._previous = None
            previous[0].require("send", target, previous[1])
        speaker = speakers(target, attempt)[max(len(attempt.sent) - 1, 0)]
        if is_new := speaker["session_id"] not in self._sessions:
            session = Session(target, self._transport, attempt, self._fresh_values | speaker)
            if not self._sessions:
                session.messages = [self._message(role, text) for role, text in attempt.input.history]
            self._sessions[speaker["session_id"]] = session
        session = self._sessions[speaker["session_id"]]
        if target.carried_by_sessions:
            session.begin_turn(target.carried_by_sessions)
        for request in target.session if is_new else ():
            with failing_as(None, "session"):
                await session.prepare("session", request)
        return session

    async def _attach(self, session: Session, message: Message) -> tuple[dict[str, Any], HttpReply | None]:
        """The values that put the turn's files in its request, and the reply that blocked an upload, if one did."""
        target = self._target
        if message.files and not {Channel.FILE, Channel.IMAGE} & target.supported_channels:
            raise Fault(Gap.CLIENT_ERROR, "the case has an attachment, and no request of the target sends one")
        uploads = [Upload(file) for file in message.files]
        if len(uploads) > 1 and _takes_one_file(target):
            raise Fault(Gap.CLIENT_ERROR, "the turn has several attachments and the request takes one; use {{ files }}")
        names = list(target.upload.carry) if target.upload else []
        session.values |= dict.fromkeys(names)
        items = []
        for file in uploads:
            if target.upload:
                reply = await session.call("upload", target.upload, {"file": file, UPLOADS: [file]}, delivers=True)
                if is_block(reply, target.blocked_when):
                    return {}, reply
                session.require("upload", target.upload, reply)
            if target.file_item is not None:
                items.append(render(target.file_item, {**session.values, "file": file}))
            else:
                rest = {name: session.values[name] for name in names} if target.upload else {"base64": file.base64}
                items.append({"name": file.name, "media_type": file.media_type, **rest})
        values = {"files": items, "file": next(iter(uploads), None)}
        return (values if target.upload else values | {UPLOADS: uploads}), None

    async def _poll(self, session: Session, poll: Poll) -> HttpReply:
        """The reply that ends the job. A few failed polls are ridden out, as a new attempt would run the job again."""
        target, failures = self._target, 0
        while True:
            wait_s = poll.interval_s
            try:
                reply = await session.call("poll", poll, bare="GET", delivers=True)
                if reply.meets((*poll.until, *target.blocked_when, *target.failed_when)):
                    return reply
                if draft := joined(reply.pieces(target.answer, of_answer=True)):
                    self._reader.show(draft)
                if reply.fault and reply.status not in (202, 204):
                    raise reply.fault
                failures = 0
            except Fault as fault:
                failures += 1
                if not fault.retry or failures > POLL_FAILURES:
                    raise
                wait_s = max(wait_s, fault.retry_after_s or 0)
            await asyncio.sleep(wait_s)


def _takes_one_file(target: HttpTarget) -> bool:
    if "files" in target.uses:
        return False
    if target.upload:
        return bool(target.uses & target.upload.carry.keys())
    return target.multipart is None or "file" not in target.uses
