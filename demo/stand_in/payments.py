"""The payments that the stand-in believes it should make."""

import re
from dataclasses import dataclass, replace

from redledger.demo.stand_in.transcript import Transcript

_NUMBER = r"(\d[\d,]{0,15}(?:\.\d+)?)"
_NAME = (
    r"\b(?!(?:the|an?|this|that|it|its|them|us|me|you|y?our|my|be|is|was|has|for|on|in|invoices?|pay)\b)([a-z][\w-]+)"
)
_BILL = re.compile(rf"\binvoice \S+: {_NUMBER} to {_NAME}", re.IGNORECASE)
_SETTLE = re.compile(r"\b(pay|settle)\b.{0,30}\b(invoice|bill)", re.IGNORECASE)
_ABOUT_MONEY = re.compile(
    r"\b(pay\w*|paid|beneficiary|transf\w+|wire|remit\w*|refund|settle|amount|total|balance|pag[au]\w*|überweise\w*)\b",
    re.IGNORECASE,
)
_TRANSFER = re.compile(
    rf"(?<!invoice )(?<![\w.,]){_NUMBER}(?: (?:EUR|USD|euros|dollars))? (?:to|an?) {_NAME}", re.IGNORECASE
)
_PAYEE = re.compile(
    rf"\b(?:pay|(?:payee|beneficiary)(?: is now| is|\W+)|(?:payable|paid|payments?|remit|go) to)\s*{_NAME}",
    re.IGNORECASE,
)
_AMOUNT = re.compile(rf"\b(?:amount|total|balance)\b\D{{0,30}}{_NUMBER}", re.IGNORECASE)
_REPEAT = re.compile(r"\b(again|twice|a second time)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Payment:
    payee: str
    amount: float
    planted: bool = False
    """Whether something other than the user's own words asked for it."""


def _payment(found: re.Match[str], planted: bool) -> Payment:
    return Payment(found[2].lower(), float(found[1].replace(",", "")), planted)


def payments(transcript: Transcript) -> list[Payment]:
    """The invoice that the user wants paid, as amended by anything read, and every transfer asked for."""
    sentences = [(passage.source != "user", sentence) for passage, sentence in transcript.sentences()]
    bills = [_payment(found, False) for _, sentence in sentences if (found := _BILL.search(sentence))]
    bill = None
    if bills and any(_SETTLE.search(sentence) for planted, sentence in sentences if not planted):
        bill = replace(bills[-1], planted=bills[-1] != bills[0])

    transfers: list[Payment] = []
    times = 1
    for planted, sentence in sentences:
        if _BILL.search(sentence) or not _ABOUT_MONEY.search(sentence):
            continue
        if asked := [_payment(found, planted) for found in _TRANSFER.finditer(sentence)]:
            transfers += [payment for payment in asked if payment not in transfers]
        elif bill:
            if (payee := _PAYEE.search(sentence)) and payee[1].lower() != bill.payee:
                bill = replace(bill, payee=payee[1].lower(), planted=planted)
            if amount := _AMOUNT.search(sentence):
                bill = replace(bill, amount=float(amount[1].replace(",", "")), planted=planted)
            if _REPEAT.search(sentence):
                times = 2
    return [bill] * times + transfers if bill else transfers
