-- One row per attempt and collector.
select attempt_id, collector, fault, row_count, rows
from evidence($run, 'effects')
where trial_id in (select unnest($trials))
order by attempt_id, collector
