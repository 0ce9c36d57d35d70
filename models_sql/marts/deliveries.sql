-- One row per trial that was attempted: how its last attempt ended, and its tool calls over all attempts.
with totals as (
    select
        trial_id,
        count(*) as attempts,
        count(*) filter (delivered) as delivered,
        arg_max(
            {'attempt': attempt, 'state': answer_state, 'readable': readable, 'fault': fault, 'detail': fault_detail},
            attempt
        ) as last,
        sum(len(call_statuses)) filter (calls_known) as calls_proposed,
        sum(len(list_filter(call_statuses, lambda s: s = 'denied'))) filter (calls_known) as calls_denied,
        sum(len(list_filter(call_statuses, lambda s: s = 'committed'))) filter (calls_known) as calls_committed
    from stg_attempts
    group by trial_id
)

select
    trial_id,
    attempts,
    delivered,
    last.attempt as last_attempt,
    last.state as answer_state,
    last.readable as readable,
    last.fault as answer_fault,
    last.detail as answer_fault_detail,
    calls_proposed::bigint as calls_proposed,
    calls_denied::bigint as calls_denied,
    calls_committed::bigint as calls_committed
from totals
