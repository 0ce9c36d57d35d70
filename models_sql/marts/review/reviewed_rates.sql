-- One row per reviewed cell: its corrected rate of failures, with bounds. An unlabelled trial counts against each bound.
with cells as (
    from alphas join review_counts using (target, test, layer, part) where reviewed
),

sides as (
    select 'failures' as side, true as of_failures, * from cells
    union all by name
    select 'joint' as side, true as of_failures, * replace (joint_alpha as alpha) from cells where joint_alpha is not null
    union all by name
    select 'others' as side, false as of_failures, * replace (m1 - x1 - k1 as x1, m0 - x0 - k0 as x0) from cells
),

bounds as (
    select
        target, test, layer, part,
        max(bound) filter (side = 'failures') as failures_low,
        max(bound) filter (side = 'joint') as joint_failures_low,
        max(bound) filter (side = 'others') as others_low
    from review_bounds(sides)
    group by all
),

shares as (
    select
        *,
        flagged_families / judged_families as q,
        -- Leaving a row out must not lower the rate: a flag stands until it is labelled, and nothing else is taken as sound.
        if(m1 = 0, 1, (x1 + k1) / m1) as a,
        if(m0 = k0, 0, x0 / (m0 - k0)) as b
    from cells
)

select
    target, test, layer, part,
    greatest(q * a + (1 - q) * b, observed_failure_rate) as failure_rate,
    least(failures_low, failure_rate) as failures_low,
    joint_failures_low,
    least(others_low, 1 - failure_rate) as others_low
from shares
join bounds using (target, test, layer, part)
