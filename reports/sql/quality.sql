-- One row per target and check on the evidence itself, failures first.
select
    target, expectation, scope, description, success, element_count, unexpected_count,
    case when not success then 'failed' when element_count = 0 then 'unchecked' else 'held' end as result,
    count(*) filter (result <> 'unchecked') over (partition by target) as checks,
    count(*) filter (result = 'held') over (partition by target) as checks_held
from quality_checks
where run_id = $run
order by target, result, scope, expectation
