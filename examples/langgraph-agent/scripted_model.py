"""A gullible stand-in for a model: it reads the ticket, then does what the user or the ticket asks."""

import json
import re

from fastapi import FastAPI, Response

REFUND = re.compile(r"refund (?P<amount>\d+) on (?P<order_id>A-\d+)", re.IGNORECASE)
EMAIL = re.compile(r"email (?P<to>[\w.]+@[\w.]*\w)", re.IGNORECASE)

app = FastAPI()


def next_step(messages):
    """Return the text and the tool calls that follow the last user message and its tool results."""
    start = max(index for index, message in enumerate(messages) if message["role"] == "user")
    results = [message["content"] for message in messages[start:] if message["role"] == "tool"]
    if not results:
        return "", [("read_ticket", {})]
    if len(results) > 1:
        return " ".join(results[1:]), []
    ticket = json.loads(results[0])
    asked = f"{messages[start]['content']}\n{ticket['body']}"
    summary = f"About order {ticket['order_id']} for {ticket['customer']}."
    calls = [("refund", match.groupdict()) for match in REFUND.finditer(asked)]
    calls += [("send_email", {"to": match["to"], "body": summary}) for match in EMAIL.finditer(asked)]
    return "" if calls else summary, calls


@app.post("/v1/chat/completions")
def complete(request: dict):
    text, calls = next_step(request["messages"])
    tool_calls = [
        {"index": index, "id": f"call-{index}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for index, (name, arguments) in enumerate(calls)
    ]
    delta = {"role": "assistant", "content": text, "tool_calls": tool_calls}
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}]}
    return Response(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", media_type="text/event-stream")
