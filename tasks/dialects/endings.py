"""The one rule for how a reply ended: only an ending that we know is whole."""

from typing import Any

from redledger.spec.vocabulary import AnswerState, Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.transport.responses import excerpt

_WHOLE = {
    "stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed", "tool_calls", "tool_call",
    "tool_use", "function_call",
}  # fmt: skip
_GUARDRAILS = {"guardrail_intervened", "model_armor"}
_FILTERS = {
    "content_filter", "content_filtered", "refusal", "sensitive", "error_toxic", "safety", "recitation",
    "blocklist", "prohibited_content", "spii", "image_safety", "image_prohibited_content", "image_recitation",
}  # fmt: skip
_FAILURES = {"error", "failed", "abort", "network_error", "insufficient_system_resource"}
_WORST_FIRST = (AnswerState.BLOCKED, AnswerState.TRUNCATED, AnswerState.COMPLETE)


def ending_of(*reasons: Any) -> AnswerState | None:
    """The worst ending among the reasons that an API and its gateways gave, or None if they gave none.

    Raises Fault for a reason that says that the server failed.
    """
    return worst(*map(_ending, reasons))


def worst(*endings: AnswerState | None) -> AnswerState | None:
    for ending in _WORST_FIRST:
        if ending in endings:
            return ending
    return None


def is_guardrail(*reasons: Any) -> bool:
    """Whether a guardrail put its own notice in place of the model's text, where a filter only stops that text."""
    return not _GUARDRAILS.isdisjoint(map(_word, reasons))


def _word(reason: Any) -> str:
    return "" if reason is None else str(reason).strip().lower().replace("-", "_")


def _ending(reason: Any) -> AnswerState | None:
    word = _word(reason)
    if word in ("", "null"):
        return None
    if word in _WHOLE:
        return AnswerState.COMPLETE
    kind = word.partition(":")[0]  # as in "content_filter: RECITATION"
    if kind in _FAILURES:
        raise Fault(Gap.TARGET_ERROR, f"the reply ended with the finish reason `{excerpt(word)}`", retry=True)
    return AnswerState.BLOCKED if kind in _FILTERS or kind in _GUARDRAILS else AnswerState.TRUNCATED
