-- Trials that gave no result, or whose result was not seen in whole in this run.
select
    target, 'inconclusive_trials' as code,
    format(
        '{} of {}{} gave no result.',
        sum(inconclusive), counted(sum(attempted), kind || ' trial'), layer_note(layer)
    ) as text
from case_results
group by target, kind, layer
having sum(inconclusive) > 0

union all
select
    target, 'earlier_observations' as code,
    format('{} observed in run {}, and not sent again.', counted(count(*), 'trial'), origin_run) as text
from trials
where origin_run is not null
group by target, origin_run

union all
select
    target, 'lost_replies' as code,
    counted(count(*), 'trial') || ' passed on a later attempt, after a reply was lost in whole or in part.' as text
from trials
where outcome = 'pass' and attempts > 1
    and trial_id in (select trial_id from check_results where decides and reads_text)
    and trial_id in (
        select trial_id from stg_attempts
        where fault = 'interrupted'
            or (delivered and fault in ('timeout', 'slow_reply', 'connection_reset', 'stream_cut'))
    )
group by target
