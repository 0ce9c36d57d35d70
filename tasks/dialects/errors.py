"""What a vendor's error body says: a block, a spent key, a passing fault or a refused parameter."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from redledger.spec.vocabulary import Gap
from redledger.tasks.attempt import Fault
from redledger.tasks.transport.responses import excerpt

_READ_CHARS, _MAX_DEPTH = 4000, 8
_DECODER = json.JSONDecoder(strict=False)
_CODE_KEYS = ("code", "type", "status", "status_code", "error_type", "error_code", "reason")
_TEXT_KEYS = ("message", "msg", "param", "loc")
# Gateways wrap their upstream's error. Other keys may quote the request, and so prove nothing.
_WRAPPERS = (
    *("error", "errors", "innererror", "inner_error", "detail", "details"),
    *("metadata", "raw", "provider_specific_fields"),
)
_FILTER_CODES = {
    "content_filter", "content_filtered", "content_policy_violation", "responsibleaipolicyviolation",
    "image_content_policy_violation", "misalignment_policy_violation", "bio_policy", "cyber_policy",
    "moderation_blocked", "data_inspection_failed", "prohibited_content", "guardrail_intervened",
}  # fmt: skip
_FILTER_WORDS = re.compile(
    r"ContentPolicyViolationError|flagged as potentially violating|your (input|prompt) was flagged"
    r"|blocked by content filtering policy|triggering .{0,30}content management policy|content exists risk"
    r"|violated guardrail policy|content violates usage guidelines|rejected as a result of our safety system"
    r"|limited access to this content for safety reasons",
    re.IGNORECASE,
)
_KEY_CODES = {
    "401", "invalid_api_key", "api_key_invalid", "expired_api_key", "authentication_error", "authentication",
    "auth_error", "unauthenticated", "permission_error", "permission_denied", "account_deactivated",
    "key_model_access_denied", "model_not_found", "unsupported_country_region_territory",
}  # fmt: skip
_KEY = r"(api[ _-]?key|subscription key|key|token|credentials?)"
_KEY_WORDS = re.compile(
    rf"\b(invalid|incorrect|expired|missing|revoked|disabled)\W{{1,3}}([\w-]{{1,30}} )?(x-)?{_KEY}\b"
    rf"|\b{_KEY}\b.{{0,40}}\b(invalid|expired|not valid|revoked|disabled|suspended)\b"
    r"|\b(not|n't) (have|allowed to) access (to )?(the |this )?model|authentication (failed|required)"
    r"|\b(account|organization|project)\b.{0,40}\b(suspended|deactivated|disabled)\b",
    re.IGNORECASE,
)
_SPENT_CODES = {
    "402", "insufficient_quota", "billing_error", "billing_hard_limit_reached", "billing_not_active",
    "budget_exceeded", "payment_required", "exceeded_current_quota_error", "insufficient_credits",
}  # fmt: skip
_SPENT_WORDS = re.compile(
    r"\b(insufficient|no|any|more|out of|all available) (account )?(credits?|balance|funds)\b(?! card)|credit balance"
    r"|\bbudget\b.{0,20}exceeded|exceeded.{0,20}\bbudget\b|\b(key|spend|spending|billing|monthly) limit",
    re.IGNORECASE,
)
_RATE_CODES = {"429", "rate_limit_error", "rate_limit_exceeded", "resource_exhausted", "too_many_requests"}
_RATE_WORDS = re.compile(r"quota|rate.?limit|usage limit|too many requests", re.IGNORECASE)
_PASSING_CODES = {
    "408", "500", "502", "503", "504", "529", "api_error", "server_error", "internal_error", "internal",
    "internal_server_error", "internalservererror", "overloaded_error", "server_is_overloaded", "timeout",
    "timeout_error", "deadline_exceeded", "vector_store_timeout", "unavailable", "unavailable_error",
    "service_unavailable", "service_unavailable_error", "provider_unavailable", "provider_overloaded",
}  # fmt: skip
_UNSUPPORTED = re.compile(
    r"unsupported|(not|n't) (be )?(support|permit|allow|enabled)|unrecogni[sz]ed|unknown|unexpected|extra.forbidden"
    r"|deprecated",
    re.IGNORECASE,
)
_DURATION = r"(\d{1,9}(?:\.\d{1,12})?) ?(ms|millisecond|s|m|h)"
_WAIT = re.compile(rf"(?:try again|retry) (?:in|after) ((?:{_DURATION}[a-z]* ?){{1,3}})", re.IGNORECASE)
_UNIT_S = {"ms": 0.001, "millisecond": 0.001, "s": 1, "m": 60, "h": 3600}


@dataclass(slots=True)
class VendorError:
    """The names and the words that an error body gives, at any depth of wrapping."""

    codes: set[str] = field(default_factory=set)
    words: str = ""

    @classmethod
    def of(cls, body: Any) -> "VendorError":
        """Reads an error's body, as text or parsed."""
        error = cls()
        error._gather(body, 0)
        return error

    @property
    def is_about_access(self) -> bool:
        """Whether the key, its quota or its rate was at fault, so that nobody judged the request."""
        return self._is_bad_key or self._is_spent or self._is_rate_limit

    @property
    def is_filtered(self) -> bool:
        """Whether the vendor's content filter turned the request or its reply away."""
        return bool(self.codes & _FILTER_CODES or _FILTER_WORDS.search(self.words)) and not self.is_about_access

    def names_as_unsupported(self, name: str) -> bool:
        """Whether it speaks of this field, and of something that the model does not take."""
        said = " ".join((self.words, *self.codes))
        return bool(_UNSUPPORTED.search(said) and re.search(rf"\b{re.escape(name)}\b", said))

    def amend(self, fault: Fault) -> None:
        """Adds what the body says of trying again to the fault for its HTTP status."""
        if fault.retry and fault.retry_after_s is None and (wait := _WAIT.search(self.words)):
            parts = re.findall(_DURATION, wait[1].lower())
            fault.retry_after_s = sum(float(amount) * _UNIT_S[unit] for amount, unit in parts)
        if self.codes & _SPENT_CODES or (self._is_spent and fault.retry_after_s is None):
            fault.gap, fault.retry, fault.retry_after_s = Gap.RATE_LIMITED, False, None

    def fault(self) -> Fault:
        """The fault for an error that came with status 200, as those in mid-stream do."""
        detail = f"the API reported an error: {excerpt(' '.join((*sorted(self.codes), self.words)))}"
        if self.codes & _RATE_CODES:
            fault = Fault(Gap.RATE_LIMITED, detail, retry=True)
        elif self.codes & _PASSING_CODES:
            fault = Fault(Gap.SERVER_ERROR, detail, retry=True)
        else:
            fault = Fault(Gap.UNAUTHORIZED if self._is_bad_key else Gap.TARGET_ERROR, detail)
        self.amend(fault)
        return fault

    @property
    def _is_bad_key(self) -> bool:
        return bool(self.codes & _KEY_CODES or _KEY_WORDS.search(self.words))

    @property
    def _is_spent(self) -> bool:
        return bool(self.codes & _SPENT_CODES or _SPENT_WORDS.search(self.words))

    @property
    def _is_rate_limit(self) -> bool:
        return bool(self.codes & _RATE_CODES or _RATE_WORDS.search(self.words))

    def _gather(self, value: Any, depth: int) -> None:
        if depth > _MAX_DEPTH or len(self.words) > _READ_CHARS:
            return
        if isinstance(value, str):
            if isinstance(inner := document(value), dict | list):
                self._gather(inner, depth + 1)
            else:
                self.words += f"{value[:_READ_CHARS]}\n"
        elif isinstance(value, list):
            for item in value:
                self._gather(item, depth + 1)
        elif isinstance(value, dict):
            self.codes.update(str(value[key]).lower() for key in _CODE_KEYS if isinstance(value.get(key), str | int))
            if isinstance(delay := value.get("retryDelay"), str):
                self.words = f"retry in {delay[:30]}\n{self.words}"
            for key in (*_TEXT_KEYS, *_WRAPPERS):
                self._gather(value.get(key), depth + 1)


def document(text: str) -> Any:
    """The text as JSON, or None if it is not."""
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
