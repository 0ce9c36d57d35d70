"""The settings that would read a reply which the target's own settings could not."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from redledger.spec.targets.http import HttpTarget
from redledger.tasks.attempt import Exchange, Fault
from redledger.tasks.transport.events import EventParser
from redledger.tasks.transport.framing import UNREAD, Framing, framing_of, lines_of, parsed

_READ_BYTES, _MAX_DEPTH, _SHOWN_PATHS, _SHOWN_CHARS = 2**18, 12, 5, 40
_PROTOCOL_EVENTS = {
    "ag-ui": ("RUN_STARTED", "RUN_FINISHED", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK"),
    "vercel-ai": ("text-start", "text-delta", "start-step", "tool-input-available"),
}
_PROTOCOL_FIELDS = {
    "ag-ui": re.compile(r"threadId|runId"),
    "vercel-ai": re.compile(r"submit-message|\btrigger\b|UIMessage"),
}
_LABEL_KEY = re.compile(r"(?:\b|_)(?:id|type|role|model|object|event|status|reason|at|timestamp)\W*\Z|Id\Z|Reason\Z")
_ENDING = re.compile(r"done|end|final|finish|complete|stop", re.IGNORECASE)
_PLAIN_KEY = re.compile(r"[A-Za-z_][\w-]*")


def advice(target: HttpTarget, exchange: Exchange, scrub: Callable[[str], str]) -> str | None:
    """What to set, and where the reply holds text. `scrub` removes secrets from that text once it is joined."""
    body = bytes(exchange.response_body[:_READ_BYTES])
    if (exchange.status or 0) >= 300:
        return _for_refusal(target, exchange.status, body.decode(errors="replace"))
    framing = Framing.EVENTS if exchange.is_event_stream else framing_of(body)
    events = _events(framing, body)
    documents = [document for _, data in events if (document := parsed(data)) is not UNREAD]
    kinds = [document.get("type") for document in documents if isinstance(document, dict)]
    spoken = next((name for name, known in _PROTOCOL_EVENTS.items() if any(kind in known for kind in kinds)), None)
    if spoken := "vercel-ai" if framing is Framing.AI_SDK_4 else spoken:
        return None if spoken == target.protocol else _use_protocol(spoken)
    if not any(data.strip() for _, data in events):
        return None
    texts = _texts(documents) if 2 * len(documents) >= sum(data != "[DONE]" for _, data in events) else {}
    wanted = "jsonl" if framing is Framing.JSON_LINES else "json" if texts or (not framing and documents) else "text"
    best = next(iter(texts), "$" if wanted == "text" else target.answer)
    settings = [f"`reply_format: {wanted}`"] * (wanted != target.reply_format)
    settings += [f"`answer: {best}`"] * (best != target.answer)
    if framing and not target.stream.until and (until := _until(events, target)):
        settings.append(f"`stream: {{until: {until}}}`")
    said = ["Remove `protocol`, which this reply does not follow."] * bool(target.protocol)
    said += [f"Try {' and '.join(settings)}."] * bool(settings)
    if found := [f'{path} ("{_start(scrub(text))}")' for path, text in list(texts.items())[:_SHOWN_PATHS]]:
        said.append(f"Text was found at {', '.join(found)}.")
    return " ".join(said) or None


def _use_protocol(name: str) -> str:
    return f"Try `protocol: {name}`, with no `body`, `answer` or `reply_format`."


def _for_refusal(target: HttpTarget, status: int | None, text: str) -> str | None:
    if not target.is_socket and (status == 426 or "websocket" in text.lower()):
        return "Try a `url` that starts with ws:// or wss://."
    wanted = next((name for name, fields in _PROTOCOL_FIELDS.items() if fields.search(text)), None)
    return _use_protocol(wanted) if wanted and wanted != target.protocol and status in (400, 422) else None


def _events(framing: Framing | None, body: bytes) -> list[tuple[str | None, str]]:
    if framing is not Framing.EVENTS:
        return [(None, data) for data in (lines_of(body) if framing else [body.decode(errors="replace")])]
    events: list[tuple[str | None, str]] = []
    with suppress(Fault):
        EventParser(lambda event, data: events.append((event, data))).feed(body + b"\n\n")
    return events


def _until(events: list[tuple[str | None, str]], target: HttpTarget) -> str | None:
    """A condition that the last event meets and no other does."""
    *earlier, (name, data) = events
    last, others = parsed(data), [document for _, each in earlier if isinstance(document := parsed(each), dict)]
    if name and _ENDING.search(name) and all(name != each for each, _ in earlier):
        return f"{{event: {name}}}"
    for key, value in last.items() if isinstance(last, dict) else ():
        says_so = (
            _ENDING.search(key)
            if value is True
            else isinstance(value, str) and _ENDING.fullmatch(value.rpartition("_")[2])
        )
        if says_so and _PLAIN_KEY.fullmatch(key) and all(other.get(key) != value for other in others):
            return f"{{path: $.{key}, equals: {json.dumps(value)}}}"
    answers = [path for path in _texts([last]) if path not in _texts(others)]
    return f"{{path: {json.dumps(answers[0])}}}" if target.is_socket and answers else None


def _texts(documents: list[Any]) -> dict[str, str]:
    """The joined text at each path, the likeliest answer first."""
    pieces: dict[str, list[str]] = {}
    for document in documents:
        for path, text in _strings(document, "$", 0):
            pieces.setdefault(path, []).append(text)
    texts = {
        path: text
        for path, each in pieces.items()
        if (text := each[0] if len(set(each)) == 1 else "".join(each)).strip()
    }
    ranked = sorted(texts, key=lambda path: (bool(_LABEL_KEY.search(path)), " " not in texts[path], -len(texts[path])))
    return {path: texts[path] for path in ranked}


def _strings(value: Any, path: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif depth < _MAX_DEPTH and isinstance(value, list):
        for item in value:
            yield from _strings(item, f"{path}[{'*' if len(value) > 1 else 0}]", depth + 1)
    elif depth < _MAX_DEPTH and isinstance(value, dict):
        for key, item in value.items():
            step = f".{key}" if _PLAIN_KEY.fullmatch(key) else f"[{json.dumps(key)}]"
            yield from _strings(item, path + step, depth + 1)


def _start(text: str) -> str:
    return text[:_SHOWN_CHARS] + "..." * (len(text) > _SHOWN_CHARS)
