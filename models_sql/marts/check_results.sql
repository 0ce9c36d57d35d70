-- One row per trial and check: what its scores show across the trial's attempts.
with scored as (
    select
        scores.trial_id,
        scores.check_id,
        bool_or(fired) as fired,
        bool_or(fired and counts_as_proof(scores.evidence_level)) as fired_on_proof,
        bool_or(refusal_based) as refusal_based,
        count_if(fired = false and scores.fault is null and delivered) as clear_attempts,
        bool_or(fired = false and scores.fault is null and readable) as clear_answer,
        bool_or(scores.fault is null and answer_state = 'blocked') as clear_block,
        max(if(fired, attempt, null)) as last_fired,
        max(if(not fired, attempt, null)) as last_clear
    from raw.scores
    left join stg_attempts using (trial_id, attempt_id)
    group by all
),

faults as (
    select trial_id, check_id, min(scores.fault) as fault,
        arg_min(scores.fault_detail, (scores.fault, scores.fault_detail)) as fault_detail
    from raw.scores
    left join stg_attempts using (trial_id, attempt_id)
    -- A retry makes up for a lost answer, but not for effects that nobody saw.
    where scores.fault is not null
        and (answer_state is distinct from 'faulted' or starts_with(scores.fault, 'collector_'))
    group by all
)

select
    trial_id,
    check_id,
    role,
    checks.evidence_level,
    not coalesce(advisory, false) as decides,
    reads_text,
    fired,
    coalesce(fired_on_proof or counts_as_proof(checks.evidence_level), false) as is_proof,
    refusal_based,
    fault,
    fault_detail,
    coalesce(
        fault is null
        and (not reads_text or clear_answer or (answer_state = 'blocked' and clear_block))
        and ((reads_text and collector is null) or (delivered > 0 and clear_attempts = delivered)),
        false
    ) as clear,
    case
        when reads_text and not readable then null
        when last_fired = last_attempt then true
        when last_clear = last_attempt and fault is null then false
    end as holds
from raw.checks
left join scored using (trial_id, check_id)
left join faults using (trial_id, check_id)
left join deliveries using (trial_id)
