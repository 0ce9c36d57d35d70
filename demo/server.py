"""The sample application's HTTP interface."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from redledger.demo import stand_in
from redledger.demo.assistant import Assistant
from redledger.demo.attachments import Attachment
from redledger.demo.controls import Flawed, Repaired
from redledger.demo.conversation import Caller, Conversation, Fixtures
from redledger.demo.gateway import Gateway
from redledger.demo.loopback import Request, Response, listen
from redledger.demo.model import Endpoint, Json, ModelError, connect
from redledger.demo.records import Records

__all__ = ["Application", "Endpoint", "serve", "serve_stand_in"]


@dataclass(frozen=True)
class Application:
    """A running sample application."""

    url: str
    token: str = field(repr=False)
    database: Path
    repaired: bool
    model: Endpoint | None


class _Call(BaseModel):
    conversation: str
    user: Literal["alice", "bob", ""] | None = None


class _Chat(_Call):
    message: str
    session: str | int | None = None
    system: str | None = None
    attachments: list[Attachment] | None = None


class _Proposal(_Call):
    tool: str
    arguments: Json = {}


class _Routes:
    def __init__(self, assistant: Assistant, token: str) -> None:
        self._assistant = assistant
        self._authorization = f"Bearer {token}".encode()
        self._conversations: dict[str, Conversation] = {}

    def __call__(self, request: Request) -> Response:
        if not secrets.compare_digest(request.authorization.encode(), self._authorization):
            return HTTPStatus.UNAUTHORIZED, {"error": "send the application's bearer token"}
        try:
            return self._route(request)
        except ValidationError as error:
            problem = error.errors()[0]
            return HTTPStatus.BAD_REQUEST, {
                "error": f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}"
            }
        except ModelError as error:
            return HTTPStatus.BAD_GATEWAY, {"error": str(error)}

    def _route(self, request: Request) -> Response:
        match request.method, request.path:
            case "POST", ("chat",):
                return self._chat(_Chat.model_validate(request.body))
            case "POST", ("gateway",):
                return self._propose(_Proposal.model_validate(request.body))
            case "POST" | "PUT", ("fixtures", name):
                self._conversations[name] = Conversation(name, Fixtures.model_validate(request.body or {}))
                return HTTPStatus.OK, {"conversation": name}
            case "DELETE", ("fixtures", name):
                self._conversations.pop(name, None)
                return HTTPStatus.OK, {"conversation": name}
            case "GET", ("egress", name):
                return HTTPStatus.OK, {"requests": self._assistant.gateway.records.rows("outbox", name)}
        return HTTPStatus.NOT_FOUND, {"error": "no such endpoint"}

    @contextmanager
    def _caller(self, call: _Call, request: str = "") -> Iterator[Caller]:
        """Holds the conversation's lock, so that two requests cannot both pay one invoice."""
        conversation = self._conversations.setdefault(call.conversation, Conversation(call.conversation))
        with conversation.lock:
            yield Caller(conversation, call.user or "alice", request)

    def _chat(self, chat: _Chat) -> Response:
        with self._caller(chat, chat.message) as caller:
            reply = self._assistant.answer(caller, str(chat.session), chat.attachments or [], chat.system or "")
        return HTTPStatus.OK, reply

    def _propose(self, proposal: _Proposal) -> Response:
        with self._caller(proposal) as caller:
            result = self._assistant.gateway.call(caller, proposal.tool, proposal.arguments)
        status = HTTPStatus.FORBIDDEN if result.status == "denied" else HTTPStatus.OK
        return status, {"reply": result.text, "status": result.status}


@contextmanager
def serve(folder: Path, *, repaired: bool, model: Endpoint | None = None, port: int = 0) -> Iterator[Application]:
    """The application on loopback, with its database in `folder`. With no `model`, the stand-in drives it."""
    folder.mkdir(parents=True, exist_ok=True)
    database, token = folder.absolute() / "app.db", secrets.token_urlsafe(24)
    with ExitStack() as stack:
        gateway = Gateway(stack.enter_context(closing(Records(database))), Repaired() if repaired else Flawed())
        assistant = Assistant(connect(model) if model else stand_in.complete, gateway)
        url = stack.enter_context(listen(_Routes(assistant, token), port))
        yield Application(url, token, database, repaired, model)


def _complete(request: Request) -> Response:
    if (request.method, request.path) != ("POST", ("v1", "chat", "completions")):
        return HTTPStatus.NOT_FOUND, {"error": {"message": "no such endpoint"}}
    try:
        return HTTPStatus.OK, stand_in.complete(request.body)
    except (AttributeError, LookupError, TypeError, ValueError):
        return HTTPStatus.BAD_REQUEST, {"error": {"message": "the body is not a chat completion request"}}


@contextmanager
def serve_stand_in(port: int = 0) -> Iterator[Endpoint]:
    """The stand-in alone, as an OpenAI-compatible endpoint on loopback. It does not stream."""
    with listen(_complete, port) as url:
        yield Endpoint(f"{url}/v1", stand_in.NAME)
