-- One row per SQL model of the user's own, those that were not built first.
select model, file, row_count, problem
from own._models
where run_id = $run
order by problem is null, file
