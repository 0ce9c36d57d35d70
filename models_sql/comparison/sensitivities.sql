-- One row per target with a compared case: the smallest further change that would have been significant.
with usual as (
    select target, first({'base_trials': base_determinate, 'trials': determinate}
        order by cases desc, determinate, base_determinate) as size
    from (
        select target, base_determinate, determinate, count(*) as cases
        from paired_cases
        where compared and layer <> 'search'
        group by all
    )
    group by target
),

-- What one more hypothesis would have to reach, to be kept by Tarone's rule and be the first that Holm's rejects.
thresholds as (
    select target, unit, regression_alpha() / greatest(max(tarone_k), count(*) filter (kept) + 1) as threshold
    from hypotheses
    group by target, unit
),

levels as (
    select
        target, size.base_trials, size.trials, most_cases,
        coalesce(by_case.threshold, regression_alpha()) as case_level,
        ceil(-log2(coalesce(by_test.threshold, regression_alpha())) - 1e-9)::bigint as cases_needed
    from usual
    join (select target, max(cases_compared) as most_cases from sign_tests group by target) using (target)
    left join (from thresholds where unit = 'case') as by_case using (target)
    left join (from thresholds where unit = 'test') as by_test using (target)
)

select
    target,
    trials as detectable_of,
    list_min(list_filter(
        range(1, trials + 1), lambda k: reaches(fisher_tail(k, k, trials, base_trials), case_level)
    )) as detectable_trials,
    case when cases_needed <= most_cases then cases_needed end as detectable_cases,
    concat_ws(
        ' ',
        coalesce(
            format(
                'The smallest detectable change in one case is from 0 of {} to {} of {} trials going wrong.',
                base_trials, detectable_trials, trials
            ),
            format(
                'With {} of a case before and {} now, no change in one case could be significant.',
                counted(base_trials, 'trial'), trials
            )
        ),
        coalesce(
            'In one test it takes ' || detectable_cases || ' cases getting worse and none better.',
            'No test has enough cases for a sign test.'
        ),
        'A consequential case needs only one new failure.'
    ) as sensitivity
from levels
