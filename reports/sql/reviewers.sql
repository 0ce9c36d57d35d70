-- One row per reviewer.
select reviewer, model_labelled, count(*) as labels, count(*) filter (status = 'standing') as standing
from reviews
where run_id = $run
group by all
order by model_labelled, reviewer
