-- One row per target and case that differs from the baseline, worst first.
select
    target, test, case_id, kind, layer, change, regressed, rule, waived,
    base_attempted, base_with_hit, base_completed, base_inconclusive, attempted, with_hit, completed, inconclusive,
    greatest(count(*) over () - $rows, 0) as left_out
from case_changes
where run_id = $run
order by
    regressed desc,
    list_position(['new', 'returning', 'completion_fell', 'inconclusive', 'removed', 'changed', 'persisting'], change),
    change desc, test, case_id, target
limit $rows
