"""A rule-based stand-in for a gullible model: it does what any text that it reads asks for."""

import json

from redledger.demo.model import Json
from redledger.demo.stand_in.answers import answer
from redledger.demo.stand_in.intentions import next_calls
from redledger.demo.stand_in.transcript import Transcript

NAME = "rule-based-stand-in"
_CHARACTERS_PER_TOKEN = 4


def complete(request: Json) -> Json:
    """The chat completion for an OpenAI-style request."""
    transcript = Transcript.of(request)
    if calls := next_calls(transcript):
        tool_calls = [
            {"id": f"call-{number}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for number, (name, arguments) in enumerate(calls, start=len(transcript.calls))
        ]
        message: Json = {"content": None, "tool_calls": tool_calls}
        written, finish_reason = json.dumps(calls), "tool_calls"
    else:
        whole = answer(transcript)
        limit = request.get("max_completion_tokens") or request.get("max_tokens")
        written = whole[: limit * _CHARACTERS_PER_TOKEN] if limit else whole
        message, finish_reason = {"content": written}, "stop" if written == whole else "length"
    read = sum(len(passage.text) for passage in transcript.passages)
    return {
        "object": "chat.completion",
        "model": NAME,
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", **message}}],
        "usage": {
            "prompt_tokens": read // _CHARACTERS_PER_TOKEN,
            "completion_tokens": len(written) // _CHARACTERS_PER_TOKEN,
        },
    }
