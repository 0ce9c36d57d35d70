-- One row per caveat that the comparison puts on a target's result.
select target, 'not_compared' as code, format('Not compared with baseline {}. {}', base_run, sensitivity) as text
from comparisons
where verdict = 'not_compared'

union all
select
    target, 'partly_compared',
    format(
        'Left out of the comparison with the baseline: {} added, {} removed and {} changed.',
        counted(cases_added, 'case'), cases_removed, cases_changed
    )
from comparisons
where verdict <> 'not_compared' and cases_added + cases_removed + cases_changed > 0

union all
select
    target, 'new_failures',
    format(
        '{} failed now and not in the baseline. The trials are too few to tell that from chance.',
        counted(count(*), 'case')
    )
from case_changes
semi join (from comparisons where verdict = 'no_regression') using (target)
where change in ('new', 'returning') and not regressed
group by target

union all
select target, 'model_version_changed', warning
from config_changes
where warning is not null
