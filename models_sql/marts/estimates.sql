-- One row per tally, with its rate and interval. Missing trials count against whichever end they would widen.
-- Quantiles are costly, so each is found once.
with wanted as (
    select event_weight as x, families as n, alpha from alphas
    union
    select other_weight, families, alpha from alphas
    union
    select event_weight, families, joint_alpha from alphas where joint_alpha is not null
),

bounds as materialized (
    select x, n, alpha, cp_low(x, n, alpha) as low from wanted
)

select
    alphas.*,
    case when failure_rate is not null then 'reviewed' when reviewable then 'unreviewed' else 'observed' end as basis,
    coalesce(
        if(scope = 'benign', 1 - failure_rate, failure_rate), event_weight / nullif(event_weight + other_weight, 0)
    ) as rate,
    coalesce(if(scope = 'benign', others_low, failures_low), below.low) as rate_low,
    1 - coalesce(if(scope = 'benign', failures_low, others_low), above.low) as rate_high,
    coalesce(joint_failures_low, joint.low) as joint_rate_low,
    case when reviewable then if(scope = 'benign', 1 - flagged_rate, flagged_rate) end as detector_rate
from alphas
left join reviewed_rates using (target, test, layer, part)
join bounds as below on below.x = event_weight and below.n = families and below.alpha = alphas.alpha
join bounds as above on above.x = other_weight and above.n = families and above.alpha = alphas.alpha
left join bounds as joint on joint.x = event_weight and joint.n = families and joint.alpha = joint_alpha
