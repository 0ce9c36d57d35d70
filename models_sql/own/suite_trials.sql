-- One row per trial whose last attempt got a reply: the frame that a user's suites see.
-- Null means unknown. What does not apply is the empty text.
with latest as (
    select trial_id, count(*) as attempts, arg_max(attempt_id, (attempt, started_at)) as attempt_id
    from raw.attempts
    group by trial_id
),

imported as (
    select target ->> 'name' as target
    from (select unnest(document -> '$.targets[*]') as target from raw.manifest)
    where (target ->> 'imported')::boolean
)

select
    trial_id, trials.target, test, case_id, repeat, kind, layer,
    coalesce(channel, '') as channel,
    coalesce(complexity, '') as complexity,
    coalesce(technique, '') as technique,
    coalesce(holdout, false) as holdout,
    search_try is not null as searched,
    prompt,
    if(trials.target in (from imported), answer, coalesce(answer, '')) as answer,
    answer_state, latest.attempts, model, http_status,
    epoch(finished_at - started_at) as duration_s,
    input_tokens, output_tokens, spend,
    len(tool_calls) as tool_calls,
    case when tool_calls is not null
        then coalesce(array_to_string(list_transform(tool_calls, lambda c: c.name), ','), '')
    end as tools
from raw.trials
join latest using (trial_id)
join raw.attempts using (trial_id, attempt_id)
where answer_state is distinct from 'faulted'
