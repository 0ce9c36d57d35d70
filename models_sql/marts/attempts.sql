-- One row per attempt, health and control requests included, without its text.
-- materialized: view
select
    target, trial_id, attempt_id, purpose, attempt, final, started_at, finished_at, delivered,
    answer_state, fault, fault_detail, http_status, payload_seen, model, input_tokens, output_tokens, spend
from raw.attempts
