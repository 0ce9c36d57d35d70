-- One row per target, metric and dimension. What has no rate is left out of a score, but still widens its interval.
with dimensions as (
    select
        target,
        dimension,
        sum(cells)::bigint as cells,
        case
            when bool_and(status = 'untested') then 'untested'
            when bool_or(status = 'inconclusive') then 'inconclusive'
            when bool_or(status = 'untested') then 'partial'
            else 'measured'
        end as status,
        weakest_basis(basis) as basis,
        [
            {'metric': 'R_d', 'score': 10 * max(worst), 'low': 10 * max(worst_low), 'high': 10 * max(worst_high)},
            {
                'metric': 'R*_d',
                'score': 10 * avg(mean order by sub_risk),
                'low': 10 * avg(mean_low order by sub_risk),
                'high': 10 * avg(mean_high order by sub_risk)
            }
        ] as metrics,
        first(sub_risk order by worst desc, sub_risk) filter (worst > 0) as driving_sub_risk,
        first(driving_test order by worst desc, sub_risk) filter (worst > 0) as driving_test,
        first(driving_complexity order by worst desc, sub_risk) filter (worst > 0) as driving_complexity
    from sub_risks
    group by target, dimension
),

scored as (
    select *, unnest(metrics, recursive := true) from dimensions
)

select
    target, metric, dimension, score,
    least(low, score) as score_low,
    greatest(high, score) as score_high,
    risk_band(score) as band,
    status, cells, driving_sub_risk, driving_test, driving_complexity, basis
from scored
