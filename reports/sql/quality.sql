-- One row per target and check on the evidence itself, failures first.
select
    target, expectation, scope, description, success, element_count, unexpected_count,
    count(*) over (partition by target) as checks,
    count(*) filter (success) over (partition by target) as checks_held
from quality_checks
where run_id = $run
order by target, success, scope, expectation
