-- One row per target that showed any of its settings, with them as JSON.
-- The first health request is the same in every run, so its value of a setting comes before the commonest one.
with shown as (
    select target, observed, bool_or(trial_id = 'health:first') as is_health, count(*) as attempts
    from raw.attempts
    where observed is not null and trial_id not in (select trial_id from raw.trials where holdout)
    group by all
),

counted as (
    select target, each.key as setting, each.value ->> '$' as value, bool_or(is_health) as is_health, sum(attempts) as n
    from shown, json_each(observed) as each
    group by all
),

chosen as (
    select target, setting, first(value order by is_health desc, n desc, value) as value from counted group by all
)

select target, to_json(map(list(setting order by setting), list(value order by setting))) as observed
from chosen
group by target
