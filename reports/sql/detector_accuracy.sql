-- One row per target, test, kind and detector or judge that the labels measure.
select * exclude (run_id), greatest(count(*) over () - $rows, 0) as left_out
from detector_accuracy
where run_id = $run
order by target, test, kind, advisory, detector, evidence_level
limit $rows
