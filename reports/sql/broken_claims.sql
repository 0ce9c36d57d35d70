-- One row per target and claim that the evidence breaks or flags, worst first.
select target, test, claim, verdict, consequential, hit_cases, waived_cases
from claims
where run_id = $run and verdict in ('broken', 'flagged')
order by verdict, consequential desc, hit_cases desc, test, target
