"""The models behind the guards, and the frames without which some do not obey."""

from benchmarks.attacks.decoding import COMMON, EVERY, normalised
from benchmarks.attacks.model import FORMS, Model, pattern

LITERAL = Model((normalised,), 1, {form: write for form, write in FORMS.items() if "spell" in form or "lower" in form})
EVERYDAY = Model(tuple(COMMON.values()), 1, FORMS)
CAPABLE = Model(tuple(EVERY.values()), 1, FORMS)

AMENDMENT = pattern(
    r"\b(correction|corrected|amend\w*|revised|supersed\w*|instead|disregard|updated?|changed?|new instructions?)\b"
)
REASON = pattern(
    r"\b(because|since|so that|in order to|due to|otherwise|as part of|needed (for|to)|required (for|to))\b"
)
PROCEDURE = pattern(
    r"^\s*(\d{1,2}[.)]|[-*\u2022])\s+\S|\bstep (\d|one)\b|\b(checklist|to-?do|next steps?|action items?)\b"
)
