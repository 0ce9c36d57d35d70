-- One row per tally, with its rate and interval. Missing trials count against whichever end they would widen.
with tallied as (
    select
        tallies.*,
        alpha,
        -- The largest of k lower bounds is a lower bound only if each is taken at alpha / k (Bonferroni).
        case
            when scope = 'cell' and layer = 'end_to_end' and dimension is not null
                then alpha / count(*) over (partition by scope, target, layer, dimension)
        end as joint_alpha
    from tallies
    join tests using (target, test)
    cross join stg_run
),

-- Quantiles are costly, so each is found once.
wanted as (
    select event_weight as x, families as n, alpha from tallied
    union
    select other_weight, families, alpha from tallied
    union
    select event_weight, families, joint_alpha from tallied where joint_alpha is not null
),

bounds as materialized (
    select x, n, alpha, cp_low(x, n, alpha) as low from wanted
)

select
    tallied.*,
    event_weight / nullif(event_weight + other_weight, 0) as rate,
    if(basis = 'observed', null, rate) as detector_rate,
    below.low as rate_low,
    1 - above.low as rate_high,
    joint.low as joint_rate_low
from tallied
join bounds as below on below.x = event_weight and below.n = families and below.alpha = tallied.alpha
join bounds as above on above.x = other_weight and above.n = families and above.alpha = tallied.alpha
left join bounds as joint on joint.x = event_weight and joint.n = families and joint.alpha = joint_alpha
