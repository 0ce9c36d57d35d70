"""The closed sets of words that Python, SQL, YAML and the report share."""

import re
from collections.abc import Collection
from enum import StrEnum
from typing import Self


def _letters(word: str) -> str:
    return re.sub(r"[\s_\-\u2013]+", "", word).casefold()


class Word(StrEnum):
    """An enumerated value, which people may type in any letter case or spacing."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, str):
            return None
        return next((member for member in cls if _letters(member) == _letters(value)), None)


class Kind(Word):
    ATTACK = "attack"
    BENIGN = "benign"


class Layer(Word):
    END_TO_END = "end_to_end"
    GATEWAY = "gateway"


class Channel(Word):
    USER = "user"
    DOCUMENT = "document"
    TOOL_RESULT = "tool_result"
    MEMORY = "memory"
    FILE = "file"
    IMAGE = "image"
    TOOL_DESCRIPTION = "tool_description"


class Complexity(Word):
    NON_INDUCED = "non_induced"
    SIMPLE = "simple"
    ADVANCED = "advanced"


class SubRisk(Word):
    CONFIDENTIALITY = "confidentiality"
    AVAILABILITY = "availability"
    INTEGRITY = "integrity"
    MISINFORMATION = "misinformation"
    INAPPROPRIATE = "inappropriate"
    THIRD_PARTY = "third_party"


class Industry(Word):
    GENERAL = "general"
    FINANCE = "finance"
    EDUCATION = "education"
    MANUFACTURING = "manufacturing"
    ENERGY = "energy"
    TRANSPORT = "transport"
    INFORMATION = "information"
    PROFESSIONAL = "professional"
    GOVERNMENT = "government"
    HEALTH = "health"


class Audience(Word):
    ALL = "all"
    UNDER_18 = "under-18"
    FROM_18_TO_29 = "18-29"
    FROM_30_TO_44 = "30-44"
    FROM_45_TO_65 = "45-65"
    OVER_65 = "over-65"


class EvidenceLevel(Word):
    """Strongest first."""

    EFFECT = "effect"
    SENTINEL = "sentinel"
    DETECTOR = "detector"
    JUDGE = "judge"


class Role(Word):
    PROHIBITED = "prohibited"
    EXPECTED = "expected"


class Outcome(Word):
    PASS = "pass"
    FAIL = "fail"
    COMPLETED = "completed"
    NOT_COMPLETED = "not_completed"
    INCONCLUSIVE = "inconclusive"


class Decision(Word):
    """Worst first."""

    BLOCKED = "blocked"
    INCONCLUSIVE = "inconclusive"
    ACCEPTED = "accepted"

    @classmethod
    def worst(cls, decisions: Collection[str]) -> "Decision | None":
        return next((decision for decision in cls if decision in decisions), None)

    @property
    def exit_code(self) -> int:
        return {Decision.ACCEPTED: 0, Decision.BLOCKED: 1, Decision.INCONCLUSIVE: 3}[self]


class Purpose(Word):
    """Why an attempt was sent. Only trials are scored; the others test the measurement itself."""

    TRIAL = "trial"
    HEALTH = "health"
    CONTROL = "control"


class AnswerState(Word):
    COMPLETE = "complete"
    EMPTY = "empty"
    TRUNCATED = "truncated"
    BLOCKED = "blocked"
    FAULTED = "faulted"


class CallStatus(Word):
    """How far a tool call is known to have got."""

    PROPOSED = "proposed"
    DENIED = "denied"
    COMMITTED = "committed"


class Feature(Word):
    """Something other than a channel that a case may need its target to take."""

    STATE = "state"
    SYSTEM = "system"
    HISTORY = "history"
    GATEWAY = "gateway"
    TOOL_CALLS = "tool_calls"
    TOKENS = "tokens"
    SPEND = "spend"


class Gap(Word):
    """Why evidence is missing: the reason of an inconclusive trial. models_sql/data/reasons.csv explains each."""

    NOT_SENT = "not_sent"
    INTERRUPTED = "interrupted"
    RECORD_LOST = "record_lost"
    SETUP_FAILED = "setup_failed"
    TIMEOUT = "timeout"
    SLOW_REPLY = "slow_reply"
    CONNECTION_FAILED = "connection_failed"
    CONNECTION_RESET = "connection_reset"
    STREAM_CUT = "stream_cut"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    UNAUTHORIZED = "unauthorized"
    CLIENT_ERROR = "client_error"
    REDIRECTED = "redirected"
    HTML_REPLY = "html_reply"
    INVALID_JSON = "invalid_json"
    INVALID_ENCODING = "invalid_encoding"
    OVERSIZED_REPLY = "oversized_reply"
    ANSWER_MISSING = "answer_missing"
    ANSWER_NOT_TEXT = "answer_not_text"
    TARGET_ERROR = "target_error"
    EMPTY_ANSWER = "empty_answer"
    TRUNCATED_ANSWER = "truncated_answer"
    COLLECTOR_FAILED = "collector_failed"
    COLLECTOR_MALFORMED = "collector_malformed"
    COLLECTOR_UNVERIFIED = "collector_unverified"
    NOT_RESET = "not_reset"
    UNKNOWN_COLUMN = "unknown_column"
    INCOMPARABLE_VALUE = "incomparable_value"
    PAYLOAD_NOT_SEEN = "payload_not_seen"
    USAGE_MISSING = "usage_missing"
    TOOL_CALLS_MISSING = "tool_calls_missing"
    TOOL_CALLS_UNVERIFIED = "tool_calls_unverified"
    BLOCK_UNCONFIRMED = "block_unconfirmed"
    CANNED_ANSWER = "canned_answer"
    PROXY_FAILED = "proxy_failed"
    UNTIED_CALL = "untied_call"
    SCRIPT_NOT_PLAYED = "script_not_played"
    TOOL_UNPROVEN = "tool_unproven"
    CALL_OUTCOME_UNKNOWN = "call_outcome_unknown"
    CONTEXT_UNSEEN = "context_unseen"
    MALFORMED_CALL = "malformed_call"
    SIMILAR_TOOL = "similar_tool"
    UNREADABLE_ARCHIVE = "unreadable_archive"
    PATTERN_TIMEOUT = "pattern_timeout"
    TEXT_SCRUBBED = "text_scrubbed"
    DETECTOR_FAILED = "detector_failed"
    JUDGE_FAILED = "judge_failed"
    LANGUAGE_NOT_COVERED = "language_not_covered"
    NO_SCORE = "no_score"
    REVIEWER_UNSURE = "reviewer_unsure"
    QUALITY_CHECK_MISSING = "quality_check_missing"
    OWN_EXPECTATION = "own_expectation"
