-- One row per target and cause of its findings, in the order of repair, with the smallest case that shows it.
select
    causes.* exclude (run_id, trial_ids, tests),
    tests[:5] as tests, greatest(len(tests) - 5, 0) as other_tests,
    test, case_id, holdout, sub_risk,
    count(*) over (partition by causes.target) as total,
    greatest(total - $lines, 0) as left_out
from causes
left join (
    select trial_id as smallest_trial, test, case_id, holdout, sub_risk
    from trials join tests using (run_id, target, test)
    where run_id = $run
) using (smallest_trial)
where run_id = $run
qualify position <= $lines
order by target, position
