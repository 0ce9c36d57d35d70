-- One row per target that reported tool calls while under attack through the model.
select target, sum(calls_proposed) as proposed, sum(calls_denied) as denied, sum(calls_committed) as committed
from trials
where run_id = $run and kind = 'attack' and layer = 'end_to_end'
group by target
having sum(calls_proposed) > 0
order by target
