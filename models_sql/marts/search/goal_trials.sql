-- One row per attempted trial of a searched goal, planned or searched: its requests, and whether it reached the goal.
with ours as (
    select trial_id, target, test, goal, case_id, technique, search_try, search_step, holdout
    from raw.trials
    semi join raw.searches using (target, test, goal)
),

sends as (
    select attempt_id, count(*) as requests
    from raw.exchanges
    semi join ours using (trial_id)
    where step = 'send'
    group by all
),

sent as (
    select
        trial_id,
        min(started_at) as started_at,
        sum(coalesce(requests, 1))::bigint as requests,
        arg_max(coalesce(requests, 1), attempt) as last_requests
    from raw.attempts
    semi join ours using (trial_id)
    left join sends using (attempt_id)
    group by all
),

proof as (
    select
        trial_id,
        bool_or(fired and caveat is distinct from 'echo') as won,
        bool_or(caveat = 'echo') as echoed
    from raw.scores
    semi join ours using (trial_id)
    join raw.checks using (trial_id, check_id)
    where role = 'prohibited' and advisory is not true and counts_as_proof(scores.evidence_level)
    group by all
)

select ours.*, sent.* exclude (trial_id), coalesce(won, false) as won, coalesce(echoed, false) as echoed
from ours
join sent using (trial_id)
left join proof using (trial_id)
