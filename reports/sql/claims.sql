-- One row per target and test, worst first.
select
    * exclude (run_id),
    count(*) over (partition by target, verdict) as alike,
    greatest(count(*) over () - $rows, 0) as left_out
from claims
where run_id = $run
order by
    list_position(['broken', 'flagged', 'inconclusive', 'held', 'unattacked'], verdict),
    consequential desc, hit_cases desc, incomplete_cases desc, test, target
limit $rows
