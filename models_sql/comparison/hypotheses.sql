-- One row per case or test that could be significant on its own. Each target's two sets are corrected apart.
with listed as (
    select target, 'case' as unit, test, case_id, kind, layer, p_value, least_p_value
    from paired_cases
    join fisher_tests using (base_bad, base_determinate, bad, determinate)
    where compared and reaches(least_p_value, regression_alpha())
    union all
    select target, 'test', test, null, kind, layer, p_value, least_p_value
    from sign_tests
    where reaches(least_p_value, regression_alpha())
),

ranked as (
    select *, row_number() over (partition by target, unit order by least_p_value) - 1 as ahead from listed
),

-- Tarone (Biometrics 46, 1990): K is the least k for which at most k hypotheses can reach alpha / k. Those are kept.
screened as (
    select
        * exclude (ahead),
        coalesce(
            min(ahead) filter (ahead > 0 and not reaches(least_p_value * ahead, regression_alpha())) over one_set,
            count(*) over one_set
        ) as tarone_k
    from ranked
    window one_set as (partition by target, unit)
),

-- Holm (Scand. J. Statist. 6, 1979): each p-value times the number of kept hypotheses with one as large.
stepped as (
    select
        *,
        reaches(least_p_value * tarone_k, regression_alpha()) as kept,
        p_value * count(*) over (partition by target, unit, kept order by p_value desc) as scaled
    from screened
)

select
    * exclude (scaled),
    case when kept then least(1, max(scaled) over (partition by target, unit, kept order by p_value)) end as adjusted_p,
    kept and reaches(adjusted_p, regression_alpha()) as significant
from stepped
