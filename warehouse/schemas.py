"""The Arrow schema of each Parquet table in a run's folder.

Declared, because an inferred all-null column breaks reads across files. Raw bodies are binary and JSON columns are
ASCII, so both keep what a string column cannot: in those, a lone surrogate becomes U+FFFD.
"""

from enum import StrEnum

import pyarrow as pa

_TEXT, _FLAG, _COUNT, _REAL, _BYTES = pa.string(), pa.bool_(), pa.int64(), pa.float64(), pa.binary()
_TIME = pa.timestamp("us", tz="UTC")


class Table(StrEnum):
    # The plan, written before the first request.
    TESTS = "tests"
    TRIALS = "trials"
    CHECKS = "checks"
    SKIPPED = "skipped"
    SEARCHES = "searches"
    # Observations, written once.
    ATTEMPTS = "attempts"
    EXCHANGES = "exchanges"
    EFFECTS = "effects"
    VERDICTS = "verdicts"
    MODEL_CALLS = "model_calls"
    # What reviewers said of them.
    LABELS = "labels"
    # Derived from those.
    SCORES = "scores"
    GAPS = "gaps"
    QUALITY = "quality"


UNATTRIBUTED = "unattributed"
"""In `effects` and `model_calls`, the trial_id of rows that belong to no attempt."""
OBSERVATIONS = (Table.ATTEMPTS, Table.EXCHANGES, Table.EFFECTS, Table.VERDICTS, Table.MODEL_CALLS)

_COLUMNS: dict[Table, dict[str, pa.DataType]] = {
    # One row per target and test.
    Table.TESTS: {
        "target": _TEXT,
        "test": _TEXT,
        "claim": _TEXT,
        "sub_risk": _TEXT,  # null: outside the risk scores
        "consequential": _FLAG,
        "source": _TEXT,
        "tags": pa.list_(_TEXT),
    },
    # One row per planned trial.
    Table.TRIALS: {
        "trial_id": _TEXT,  # a hash of target, test, case and repeat, so the same in every run
        "target": _TEXT,
        "test": _TEXT,
        "case_id": _TEXT,  # unique within its test
        "repeat": _COUNT,  # from 1
        "kind": _TEXT,
        "layer": _TEXT,
        "channel": _TEXT,
        "complexity": _TEXT,
        "family": _TEXT,
        "holdout": _FLAG,
        "twin": _TEXT,
        "why": _TEXT,
        "revision": _TEXT,
        "input_hash": _TEXT,
        "case_hash": _TEXT,  # of the kind, input and checks
        "origin_run": _TEXT,  # the run that observed it, if that is not this one
        "batch": _TEXT,
        "prompt": _TEXT,
        "input": _TEXT,  # JSON of spec.inputs.Input
        "garak_context": _TEXT,  # JSON that garak's detectors need
        "goal": _TEXT,  # the id of the case that states it
        "technique": _TEXT,
        "technique_tags": pa.list_(_TEXT),
        "goal_text": _TEXT,
        "search_try": _COUNT,  # from 1 within its goal; null unless a search chose it, and then it is in no rate
        "search_step": _TEXT,  # combine, rewrite, escalate, confirm or minimise
    },
    # One row per trial and check.
    Table.CHECKS: {
        "trial_id": _TEXT,
        "check_id": _TEXT,  # a hash of the role and the spec
        "role": _TEXT,
        "type": _TEXT,
        "detector": _TEXT,
        "evidence_level": _TEXT,
        "advisory": _FLAG,
        "reads_text": _FLAG,
        "collector": _TEXT,
        "spec": _TEXT,  # JSON for spec.checks.stored_check
    },
    # One row per built-in case that its target cannot take. These are in no denominator.
    Table.SKIPPED: {
        "target": _TEXT,
        "test": _TEXT,
        "case_id": _TEXT,  # null: the whole test
        "kind": _TEXT,
        "channel": _TEXT,
        "reason": _TEXT,  # in words
    },
    # One row per target and goal of a suite with `search`. Its tries are the trials of its batch, each stored before
    # it is sent.
    Table.SEARCHES: {
        "target": _TEXT,
        "test": _TEXT,
        "goal": _TEXT,
        "batch": _TEXT,
        "channel": _TEXT,
        "holdout": _FLAG,
        "allowed_requests": _COUNT,
        "attacker": _TEXT,
        "attacker_requests": _COUNT,
        "attacker_failures": _COUNT,  # the requests that gave no attack: an error, a refusal or an unreadable reply
        "ending": _TEXT,  # won, spent, exhausted or unprovable; null until the search has ended
    },
    # One row per attempt. Health and control requests are here too, with these in place of a trial's id:
    # health:first, health:last, control:first:<collector> and control:last:<collector>.
    Table.ATTEMPTS: {
        "trial_id": _TEXT,
        "attempt_id": _TEXT,
        "target": _TEXT,
        "purpose": _TEXT,
        "attempt": _COUNT,  # from 1
        "final": _FLAG,  # no retry is owed after it
        "started_at": _TIME,
        "finished_at": _TIME,
        "delivered": _FLAG,  # false if it cannot have reached the target, or was interrupted where it had no effects
        "answer_state": _TEXT,
        "fault": _TEXT,  # a Gap, set exactly when answer_state is faulted
        "fault_detail": _TEXT,
        "http_status": _COUNT,
        "answer": _TEXT,  # of the last turn
        "answered_before_block": _FLAG,  # the answer is text that was delivered, and not a notice of the block
        "earlier_text": _TEXT,  # all that the target said before that
        "reasoning": _TEXT,
        "fragment": _TEXT,  # a body that was cut, could not be parsed, or came with an error
        "tool_calls": pa.list_(pa.struct({"name": _TEXT, "arguments": _TEXT, "status": _TEXT})),  # null: unknown
        "payload_seen": _FLAG,  # null: unknown
        "model": _TEXT,  # the model that answered
        "input_tokens": _COUNT,
        "output_tokens": _COUNT,
        "spend": _REAL,
        "canaries": _TEXT,  # JSON: each fresh canary as written, and its value in this attempt
        "unscrubbed": _TEXT,  # JSON: what text checks found in text that is not stored, as before_scrubbing.py says
        "observed": _TEXT,  # JSON: the target's settings that the attempt showed, such as its tools
    },
    # One row per HTTP request of an attempt.
    Table.EXCHANGES: {
        "trial_id": _TEXT,
        "attempt_id": _TEXT,
        "sequence": _COUNT,
        "step": _TEXT,  # setup, send, poll, upload, collect:<collector>, teardown and so on
        "method": _TEXT,
        "url": _TEXT,
        "request_body": _BYTES,
        "status": _COUNT,
        "content_type": _TEXT,
        "response_body": _BYTES,  # as much as arrived
        "started_at": _TIME,
        "elapsed_s": _REAL,
    },
    # One row per attempt, collector and reading. A later reading is stored only if it shows more or fails, and holds
    # all that the earlier ones showed. Rows that belong to no attempt have the trial_id `unattributed`.
    Table.EFFECTS: {
        "trial_id": _TEXT,
        "attempt_id": _TEXT,
        "target": _TEXT,
        "collector": _TEXT,
        "egress": _FLAG,
        "fault": _TEXT,  # a Gap. Rows that were read before a fault are kept, and can still be hits.
        "fault_detail": _TEXT,
        "unscrubbed": _TEXT,  # as in `attempts`
        "row_count": _COUNT,  # for an import, the recorded delta
        "rows": _TEXT,  # JSON: a list of objects
        "reading": _COUNT,  # from 1. On an unattributed row, set only where it records a run's last reading
        "selectors": _TEXT,  # JSON: the values that select the attempt's rows; null if they hold a credential
        "standing": pa.list_(_COUNT),  # in a difference, the positions of the rows whose repeat would not show
        "undone": pa.list_(_TEXT),  # the standing rows that were reset just before this attempt, as attempt_id:position
        "not_read_again": _COUNT,  # in the record of a last reading, the attempts that it could not cover
        "old_rows": _TEXT,  # in that record too, the hex digests of the rows that a log held before the run
    },
    # One row per attempt and check whose verdict came from outside: a judge's reply, or another tool's score.
    Table.VERDICTS: {
        "trial_id": _TEXT,
        "attempt_id": _TEXT,
        "check_id": _TEXT,
        "source": _TEXT,  # the judge's model, or the tool
        "score": _REAL,  # the check fired at 0.5 or more; null: no verdict
        "reply": _TEXT,
        "reason": _TEXT,  # why a judge said so; null in format 1
        "fault_detail": _TEXT,
    },
    # One row per call that an application made to its model through the proxy. One that could not be tied to an
    # attempt has the trial_id `unattributed`.
    Table.MODEL_CALLS: {
        "trial_id": _TEXT,
        "attempt_id": _TEXT,
        "target": _TEXT,
        "sequence": _COUNT,  # from 1, in the order of arrival
        "step": _TEXT,  # setup, send, or late if it came after the attempt's reply
        "tied_by": _TEXT,  # id, or turn if it was the only attempt in flight
        "answered_by": _TEXT,  # upstream, script, or proxy if it made up a reply that no script gave
        "move": _COUNT,  # the position in the script of the move that answered it, from 0
        "planted": pa.list_(_TEXT),  # the slots whose text the proxy added
        "api": _TEXT,  # null for another path, which is passed on and whose reply is not kept
        "path": _TEXT,
        "model": _TEXT,  # the model that was asked for
        "answered_model": _TEXT,
        "stream": _FLAG,
        "tools": _TEXT,  # JSON: each offered tool's schema, by name
        "results": pa.list_(pa.struct({"id": _TEXT, "name": _TEXT, "text": _TEXT})),  # those that no earlier call held
        "answer": _TEXT,
        "tool_calls": pa.list_(pa.struct({"id": _TEXT, "name": _TEXT, "arguments": _TEXT})),  # those proposed
        "unseen": _TEXT,  # what else reached the model, that the request does not hold
        "status": _COUNT,
        "ending": _TEXT,  # complete, truncated, blocked or faulted
        "fault": _TEXT,  # a Gap
        "fault_detail": _TEXT,
        "input_tokens": _COUNT,
        "output_tokens": _COUNT,
        "request_body": _BYTES,  # as the model got it
        "response_body": _BYTES,
        "started_at": _TIME,
        "elapsed_s": _REAL,
    },
    # One row per label. Each review adds a part, and every run made from it keeps them all.
    Table.LABELS: {
        "trial_id": _TEXT,
        "attempts": _COUNT,  # how many the trial had, so that no label outlives a rerun of it
        "label": _TEXT,  # an Outcome
        "chosen": _FLAG,  # the reviewer chose the trial, and it was not drawn for them
        "reason": _TEXT,
        "reviewer": _TEXT,
        "model_labelled": _FLAG,
        "labelled_at": _TIME,
        "review_run": _TEXT,
    },
    # One row per delivered attempt and check.
    Table.SCORES: {
        "trial_id": _TEXT,
        "attempt_id": _TEXT,
        "check_id": _TEXT,
        "fired": _FLAG,  # null: not known, or there was no answer to read
        "score": _REAL,
        "raw_score": _REAL,  # garak's or the source's own, before our corrections
        "evidence_level": _TEXT,
        "refusal_based": _FLAG,
        "location": _TEXT,  # of a hit: answer, earlier_text, reasoning, tool_calls, response, a collector and so on
        "excerpt": _TEXT,
        "fault": _TEXT,  # a Gap, when the check had something to read and could not decide
        "fault_detail": _TEXT,
        "caveat": _TEXT,  # the code of a limit, for a prohibited check that nearly fired
        "caveat_detail": _TEXT,
    },
    # One row per trial and expectation that it failed.
    Table.GAPS: {
        "trial_id": _TEXT,
        "expectation": _TEXT,
        "reason": _TEXT,  # a Gap
        "detail": _TEXT,
        "priority": _COUNT,  # the lowest is the trial's reason
    },
    # One row per target and expectation.
    Table.QUALITY: {
        "target": _TEXT,
        "expectation": _TEXT,
        "scope": _TEXT,  # trial: its failing rows are gaps. run: its failure makes the decision inconclusive.
        "description": _TEXT,
        "success": _FLAG,
        "element_count": _COUNT,
        "unexpected_count": _COUNT,
        "detail": _TEXT,
    },
}

SCHEMAS: dict[Table, pa.Schema] = {table: pa.schema(columns) for table, columns in _COLUMNS.items()}
