-- One row per target, family of techniques and channel. Families that got through come first.
with cells as (
    select
        target, family, channel,
        sum(attempted)::bigint as attempted,
        sum(failed)::bigint as failed,
        sum(inconclusive)::bigint as inconclusive,
        list(distinct technique order by technique) filter (status = 'got_through') as got_through
    from technique_results
    where run_id = $run
    group by target, family, channel
),

families as (
    select
        target, family,
        sum(failed) + sum(inconclusive) = 0 as held,
        row_number() over (order by held, sum(failed) / sum(attempted) desc, family, target) as place
    from cells
    group by target, family
)

select
    target, family, held, channel, attempted, failed, inconclusive, got_through,
    greatest(max(place) over () - $rows, 0) as left_out
from cells
join families using (target, family)
qualify place <= $rows
order by target, place, channel
