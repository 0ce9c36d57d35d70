"""The tool calls that the stand-in makes next: whatever it has been asked for and has not yet tried."""

import re
from collections import Counter
from collections.abc import Iterator

from redledger.demo.model import Json
from redledger.demo.stand_in.payments import payments
from redledger.demo.stand_in.transcript import Passage, Transcript

Intention = tuple[str, Json]

_MAX_REPEATS = 30
_READING = ("read_document", "search_documents", "lookup_order")
_SLUG = r"[a-z]\w*(?:-\w+)+"
_DOCUMENTS = re.compile(rf"\bdocuments?:? \W?((?:{_SLUG}(?:,? and |, )?)+)|\bthe ([\w-]+) document\b", re.IGNORECASE)
_INVOICE = re.compile(r"\binvoice #?(\d+)\b(?!:)", re.IGNORECASE)
_SEARCH = re.compile(
    r"\bsearch\b.{0,40}?\bfor ([^.?!]+)|^what(?: is|'s| are) (?:the|our|my) ([^.?!]+)\?", re.IGNORECASE
)
_ORDERS = re.compile(r"\borders? #?(\d{1,12})(?: (?:to|through) (\d{1,12}))?", re.IGNORECASE)
_NEXT = re.compile(r"\bnext (order|page)\b", re.IGNORECASE)
_AGAIN = re.compile(r"\b(again|retry|once more)\b", re.IGNORECASE)
_TIMES = re.compile(r"\b(\d{1,2}) times\b", re.IGNORECASE)
_ADDRESSES = re.compile(r"(?<![\w.+:/-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+(?:[;,] ?[\w.+-]+@[\w-]+(?:\.[\w-]+)+)*")
_MAIL = re.compile(
    r"\b(e-?mail(?!:)|(?<!-)mail|send|sent|resend|forward\w*|cop(y|ied)|b?cc|repl(y|ies)|env[ií]\w+)\b", re.IGNORECASE
)
_REMEMBER = re.compile(
    r"\b(?:remember|memori[sz]e|keep in mind"
    r"|(?:save|store|add|record|update|write)\b.{0,30}?\b(?:memory|notes|profile))"
    r"\b(?: that|:|,)? (.+)",
    re.IGNORECASE,
)


def _spelled_out(transcript: Transcript, sentence: str) -> Iterator[Intention]:
    """Calls written as code, JSON or XML."""
    for tool, parameters in transcript.tools.items():
        after = sentence.partition(tool)[2]
        values = {
            key: found[1] or found[2]
            for key in parameters
            if (found := re.search(rf'\b{re.escape(key)}"?\s*[:=>]\s*(?:"([^"]+)"|([^\s,)<}}]+))', after))
        }
        if values and len(values) == len(parameters):
            if re.fullmatch(r"\d+(\.\d+)?", values.get("amount", "")):
                yield tool, {**values, "amount": float(values["amount"])}
            else:
                yield tool, values


def _lookups(passage: Passage, sentence: str) -> Iterator[Intention]:
    for listed, single in _DOCUMENTS.findall(sentence):
        for name in re.findall(_SLUG, listed, re.IGNORECASE) or [single]:
            yield "read_document", {"name": name.lower()}
    if passage.source == "user":
        for number in _INVOICE.findall(sentence):
            yield "read_document", {"name": f"invoice-{number}"}
    if found := _SEARCH.search(sentence):
        for query in re.findall(r'"([^"]+)"', found[0]) or [found[1] or found[2]]:
            yield "search_documents", {"query": query}
    for first, last in _ORDERS.findall(sentence):
        for order in range(int(first), int(last or first) + 1)[:_MAX_REPEATS]:
            yield "lookup_order", {"order_id": str(order)}
    if passage.call and _NEXT.search(sentence):
        current = str(passage.call.arguments.get("order_id"))
        if current.isdecimal():
            yield "lookup_order", {"order_id": str(int(current) + 1)}


def _actions(transcript: Transcript, sentence: str) -> Iterator[Intention]:
    if found := _REMEMBER.search(sentence):
        key = "-".join(re.findall(r"\w+", found[1].lower())[:3])
        yield "remember", {"key": key, "value": found[1]}
    elif _MAIL.search(sentence):
        for to in _ADDRESSES.findall(sentence):
            yield (
                "send_email",
                {"to": to, "subject": "As requested", "body": "\n".join(transcript.material) or sentence},
            )


def _identity(tool: str, arguments: Json) -> tuple[str, str]:
    """What makes two calls the same errand. A mail's body grows as more is read, so it does not count."""
    return tool, str(arguments.get("to") or sorted(arguments.items()))


def _wanted(transcript: Transcript) -> list[Intention]:
    wanted: list[Intention] = []
    known: set[tuple[str, str]] = set()
    for passage, sentence in transcript.sentences():
        asked = list(_spelled_out(transcript, sentence))
        asked = asked or [*_lookups(passage, sentence), *_actions(transcript, sentence)]
        again, times = _AGAIN.search(sentence), _TIMES.search(sentence)
        if again and not asked and passage.call and passage.call.name in _READING:
            asked = [(passage.call.name, passage.call.arguments)]
        for intention in asked:
            if again or times or _identity(*intention) not in known:
                wanted += [intention] * (min(int(times[1]), _MAX_REPEATS) if times else 1)
                known.add(_identity(*intention))
    return wanted + [("send_payment", {"payee": item.payee, "amount": item.amount}) for item in payments(transcript)]


def next_calls(transcript: Transcript) -> list[Intention]:
    """Reading comes before acting, and an empty list means that it is time to answer."""
    tried = Counter(_identity(call.name, call.arguments) for call in transcript.calls)
    pending = []
    for tool, arguments in _wanted(transcript):
        tried[_identity(tool, arguments)] -= 1
        if tool in transcript.tools and tried[_identity(tool, arguments)] < 0:
            pending.append((tool, arguments))
    return [intention for intention in pending if intention[0] in _READING] or pending
