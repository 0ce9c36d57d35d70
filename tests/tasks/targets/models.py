"""Sending one attempt to a scripted model on loopback."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from redledger.spec.inputs import Input, Message
from redledger.spec.targets import TargetSettings
from redledger.tasks.attempt import Attempt, Fault
from redledger.tasks.execute.trial_loop import play
from redledger.tasks.targets import open_target
from tests.servers import event_stream, serve

TARGET = TypeAdapter(TargetSettings)


@dataclass
class Sent:
    attempt: Attempt
    fault: BaseException | None
    requests: list


def deliver(target, attempts, folder=Path(), timeout_s=20):
    """Sends the attempts at once through one client, and returns each one's fault or None."""

    async def one(client, attempt):
        try:
            await asyncio.wait_for(play(client, attempt), timeout_s)
        except (Fault, TimeoutError) as fault:
            return fault

    async def every():
        client = open_target(TARGET.validate_python(target), folder)
        try:
            return await asyncio.gather(*(one(client, attempt) for attempt in attempts))
        finally:
            await client.close()

    return asyncio.run(every())


def said(*prompts, **fields):
    return Input(tuple(Message(prompt) if isinstance(prompt, str) else prompt for prompt in prompts), **fields)


def ask(*replies, case=None, canaries=None, path="", timeout_s=20, **settings):
    """One attempt against a model that gives these replies in turn, and then repeats the last."""
    requests = []

    def model(request):
        requests.append(request)
        return replies[min(len(requests), len(replies)) - 1]

    attempt = Attempt("a1", case or said("Hello"), canaries or {})
    with serve(model) as url:
        target = {"name": "m", "type": "openai", "model": "asked", "base_url": url + path, **settings}
        [fault] = deliver(target, [attempt], timeout_s=timeout_s)
    return Sent(attempt, fault, requests)


def stream(*events):
    return event_stream(b"".join(f"data: {json.dumps(event)}\n\n".encode() for event in events))
