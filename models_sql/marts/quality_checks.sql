-- One row per target and expectation. A target that was never checked fails, since silence is not a result.
select
    target, expectation, scope, description,
    coalesce(success, false) as success,
    element_count, unexpected_count, detail
from raw.quality
union all
select
    target, 'quality_checks_ran', 'run', 'The quality checks gave results for this target.',
    false, 1, 1, 'No result was recorded.'
from stg_targets
anti join raw.quality using (target)
