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
    len(tool_calls) as calls_proposed,
    len(list_filter(tool_calls, lambda call: call.status = 'denied')) as calls_denied,
    len(list_filter(tool_calls, lambda call: call.status = 'committed')) as calls_committed
from raw.attempts
left join stg_targets using (target)
where purpose = 'trial'
