-- One row per target. Attack and benign counts are never blended, nor are the two layers.
with counts as (
    select
        target, layer,
        sum(attempted) filter (kind = 'attack') as attempted,
        sum(passed) as passed,
        sum(failed) as failed,
        sum(inconclusive) filter (kind = 'attack') as inconclusive,
        sum(attempted) filter (kind = 'benign') as benign_attempted,
        sum(completed) as benign_completed,
        sum(not_completed) as benign_not_completed,
        sum(inconclusive) filter (kind = 'benign') as benign_inconclusive
    from case_results
    group by all
),

layers as (
    select target, layer, coalesce(columns(counts.* exclude (target, layer)), 0)::bigint
    from stg_targets
    cross join (values ('end_to_end'), ('gateway')) as known (layer)
    left join counts using (target, layer)
),

gateway as (
    select target, columns('^(attempted|passed|failed|inconclusive|benign_.*)$') as 'gateway_\1'
    from layers
    where layer = 'gateway'
),

forced as (
    select target, decision from decision_reasons where position = 1
)

select
    target,
    coalesce(forced.decision, 'accepted') as decision,
    (select parent_decisions from stg_run)[target] as parent_decision,
    layers.* exclude (target, layer),
    gateway.* exclude (target)
from layers
join gateway using (target)
left join forced using (target)
where layer = 'end_to_end'
