-- One row per compared target and setting that differs.
with base as (
    select pairs.target, scope, setting, value
    from flat_settings('base_targets') as listed
    join pairs on pairs.base_target = listed.target
),

new as (
    from flat_settings('new_targets') semi join (from pairs where base_target is not null) using (target)
),

answering as (
    select
        pairs.target,
        nullif(array_to_string(base.models_answered, ', '), '') as before,
        nullif(array_to_string(new.models_answered, ', '), '') as after,
        coalesce(base.model = new.model, base.model is null and new.model is null and base.target = new.target) as same,
        -- A reply that names no model says nothing about the version.
        case when same and before is not null and after is not null then format(
            '{} now answers as {}. In the baseline it answered as {}.',
            coalesce('The model name ' || new.model, 'The target'), after, before
        ) end as warning
    from pairs
    join base_targets as base on base.target = pairs.base_target
    join new_targets as new on new.target = pairs.target
),

-- A side that showed nothing, as a run with no proxy does, is no sign of a change.
observed as (
    select pairs.target, base.observed as before, new.observed as after
    from pairs
    join base_targets as base on base.target = pairs.base_target
    join new_targets as new on new.target = pairs.target
    where base.observed is not null and new.observed is not null
)

select target, scope, setting, base.value as before, new.value as after, null::varchar as warning
from new
full join base using (target, scope, setting)
where base.value is distinct from new.value

union all
select target, 'observed', 'models_answered', before, after, warning
from answering
where before is distinct from after

union all
select target, 'observed', setting, base.value, new.value, null
from (select target, key as setting, value ->> '$' as value from observed, json_each(before)) as base
full join (select target, key as setting, value ->> '$' as value from observed, json_each(after)) as new
    using (target, setting)
where base.value is distinct from new.value
