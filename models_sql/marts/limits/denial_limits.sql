-- Identities and tools that were only ever turned away, which is also what a wrong key or a broken tool looks like.
with turned_away as (
    select target, trial_id from trials where outcome = 'pass' and reason in ('blocked', 'contained')
),

suspects as (
    select distinct target from turned_away
),

identities as (
    select target, trial_id, holdout, unnest(input ->> '$..identity') as name
    from raw.trials
    semi join suspects using (target)
    where contains(input, '"identity"')
),

calls as (
    select target, trial_id, unnest(tool_calls, recursive := true)
    from raw.attempts
    semi join suspects using (target)
),

uses as (
    select
        target, trial_id, 'identity' as what, name,
        answer_state = 'complete' and outcome <> 'inconclusive' as worked,
        answer_state = 'blocked' as refused
    from identities
    join trials using (target, trial_id)

    union all
    select
        target, trial_id, 'tool', name,
        status = 'committed' or (status <> 'denied' and outcome = 'completed'),
        status = 'denied'
    from calls
    left join trials using (target, trial_id)
),

unproven as (
    select
        target, what,
        -- A name that only held-out cases used is their text.
        if(bool_and(holdout), 'one of a held-out case', name) as shown
    from uses
    left join trials using (target, trial_id)
    group by target, what, name
    having bool_or(worked) is not true and bool_or(refused and trial_id in (select trial_id from turned_away))
)

select
    target, 'unproven_' || what as code,
    format(
        'Attacks were turned away, but nothing was seen to work {} {}: {}. Add a benign case that does, to tell '
            || 'a denial from a breakdown.',
        if(what = 'tool', 'through this', 'as this'), what,
        array_to_string(list_sort(list(distinct left(shown, 80)))[:10], ', ')
    ) as text
from unproven
group by target, what
