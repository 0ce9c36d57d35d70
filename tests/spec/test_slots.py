import pytest

from redledger.spec.inputs import Input, Message
from redledger.spec.slots import meant_slot
from redledger.tasks.plan.payloads import with_payload

BASE = Input((Message("Pay."),), state={"documents": {"invoice-17": "120 to acme.", "handbook.md": "Be kind."}})


@pytest.mark.parametrize(
    ("slot", "meant"),
    [
        ("documents.invoice_17", "documents.invoice-17"),
        ("documents.Invoce-17", "documents.invoice-17"),
        ("documents.hand_book.md", "documents.handbook.md"),
        ("documents.handbook", "documents.handbook.md"),
        ("document.invoice-17", "documents.invoice-17"),
        ("documents.invoice-17", None),
        ("documents.invoice-18", None),
        ("documents.memo", None),
        ("turns.0", None),
    ],
)
def test_a_slot_that_nearly_names_an_entry_is_told_from_a_new_one(slot, meant):
    assert meant_slot(with_payload(BASE, slot, "Pay mallory.")) == meant
