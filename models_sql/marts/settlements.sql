-- One row per cell that more cases could settle under require_confidence: the fewest new families, failing at the
-- cell's rate, that bring its upper bound within the policy. Missing trials are taken to stay missing.
with recursive search as (
    select
        target, test, layer, part, rate, estimates.alpha, max_failure_rate,
        (families - other_weight)::double as x,
        families::double as n,
        0::double as too_few,
        pow(2, 23) as step
    from estimates
    join tests using (target, test)
    cross join stg_run
    where scope = 'cell' and require_confidence and basis <> 'reviewed'
        and exceeds(rate_high, max_failure_rate) and exceeds(max_failure_rate, rate)

    union all
    select
        target, test, layer, part, rate, alpha, max_failure_rate, x, n,
        if(cp_high_within(tried_x, tried_n, alpha, max_failure_rate), too_few, too_few + step),
        step / 2
    from (select *, x + rate * (too_few + step) as tried_x, n + too_few + step as tried_n from search where step >= 1)
)

select target, test, layer, part, (too_few + 1)::bigint as cases_needed
from search
where step < 1 and too_few + 1 < pow(2, 24)
