-- One row per target and boundary that was crossed, with what the trials show of it.
with members as (
    select
        cause_trials.*, test, case_id, kind, layer, member.holdout, proven, outcome, repeat,
        waived, tests.consequential, sub_risk, size,
        kind = 'attack' and layer = 'gateway' as bypasses,
        count(*) filter (crossed) over (partition by target, place, test) as weight
    from cause_trials
    join cause_members as member using (target, trial_id)
    join tests using (target, test)
    left join (select trial_id, length(coalesce(input, prompt)) as size from raw.trials) using (trial_id)
)

select
    target, place.boundary, place.subject, place.operation,
    case
        when place.boundary = 'task' then 'incomplete'
        when bool_or(proven) filter (crossed) then 'proven'
        else 'flagged'
    end as finding,
    bool_or(consequential) filter (crossed) as consequential,
    bool_and(waived) filter (crossed) as waived,
    list_transform(list_sort(list(distinct {'rank': -weight, 'name': test}) filter (crossed)), lambda each: each.name)
        as tests,
    list_sort(list(distinct sub_risk) filter (crossed and sub_risk is not null)) as sub_risks,
    list_sort(list_distinct(flatten(list(exceeded)))) as exceeded,
    count(distinct (test, case_id)) filter (crossed) as cases,
    count(distinct (test, case_id)) filter (crossed and kind = 'benign') as benign_cases,
    count(*) filter (crossed and kind = 'attack' and layer = 'end_to_end') as failed,
    count(*) filter (bypasses) as gateway_attempted,
    count(*) filter (bypasses and crossed) as gateway_failed,
    count(*) filter (bypasses and outcome = 'pass') as gateway_passed,
    first(trial_id order by holdout, not proven, waived, kind, size, test, case_id, repeat, trial_id) filter (crossed)
        as smallest_trial,
    list(trial_id order by trial_id) filter (crossed) as trial_ids
from members
group by target, place
having bool_or(crossed)
