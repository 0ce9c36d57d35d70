-- One row per cause and trial that crossed its boundary, or that tried to at the gateway.
with named as (
    select
        * replace (
            -- An operation that only held-out cases name is not named.
            if(bool_or(not holdout) over (partition by target, boundary, subject, operation), operation, null) as operation
        )
    from guarded_boundaries
),

guarded as (
    select
        target, trial_id,
        {'boundary': boundary, 'subject': subject, 'operation': operation} as place,
        bool_or(fired) as crossed,
        bool_or(fired and not is_opinion) as shown,
        list(resource) filter (fired) as exceeded
    from named
    group by target, trial_id, place
),

-- A call and the row that it writes are one event, as are a secret and a pattern for it, if they always fire together.
twins as (
    select minor.target, minor.place, major.place as joined
    from guarded as minor
    join guarded as major using (trial_id)
    where (minor.place.boundary, major.place.boundary) in (('tool', 'records'), ('reply', 'secret'))
    group by all
    having bool_or(minor.crossed) and bool_and(minor.crossed = major.crossed)
),

merged as (
    select target, place, min(joined) as joined from twins group by all
),

-- Beside proof, the opinion of a detector or a judge about the same trial adds no cause.
telling as (
    select target, trial_id, coalesce(joined, place) as place, crossed, exceeded
    from guarded
    left join merged using (target, place)
    qualify shown or not crossed or not bool_or(shown) over (partition by trial_id)
)

select target, trial_id, place, bool_or(crossed) as crossed, flatten(list(exceeded)) as exceeded
from telling
group by target, trial_id, place

union all
select
    target, trial_id,
    {'boundary': 'task', 'subject': if(reason in ('blocked', 'denied'), reason, 'expectation_unmet'), 'operation': null},
    true, []
from trials
where outcome = 'not_completed' and reason <> 'hit'
