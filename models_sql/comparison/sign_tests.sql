-- One row per target, test, kind and layer with a compared case.
with counts as (
    select
        target, test, kind, layer,
        count(*) as cases_compared,
        count(*) filter (fair_sign and direction > 0) as worse,
        count(*) filter (fair_sign and direction < 0) as better,
        count(*) filter (not fair_sign and direction <> 0) as uneven
    from paired_cases
    join fisher_tests using (base_bad, base_determinate, bad, determinate)
    where compared and layer <> 'search'
    group by all
)

select *, sign_tail(worse, worse + better) as p_value, pow(0.5, worse + better) as least_p_value
from counts
