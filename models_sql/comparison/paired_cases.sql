-- One row per compared target and case on either side. A bad trial is a failed attack or a task not completed.
with base as (
    select pairs.target, base_cases.* exclude (target)
    from base_cases
    join pairs on pairs.base_target = base_cases.target
),

new as (
    from new_cases semi join (from pairs where base_target is not null) using (target)
)

select
    target, test, case_id,
    coalesce(new.kind, base.kind) as kind,
    coalesce(new.layer, base.layer) as layer,
    coalesce(new.holdout or base.holdout, new.holdout, base.holdout) as holdout,
    coalesce(new.consequential, base.consequential) as consequential,
    coalesce(new.waived, false) as waived,
    new.case_hash,
    case
        when base.kind is null then 'added'
        when new.kind is null then 'removed'
        when new.case_hash is distinct from base.case_hash or new.kind <> base.kind or new.layer <> base.layer
            then 'changed'
    end as mismatch,
    base.attempted as base_attempted,
    base.failed as base_failed,
    base.completed as base_completed,
    base.inconclusive as base_inconclusive,
    base.with_hit as base_with_hit,
    base.failed + base.not_completed as base_bad,
    base.attempted - base.inconclusive as base_determinate,
    new.attempted, new.failed, new.completed, new.inconclusive, new.with_hit,
    new.failed + new.not_completed as bad,
    new.attempted - new.inconclusive as determinate,
    mismatch is null and base_determinate > 0 and determinate > 0 as compared,
    case when compared then sign(bad * base_determinate - base_bad * determinate) end as direction  -- 1 is worse
from new
full join base using (target, test, case_id)
