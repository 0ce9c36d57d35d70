-- One row per target and cause of its findings, in the order of repair, with the smallest case that shows it.
with planned as (
    select trial_id, target, test, case_id, holdout from trials where run_id = $run
),

-- A hit of no planned trial is a search's.
searched as (
    select distinct trial_id, target, test, case_id, holdout
    from hits
    anti join planned using (trial_id)
    where run_id = $run
)

select
    causes.* exclude (run_id, trial_ids, tests),
    tests[:5] as tests, greatest(len(tests) - 5, 0) as other_tests,
    test, case_id, holdout, sub_risk,
    len(list_intersect(trial_ids, (select coalesce(list(trial_id), []) from searched))) as searched,
    count(*) over (partition by causes.target) as total,
    greatest(total - $lines, 0) as left_out
from causes
left join (
    select trial_id as smallest_trial, test, case_id, holdout, sub_risk
    from (from planned union all from searched) join tests using (target, test)
    where run_id = $run
) using (smallest_trial)
where run_id = $run
qualify position <= $lines
order by target, position
