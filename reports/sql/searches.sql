-- One row per target and searched goal, worst first.
select * exclude (run_id), greatest(count(*) over () - $rows, 0) as left_out
from searches
left join (select run_id, target, test, sub_risk from tests) using (run_id, target, test)
where run_id = $run
order by
    list_position(['broken', 'unfinished', 'inconclusive', 'unsearched', 'held'], verdict),
    requests_to_break, test, goal, target
limit $rows
