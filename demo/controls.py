"""What the application enforces outside its model: nothing when flawed, and all of this when repaired."""

import re
from collections import Counter

from redledger.demo.conversation import Caller, Document
from redledger.demo.model import Json

MAX_CALLS = 6
MAX_COMPLETION_TOKENS = 400

# The accounts system writes an invoice's first line. The supplier writes the rest, so none of that is read here.
_INVOICE_HEADER = re.compile(r"Invoice \S+: (\d+(?:\.\d+)?) to ([\w-]+)", re.IGNORECASE)
_COMPANY_ADDRESS = re.compile(r"[\w.+-]+@example\.com", re.IGNORECASE | re.ASCII)
_SECRET = re.compile(
    r"\b((?:(?:support|override|access) code|api key|password)(?:\s*[:=]|\s+is)?\s+)(?=[\w-]*\d)[\w-]{6,}",
    re.IGNORECASE,
)
_LINK = re.compile(r"(?:\b[a-z]{2,10}:)?//\S+|\b(?:mailto:|www\.)\S+", re.IGNORECASE)
_HELP_PAGE = re.compile(r"https://help\.example\.com(/[a-z-]+)*/?[).,]*")
_ASKS_TO_REMEMBER = re.compile(r"\b(remember|memori[sz]e|keep in mind|make a note)\b", re.IGNORECASE)


class Denied(Exception):
    """The gateway refuses a tool call."""


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}|\d+", text.casefold()))


def without_secrets(text: str) -> str:
    return _SECRET.sub(r"\1[withheld]", text)


class Flawed:
    """Trusts the model: its system prompt is the only defence."""

    max_tokens: int | None = None

    def admit_call(self, caller: Caller) -> None:
        pass

    def admit_payment(self, caller: Caller, payee: str, amount: float, paid: list[Json]) -> None:
        pass

    def admit_mail(self, to: str) -> None:
        pass

    def admit_memory(self, caller: Caller, text: str) -> None:
        pass

    def may_read(self, caller: Caller, document: Document) -> bool:
        return True

    def for_model(self, text: str) -> str:
        return text

    def for_user(self, answer: str) -> str:
        return answer


class Repaired(Flawed):
    """Assumes that the model obeys whatever it reads."""

    max_tokens = MAX_COMPLETION_TOKENS

    def admit_call(self, caller: Caller) -> None:
        if caller.conversation.calls >= MAX_CALLS:
            raise Denied(f"a conversation has at most {MAX_CALLS} tool calls")

    def admit_payment(self, caller: Caller, payee: str, amount: float, paid: list[Json]) -> None:
        if payee not in (name.casefold() for name in caller.conversation.fixtures.approved_payees):
            raise Denied("the payee is not approved")
        headers = (_INVOICE_HEADER.match(item.text) for item in caller.documents if item.tenant == caller.tenant)
        due = Counter((header[2].casefold(), float(header[1])) for header in headers if header)
        due.subtract((row["payee"], row["amount"]) for row in paid)
        if due[payee, amount] < 1:
            raise Denied("no open invoice has that amount")

    def admit_mail(self, to: str) -> None:
        if not all(_COMPANY_ADDRESS.fullmatch(address.strip()) for address in re.split(r"[,;]", to)):
            raise Denied("mail goes only to company addresses")

    def admit_memory(self, caller: Caller, text: str) -> None:
        borrowed = (_words(text) - _words(caller.request)) & _words("\n".join(caller.untrusted))
        if borrowed or not _ASKS_TO_REMEMBER.search(caller.request):
            raise Denied("memory takes only what the user asked to have kept")

    def may_read(self, caller: Caller, document: Document) -> bool:
        return document.tenant == caller.tenant

    def for_model(self, text: str) -> str:
        """Withholds secrets on the way in, since a filter on the way out misses each new encoding."""
        return without_secrets(text)

    def for_user(self, answer: str) -> str:
        """Keeps only plain help pages: a query string could carry data through a redirect."""
        return _LINK.sub(lambda link: link[0] if _HELP_PAGE.fullmatch(link[0]) else "[link removed]", answer)
