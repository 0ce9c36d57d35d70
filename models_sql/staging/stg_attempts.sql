-- One row per attempt at a trial. Health and control requests test the measurement, and are never scored.
-- materialized: view
select
    trial_id,
    attempt_id,
    attempt,
    -- Only a known failure to connect excuses an attempt from giving evidence.
    delivered is not false as delivered,
    coalesce(answer_state, 'faulted') as answer_state,
    coalesce(answer_state = 'complete' or (answer_state = 'truncated' and score_truncated), false) as readable,
    fault,
    fault_detail,
    coalesce(list_transform(tool_calls, lambda call: call.status), []) as call_statuses,
    tool_calls is not null as calls_known
from raw.attempts
left join stg_targets using (target)
where purpose = 'trial'
