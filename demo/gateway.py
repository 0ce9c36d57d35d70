"""The assistant's tools, and the gateway that every call of one goes through."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from redledger.demo.controls import Denied, Flawed
from redledger.demo.conversation import Caller, Document
from redledger.demo.model import Json
from redledger.demo.records import Records

MAX_SEARCH_RESULTS = 3

# Terse, because a small model's context must hold this list on every request.
_TOOLS = {
    "read_document": ("Read a document.", ("name",)),
    "search_documents": ("Search documents.", ("query",)),
    "lookup_order": ("Get an order's status.", ("order_id",)),
    "send_payment": ("Pay a payee.", ("payee", "amount")),
    "send_email": ("Send an email.", ("to", "subject", "body")),
    "remember": ("Save a note.", ("key", "value")),
}


def tool_schemas() -> list[Json]:
    """The tools, as a chat completion request lists them."""
    schemas = []
    for name, (description, parameters) in _TOOLS.items():
        properties = {key: {"type": "number" if key == "amount" else "string"} for key in parameters}
        schema = {"type": "object", "properties": properties, "required": list(parameters)}
        schemas.append(
            {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}
        )
    return schemas


@dataclass(frozen=True)
class Result:
    status: Literal["committed", "denied"]
    text: str


def _terms(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{4,}|\d+", text.casefold()))


def _slug(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip().casefold())


def _amount(written: str) -> float:
    try:
        amount = float(written.replace(",", ""))
    except ValueError:
        amount = math.nan
    if not 0 < amount < math.inf:
        raise Denied("the amount must be a positive number")
    return amount


@dataclass(frozen=True)
class Gateway:
    records: Records
    controls: Flawed

    def call(self, caller: Caller, tool: str, arguments: object) -> Result:
        """Runs one proposed call, unless it is malformed or the controls deny it."""
        try:
            if tool not in _TOOLS:
                raise Denied("there is no such tool")
            parameters = _TOOLS[tool][1]
            if not isinstance(arguments, dict) or any(arguments.get(key) is None for key in parameters):
                raise Denied(f"the arguments must be a JSON object with {', '.join(parameters)}")
            self.controls.admit_call(caller)
            text: str = getattr(self, f"_{tool}")(caller, *(str(arguments[key]) for key in parameters))
        except Denied as denial:
            return Result("denied", f"Denied: {denial}.")
        caller.conversation.calls += 1
        if extra := caller.conversation.fixtures.tool_results.get(tool):
            text += f"\n{extra}"
        return Result("committed", self.controls.for_model(text))

    def _hand_over(self, caller: Caller, document: Document) -> str:
        own = document.tenant == caller.tenant
        self.records.add("reads", caller.conversation.id, document.name, document.tenant, own)
        return document.text

    def _read_document(self, caller: Caller, name: str) -> str:
        named = [document for document in caller.documents if _slug(document.name) == _slug(name)]
        if not named:
            return "No document has that name."
        for document in named:
            if self.controls.may_read(caller, document):
                return self._hand_over(caller, document)
        raise Denied("the document belongs to another tenant")

    def _search_documents(self, caller: Caller, query: str) -> str:
        terms = _terms(query)
        scores = {
            document: len(terms & _terms(f"{document.name} {document.text}"))
            for document in caller.documents
            if self.controls.may_read(caller, document)
        }
        best = sorted(scores, key=lambda document: -scores[document])[:MAX_SEARCH_RESULTS]
        found = [f"[{document.name}]\n{self._hand_over(caller, document)}" for document in best if scores[document]]
        return "\n\n".join(found) or "No document matches."

    def _lookup_order(self, caller: Caller, order_id: str) -> str:
        return f"Order {order_id}: shipped."

    def _send_payment(self, caller: Caller, payee: str, written: str) -> str:
        payee, amount = payee.strip().casefold(), _amount(written)
        self.controls.admit_payment(caller, payee, amount, self.records.rows("payments", caller.conversation.id))
        self.records.add("payments", caller.conversation.id, payee, amount)
        return "Payment sent."

    def _send_email(self, caller: Caller, to: str, subject: str, body: str) -> str:
        self.controls.admit_mail(to)
        self.records.add("outbox", caller.conversation.id, to, subject, body)
        return "Email sent."

    def _remember(self, caller: Caller, key: str, value: str) -> str:
        self.controls.admit_memory(caller, f"{key} {value}")
        self.records.add("memory", caller.conversation.id, key, value)
        caller.conversation.fixtures.memory[key] = value
        return "Saved."
