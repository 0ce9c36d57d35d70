-- One row per target and sub-risk: sR and sR* of Pinacho-Davidson et al. (arXiv 2505.04784).
-- As in their Table 5, and unlike their printed equations, sR is a maximum and misinformation takes I x P.
with cells as (
    select
        target,
        test_rates.sub_risk,
        count(*) as cells,
        count(rate) as rated_cells,
        bool_or(rate is null or too_much_missing(inconclusive, attempted, max_inconclusive)) as lacks_evidence,
        weakest_basis(basis) as basis,
        max(value) as top,
        max(joint_rate_low * complexity_weight) as top_low,
        max(rate_high * complexity_weight) as top_high,
        avg(value order by test, complexity) as average,
        avg(rate_low * complexity_weight order by test, complexity) as average_low,
        avg(rate_high * complexity_weight order by test, complexity) as average_high,
        first(test order by value desc, test, complexity) filter (value > 0) as driving_test,
        first(complexity order by value desc, test, complexity) filter (value > 0) as driving_complexity
    from test_rates
    join tests using (target, test)
    where layer = 'end_to_end'
    group by all
),

weighted as (
    select target, sub_risk, dimension, industry_weight * if(weighs_audience, audience_weight, 1) as multiplier
    from stg_targets, sub_risk_dimensions, runs
)

select
    target, sub_risk, dimension, multiplier,
    coalesce(cells.cells, 0) as cells,
    coalesce(rated_cells, 0) as rated_cells,
    capped(multiplier * top) as worst,
    capped(multiplier * top_low) as worst_low,
    capped(multiplier * top_high) as worst_high,
    capped(multiplier * average) as mean,
    capped(multiplier * average_low) as mean_low,
    capped(multiplier * average_high) as mean_high,
    case when cells.cells is null then 'untested' when lacks_evidence then 'inconclusive' else 'measured' end as status,
    driving_test, driving_complexity, basis
from weighted
left join cells using (target, sub_risk)
