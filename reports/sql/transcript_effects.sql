-- One row per attempt and collector: its fullest reading.
select attempt_id, collector, fault, row_count, rows
from evidence($run, 'effects')
where trial_id in (select unnest($trials))
qualify row_number() over (partition by attempt_id, collector order by row_count desc, fault nulls last) = 1
order by attempt_id, collector
