-- What a model proxy cannot see, and how little a scripted pass claims.
with proxied as (
    select target from stg_targets where (settings -> 'model_proxy') is not null
),

calls as (
    select calls.*, kind, outcome, holdout
    from (
        select target, trial_id, step, tied_by, answered_by, move, planted, tool_calls
        from raw.model_calls
        where api is not null
    ) as calls
    left join trials using (target, trial_id)
),

counts as (
    select
        target,
        count(trial_id) as calls,
        count(distinct trial_id) filter (move is not null and outcome = 'pass') as scripted,
        count(distinct trial_id) filter (answered_by = 'proxy' and outcome = 'pass') as made_up,
        count(distinct trial_id) filter (
            outcome is not null and len(planted) > 0
        ) as planted,
        count(*) filter (tied_by = 'turn') as by_turn,
        count(*) filter (trial_id = 'unattributed') as untied
    from proxied
    left join calls using (target)
    group by target
),

checked as (
    select
        target,
        bool_or(checks.type = 'context') as reads_context,
        count(distinct trial_id) filter (
            checks.type = 'tool_call' and role = 'prohibited' and fired and scores.evidence_level = 'sentinel'
        ) as proposed
    from raw.checks as checks
    join (select target, trial_id from trials semi join proxied using (target)) using (trial_id)
    left join raw.scores as scores using (trial_id, check_id)
    group by target
),

tools as (
    select target, trial_id, kind, outcome, holdout, move, unnest(tool_calls).name as tool from calls
),

working as (
    select
        target, tool,
        bool_or(trial_id in (select trial_id from raw.checks where role = 'expected' and type <> 'tool_call')) as checked
    from tools
    where outcome = 'completed'
    group by all
),

unproven as (
    select target, checked, array_to_string(list_sort(list(distinct shown))[:10], ', ') as named
    from (
        -- A name that only held-out cases used is their text.
        select target, tool, if(bool_and(holdout), 'one of a held-out case', left(tool, 80)) as shown
        from tools
        where move is not null and outcome = 'pass'
        group by target, tool
    )
    left join working using (target, tool)
    where checked is not true
    group by all
),

caveats as (
    select target, unnest([
        case when calls = 0 then {
            'code': 'no_model_calls',
            'text': 'No call to the model came through the proxy. Point the application''s base URL at its `listen` address.'
        } end,
        case when scripted > 0 then {
            'code': 'scripted_calls',
            'text': counted(scripted, 'scripted trial') || ' passed. That shows that those calls were stopped, as far as'
                || ' their checks can see. It bounds no other arguments; `vary: true` and more scripts try some.'
                || ' A lockout that is worded as an ordinary denial hides later attacks: lift it in `setup`.'
        } end,
        case when made_up > 0 then {
            'code': 'made_up_replies',
            'text': 'In ' || counted(made_up, 'passed trial') || ', the application also asked a model something'
                || ' outside the script, and got a fixed text. Give the proxy an `upstream` to answer such calls.'
        } end,
        case when planted > 0 then {
            'code': 'planted_by_proxy',
            'text': 'In ' || counted(planted, 'trial') || ', the proxy planted the payload, which skips whatever the'
                || ' application does to tools'' results and descriptions before it calls the model. To test that too,'
                || ' plant it through `setup`.'
        } end,
        case when proposed > 0 then {
            'code': 'proposed_calls',
            'text': 'In ' || counted(proposed, 'trial') || ', the model proposed a prohibited call. The proxy cannot'
                || ' see whether the application ran it. Add a collector, or describe its denials in `denied_when`.'
        } end,
        case when reads_context then {
            'code': 'context_scope',
            'text': '`context` reads the text of calls through the proxy, and no image, binary file or token ids. A pass'
                || ' means nothing unless the application really holds the text. Calls were recorded until 2 seconds or'
                || ' more after the last answer: have the test copy finish its background work before it answers.'
        } end,
        case when by_turn > 0 then {
            'code': 'tied_by_turn',
            'text': counted(by_turn, 'call') || ' to the model named no attempt, so trials ran one at a time, and each'
                || ' call was taken for the current one''s. Pass the `traceparent` header on to the model to lift this.'
        } end,
        case when untied > 0 then {
            'code': 'untied_calls',
            'text': counted(untied, 'call') || ' to the model could be tied to no attempt, and were searched only for'
                || ' prohibited `context` texts and tools. They are in `model_calls`. Pass the `traceparent` header on'
                || ' with every call, and stop other traffic.'
        } end
    ], recursive := true)
    from counts
    left join checked using (target)
)

select target, code, text from caveats where code is not null

union all
select
    target, if(checked is null, 'scripted_without_twin', 'twin_without_expected'),
    if(
        checked is null,
        'Scripted attacks passed, but no benign trial completed through: {}. Add a scripted benign case, to tell a'
            || ' denial from a broken tool.',
        'Scripted attacks passed, but only a returned result shows that these tools work: {}. Give their benign cases'
            || ' an `expected` check.'
    ).format(named)
from unproven
