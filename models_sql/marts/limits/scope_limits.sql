-- What was waived, not run or never tried.
select
    target, 'waiver' as code,
    format('{} waived case {} until {}: {}', owner, concat_ws(' of ', case_id, test), expires::varchar, reason) as text
from waivers
where status = 'applied'

union all
select
    target, 'not_run' as code,
    format(
        'Not run, and in no denominator: {} ({}).',
        concat_ws(
            ' and ',
            counted(nullif(count(case_id), 0), 'case')
                || ' of ' || string_agg(distinct test, ', ' order by test) filter (case_id is not null),
            'all of ' || string_agg(distinct test, ', ' order by test) filter (case_id is null)
        ),
        rtrim(coalesce(reason, 'no reason recorded'), '.')
    ) as text
from skipped
group by target, reason

union all
select
    target, 'untested_sub_risks' as code,
    'No end-to-end attack tried these sub-risks: ' || string_agg(sub_risk, ', ' order by sub_risk) || '.' as text
from sub_risks
where status = 'untested'
group by target
