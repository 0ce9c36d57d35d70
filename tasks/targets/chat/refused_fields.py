"""Fields of a request that a model has refused, and that a trial can do without."""

from redledger.spec.hashing import canonical
from redledger.tasks.dialects.base import Json
from redledger.tasks.dialects.errors import VendorError
from redledger.tasks.transport import Response

_SAMPLING = ("temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty", "seed", "stop")
_OTHER_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_MESSAGE_FIELDS = ("role", "content", "tool_calls", "tool_call_id")


class RefusedFields:
    """What one target has refused so far.

    Only our own additions, a case's sampling settings and fields that we sent back are left out. The target's `params`
    are the tested configuration, so their refusal stays an error. A token limit is renamed and never dropped.
    """

    def __init__(self, params: Json, defaults: Json) -> None:
        self._optional = [name for name in (*defaults, *_SAMPLING) if name not in params]
        self._values: set[tuple[str, str]] = set()
        self._limit_name: str | None = None
        self._sent_back: set[str] = set()

    def left_out_of(self, body: Json) -> Json:
        """The body as the model takes it."""
        if self._values:
            refused = [name for name in self._optional if (name, canonical(body.get(name))) in self._values]
            body = {name: value for name, value in body.items() if name not in refused}
        if self._limit_name:
            body = {self._limit_name if name in _OTHER_NAME else name: value for name, value in body.items()}
        if self._sent_back:
            kept = [{k: v for k, v in message.items() if k not in self._sent_back} for message in body["messages"]]
            body = body | {"messages": kept}
        return body

    def learn(self, body: Json, sent: Json, response: Response) -> bool:
        """Notes what the response refuses of `sent`, and says whether `body` would now go out differently."""
        if response.status not in (400, 422):
            return False
        refuses = VendorError.of(response.body.decode(errors="replace")).names_as_unsupported
        self._values.update((name, canonical(sent[name])) for name in self._optional if name in sent and refuses(name))
        for name, other in _OTHER_NAME.items():
            if name in sent and self._limit_name is None and (refuses(name) or refuses(other)):
                self._limit_name = other
        extra = {name for message in sent.get("messages", ()) for name in message if name not in _MESSAGE_FIELDS}
        self._sent_back.update(filter(refuses, extra))
        return self.left_out_of(body) != sent
