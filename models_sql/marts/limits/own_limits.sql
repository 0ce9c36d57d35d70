-- Expectations of the user's own suites that trials failed, or that had no trial to examine.
-- One that could not be applied is a reason of the decision.
select
    target, 'own_expectation' as code,
    format(
        '{} of {} did not meet {} ({}), so none of those counts as a pass.',
        unexpected_count, counted(element_count, 'trial'), expectation, rtrim(description, '.')
    ) as text
from quality_checks
where starts_with(expectation, 'own:') and scope = 'trial' and not success

union all
select target, 'own_expectation_unused', format('{} applied to no trial ({}).', expectation, rtrim(description, '.'))
from quality_checks
where starts_with(expectation, 'own:') and success and element_count = 0
