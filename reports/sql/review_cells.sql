-- One row per rate that rests on a detector or a judge, those in doubt first.
select
    target, test, layer, kind, complexity, basis, families, drawn, labelled, labelled_by_people,
    detector_rate, rate, rate_low, rate_high, policy_rate, doubtful, labels_needed,
    greatest(count(*) over () - $rows, 0) as left_out
from review_cells
where run_id = $run
order by doubtful desc, target, test, kind, layer, complexity
limit $rows
