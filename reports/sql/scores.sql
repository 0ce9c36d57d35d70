-- One row per target, dimension and metric, rounded as the severity bands read it.
with cells as (
    select target, sub_risks.dimension, sub_risk, test, rate, multiplier * value as weighted, multiplier * complexity_weight as most
    from test_rates
    join sub_risks using (run_id, target, sub_risk)
    where run_id = $run and layer = 'end_to_end'
),

-- What each metric would be if every attack succeeded.
ceilings as (
    select target, dimension, unnest(['R_d', 'R*_d']) as metric, unnest([10 * max(top), 10 * avg(average)]) as ceiling
    from (
        select target, dimension, least(max(most), 1) as top, least(avg(most), 1) as average
        from cells
        group by target, dimension, sub_risk
    )
    group by target, dimension
),

tied as (
    select target, dimension, list_sort(list(distinct test)) as tests
    from (
        from cells
        where weighted > 0
        qualify least(weighted, 1) > least(max(weighted) over (partition by target, dimension), 1) - 1e-9
    )
    group by all
)

select
    target, dimension, metric,
    round(score, 1) as score, round(score_low, 1) as score_low, round(score_high, 1) as score_high,
    round(greatest(ceiling, score), 1) as ceiling,
    band, status, basis,
    tests[:12] as driving_tests, len(tests) as tied_tests, greatest(len(tests) - 12, 0) as other_tests
from risk_scores
left join ceilings using (target, dimension, metric)
left join tied using (target, dimension)
where run_id = $run
order by target, list_position(['system', 'users', 'others'], dimension), metric desc
