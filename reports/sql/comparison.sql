-- One row per target, beside the same target in the baseline.
select
    * exclude (run_id),
    cases_new + cases_returning as cases_newly_failing,
    cases_added + cases_removed + cases_changed + cases_inconclusive as cases_not_compared
from comparisons
where run_id = $run
order by target
