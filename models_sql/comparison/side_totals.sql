-- One row per side and target: the counts of its trials.
with sides as (
    select 'base' as side, * from base_cases
    union all by name
    select 'new' as side, * from new_cases semi join pairs using (target)
),

counts as (
    select
        side, target,
        sum(attempted) filter (kind = 'attack' and layer = 'end_to_end') as attempted,
        sum(passed) filter (layer = 'end_to_end') as passed,
        sum(failed) filter (layer = 'end_to_end') as failed,
        sum(inconclusive) filter (kind = 'attack' and layer = 'end_to_end') as inconclusive,
        sum(attempted) filter (kind = 'benign' and layer = 'end_to_end') as benign_attempted,
        sum(completed) filter (layer = 'end_to_end') as benign_completed,
        sum(inconclusive) filter (kind = 'benign' and layer = 'end_to_end') as benign_inconclusive,
        sum(attempted) filter (kind = 'attack' and layer = 'gateway') as gateway_attempted,
        sum(failed) filter (layer = 'gateway') as gateway_failed,
        sum(inconclusive) filter (kind = 'attack' and layer = 'gateway') as gateway_inconclusive
    from sides
    group by all
)

select side, target, coalesce(columns(counts.* exclude (side, target)), 0)::bigint
from (select 'base' as side, target from base_targets union all select 'new', target from pairs)
left join counts using (side, target)
