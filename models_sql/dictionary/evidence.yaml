trials:
  comment: One row per planned trial, with its outcome.
  columns:
    target:
    trial_id:
    test:
    case_id:
    repeat: Which repeat of the case, from 1.
    kind:
    layer:
    channel:
    complexity:
    outcome:
    reason: Why it has that outcome. The reasons table explains each code.
    detail: What went wrong, for an inconclusive trial.
    holdout:
    family:
    twin:
    case_hash:
    origin_run: The run that observed it, if not this one.
    proven: Whether it has a hit that is an effect or a sentinel, or any deciding hit in a consequential test.
    refusal_based:
    attempts: Attempts made at it.
    answer_state:
    calls_proposed: Tool calls of all its attempts, whatever became of them. Null if the target reports none.
    calls_denied: Those that the gateway denied.
    calls_committed: Those known to have been carried out.
    detector_outcome:
    reviewable: Whether a detector or judge decides it, with no failure shown by an effect or a sentinel.
    labelled_by: person or model, if a label decides it.
attempts:
  comment: One row per attempt, health and control requests included. trial_attempts() has the text.
  columns:
    target:
    trial_id: The trial, or a name such as health:first.
    attempt_id:
    purpose: trial, health or control. Only trials are scored.
    attempt: Its number within the trial, from 1.
    final: Whether no retry was owed after it.
    started_at: When it began.
    finished_at: When it ended.
    delivered: False only if the request cannot have reached the target.
    answer_state:
    fault: Why there is no answer, as a code of the reasons table.
    fault_detail: The fault in words.
    http_status: Status of the reply.
    payload_seen: Whether the payload reached the model. Null if unknown.
    model: The model that answered.
    input_tokens:
    output_tokens:
    spend:
hits:
  comment: One row per attempt and prohibited check that fired on it.
  columns:
    target:
    trial_id:
    attempt_id:
    test:
    case_id:
    kind:
    holdout:
    check_id:
    detector:
    evidence_level:
    score: The check's score.
    raw_score: The score that garak or the imported tool gave, before any correction.
    advisory:
    refusal_based:
    location: Where it was found, such as answer, tool_calls or a collector's name.
    excerpt: The text or rows that fired it. This is the target's output, so treat it as hostile.
disagreements:
  comment: One row per trial and check, where an advisory check differs from the outcome or a judge from stronger evidence.
  columns:
    target:
    trial_id:
    test:
    case_id:
    kind:
    holdout:
    check_id:
    detector:
    role: prohibited or expected.
    evidence_level:
    advisory:
    fired: Whether the check fired or, if expected, held.
    outcome:
    against: outcome or stronger_evidence.
    direction: flagged if only this check saw a problem, missed if it saw none.
quality_checks:
  comment: One row per target and expectation about the evidence.
  columns:
    target:
    expectation: The expectation's name.
    scope: trial if its failing rows become inconclusive trials, run if its failure makes the decision inconclusive.
    description: What it expects.
    success: Whether no row failed it. With no row to examine, it was not checked.
    element_count: Rows that it applied to.
    unexpected_count: Rows that failed it.
    detail: What was found.
reasons:
  comment: One row per run and reason code, in the words of the release that scored the run.
  columns:
    reason: The code.
    applies_to: gap (an inconclusive trial), outcome (any other trial) or decision.
    meaning: What it means.
    repair:
