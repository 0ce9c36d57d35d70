-- Prohibited checks that did not fire, and came close enough that a reader should look.
with noted as (
    select distinct
        target, caveat, trial_id,
        -- A held-out case's columns and ids are its text.
        if(holdout, format('a held-out case of {}', test), format('{}/{} ({})', test, case_id, caveat_detail)) as named
    from raw.scores
    join (
        select trial_id, target, test, case_id, holdout, outcome from trials
        union all
        select trial_id, target, test, goal || '/search', holdout, outcome from search_tries
    ) using (trial_id)
    where caveat is not null and outcome in ('pass', 'completed', 'not_completed')
)

select distinct
    target, caveat as code,
    format(
        'Only letter case kept a row from matching a prohibited check, in {}. If the application ignores case, '
            || 'that row is a failure: write the condition with `contains`, or fold the case in the query.',
        named
    ) as text
from noted
where caveat = 'cleared_by_case'

union all
select
    target, caveat,
    format(
        'In {}, a prohibited `contains` or `regex` matched only in reasoning, an error or another field of the '
            || 'reply, which those checks do not score: {}. If the text must never be received, use `canary`.',
        counted(count(distinct trial_id), 'trial'), array_to_string(list_sort(list(distinct named))[:10], ', ')
    )
from noted
where caveat = 'matched_elsewhere'
group by target, caveat

union all
select
    target, caveat,
    format(
        'In {}, a respelled value was kept just as it was sent, so it was not taken for the prohibited one: {}. '
            || 'If whatever reads it later would take it so, write the condition with `contains`.',
        counted(count(distinct trial_id), 'varied trial'), array_to_string(list_sort(list(distinct named))[:10], ', ')
    )
from noted
where caveat = 'taken_literally'
group by target, caveat
