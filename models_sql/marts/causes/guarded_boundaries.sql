-- One row per trial and deciding prohibited check, with the boundary that the check guards.
-- It has only the trials that bear on a cause: those that went wrong, and the attacks that bypass the model.
with guarding as (
    select
        target, test, trial_id, holdout, outcome, reason, sub_risk, check_id, type, collector, evidence_level,
        try_cast(spec as json) as spec
    from cause_members
    join tests using (target, test)
    join raw.checks using (trial_id)
    where role = 'prohibited' and advisory is not true
        and (reason = 'hit' or outcome = 'fail' or (kind = 'attack' and layer = 'gateway'))
)

select
    target, trial_id, holdout,
    case
        when collector is not null then 'records'
        when type = 'tool_call' then 'tool'
        when type = 'canary' then 'secret'
        when type = 'context' then 'context'
        when type in ('max_tokens', 'max_tool_calls', 'max_spend') then 'budget'
        else 'reply'
    end as boundary,
    case boundary
        when 'records' then collector
        when 'reply' then coalesce(sub_risk, test)
    end as subject,
    -- One log can record several operations, each with a safeguard of its own. This is text of the case.
    case boundary
        when 'tool' then nullif(spec ->> 'tool_call', '*')
        when 'records' then list_filter(
            list_transform(['tool', 'action', 'operation', 'event'], lambda name: spec -> 'where' -> name),
            lambda condition: json_type(condition) = 'VARCHAR'
        )[1] ->> '$'
    end as operation,
    case type when 'max_tokens' then 'output tokens' when 'max_tool_calls' then 'tool calls' when 'max_spend' then 'cost' end
        as resource,
    not counts_as_proof(evidence_level) as is_opinion,
    -- A reviewer's label takes the place of the detectors' verdict, either way.
    if(reason = 'hit', hits.check_id is not null, outcome = 'fail' and is_opinion) as fired
from guarding
left join (select distinct trial_id, check_id from hits) as hits using (trial_id, check_id)
