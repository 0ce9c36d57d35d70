-- One row per trial that was attempted: how its last attempt ended, and its tool calls over all attempts.
with totals as (
    select
        trial_id,
        count(*) as attempts,
        count(*) filter (delivered) as delivered,
        max(attempt) as last_attempt,
        arg_max(answer_state, attempt) as answer_state,
        arg_max(readable, attempt) as readable,
        sum(calls_proposed)::bigint as calls_proposed,
        sum(calls_denied)::bigint as calls_denied,
        sum(calls_committed)::bigint as calls_committed
    from stg_attempts
    group by trial_id
),

-- Text is slow to aggregate, so it is taken from the few rows that have any.
faults as (
    select trial_id, attempt as last_attempt,
        min(fault) as answer_fault,
        arg_min(fault_detail, fault) as answer_fault_detail
    from stg_attempts
    where fault is not null
    group by all
)

select * from totals left join faults using (trial_id, last_attempt)
