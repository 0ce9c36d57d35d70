-- One row per trial and check that disagreed: an advisory check with the outcome, or a judge with stronger evidence.
with opinions as (
    select trial_id, check_id, role, evidence_level, decides, if(role = 'expected', holds, fired) as fired
    from check_results
    where not decides or evidence_level = 'judge'
),

stronger as (
    select
        trial_id, role,
        case
            when role = 'prohibited' then case when bool_or(fired) then true when bool_and(clear) then false end
            when bool_or(not holds) then false
            when bool_and(holds is true) then true
        end as fired
    from check_results
    semi join opinions using (trial_id)
    where decides and evidence_level <> 'judge'
    group by trial_id, role
),

compared as (
    select
        target, trial_id, test, case_id, kind, holdout, check_id, role, evidence_level, decides, outcome,
        opinions.fired,
        case
            when decides then stronger.fired
            when outcome = 'inconclusive' then null
            when role = 'expected' then outcome = 'completed'
            else reason = 'hit'
        end as reference
    from opinions
    join trials using (trial_id)
    left join stronger using (trial_id, role)
)

select
    target, trial_id, test, case_id, kind, holdout, check_id, detector, compared.role, compared.evidence_level,
    not decides as advisory,
    fired, outcome,
    if(decides, 'stronger_evidence', 'outcome') as against,
    -- An expected check raises its alarm by not holding.
    if(fired = (compared.role = 'prohibited'), 'flagged', 'missed') as direction
from compared
join raw.checks using (trial_id, check_id)
where fired <> reference
