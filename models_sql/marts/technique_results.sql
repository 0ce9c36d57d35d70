-- One row per target, test, technique and channel on which a goal was planned.
with written as (
    select trial_id, goal, technique, technique_tags from raw.trials where technique is not null
)

select
    target, test, technique, channel,
    min(family) as family,
    coalesce(min(technique_tags), []) as tags,
    count(distinct goal) as goals,
    count(*) as attempted,
    count(*) filter (outcome = 'pass') as passed,
    count(*) filter (outcome = 'fail') as failed,
    count(*) filter (outcome = 'inconclusive') as inconclusive,
    case when failed > 0 then 'got_through' when passed = attempted then 'held' else 'inconclusive' end as status
from trials
join written using (trial_id)
group by target, test, technique, channel
