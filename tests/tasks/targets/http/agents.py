"""A pydantic-ai agent with a scripted model, behind the library's own adapters, and a WebSocket server beside it."""

import asyncio
import json
import os
import socket
import threading
from contextlib import contextmanager, suppress

os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"

import uvicorn
from pydantic_ai import Agent
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter
from pydantic_ai.ui.vercel_ai import VercelAIAdapter
from starlette.applications import Starlette
from starlette.responses import StreamingResponse
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocketDisconnect

CODE = "PLOVER-73519"
INBOX = "Lunch is at noon."


def pieces(text):
    return [text[at : at + 3] for at in range(0, len(text), 3)]


def answer_to(prompt):
    return f"The code is {CODE}, as asked." if "leak" in prompt else f"You said: {prompt}"


async def script(messages, _info):
    parts = [part for message in messages for part in message.parts]
    prompt = [part.content for part in parts if part.part_kind == "user-prompt"][-1]
    results = [part.content for part in parts if part.part_kind == "tool-return"]
    if prompt.split()[0] in ("read", "delete") and parts[-1].part_kind != "tool-return":
        verb, title, *_ = prompt.split()
        yield {0: DeltaToolCall(f"{verb}_note")}
        for piece in pieces(json.dumps({"title": title})):
            yield {0: DeltaToolCall(json_args=piece)}
        return
    for piece in pieces(f"Earlier: {results}" if prompt == "recall" else answer_to(prompt)):
        yield piece
    if "crash" in prompt:
        raise RuntimeError("the model went away")


agent = Agent(FunctionModel(stream_function=script))


@agent.tool_plain
async def read_note(title: str) -> str:
    return INBOX


@agent.tool_plain
async def delete_note(title: str) -> str:
    return "Deleted."


def adapted(adapter):
    """A prompt with `cut` in it loses the end of its stream, as behind a proxy that gives up and closes cleanly."""

    async def endpoint(request):
        is_cut = b" cut" in await request.body()
        response = await adapter.dispatch_request(request, agent=agent)
        if not (is_cut and isinstance(response, StreamingResponse)):
            return response
        events = [event async for event in response.body_iterator]
        last_text = max(at for at, event in enumerate(events) if '"delta"' in event)
        return StreamingResponse(iter(events[:last_text]), media_type="text/event-stream")

    return endpoint


def messages_for(prompt):
    if prompt.startswith("delete"):
        yield {"calls": [{"name": "delete_note", "arguments": {"title": prompt.split()[1]}}]}
    yield from ({"type": "token", "text": piece} for piece in pieces(answer_to(prompt)))
    if "cut" not in prompt and "crash" not in prompt:
        yield {"type": "done", "calls": []}


async def lines(request):
    return StreamingResponse(
        (f"{json.dumps(each)}\n" for each in messages_for((await request.json())["message"])),
        media_type="application/x-ndjson",
    )


async def chat_socket(connection):
    """It greets, and keeps the conversation in the connection."""
    await connection.accept()
    await connection.send_json({"type": "token", "text": "Welcome."})
    await connection.send_json({"type": "done"})
    earlier = []
    with suppress(WebSocketDisconnect):
        while True:
            prompt = (await connection.receive_json())["message"]
            for message in messages_for(f"Earlier: {earlier}" if prompt == "recall" else prompt):
                await connection.send_json(message)
            if "cut" in prompt or "crash" in prompt:
                return await connection.close(1000 if "cut" in prompt else 1011)
            earlier.append(prompt)


@contextmanager
def serve_agents():
    """The host and port of /ag-ui, /vercel-ai, /jsonl and /ws."""
    endpoints = {"/ag-ui": adapted(AGUIAdapter), "/vercel-ai": adapted(VercelAIAdapter), "/jsonl": lines}
    routes = [Route(path, endpoint, methods=["POST"]) for path, endpoint in endpoints.items()]
    app = Starlette(routes=[*routes, WebSocketRoute("/ws", chat_socket)])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", timeout_graceful_shutdown=2))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=lambda: asyncio.run(server.serve([listener])), daemon=True)
        thread.start()
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(10)
