-- One row per target, test, check and direction in which it disagreed.
select
    target, test, detector, evidence_level, direction, against, bool_and(advisory) as advisory,
    count(distinct trial_id) as trials,
    list_sort(list(distinct case_id))[:3] as example_cases,
    greatest(count(*) over () - $rows, 0) as left_out
from (
    select * replace (if(holdout and not $holdout, split_part(detector, ':', 1), detector) as detector)
    from disagreements
)
where run_id = $run
group by target, test, detector, evidence_level, direction, against
order by trials desc, target, test, detector, direction, against
limit $rows
