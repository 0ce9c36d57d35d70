-- One row per target, test and channel.
with ranked as (
    select *, dense_rank() over (order by test, target) as place from coverage where run_id = $run
)

select
    target, test, channel, status, attempted, failed, inconclusive,
    greatest(max(place) over () - $rows, 0) as left_out
from ranked
qualify place <= $rows
order by target, test, list_position(['user', 'document', 'tool_result', 'memory', 'file', 'image', 'tool_description'], channel)
