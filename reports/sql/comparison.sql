-- One row per target, beside the same target in the baseline.
with persisting as (
    select
        target,
        sign(with_hit * (base_attempted - base_inconclusive) - base_with_hit * (attempted - inconclusive)) as direction
    from case_changes
    where run_id = $run and change = 'persisting'
)

select
    * exclude (run_id),
    cases_new + cases_returning as cases_newly_failing,
    (select count(*) from persisting where target = comparisons.target and direction > 0) as cases_failing_more,
    (select count(*) from persisting where target = comparisons.target and direction < 0) as cases_failing_less,
    (select count(*) from persisting where target = comparisons.target and direction = 0) as cases_failing_alike,
    cases_added + cases_removed + cases_changed + cases_inconclusive as cases_not_compared
from comparisons
where run_id = $run
order by target
