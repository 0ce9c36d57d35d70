-- One row per target and framework item.
select
    target, framework, edition, item_id, topic, rating, status, favourable, still_needed,
    requirements_inconclusive || requirements_present as requirements,
    greatest(count(*) over () - 5 * $rows, 0) as left_out
from governance_evidence
where run_id = $run
order by framework_position, position, target
limit 5 * $rows
